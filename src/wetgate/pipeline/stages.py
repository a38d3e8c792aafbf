"""The one way through: frames -> timeline -> a stage for each kind of damage -> each frame's repairs."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from operator import add
from typing import TYPE_CHECKING, Any, NamedTuple

from wetgate.findings.line import Detector, same_scratch
from wetgate.findings.speck import same_speck
from wetgate.image.frame import Frame, Remark
from wetgate.image.repair import Repair, State
from wetgate.image.transposed import TransposedFrame, transposed_repair
from wetgate.kinds import IN_ORDER, MARKED, Kind
from wetgate.pipeline.features import with_features, with_taught_confidence
from wetgate.pipeline.occlusion import without_occluded
from wetgate.pipeline.patches import Finding
from wetgate.pipeline.pool import WorkerPool, sliding
from wetgate.pipeline.repairing import mostly_doubtful, repairs_of, select_findings
from wetgate.settings import ALPHA, EVERY_FRAME, HORIZONTAL, Settings, Span, Tuning
from wetgate.timeline.pictures import MOST_COPIES, around, joined_again, measured_again, pictures, with_previous
from wetgate.timeline.window import Picture, TemporalWindow

if TYPE_CHECKING:
    from wetgate.infrared.known_damage import KnownDamage

Chosen = Sequence[tuple[Finding, State]]


@dataclass(frozen=True)
class Result:
    frame: Frame  # as it was read
    repairs: list[Repair]  # in the order of applying; near misses among them
    starts_shot: bool
    repeats: bool  # it is a copy of the frame before
    remarks: tuple[Remark, ...] = ()


@dataclass(frozen=True)
class _Work:
    """One picture on its way through the stages."""

    picture: Picture  # as the stages so far have repaired it
    copies: tuple[Frame, ...]  # as read
    repairs: tuple[list[Repair], ...]  # for each copy
    findings: tuple[list[Finding], ...]  # one for each of those
    known: KnownDamage | None = None  # if there is infrared or a mask
    unsearched: Mapping[Kind, Remark] = field(default_factory=dict)

    def starts_shot(self) -> bool:
        return self.picture.back is None


class _Seen(NamedTuple):
    """A picture among its neighbours, before a stage decides on it."""

    work: _Work
    window: TemporalWindow
    observed: Any  # by a detector that tracks
    known_around: Mapping[int, KnownDamage | None]  # by the neighbour's offset


class _Stage(NamedTuple):
    kind: Kind
    detector: Any  # a function of a `TemporalWindow`, or a `Detector` that tracks
    remover: Any

    @classmethod
    def of(cls, kind: Kind, settings: Settings) -> _Stage:
        return cls(kind, settings.detector(kind).load(), settings.remover(kind).load())

    @property
    def window_reach(self) -> int:
        return int(getattr(self.remover, "reach", self.kind.traits.reach))

    @property
    def most_neighbours(self) -> int:
        return 2 * self.remover.reach if hasattr(self.remover, "reach") else self.kind.traits.neighbours

    @property
    def tracking_reach(self) -> int:
        return self.detector.reach if isinstance(self.detector, Detector) else 0

    @property
    def reach(self) -> int:
        """The pictures on each side that bear on one picture's repairs."""
        return self.window_reach + self.tracking_reach


def overlap(settings: Settings) -> int:
    """How many frames on each side of a range decide its repairs. Given those, any split gives the same results."""
    return (_margins(_stages(settings))[0] + 1) * MOST_COPIES + MOST_COPIES + 1


def find_repairs(
    frames: Iterable[Frame], settings: Settings, pool: WorkerPool, span: Span = EVERY_FRAME, step: int = 1
) -> Iterator[Result]:
    """One result for each frame of `span`, in order. Leave an unreadable frame out: a missing number ends the shot.

    Outside the span, each stage does only the pictures that the next will look at.
    """
    if settings.transport == HORIZONTAL:
        yield from map(
            _turned_back, find_repairs(map(TransposedFrame, frames), settings.transposed(), pool, span, step)
        )
        return
    stages = _stages(settings)
    reach, *margins = _margins(stages)
    stream: Iterable[_Work] = (
        _Work(picture, picture.copies, ([],) * len(picture.copies), ([],) * len(picture.copies))
        for picture in pictures(frames, settings.cuts, pool.map, span, reach, step)
    )
    if settings.infrared or settings.mask:
        stream = _marked(stream, settings, pool)
    for stage, margin in zip(stages, margins, strict=True):
        stream = _through(stage, stream, settings, pool, span, margin)
        if stage.kind.traits.gross:
            stream = _measured_again(stream)
    earlier = None
    for work in stream:
        results = _results(work, None if work.starts_shot() else earlier, settings)
        yield from (result for result in results if span.holds(result.frame.number))
        earlier = work


def _turned_back(result: Result) -> Result:
    assert isinstance(result.frame, TransposedFrame)
    return replace(result, frame=result.frame.under, repairs=list(map(transposed_repair, result.repairs)))


def _stages(settings: Settings) -> list[_Stage]:
    return [
        _Stage.of(kind, settings) for kind in IN_ORDER if settings.seeks(kind) or (kind is MARKED and settings.mask)
    ]


def _margins(stages: Sequence[_Stage]) -> list[int]:
    """The pictures on each side of a span that the timeline must give, and then those that each stage must repair."""
    margins = [0]
    for stage in reversed(stages):
        margins[0] = max(margins[0], stage.kind.traits.lasting)  # a repair is linked to one on the picture before
        margins[0] += stage.kind.traits.gross  # motion is measured again from the picture before
        margins.insert(0, margins[0] + stage.reach)
    return margins


def _marked(stream: Iterable[_Work], settings: Settings, pool: WorkerPool) -> Iterator[_Work]:
    from wetgate.infrared.known_damage import KnownDamage

    return pool.map(lambda work: replace(work, known=KnownDamage.of(work.picture, settings.infrared == ALPHA)), stream)


def _measured_again(stream: Iterable[_Work]) -> Iterator[_Work]:
    def mended(work: _Work) -> bool:
        return any(each.kind.traits.gross and each.state is State.APPLIED for each in work.repairs[0])

    def joined(pair: tuple[_Work | None, _Work]) -> _Work:
        earlier, work = pair
        if earlier and (mended(earlier) or mended(work)):
            return replace(work, picture=joined_again(earlier.picture, work.picture))
        return work

    measured = (replace(work, picture=measured_again(work.picture)) if mended(work) else work for work in stream)
    return map(joined, with_previous(measured))


def _through(
    stage: _Stage, stream: Iterable[_Work], settings: Settings, pool: WorkerPool, span: Span, margin: int
) -> Iterator[_Work]:
    """Repairs the pictures of `span`, and `margin` more on each side. The one before the span is always passed on."""

    def within(items: Iterable[Any], reach: int, margin: int, work: Callable[[Any], _Work]) -> Iterator[Any]:
        every = sliding(items, reach, lambda item: work(item).starts_shot())
        return around(every, lambda nearby: work(nearby[0][nearby[1]]).copies, span, max(1, margin))

    def alone(nearby: tuple[Sequence[_Work], int]) -> _Work:
        work = nearby[0][nearby[1]]
        if not margin and not any(span.holds(copy.number) for copy in work.copies):
            return work
        return _decided(stage, [_seen(stage, *nearby)], 0, settings)

    windows = within(stream, stage.window_reach, margin + stage.tracking_reach, lambda work: work)
    if not stage.tracking_reach:
        return pool.map(alone, windows)
    seen = pool.map(lambda nearby: _seen(stage, *nearby), windows)
    tracked = within(seen, stage.tracking_reach, margin, lambda each: each.work)
    return pool.map(lambda nearby: _decided(stage, nearby[0], nearby[1], settings), tracked)


def _seen(stage: _Stage, nearby: Sequence[_Work], place: int) -> _Seen:
    window = TemporalWindow.of([work.picture for work in nearby], place, stage.most_neighbours)
    observed = stage.detector.observe(window) if isinstance(stage.detector, Detector) else None
    known = {each.offset: nearby[place + each.offset].known for each in window.neighbours}
    return _Seen(nearby[place], window, observed, known)


def _decided(stage: _Stage, nearby: Sequence[_Seen], place: int, settings: Settings) -> _Work:
    (kind, detector, remover), (work, window, _, known_around) = stage, nearby[place]
    painted = work.known.painted_on(window) if work.known and kind is MARKED else []
    if not kind.traits.lines:
        remover = without_occluded(remover, known_around)

    def chosen(tuning: Tuning) -> Chosen:
        found: Sequence[Any] = []
        if tuning.seeks(kind):
            tracks = isinstance(detector, Detector)
            found = detector.decide([each.observed for each in nearby], place) if tracks else detector(window)
            found = work.known.joined(kind, window, found) if work.known else found
            found = found if kind.traits.lines else with_features(window, found, kind, settings)
        return [
            *((each, State.APPLIED) for each in painted),
            *select_findings(with_taught_confidence(found, kind, settings), kind, tuning),
        ]

    findings, repairs = _repaired(window, kind, chosen, remover, settings)
    unsearched = (
        _unsearched(work, window, settings, mostly_doubtful(repairs[0], kind)) if kind.traits.transient else None
    )
    return replace(
        work,
        picture=work.picture if kind is IN_ORDER[-1] else work.picture.after(repairs),
        repairs=tuple(map(add, work.repairs, repairs)),
        findings=tuple(map(add, work.findings, findings)),
        unsearched={**work.unsearched, kind: unsearched} if unsearched else work.unsearched,
    )


def _repaired(
    window: TemporalWindow, kind: Kind, chosen: Callable[[Tuning], Chosen], remove: Any, settings: Settings
) -> tuple[tuple[list[Finding], ...], tuple[list[Repair], ...]]:
    """For each copy of the picture, the findings that gave repairs, and those repairs.

    Copies are repaired alike, unless a range of the settings starts or ends among them.
    """
    findings: list[list[Finding]] = []
    repairs: list[list[Repair]] = []
    for tuning, copies in groupby(window.picture.copies, lambda copy: settings.at(copy.number)):
        alike = TemporalWindow(replace(window.picture, copies=tuple(copies)), window.neighbours)
        made = repairs_of(alike, kind, chosen(tuning), remove, settings)
        findings += [made.findings] * len(made.repairs)
        repairs += made.repairs
    return tuple(findings), tuple(repairs)


def _unsearched(work: _Work, window: TemporalWindow, settings: Settings, doubtful: bool) -> Remark | None:
    if settings.infrared and work.known and not work.known.remarks:
        return None
    if work.picture.held:
        return Remark.HELD
    return Remark.SHORT_SHOT if len(window.neighbours) < 2 else Remark.DOUBTFUL if doubtful else None


def _results(work: _Work, earlier: _Work | None, settings: Settings) -> Iterator[Result]:
    """Links each repair to the one that it continues, on the copy or the picture before."""
    before = earlier and (earlier.copies[-1].number, earlier.repairs[-1], earlier.findings[-1])
    for nth, (copy, made, findings) in enumerate(zip(work.copies, work.repairs, work.findings, strict=True)):
        tuning, repairs = settings.at(copy.number), list(made)
        if before:
            same = nth and tuning == settings.at(before[0])
            links = enumerate(range(len(made))) if same else _links(made, findings, *before[1:], copy.width)
            for here, there in links:
                repairs[here] = replace(repairs[here], follows=(before[0], there))
        unsearched = (why for kind, why in work.unsearched.items() if tuning.seeks(kind) and tuning.strength_for(kind))
        remarks = (*(work.known.remarks if work.known else ()), *dict.fromkeys(unsearched))
        yield Result(copy, repairs, work.starts_shot() and not nth, repeats=nth > 0, remarks=remarks)
        before = copy.number, made, findings


def _links(
    repairs: list[Repair], findings: list[Any], earlier: list[Repair], earlier_findings: list[Any], width: int
) -> Iterator[tuple[int, int]]:
    """The places in the two lists of each piece of lasting damage that is in both."""
    for kind in (kind for kind in Kind if kind.traits.lasting):
        ours, theirs = ([at for at, each in enumerate(some) if each.kind is kind] for some in (repairs, earlier))
        found = [findings[at] for at in ours], [earlier_findings[at] for at in theirs]
        pairs = same_scratch(*found, width) if kind.traits.lines else same_speck(*found)
        yield from ((ours[here], theirs[there]) for here, there in pairs.items())
