"""A DPX or Cineon frame, mapped from its file and unpacked only where it is looked at.

This is the one format that no library handles for us: they lose header fields and spare bits.
"""

from __future__ import annotations

import mmap
import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

import numpy as np
from xxhash import xxh3_64_digest

from wetgate.coding import Coding
from wetgate.media import uncached
from wetgate.media.dpx_header import HEADER_BYTES, Layout, layout_of
from wetgate.media.dpx_samples import luma_of_words, patch_pixels, unpack_pixels, unpack_runs, unpack_words
from wetgate.media.reel import Edit, FileFrame, Shape
from wetgate.repair import Array, Box


def shape_of(path: Path) -> Shape:
    with path.open("rb") as file:
        return _layout(file).shape


def read(path: Path, number: int) -> DpxFrame:
    with path.open("rb") as file:
        layout = _layout(file)
        data = np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), np.uint8)
    return DpxFrame(number, path, data, layout)


def _layout(file: BinaryIO) -> Layout:
    return layout_of(file.read(HEADER_BYTES), os.fstat(file.fileno()).st_size)


class DpxFrame(FileFrame):
    def __init__(self, number: int, path: Path, data: Array, layout: Layout) -> None:
        self.number, self._path, self._data = number, path, data
        self.height, self.width, self.channels, self.coding = layout.shape
        self.checksum = xxh3_64_digest(data.data)
        places, packing = np.array(layout.places), layout.packing
        self._picture = tuple(packing), places[:, : self.channels].copy(), int(places.max()) + 1
        self._alpha, self._in_order = places[:, 3:], layout.places == (tuple(range(self.channels)),)
        self._bits = np.dtype(f"u{self.coding.kind.itemsize}")  # a float is handled as its bits
        self._words = None
        rgb = type(self.coding) is Coding and places.shape == (1, 3)
        if rgb and packing.per_word == 3 and packing.stride == 4 * self.width and not packing.start % 4:
            words = np.ndarray((self.height, self.width), np.uint32, data, packing.start)
            self._words = words, packing.big_endian != (sys.byteorder == "big"), packing.shift - 20

    def samples(self, box: Box) -> Array:
        self._check(box)
        if self._words is None:
            return self._unpacked(box, self._picture[1])
        out = np.empty((*box.shape, self.channels), self._bits)
        unpack_words(*self._words, box.top, box.left, out)
        return out

    def _unpacked(self, box: Box, places: Array) -> Array:
        (packing, _, group), pixels, (height, width) = self._picture, len(places), box.shape
        first, stop = box.left // pixels, -(-box.right // pixels)
        groups = np.empty((height, stop - first, group), self._bits)
        if groups.size:
            unpack_runs(self._data, packing, box.top, first * group, groups.reshape(height, -1))
        if not self._in_order:
            groups = groups.take(places, 2).reshape(height, (stop - first) * pixels, places.shape[1])
        return groups[:, box.left % pixels :][:, :width].view(self.coding.kind)

    def samples_at(self, rows: Array, columns: Array) -> Array:
        out = np.empty((*rows.shape, self.channels), self._bits)
        rows, columns = self._inside(rows, columns)
        if self._words is None:
            unpack_pixels(self._data, *self._picture, rows, columns, out.reshape(-1, self.channels))
        else:
            words = self._words[0].take(rows * self.width + columns)[None]
            words.flags.writeable = False  # as the mapped ones are, so that the kernel is compiled once
            unpack_words(words, *self._words[1:], 0, 0, out.reshape(1, -1, self.channels))
        return out.view(self.coding.kind)

    def fourth_channel(self) -> Array | None:
        return self._unpacked(self.box, self._alpha)[..., 0] if self._alpha.size else None

    def luma(self, step: int) -> Array:
        if not self._words:
            return super().luma(step)
        luma = np.empty((self.height // step, self.width // step), np.float32)
        luma_of_words(*self._words, step, luma)
        return luma

    def save(self, path: Path, edits: Sequence[Edit]) -> bytes:
        if not edits:
            shutil.copyfile(self._path, path)
            return self.checksum
        rows, columns, samples = (np.concatenate(each) for each in zip(*edits, strict=True))
        data = uncached.aligned_copy(self._data)  # a mapped copy would fault on every row of a scratch
        patch_pixels(data, *self._picture, *self._inside(rows, columns), samples.view(self._bits))
        uncached.write(path, data)
        return xxh3_64_digest(data.data)

    def _check(self, box: Box) -> None:
        """The kernels check no bounds."""
        if box.top < 0 or box.left < 0 or box.bottom > self.height or box.right > self.width:
            raise IndexError(f"{box} is not inside a frame of {self.width}x{self.height}")

    def _inside(self, rows: Array, columns: Array) -> tuple[Array, Array]:
        if rows.shape != columns.shape:
            raise IndexError("rows and columns differ in shape")
        if rows.size:
            self._check(Box.around(rows, columns))
        return rows.astype(np.int32, copy=False).ravel(), columns.astype(np.int32, copy=False).ravel()
