"""A picture with its true neighbours: all that a detector or remover is given."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import cycle, islice
from math import ceil, floor
from typing import Any, NamedTuple, TypeVar

import cv2
import numpy as np

from wetgate.array import Array
from wetgate.image.box import Box
from wetgate.image.frame import Frame, RepairedFrame
from wetgate.image.luma import add_changes
from wetgate.image.repair import Repair, State
from wetgate.motion.flow import Flow, warp
from wetgate.motion.sampling import warped_difference
from wetgate.timeline.flicker import Flicker
from wetgate.timeline.proxy import Proxy

MOST_NEIGHBOURS = 4
T = TypeVar("T")


def padded(each: Sequence[T]) -> tuple[T, ...]:
    """One for each of MOST_NEIGHBOURS, so that a kernel is compiled once. Too few are repeated, the last first."""
    return tuple(islice(cycle([*each, *reversed(each)]), MOST_NEIGHBOURS))


@dataclass(frozen=True)
class Picture:
    """One frame of the film. A transfer may show it on several frames of the reel."""

    copies: tuple[Frame, ...]
    proxy: Proxy
    area: Box  # in the frame's pixels: what is not bars or overscan
    back: Flow | None = None  # to the picture before; None at the start of a shot
    arriving: Flow | None = None  # from the picture before
    held: bool = False  # it is one of too many copies to fold, so its neighbours have the same dirt

    @property
    def frame(self) -> Frame:
        return self.copies[0]

    def after(self, repairs: Sequence[Sequence[Repair]]) -> Picture:
        """As it is once each copy has had its repairs. Only its `luma` is made anew."""
        applied = [each for each in repairs[0] if each.state is State.APPLIED]
        if not applied:
            return self
        luma, decode = self.proxy.luma.copy(), self.frame.decode
        for each in applied:
            add_changes(luma, self.proxy.step, each.rows, each.columns, decode(each.old), decode(each.new))
        copies = tuple(RepairedFrame(*each) for each in zip(self.copies, repairs, strict=True))
        return replace(self, copies=copies, proxy=replace(self.proxy, luma=luma))


@dataclass(frozen=True)
class Neighbour:
    picture: Picture
    offset: int  # in pictures; negative is earlier
    flow: Flow  # from the window's own picture to this one
    flicker: Flicker

    def warped_difference(self, here: Array, boxes: Array | None = None) -> Array:
        """Its proxy, moved onto the window's and matched in brightness, less that one. If need be, only in boxes."""
        boxes = np.array([(0, 0, *here.shape)]) if boxes is None else boxes
        return warped_difference(
            here, self.picture.proxy.luma, self.flow.grid, self.flicker.gain, self.flicker.lift, boxes
        )

    def aligned_luma(self) -> Array:
        """Its proxy, moved onto the window's picture and matched in brightness."""
        return self.warped_difference(np.zeros_like(self.picture.proxy.luma))

    def aligned_values(self, box: Box, motion: Array | None = None) -> Array:
        """(h, w, channels) at full size, moved onto a box of the window's picture; brightness is not matched.

        `motion`, a grid of any size over the box with (dx, dy) in the frame's pixels, replaces the coarse flow.
        """
        frame = self.picture.frame
        motion = cv2.resize(self.flow.over(box, frame.box.shape) if motion is None else motion, box.shape[::-1])
        (dx_least, dx_most, *_), (dy_least, dy_most, *_) = map(cv2.minMaxLoc, cv2.split(motion))
        top = min(max(box.top + floor(dy_least) - 2, 0), frame.height - 1)
        left = min(max(box.left + floor(dx_least) - 2, 0), frame.width - 1)
        bottom, right = max(box.bottom + ceil(dy_most) + 2, top + 1), max(box.right + ceil(dx_most) + 2, left + 1)
        source = frame.values(Box(top, left, min(bottom, frame.height), min(right, frame.width)))
        within = motion + np.array([box.left - left, box.top - top], np.float32)
        sharp = self.picture.proxy.step == 1  # a large scan has no picture detail for the dearer filter to keep
        return warp(source, within, cv2.INTER_CUBIC if sharp else cv2.INTER_LINEAR).reshape(*box.shape, frame.channels)


class NeighbourArrays(NamedTuple):
    """The neighbours' proxies as they stand, with their flow and flicker, in a form that a kernel can read."""

    lumas: tuple[Array, ...]
    flows: tuple[Array, ...]
    lifts: tuple[Array, ...]
    gains: tuple[float, ...]

    @classmethod
    def of(cls, window: TemporalWindow) -> NeighbourArrays:
        """They are `padded`. A still has itself."""
        still = np.zeros((1, 1, 2), np.float32)
        neighbours = window.neighbours or [
            Neighbour(window.picture, 0, Flow(still), Flicker(1.0, still[..., 0].copy()))
        ]
        parts = ((each.picture.proxy.luma, each.flow.grid, each.flicker.lift, each.flicker.gain) for each in neighbours)
        return cls(*zip(*padded(list(parts)), strict=True))


@dataclass(frozen=True)
class TemporalWindow:
    picture: Picture
    neighbours: tuple[Neighbour, ...]  # of the same shot, nearest first, earlier before later; none for a still
    damage: Sequence[Any] = ()  # for a remover: every speck, or every line, that is being repaired on the picture

    @classmethod
    def of(cls, shot: Sequence[Picture], index: int, most: int = MOST_NEIGHBOURS) -> TemporalWindow:
        """Around `shot[index]`, with the `most` nearest others as its neighbours. They follow on without a cut."""
        nearest = sorted(range(len(shot)), key=lambda other: abs(other - index))[: most + 1]
        picture, neighbours = shot[index], []
        for direction, others in (
            (-1, range(index - 1, min(nearest) - 1, -1)),
            (1, range(index + 1, max(nearest) + 1)),
        ):
            flow = None
            for other in others:
                hop = shot[other + 1].back if direction < 0 else shot[other].arriving
                assert hop is not None
                flow = hop if flow is None else flow.then(hop)
                flicker = Flicker.between(
                    picture.proxy.small_thumbnail, warp(shot[other].proxy.small_thumbnail, flow.grid)
                )
                neighbours.append(Neighbour(shot[other], other - index, flow, flicker))
        return cls(picture, tuple(sorted(neighbours, key=lambda each: (abs(each.offset), each.offset))))

    @property
    def frame(self) -> Frame:
        return self.picture.frame

    @property
    def proxy(self) -> Proxy:
        return self.picture.proxy
