"""The values that say what was changed: a box, a remover's patch, and the repair that is recorded."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wetgate.kinds import Kind
from wetgate.lazy import Lazy, once

Array = NDArray[Any]
"""Any array. Each use states its shape, and its range where that is not 0 (black) to 1 (white)."""


class Box(NamedTuple):
    """A rectangle of pixels; `bottom` and `right` lie just outside it."""

    top: int
    left: int
    bottom: int
    right: int

    @classmethod
    def around(cls, rows: Array, columns: Array) -> Box:
        return cls(int(rows.min()), int(columns.min()), int(rows.max()) + 1, int(columns.max()) + 1)

    @classmethod
    def of_sorted(cls, rows: Array, columns: Array) -> Box:
        """Around pixels in reading order."""
        return cls(rows.item(0), columns.item(columns.argmin()), rows.item(-1) + 1, columns.item(columns.argmax()) + 1)

    @property
    def shape(self) -> tuple[int, int]:
        return self.bottom - self.top, self.right - self.left

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    @property
    def empty(self) -> bool:
        return self.bottom <= self.top or self.right <= self.left

    @property
    def area(self) -> int:
        return (self.bottom - self.top) * (self.right - self.left)

    def meets(self, other: Box) -> bool:
        return self[0] < other[2] and other[0] < self[2] and self[1] < other[3] and other[1] < self[3]

    def joined(self, other: Box) -> Box:
        """The smallest box that holds both."""
        return Box(*map(min, self[:2], other[:2]), *map(max, self[2:], other[2:]))

    def crop(self, picture: Array) -> Array:
        """This part of a picture, whose edge is repeated where the box reaches beyond it."""
        height, width = picture.shape[:2]
        if self.top >= 0 and self.left >= 0 and self.bottom <= height and self.right <= width:
            return picture[self.slices]
        rows, columns = np.arange(self.top, self.bottom), np.arange(self.left, self.right)
        return picture.take(rows, 0, mode="clip").take(columns, 1, mode="clip")

    def grown(self, margin: int) -> Box:
        return Box(self.top - margin, self.left - margin, self.bottom + margin, self.right + margin)

    def scaled(self, factor: int) -> Box:
        return Box(self.top * factor, self.left * factor, self.bottom * factor, self.right * factor)

    def cut_to(self, other: Box) -> Box:
        """The part that lies in `other`, which may be empty."""
        return Box(
            max(self.top, other.top),
            max(self.left, other.left),
            min(self.bottom, other.bottom),
            min(self.right, other.right),
        )

    def against(self, other: Box) -> Box:
        """This box, measured from the other's corner."""
        return Box(self.top - other.top, self.left - other.left, self.bottom - other.top, self.right - other.left)

    def inside(self, outer: Box) -> tuple[slice, slice]:
        """Where this box lies in an array that covers `outer`."""
        return self.against(outer).slices

    def holds(self, rows: Array, columns: Array) -> Array:
        return (rows >= self.top) & (rows < self.bottom) & (columns >= self.left) & (columns < self.right)


OUTWARDS = np.array([-1, -1, 1, 1])
"""Added to (n, 4) boxes, it grows each by a pixel."""


def meeting(boxes: Array, others: Array) -> Array:
    """(n, m) bool, for (n, 4) and (m, 4) boxes."""
    top, left, bottom, right = boxes.T[..., None]
    return (top < others[:, 2]) & (others[:, 0] < bottom) & (left < others[:, 3]) & (others[:, 1] < right)


@dataclass(frozen=True)
class Patch:
    """What a remover found under the damage, at n different pixels of one frame, in reading order."""

    rows: Array  # (n,) integers
    columns: Array  # (n,) integers
    values: Array  # (n, channels) float32, as `Frame.values` gives them
    opacity: Array  # (n,) float32: how much of the picture the damage hid, 0 to 1

    @classmethod
    def of(cls, box: Box, matte: Array, values: Array, opacity: Array | None = None) -> Patch:
        """The pixels that `matte` (h, w) marks in `values` (h, w, channels), both covering `box`."""
        rows, columns = np.nonzero(matte)
        hidden = np.ones(len(rows), np.float32) if opacity is None else opacity[rows, columns]
        return cls(rows + box.top, columns + box.left, values[rows, columns], hidden)

    def only(self, wanted: Array) -> Patch:
        """Where the bool `wanted` (n,) is set."""
        parts = self.rows, self.columns, self.values, self.opacity
        return self if wanted.all() else Patch(*(each.compress(wanted, 0) for each in parts))


class State(StrEnum):
    APPLIED = "applied"
    NEAR_MISS = "near miss"  # found, but too doubtful to repair; its `new` equals its `old`


@dataclass(frozen=True)
class Repair(Lazy):
    """One speck or one scratch on one frame, with the exact samples before and after.

    A frame's repairs form a list. They are applied in its order and undone in reverse, so where two
    overlap, the later one's `old` is the earlier one's `new`.
    """

    frame: int  # the reel's own number
    kind: Kind
    rows: Array  # (n,) int32, in reading order
    columns: Array  # (n,) int32
    matte: Array  # (n,) uint8 opacity
    old: Array  # (n, channels), as `Frame.samples` gives them
    new: Array
    confidence: float  # 0 to 1
    state: State = State.APPLIED
    features: Mapping[str, float] = field(default_factory=dict)
    follows: tuple[int, int] | None = None
    """Frame and list position of the same damage on an earlier frame. A chain of these is a track:
    a scratch through its frames, or a speck through the copies of a repeated frame."""

    @once
    def box(self) -> Box:
        return Box.of_sorted(self.rows, self.columns)
