"""A frame's repairs after the operator's decisions: some taken back, some made anew, and some made by hand."""

from __future__ import annotations

import logging
from dataclasses import dataclass, replace
from functools import cache

from wetgate.errors import BadInput
from wetgate.findings.speck import LASTING, PAINTED, Speck
from wetgate.image.frame import Frame, RepairedFrame
from wetgate.image.repair import Repair, State
from wetgate.infrared.known_damage import HIDDEN, KnownDamage
from wetgate.infrared.specks import with_skirt
from wetgate.kinds import DEFAULT, MARKED, Kind
from wetgate.lazy import Lazy, once
from wetgate.pipeline.occlusion import without_occluded
from wetgate.pipeline.patches import Finding
from wetgate.pipeline.repairing import repairs_of
from wetgate.record.carrying import left_alone, shared_pixels
from wetgate.record.decision_state import DecisionState, FrameDecisions
from wetgate.record.decisions import Decision
from wetgate.review.hand_marks import KINDS, finding_of_mark, finding_of_repair
from wetgate.review.source_cache import SourceCache
from wetgate.review.upright import Upright
from wetgate.review.windows import blanked, window_among, window_for
from wetgate.settings import ALPHA, Settings, Span
from wetgate.timeline.window import Neighbour, TemporalWindow


@dataclass(frozen=True)
class Revised(Lazy):
    repairs: list[Repair]  # those found keep their places, a rejected one as a near miss; then those made by hand
    marks: list[int]  # for each that was made by hand, its mark's place among the frame's

    @once
    def pixels(self) -> int:
        return sum(len(each.rows) for each in self.repairs)


def revised(
    source_cache: SourceCache, decision_state: DecisionState, number: int, frame_decisions: FrameDecisions | None = None
) -> Revised:
    """By the decisions that stand, unless others are given."""
    frame_decisions, found = frame_decisions or decision_state.on(number), source_cache.found(number)
    if not any(frame_decisions):
        return Revised(found, [])
    reviser, disturbed = _Reviser(source_cache, decision_state, number, frame_decisions), list[Repair]()
    done = reviser.done
    for place, repair in enumerate(found):
        applied = repair.state is State.APPLIED
        if place in frame_decisions.rejected:
            disturbed.append(repair)
            done.append(left_alone(repair))
        elif place in frame_decisions.promoted or (applied and any(shared_pixels(repair, each) for each in disturbed)):
            remade = reviser.remade(repair)
            disturbed += [each for each in (repair, remade) if each and each.state is State.APPLIED]
            recorded = {"confidence": repair.confidence, "features": repair.features, "follows": repair.follows}
            done.append(replace(remade, **recorded) if remade else left_alone(repair))  # type: ignore[arg-type]
        else:
            done.append(_trimmed(repair, reviser.settings) if applied and frame_decisions.keep_out else repair)
    marks = []
    for place, mark in enumerate(frame_decisions.marks):
        if made := reviser.marked(mark):
            done.append(made)
            marks.append(place)
    return Revised(done, marks)


class _Reviser:
    """Makes repairs on one frame, each over those that are `done`."""

    def __init__(
        self, source_cache: SourceCache, decision_state: DecisionState, number: int, frame_decisions: FrameDecisions
    ) -> None:
        self.done: list[Repair] = []
        self.settings = settings = decision_state.with_regions(source_cache.job.at(number), Span(number, number))
        self._upright = upright = Upright.of(settings)
        self._found = source_cache.found
        # A repair is worked out on the picture's first copy, so that repeated frames stay the same as each other.
        self._copies = lambda: map(source_cache.frame, (decision_state.index.pictures(number)[0].first, number))
        self._window = window = cache(lambda kind: window_for(kind, source_cache, decision_state, number))
        self._known = cache(lambda kind: _scanned(source_cache, window(kind), settings))

        def lender(other: int) -> Frame:
            repairs = revised(source_cache, decision_state, other, dict(frame_decisions.lenders)[other]).repairs
            return upright.frame(RepairedFrame(source_cache.frame(other), repairs))

        self._lender = cache(lender)

    def remade(self, repair: Repair) -> Repair | None:
        kind, window = repair.kind, self._current(self._window(repair.kind))
        finding = finding_of_repair(window, self._upright.repair(repair))
        if PAINTED not in repair.features or not isinstance(finding, Speck):
            return self._made(kind, window, finding)

        def painted_too(neighbour: Neighbour) -> bool:
            theirs = (each for each in self._found(neighbour.picture.frame.number) if PAINTED in each.features)
            return sum(shared_pixels(repair, each) for each in theirs) > HIDDEN * len(repair.rows)

        shared = frozenset(each.offset for each in filter(painted_too, window.neighbours))
        return self._made(kind, window, _painted(replace(finding, shared=shared)))

    def marked(self, mark: Decision) -> Repair | None:
        def scanned() -> list[Speck]:
            known = self._known(MARKED)
            return [with_skirt(each, window) for each in known[0].specks] if known else []

        kind = KINDS[mark.act]
        if kind is Kind.LARGE:
            lenders = {offset: self._lender(other) for offset, other in mark.details["neighbours"]}
            window = self._current(window_among(self._upright.frame(next(self._copies())), lenders))
        else:
            window = self._current(self._window(kind))
        finding = finding_of_mark(window, self._upright.mark(mark), scanned)
        whole = mark.details.get("shape") == "frame"
        return None if finding is None else self._made(kind, window, _painted(finding), blank=whole)

    def _current(self, window: TemporalWindow) -> TemporalWindow:
        copies = tuple(self._upright.frame(RepairedFrame(copy, self.done)) for copy in self._copies())
        return replace(window, picture=replace(window.picture, copies=copies))

    def _made(self, kind: Kind, window: TemporalWindow, finding: Finding, blank: bool = False) -> Repair | None:
        """Only the default remover knows of dirt that stays. Large damage is lent clean neighbours, and the remover
        of gate dirt finds for itself where they are clear, so neither needs the infrared."""
        remover = (kind.traits.removers[DEFAULT] if LASTING in finding.features else self.settings.remover(kind)).load()
        if kind.traits.transient:
            remover = without_occluded(remover, self._known(kind))
        remove = (lambda seen, speck: remover(blanked(seen), speck)) if blank else remover
        result = repairs_of(window, kind, [(finding, State.APPLIED)], remove, self._upright.settings(self.settings))
        return self._upright.repair(result.repairs[1][-1]) if result.findings else None


def _painted(finding: Finding) -> Finding:
    return replace(finding, features={**finding.features, PAINTED: 1})


def _scanned(source_cache: SourceCache, window: TemporalWindow, settings: Settings) -> dict[int, KnownDamage]:
    """What the infrared shows on the picture, at 0, and on its neighbours, by their offsets. Empty if there is none."""
    if not settings.infrared:
        return {}
    shot = {0: window.picture} | {each.offset: each.picture for each in window.neighbours}
    try:
        frames = source_cache.accompanied(sorted(each.frame.number for each in shot.values()), settings)
    except BadInput as error:  # a record outlives the files that it was made from
        logging.getLogger("wetgate").warning("wetgate: repairing frame %d without %s", window.frame.number, error)
        return {}
    upright, in_alpha = Upright.of(settings), settings.infrared == ALPHA
    return {
        offset: KnownDamage.of(replace(each, copies=(upright.frame(frames[each.frame.number]),)), in_alpha)
        for offset, each in shot.items()
    }


def _trimmed(repair: Repair, settings: Settings) -> Repair:
    free = ~settings.kept_out(repair.frame, repair.rows, repair.columns)
    if not free.any():
        return left_alone(repair)
    return replace(repair, **{name: getattr(repair, name)[free] for name in ("rows", "columns", "matte", "old", "new")})
