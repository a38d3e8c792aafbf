"""The pixels along a line, rectified: each row is shifted by whole pixels so that the line runs down the middle."""

from __future__ import annotations

from dataclasses import dataclass
from math import ceil

import numpy as np

from wetgate._compiled.kernels import STEADY, kernel
from wetgate.array import Array
from wetgate.findings.line import Line
from wetgate.image.box import Box
from wetgate.image.frame import Frame
from wetgate.image.repair import Patch
from wetgate.lazy import Lazy, once

CORE = 1.0  # widths from the crest: where a bell-shaped line has faded to a sixteenth
LOBES = 1.6  # widths from the crest: where its first side lobes end


def half_width(line: Line, widths: float) -> int:
    return max(1, ceil(widths * line.width))


@dataclass(frozen=True)
class RectifiedLine(Lazy):
    line: Line
    values: Array  # (rows, 2 * (half + margin) + 1, channels); beyond the frame its edge is repeated
    half: int  # columns on each side of the middle one that are damaged
    margin: int  # clean columns beyond those
    frame_width: int

    @classmethod
    def of(cls, frame: Frame, line: Line, half: int, margin: int) -> RectifiedLine:
        values = np.empty((len(line.centres), 2 * (half + margin) + 1, frame.channels), np.float32)
        rectified = cls(line, values, half, margin, frame.width)
        lefts, count = rectified.lefts, values.shape[1]
        tall = -(-len(lefts) // (1 + abs(int(lefts[-1] - lefts[0])) // count))  # a slanted line is read in pieces
        for top in range(0, len(lefts), tall):
            part = lefts[top : top + tall]
            left, right = min(max(int(part.min()), 0), frame.width - 1), min(int(part.max()) + count, frame.width)
            box = Box(line.top + top, left, line.top + top + len(part), max(right, left + 1))
            _straighten(np.ascontiguousarray(frame.values(box)), part - left, values[top : top + tall])
        return rectified

    @once
    def lefts(self) -> Array:
        """(rows,) int32: the frame's column at which each row of `values` starts."""
        return np.rint(self.line.centres).astype(np.int32) - (self.half + self.margin)

    @property
    def damaged(self) -> Array:
        """(rows, 2 * half + 1, channels)"""
        return self.values[:, self.margin : -self.margin]

    @property
    def phase(self) -> Array:
        """(rows,) how far the crest lies to the right of the middle column, from -0.5 to 0.5."""
        return self.line.centres - np.rint(self.line.centres)

    def patch(self, restored: Array) -> Patch:
        """With `restored` in place of `damaged`."""
        rows, columns = _pixels(self.line, self.half)
        room = np.abs(float(self.line.bright) - restored).max(-1)
        opacity = np.clip(np.abs(self.damaged - restored).max(-1) / np.maximum(room, 1e-6), 0, 1).astype(np.float32)
        inside = (columns >= 0) & (columns < self.frame_width)
        return Patch(rows[inside], columns[inside], restored[inside].astype(np.float32), opacity[inside])


def matte_of(line: Line, half: int, frame: Box) -> tuple[Box, Array]:
    """A box, and the pixels in it that are within `half` columns of the line."""
    box = Box.around(*_pixels(line, half)).cut_to(frame)
    return box, np.abs(np.arange(box.left, box.right) - np.rint(line.centres)[:, None]) <= half


def _pixels(line: Line, half: int) -> tuple[Array, Array]:
    columns = np.rint(line.centres).astype(np.int32)[:, None] + np.arange(-half, half + 1, dtype=np.int32)
    return np.broadcast_to(np.arange(line.top, line.bottom, dtype=np.int32)[:, None], columns.shape), columns


@kernel(nogil=True, fastmath=STEADY)
def _straighten(source: Array, lefts: Array, out: Array) -> None:
    height, count, channels = out.shape
    width, flat, flat_out = source.shape[1], source.reshape(height, -1), out.reshape(height, -1)
    for y in range(height):
        if 0 <= lefts[y] <= width - count:
            for i in range(count * channels):
                flat_out[y, i] = flat[y, np.uint64(lefts[y] * channels + i)]
        else:
            for x in range(count):
                for c in range(channels):
                    out[y, x, c] = source[y, min(max(lefts[y] + x, 0), width - 1), c]
