"""Rectangles of pixels."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from wetgate.array import Array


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

    @property
    def transposed(self) -> Box:
        return Box(self.left, self.top, self.right, self.bottom)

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
