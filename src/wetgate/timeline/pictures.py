"""Turns a stream of frames into a stream of pictures, with repeats folded and cuts marked."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple, TypeVar

from wetgate.image.frame import Frame, Mapper
from wetgate.settings import EVERY_FRAME, Span
from wetgate.timeline.joins import GrainChange, motion, repeats
from wetgate.timeline.proxy import LEAST_GRAIN, Proxy
from wetgate.timeline.window import Picture

MOST_COPIES = 4  # of one frame of film. A longer run is a held picture, and each of its frames stands alone.
COPY_CHANGE = 0.6  # of the change of grain to the pictures on either side: copies differ by less

Item = TypeVar("Item")


class _Run(NamedTuple):
    frames: tuple[Frame, ...]
    proxy: Proxy
    held: bool = False


def pictures(
    frames: Iterable[Frame],
    cuts: Collection[int] = (),
    each: Mapper = map,
    span: Span = EVERY_FRAME,
    reach: int = 0,
    step: int = 1,
) -> Iterator[Picture]:
    """Frames come in order of number, `step` apart. A missing number ends a shot, as a cut does.

    `each` is `map`, or an ordered parallel stand-in for it. Only the pictures of `span` are given, with `reach` more on
    each side.
    """

    def adjoining(earlier: _Run | None, later: _Run) -> bool:
        number = later.frames[0].number
        if earlier is None or earlier.frames[-1].number != number - step:
            return False
        return not any(number - step < cut <= number for cut in cuts)

    def joined(pair: tuple[_Run | None, _Run]) -> Picture:
        earlier, later = pair
        back, arriving = motion(earlier.proxy, later.proxy) if earlier and adjoining(earlier, later) else (None, None)
        frame, proxy = later.frames[0], later.proxy
        area = proxy.area.scaled(proxy.step)
        spare_rows, spare_columns = frame.height % proxy.step, frame.width % proxy.step
        area = area._replace(bottom=area.bottom + spare_rows, right=area.right + spare_columns)
        return Picture(later.frames, proxy, area, back, arriving, later.held)

    singles = each(lambda frame: _Run((frame,), Proxy.of(frame)), frames)
    return each(joined, with_previous(around(_folded(singles, adjoining), lambda run: run.frames, span, reach)))


def measured_again(picture: Picture) -> Picture:
    """With a proxy of the picture as it has been repaired."""
    return replace(picture, proxy=replace(Proxy.of(picture.frame), area=picture.proxy.area))


def joined_again(earlier: Picture, later: Picture) -> Picture:
    """The later one, with the motion between their proxies as they now are. A shot stays one shot."""
    back, arriving = motion(earlier.proxy, later.proxy) if later.back else (None, None)
    return replace(later, back=back, arriving=arriving) if back else later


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


def with_previous(items: Iterable[Item]) -> Iterator[tuple[Item | None, Item]]:
    previous = None
    for item in items:
        yield previous, item
        previous = item


def _folded(singles: Iterable[_Run], adjoining: Callable[[_Run | None, _Run], bool]) -> Iterator[_Run]:
    """Gathers the frames that seem to repeat each other, and hands them on as pictures."""
    alike: list[_Run] = []
    before: _Run | None = None  # the frame that leads into them
    too_many = False
    for earlier, later in with_previous(singles):
        follows = earlier if adjoining(earlier, later) else None
        if not (follows and repeats(follows.proxy, later.proxy)):
            yield from _copies(before, alike, later if follows else None)
            before, alike, too_many = follows, [later], False
        elif too_many:
            yield _alone(later, follows)
        elif len(alike) < MOST_COPIES:
            alike.append(later)
        else:
            yield from map(_alone, [*alike, later], [alike[1], *alike])
            alike, too_many = [], True
    yield from _copies(before, alike, None)


def _copies(before: _Run | None, alike: list[_Run], after: _Run | None) -> Iterator[_Run]:
    """Still, fine texture passes for shared grain. But then the grain changes no more at the run's ends than within."""
    if len(alike) < 2:
        yield from alike
        return
    ends = [_change(one, other) for one, other in ((before, alike[0]), (alike[-1], after)) if one and other]
    most, run = COPY_CHANGE * min(ends, default=1), alike[0]
    for earlier, later in pairwise(alike):
        if _change(earlier, later) <= most:
            run = run._replace(frames=run.frames + later.frames)
        else:
            yield run
            run = later
    yield run


def _alone(single: _Run, beside: _Run) -> _Run:
    return single._replace(held=_change(beside, single) < LEAST_GRAIN)


def _change(earlier: _Run, later: _Run) -> float:
    return GrainChange.between(earlier.proxy, later.proxy).deviation
