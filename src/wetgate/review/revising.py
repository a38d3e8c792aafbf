"""A frame's repairs after the operator's decisions: some taken back, some made anew, and some made by hand."""

from __future__ import annotations

import logging
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from wetgate.errors import BadInput
from wetgate.findings.speck import PAINTED, Speck
from wetgate.image.frame import Frame, RepairedFrame
from wetgate.image.repair import Repair, State
from wetgate.infrared.known_damage import KnownDamage
from wetgate.infrared.specks import with_skirt
from wetgate.kinds import IN_ORDER, Kind
from wetgate.pipeline.occlusion import without_occluded
from wetgate.pipeline.patches import Finding
from wetgate.pipeline.repairing import repairs_of
from wetgate.record.carrying import left_alone, shared_pixels
from wetgate.record.decision_state import DecisionState
from wetgate.review.hand_marks import finding_of_mark, finding_of_repair, kind_of
from wetgate.review.source_cache import SourceCache
from wetgate.settings import ALPHA, Settings, Span
from wetgate.timeline.pictures import pictures
from wetgate.timeline.window import TemporalWindow

REACH = max(kind.traits.reach for kind in Kind)


class Revised(NamedTuple):
    repairs: list[Repair]  # those found keep their places, a rejected one as a near miss; then those made by hand
    marks: list[int]  # the decision behind each that was made by hand


def revised(source_cache: SourceCache, decision_state: DecisionState, number: int) -> Revised:
    frame_decisions, found = decision_state.on(number), source_cache.found(number)
    if not any(frame_decisions):
        return Revised(found, [])
    settings = decision_state.with_regions(source_cache.job.at(number), Span(number, number))
    window = cache(lambda: _window(source_cache, decision_state, number))
    known = cache(lambda: _scanned(source_cache, window(), settings))
    done: list[Repair] = []

    def scanned() -> list[Speck]:
        return [with_skirt(each, window()) for each in known()[0].specks] if known() else []

    def made(kind: Kind, find: Callable[[TemporalWindow], Finding | None], painted: bool) -> Repair | None:
        # Worked out on the picture's first copy, so that repeated frames stay the same as each other.
        copies = RepairedFrame(window().frame, done), RepairedFrame(source_cache.frame(number), done)
        current = TemporalWindow(replace(window().picture, copies=copies), window().neighbours)
        finding = find(current)
        if finding is None:
            return None
        if painted:
            finding = replace(finding, features={**finding.features, PAINTED: 1})
        remover = settings.remover(kind).load()
        if known() and not kind.traits.lines:
            remover = without_occluded(remover, known())
        result = repairs_of(current, kind, [(finding, State.APPLIED)], remover, settings)
        return result.repairs[1][-1] if result.findings else None

    disturbed: list[Repair] = []
    for place, repair in enumerate(found):
        applied = repair.state is State.APPLIED
        if place in frame_decisions.rejected:
            disturbed.append(repair)
            done.append(left_alone(repair))
        elif place in frame_decisions.promoted or (applied and any(shared_pixels(repair, each) for each in disturbed)):
            painted = PAINTED in repair.features
            remade = made(repair.kind, lambda window: finding_of_repair(window, repair), painted)  # noqa: B023
            disturbed += [each for each in (repair, remade) if each and each.state is State.APPLIED]
            recorded = {"confidence": repair.confidence, "features": repair.features, "follows": repair.follows}
            done.append(replace(remade, **recorded) if remade else left_alone(repair))  # type: ignore[arg-type]
        else:
            done.append(_trimmed(repair, settings) if applied and frame_decisions.keep_out else repair)
    marks = []
    for mark in frame_decisions.marks:
        if remade := made(kind_of(mark), lambda window: finding_of_mark(window, mark, scanned()), painted=True):  # noqa: B023
            done.append(remade)
            marks.append(mark.id)
    return Revised(done, marks)


def _window(source_cache: SourceCache, decision_state: DecisionState, number: int) -> TemporalWindow:
    """With its neighbours as `restore`'s last stage saw them."""

    def seen(other: int) -> Frame:
        if own.holds(other):
            return source_cache.frame(other)
        rejected = decision_state.on(other).rejected
        kept = [
            each
            for at, each in enumerate(source_cache.found(other))
            if each.kind is not IN_ORDER[-1] and at not in rejected
        ]
        return RepairedFrame(source_cache.frame(other), kept)

    (own,), around = decision_state.index.pictures(number), decision_state.index.pictures(number, REACH)
    step = decision_state.index.step
    shot = list(pictures(map(seen, range(around[0].first, around[-1].last + 1, step)), step=step))
    place = next(at for at, picture in enumerate(shot) if picture.copies[-1].number >= number)
    starts = [at for at, picture in enumerate(shot) if picture.back is None] + [len(shot)]
    first, stop = max(at for at in starts if at <= place), min(at for at in starts if at > place)
    first, stop = max(first, place - REACH), min(stop, place + REACH + 1)
    return TemporalWindow.of(shot[first:stop], place - first)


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
    return {
        offset: KnownDamage.of(replace(each, copies=(frames[each.frame.number],)), settings.infrared == ALPHA)
        for offset, each in shot.items()
    }


def _trimmed(repair: Repair, settings: Settings) -> Repair:
    free = ~settings.kept_out(repair.frame, repair.rows, repair.columns)
    if not free.any():
        return left_alone(repair)
    return replace(repair, **{name: getattr(repair, name)[free] for name in ("rows", "columns", "matte", "old", "new")})
