"""The one way through: frames -> timeline -> scratches -> dirt -> each frame's repairs."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from operator import add
from typing import TYPE_CHECKING, Any

from wetgate.frame import Frame, Remark
from wetgate.methods import METHODS
from wetgate.pipeline.crew import Crew, windows
from wetgate.pipeline.describing import described, judged
from wetgate.pipeline.drafts import Finding
from wetgate.pipeline.repairing import repairs_of, wanted
from wetgate.pipeline.wariness import wary
from wetgate.repair import Kind, Repair, State
from wetgate.scratches.line import Detector, Line, same_scratch
from wetgate.settings import ALPHA, EVERY_FRAME, Settings, Span, Tuning
from wetgate.timeline.pictures import MOST_COPIES, around, pictures
from wetgate.timeline.scene import Picture, Scene

if TYPE_CHECKING:
    from wetgate.infrared.marks import Marks

DIRT_REACH = 2  # pictures on each side
SCRATCH_REACH = 1  # unless the remover has a `reach` of its own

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

    picture: Picture  # descratched, once that is done
    copies: tuple[Frame, ...]  # as read
    repairs: tuple[list[Repair], ...]  # for each copy
    scene: Scene | None = None
    observed: Any = None
    lines: tuple[Sequence[Line], ...] = ()  # for each copy, one for each scratch repair
    marks: Marks | None = None  # if there is infrared or a mask
    unsearched: Remark | None = None  # why no dirt could be sought

    def starts_shot(self) -> bool:
        return self.picture.back is None


def overlap(settings: Settings) -> int:
    """How many frames on each side of a range decide its repairs. Given those, any split gives the same results."""
    return (DIRT_REACH + _scratch_reach(settings) + 1) * MOST_COPIES + MOST_COPIES + 1


def find_repairs(
    frames: Iterable[Frame], settings: Settings, crew: Crew, span: Span = EVERY_FRAME, step: int = 1
) -> Iterator[Result]:
    """One result for each frame of `span`, in order. Leave an unreadable frame out: a missing number ends the shot.

    Outside the span, each stage does only the pictures that the next will look at.
    """
    cleaning, descratching = settings.seeks("dirt") or settings.mask, settings.seeks("scratches")
    margin = DIRT_REACH if cleaning else 1  # a repair follows one on the picture before
    reach = margin + descratching * _scratch_reach(settings)
    stream: Iterable[_Work] = (
        _Work(picture, picture.copies, tuple([] for _ in picture.copies), lines=((),) * len(picture.copies))
        for picture in pictures(frames, settings.cuts, crew.map, span, reach, step)
    )
    if settings.infrared or settings.mask:
        stream = _marked(stream, settings, crew)
    if descratching:
        stream = _descratched(stream, settings, crew, span, margin)
    if cleaning:
        stream = _cleaned(stream, settings, crew, span)
    earlier = None
    for work in stream:
        results = _results(work, None if work.starts_shot() else earlier, settings)
        yield from (result for result in results if span.holds(result.frame.number))
        earlier = work


def _method(settings: Settings, slot: str) -> Any:
    return METHODS[slot][getattr(settings, slot)].load()


def _scene_reach(scratch_remover: Any) -> int:
    return int(getattr(scratch_remover, "reach", SCRATCH_REACH))


def _scratch_reach(settings: Settings) -> int:
    return int(_method(settings, "scratch_detector").reach) + _scene_reach(_method(settings, "scratch_remover"))


def _windows(stream: Iterable[_Work], reach: int, span: Span, margin: int) -> Iterator[tuple[tuple[_Work, ...], int]]:
    """Around each picture of `span`, and `margin` more on each side."""
    return around(windows(stream, reach, _Work.starts_shot), lambda item: item[0][item[1]].copies, span, margin)


def _scene(window: tuple[_Work, ...], place: int) -> Scene:
    return Scene.of([work.picture for work in window], place)


def _marked(stream: Iterable[_Work], settings: Settings, crew: Crew) -> Iterator[_Work]:
    from wetgate.infrared.marks import Marks

    return crew.map(lambda work: replace(work, marks=Marks.of(work.picture, settings.infrared == ALPHA)), stream)


def _descratched(stream: Iterable[_Work], settings: Settings, crew: Crew, span: Span, margin: int) -> Iterator[_Work]:
    detector: Detector = _method(settings, "scratch_detector")
    remove = _method(settings, "scratch_remover")

    def observe(item: tuple[tuple[_Work, ...], int]) -> _Work:
        scene = _scene(*item)
        return replace(item[0][item[1]], scene=scene, observed=detector.observe(scene))

    def repair(item: tuple[tuple[_Work, ...], int]) -> _Work:
        window, place = item
        work, scene = window[place], window[place].scene
        assert scene is not None

        def chosen(tuning: Tuning) -> Chosen:
            if tuning.only == "dirt":
                return []
            lines = detector.decide([each.observed for each in window], place)
            return wanted(judged(work.marks.with_lines(lines) if work.marks else lines, Kind.SCRATCH, settings), tuning)

        lines, repairs = _repaired(scene, chosen, remove, settings)
        return _Work(work.picture.after(repairs), work.copies, repairs, lines=lines, marks=work.marks)

    observed = crew.map(observe, _windows(stream, _scene_reach(remove), span, margin + detector.reach))
    return crew.map(repair, _windows(observed, detector.reach, span, margin))


def _cleaned(stream: Iterable[_Work], settings: Settings, crew: Crew, span: Span) -> Iterator[_Work]:
    detect, remove = _method(settings, "dirt_detector"), _method(settings, "dirt_remover")

    def repair(item: tuple[tuple[_Work, ...], int]) -> _Work:
        window, place = item
        work = window[place]
        if not any(span.holds(copy.number) for copy in work.copies):
            return work
        scene = _scene(*item)
        remover, painted = remove, []
        if work.marks:
            remover = wary(remove, {each.offset: window[place + each.offset].marks for each in scene.neighbours})
            painted = [(each, State.APPLIED) for each in work.marks.painted_on(scene)]

        def chosen(tuning: Tuning) -> Chosen:
            if tuning.only == "scratches":
                return painted
            specks = work.marks.with_specks(scene, detect(scene)) if work.marks else detect(scene)
            return [*painted, *wanted(judged(described(scene, specks, settings), Kind.DIRT, settings), tuning)]

        _, repairs = _repaired(scene, chosen, remover, settings)
        return replace(
            work, repairs=tuple(map(add, work.repairs, repairs)), unsearched=_unsearched(work, scene, settings)
        )

    return crew.map(repair, windows(stream, DIRT_REACH, _Work.starts_shot))


def _repaired(
    scene: Scene, chosen: Callable[[Tuning], Chosen], remove: Any, settings: Settings
) -> tuple[tuple[Sequence[Any], ...], tuple[list[Repair], ...]]:
    """For each copy of the picture, the findings that gave repairs, and those repairs.

    Copies are repaired alike, unless a range of the settings starts or ends among them.
    """
    findings: list[Sequence[Finding]] = []
    repairs: list[list[Repair]] = []
    for tuning, copies in groupby(scene.picture.copies, lambda copy: settings.at(copy.number)):
        alike = Scene(replace(scene.picture, copies=tuple(copies)), scene.neighbours)
        made = repairs_of(alike, chosen(tuning), remove, settings)
        findings += [made.findings] * len(made.repairs)
        repairs += made.repairs
    return tuple(findings), tuple(repairs)


def _unsearched(work: _Work, scene: Scene, settings: Settings) -> Remark | None:
    if settings.infrared and work.marks and not work.marks.remarks:
        return None
    return Remark.HELD if work.picture.held else Remark.SHORT_SHOT if len(scene.neighbours) < 2 else None


def _results(work: _Work, earlier: _Work | None, settings: Settings) -> Iterator[Result]:
    """Links each repair to the one that it continues, on the copy or the picture before."""
    before, lines_before = (earlier.copies[-1].number, earlier.lines[-1]) if earlier else (0, ())
    for nth, (copy, made, lines) in enumerate(zip(work.copies, work.repairs, work.lines, strict=True)):
        tuning, repairs = settings.at(copy.number), list(made)
        if nth and tuning == settings.at(before):
            links = {place: place for place in range(len(repairs))}
        else:
            links = same_scratch(lines, lines_before, copy.width) if nth or earlier else {}
        for here, there in links.items():
            repairs[here] = replace(repairs[here], follows=(before, there))
        remarks = work.marks.remarks if work.marks else ()
        if work.unsearched and tuning.only != "scratches" and tuning.strength:
            remarks = (*remarks, work.unsearched)
        yield Result(copy, repairs, work.starts_shot() and not nth, repeats=nth > 0, remarks=remarks)
        before, lines_before = copy.number, lines
