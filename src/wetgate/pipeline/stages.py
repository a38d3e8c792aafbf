"""The one way through: frames -> timeline -> scratches -> dirt -> each frame's repairs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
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
from wetgate.settings import ALPHA, EVERY_FRAME, Settings, Span
from wetgate.timeline.pictures import MOST_COPIES, around, pictures
from wetgate.timeline.scene import Picture, Scene

if TYPE_CHECKING:
    from wetgate.infrared.marks import Marks

DIRT_REACH = 2  # pictures on each side
SCRATCH_REACH = 1  # unless the remover has a `reach` of its own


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
    lines: tuple[Line, ...] = ()  # one for each scratch repair
    marks: Marks | None = None  # if there is infrared or a mask

    def starts_shot(self) -> bool:
        return self.picture.back is None


def overlap(settings: Settings) -> int:
    """How many frames on each side of a range decide its repairs. Given those, any split gives the same results."""
    return (DIRT_REACH + _scratch_reach(settings) + 1) * MOST_COPIES + MOST_COPIES + 1


def find_repairs(frames: Iterable[Frame], settings: Settings, crew: Crew, span: Span = EVERY_FRAME) -> Iterator[Result]:
    """One result for each frame of `span`, in order. Leave an unreadable frame out: a missing number ends the shot.

    Outside the span, each stage does only the pictures that the next will look at.
    """
    cleaning, descratching = settings.seeks("dirt") or settings.mask, settings.seeks("scratches")
    margin = DIRT_REACH if cleaning else 1  # a repair follows one on the picture before
    reach = margin + descratching * _scratch_reach(settings)
    stream: Iterable[_Work] = (
        _Work(picture, picture.copies, tuple([] for _ in picture.copies))
        for picture in pictures(frames, settings.cuts, crew.map, span, reach)
    )
    if settings.infrared or settings.mask:
        stream = _marked(stream, settings, crew)
    if descratching:
        stream = _descratched(stream, settings, crew, span, margin)
    if cleaning:
        stream = _cleaned(stream, settings, crew, span)
    earlier = None
    for work in stream:
        results = _results(work, None if work.starts_shot() else earlier)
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
        tuning = settings.at(scene.frame.number)
        lines = [] if tuning.only == "dirt" else detector.decide([each.observed for each in window], place)
        if work.marks and tuning.only != "dirt":
            lines = work.marks.with_lines(lines)
        findings = wanted(judged(lines, Kind.SCRATCH, settings), tuning)
        made = repairs_of(scene, findings, remove, settings)
        kept = tuple(line for line in made.findings if isinstance(line, Line))
        return _Work(work.picture.after(made.repairs), work.copies, made.repairs, lines=kept, marks=work.marks)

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
        tuning = settings.at(scene.frame.number)
        specks = [] if tuning.only == "scratches" else detect(scene)
        painted: list[tuple[Finding, State]] = []
        remover = remove
        if work.marks:
            remover = wary(remove, {each.offset: window[place + each.offset].marks for each in scene.neighbours})
            specks = [] if tuning.only == "scratches" else work.marks.with_specks(scene, specks)
            painted = [(each, State.APPLIED) for each in work.marks.painted_on(scene)]

        findings = painted + wanted(judged(described(scene, specks, settings), Kind.DIRT, settings), tuning)
        made = repairs_of(scene, findings, remover, settings)
        return replace(work, repairs=tuple(map(add, work.repairs, made.repairs)))

    return crew.map(repair, windows(stream, DIRT_REACH, _Work.starts_shot))


def _results(work: _Work, earlier: _Work | None) -> Iterator[Result]:
    """Links each repair to the one that it continues, on the copy or the picture before."""
    first = list(work.repairs[0])
    if earlier:
        before = earlier.copies[-1].number
        for here, there in same_scratch(work.lines, earlier.lines, work.picture.frame.width).items():
            assert first[here].kind is Kind.SCRATCH
            first[here] = replace(first[here], follows=(before, there))
    remarks = work.marks.remarks if work.marks else ()
    yield Result(work.copies[0], first, work.starts_shot(), repeats=False, remarks=remarks)
    for copy, repairs in zip(work.copies[1:], work.repairs[1:], strict=True):
        linked = [replace(repair, follows=(copy.number - 1, place)) for place, repair in enumerate(repairs)]
        yield Result(copy, linked, starts_shot=False, repeats=True, remarks=remarks)
