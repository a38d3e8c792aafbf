"""Shows a frame upright, however its file stores it. Orientations are numbered 1 to 8, as in TIFF and Exif."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wetgate.array import Array
from wetgate.errors import BadInput
from wetgate.image.box import Box
from wetgate.media.reel import Edit, FileFrame, Playback, Shape


class Orientation(NamedTuple):
    """What is done to the stored picture to show it, in this order."""

    transposed: bool = False
    flipped: bool = False  # top for bottom
    mirrored: bool = False  # left for right

    @classmethod
    def numbered(cls, number: int) -> Orientation:
        """Any other number than those of the standard is as stored."""
        return cls(number in (5, 6, 7, 8), number in (3, 4, 7, 8), number in (2, 3, 6, 7))

    def array(self, stored: Array) -> Array:
        turned = stored.swapaxes(0, 1) if self.transposed else stored
        return np.ascontiguousarray(turned[:: -1 if self.flipped else 1, :: -1 if self.mirrored else 1])

    def shape(self, stored: Shape) -> Shape:
        height, width, channels, coding = stored
        if self.transposed:
            height, width, coding = width, height, replace(coding, cell=(coding.cell[1], coding.cell[0]))
        if (self.flipped and height % coding.cell[0]) or (self.mirrored and width % coding.cell[1]):
            raise BadInput("it is mirrored 4:2:2 of an odd width, which is not supported")
        return Shape(height, width, channels, coding)

    def playback(self, stored: Playback) -> Playback:
        return stored._replace(aspect=1 / stored.aspect) if self.transposed and stored.aspect else stored

    def frame(self, stored: FileFrame) -> FileFrame:
        return _UprightFrame(stored, self) if any(self) else stored


class _UprightFrame(FileFrame):
    """It is saved as it was stored."""

    def __init__(self, stored: FileFrame, orientation: Orientation) -> None:
        self.number, self._stored, self._orientation = stored.number, stored, orientation
        self.height, self.width, self.channels, self.coding = orientation.shape(stored.shape)

    def samples(self, box: Box) -> Array:
        transposed, flipped, mirrored = self._orientation
        top, bottom = (self.height - box.bottom, self.height - box.top) if flipped else (box.top, box.bottom)
        left, right = (self.width - box.right, self.width - box.left) if mirrored else (box.left, box.right)
        stored = Box(left, top, right, bottom) if transposed else Box(top, left, bottom, right)
        return self._orientation.array(self._stored.samples(stored))

    def samples_at(self, rows: Array, columns: Array) -> Array:
        return self._stored.samples_at(*self._as_stored(rows, columns))

    def fourth_channel(self) -> Array | None:
        return self._upright(self._stored.fourth_channel())

    def infrared(self) -> Array | None:
        return self._upright(self._stored.infrared())

    def save(self, path: Path, edits: Sequence[Edit]) -> bytes:
        return self._stored.save(path, [Edit(*self._as_stored(rows, columns), new) for rows, columns, new in edits])

    def save_with(self, path: Path, samples: Array) -> None:
        unflipped = self._orientation._replace(transposed=False).array(samples)
        self._stored.save_with(path, Orientation(self._orientation.transposed).array(unflipped))

    def _promised(self) -> Iterable[Array]:
        return self._stored._promised()

    def _upright(self, channel: Array | None) -> Array | None:
        return None if channel is None else self._orientation.array(channel)

    def _as_stored(self, rows: Array, columns: Array) -> tuple[Array, Array]:
        transposed, flipped, mirrored = self._orientation
        rows, columns = self.height - 1 - rows if flipped else rows, self.width - 1 - columns if mirrored else columns
        return (columns, rows) if transposed else (rows, columns)
