"""Turns a stream of frames into a stream of pictures, with repeats folded and cuts marked."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from wetgate.frame import Frame, Mapper
from wetgate.settings import EVERY_FRAME, Span
from wetgate.timeline.joins import motion, repeats
from wetgate.timeline.scene import Picture
from wetgate.timeline.sketch import Sketch

MOST_COPIES = 4  # of one frame of film. A longer run is a held picture, and each of its frames stands alone.

Item = TypeVar("Item")


class _Run(NamedTuple):
    frames: tuple[Frame, ...]
    sketch: Sketch


def pictures(
    frames: Iterable[Frame], cuts: Container[int] = (), each: Mapper = map, span: Span = EVERY_FRAME, reach: int = 0
) -> Iterator[Picture]:
    """Frames come in order of number. A missing number ends a shot, as a cut does.

    `each` is `map`, or an ordered parallel stand-in for it. Only the pictures of `span` are given, with `reach` more on
    each side.
    """

    def adjoining(earlier: _Run | None, later: _Run) -> bool:
        number = later.frames[0].number
        return earlier is not None and earlier.frames[-1].number == number - 1 and number not in cuts

    def joined(pair: tuple[_Run | None, _Run]) -> Picture:
        earlier, later = pair
        flows = motion(earlier.sketch, later.sketch) if earlier and adjoining(earlier, later) else (None, None)
        frame, sketch = later.frames[0], later.sketch
        area = sketch.area.scaled(sketch.step)
        spare_rows, spare_columns = frame.height % sketch.step, frame.width % sketch.step
        area = area._replace(bottom=area.bottom + spare_rows, right=area.right + spare_columns)
        return Picture(later.frames, sketch, area, *flows)

    singles = each(lambda frame: _Run((frame,), Sketch.of(frame)), frames)
    marked = (
        (later, earlier is not None and adjoining(earlier, later) and repeats(earlier.sketch, later.sketch))
        for earlier, later in _with_previous(singles)
    )
    return each(joined, _with_previous(around(_folded(marked), lambda run: run.frames, span, reach)))


def around(items: Iterable[Item], frames: Callable[[Item], Sequence[Frame]], span: Span, reach: int) -> Iterator[Item]:
    """Those with a frame in `span`, and `reach` more on each side. No item after them is asked for."""
    before: deque[Item] = deque(maxlen=reach)
    after = 0
    for item in items:
        shown = frames(item)
        if shown[-1].number < span.first:
            before.append(item)
            continue
        while before:
            yield before.popleft()
        after += shown[0].number > span.last
        if after <= reach:
            yield item
        if after >= reach and shown[-1].number >= span.last:
            return


def _with_previous(runs: Iterable[_Run]) -> Iterator[tuple[_Run | None, _Run]]:
    previous = None
    for run in runs:
        yield previous, run
        previous = run


def _folded(marked: Iterable[tuple[_Run, bool]]) -> Iterator[_Run]:
    def fold(copies: list[_Run]) -> Iterator[_Run]:
        if copies:
            yield _Run(tuple(copy.frames[0] for copy in copies), copies[0].sketch)

    copies: list[_Run] = []
    held = False
    for single, repeated in marked:
        if not repeated:
            yield from fold(copies)
            copies, held = [], False
        copies.append(single)
        held = held or len(copies) > MOST_COPIES
        if held:
            yield from copies
            copies = []
    yield from fold(copies)
