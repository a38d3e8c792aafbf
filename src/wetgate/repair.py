"""The values that say what was changed: a box, a remover's patch, and the repair that is recorded."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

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

    def meets_each(self, boxes: Array) -> Array:
        """For (n, 4) boxes."""
        return np.asarray(((boxes[:, :2] < self[2:]) & (boxes[:, 2:] > self[:2])).all(1))

    def joined(self, other: Box) -> Box:
        """The smallest box that holds both."""
        return Box(*map(min, self[:2], other[:2]), *map(max, self[2:], other[2:]))

    def rounded_up(self, multiple: int) -> Box:
        """Grown evenly until both sides are multiples of this."""
        rows, columns = (self.top - self.bottom) % multiple, (self.left - self.right) % multiple
        top, left = self.top - rows // 2, self.left - columns // 2
        return Box(top, left, self.bottom + (rows + 1) // 2, self.right + (columns + 1) // 2)

    def crop(self, picture: Array) -> Array:
        """This part of a picture, whose edge is repeated where the box reaches beyond it."""
        height, width = picture.shape[:2]
        if self.top >= 0 and self.left >= 0 and self.bottom <= height and self.right <= width:
            return picture[self.slices]
        rows = np.arange(self.top, self.bottom).clip(0, height - 1)
        return picture[rows[:, None], np.arange(self.left, self.right).clip(0, width - 1)]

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

    def inside(self, outer: Box) -> tuple[slice, slice]:
        """Where this box lies in an array that covers `outer`."""
        return Box(
            self.top - outer.top, self.left - outer.left, self.bottom - outer.top, self.right - outer.left
        ).slices

    def holds(self, rows: Array, columns: Array) -> Array:
        return (rows >= self.top) & (rows < self.bottom) & (columns >= self.left) & (columns < self.right)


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


class Kind(StrEnum):
    DIRT = "dirt"
    SCRATCH = "scratch"


class State(StrEnum):
    APPLIED = "applied"
    NEAR_MISS = "near miss"  # found, but too doubtful to repair; its `new` equals its `old`


@dataclass(frozen=True)
class Repair:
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

    @cached_property
    def box(self) -> Box:
        return Box.around(self.rows, self.columns)
