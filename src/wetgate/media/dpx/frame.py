"""A DPX or Cineon frame, held as its file's bytes and unpacked only where it is looked at.

This is the one format that no library handles for us: they lose header fields and spare bits.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from wetgate._compiled import direct_io
from wetgate.array import Array
from wetgate.image.box import Box
from wetgate.image.coding import Coding
from wetgate.media.dpx import samples as dpx_samples
from wetgate.media.dpx import words as dpx_words
from wetgate.media.dpx.layout import INDUSTRY_END, Layout, layout_of
from wetgate.media.dpx.playback import playback_in
from wetgate.media.dpx.writing import file_with
from wetgate.media.files import contents
from wetgate.media.header import Header
from wetgate.media.reel import Edit, FileFrame


def header_of(path: Path, format_1: bool = False) -> Header:
    with path.open("rb") as file:
        header = file.read(INDUSTRY_END)
        layout = layout_of(header, os.fstat(file.fileno()).st_size, format_1)
    return Header(layout.turn.shape(layout.shape), layout.turn.playback(playback_in(header, layout.offset)))


def read(path: Path, number: int, format_1: bool = False) -> FileFrame:
    data = contents(path)
    layout = layout_of(data[:INDUSTRY_END].tobytes(), len(data), format_1)
    return layout.turn.frame((_WordFrame if _has_a_pixel_to_a_word(layout) else DpxFrame)(number, data, layout))


class DpxFrame(FileFrame):
    def __init__(self, number: int, data: Array, layout: Layout) -> None:
        self.number, self._data, self._layout = number, data, layout
        self.height, self.width, self.channels, self.coding = layout.shape
        places = np.array(layout.places)
        self._packing, self._group = tuple(layout.packing), int(places.max()) + 1
        self._colours, self._alpha = places[:, : self.channels].copy(), places[:, 3:]
        self._picture = self._packing, self._colours, self._group
        self._in_order = layout.places == (tuple(range(self.channels)),)
        self._bits = np.dtype(f"u{self.coding.dtype.itemsize}")  # a float is handled as its bits

    def samples(self, box: Box) -> Array:
        if box.top < 0 or box.left < 0 or box.bottom > self.height or box.right > self.width:
            raise IndexError(f"{box} is not inside a frame of {self.width}x{self.height}")
        return self._in_box(box)

    def samples_at(self, rows: Array, columns: Array) -> Array:
        out = np.empty((rows.size, self.channels), self._bits)
        self._unpack_pixels(*self._inside(rows, columns), out)
        return out.view(self.coding.dtype).reshape(*rows.shape, self.channels)

    def fourth_channel(self) -> Array | None:
        return self._unpacked(self.box, self._alpha)[..., 0] if self._alpha.size else None

    def save(self, path: Path, edits: Sequence[Edit]) -> bytes:
        if not edits:
            return direct_io.write(path, self._data)
        data = direct_io.aligned_copy(self._data)  # its neighbours are still being repaired from it
        rows, columns, samples = (np.concatenate(each) for each in zip(*edits, strict=True))
        if samples.shape != (len(rows), self.channels):
            raise IndexError(f"samples of {samples.shape} do not fit {len(rows)} pixels")
        self._patch(data, *self._inside(rows, columns), np.ascontiguousarray(samples).view(self._bits))
        return direct_io.write(path, data)

    def save_with(self, path: Path, samples: Array) -> None:
        direct_io.write(path, file_with(self._data, self._layout, samples))

    def _promised(self) -> list[Array]:
        return [self._data]

    def _inside(self, rows: Array, columns: Array) -> tuple[Array, Array]:
        """Flat and of one type, so that each kernel is compiled once."""
        flat = rows.astype(np.int32, copy=False).ravel(), columns.astype(np.int32, copy=False).ravel()
        if rows.shape != columns.shape or not dpx_samples.all_inside(*flat, self.height, self.width):
            raise IndexError(f"not all these pixels are inside a frame of {self.width}x{self.height}")
        return flat

    def _in_box(self, box: Box) -> Array:
        return self._unpacked(box, self._colours)

    def _unpack_pixels(self, rows: Array, columns: Array, out: Array) -> None:
        dpx_samples.unpack_pixels(self._data, self._picture, rows, columns, out)

    def _patch(self, data: Array, rows: Array, columns: Array, samples: Array) -> None:
        dpx_samples.patch_pixels(data, self._picture, rows, columns, samples)

    def _unpacked(self, box: Box, places: Array) -> Array:
        pixels, (height, width) = len(places), box.shape
        first, stop = box.left // pixels, -(-box.right // pixels)
        groups = np.empty((height, stop - first, self._group), self._bits)
        if groups.size:
            dpx_samples.unpack_runs(self._data, self._packing, box.top, first * self._group, groups.reshape(height, -1))
        if not self._in_order:
            groups = groups.take(places, 2).reshape(height, (stop - first) * pixels, places.shape[1])
        return groups[:, box.left % pixels :][:, :width].view(self.coding.dtype)


class _WordFrame(DpxFrame):
    def __init__(self, number: int, data: Array, layout: Layout) -> None:
        super().__init__(number, data, layout)
        self._start, self._spare = layout.packing.start, layout.packing.shift - 20
        self._swap = layout.packing.big_endian != (sys.byteorder == "big")
        self._words = self._words_in(data)

    def luma(self, step: int) -> Array:
        luma = np.empty((self.height // step, self.width // step), np.float32)
        dpx_words.block_means(self._words, self._swap, self._spare, step, luma)
        return luma

    def samples_in(self, tops: Array, lefts: Array, side: int) -> Array:
        return self._in_boxes(np.array([tops, lefts], np.int32), (side, side))

    def _in_box(self, box: Box) -> Array:
        return self._in_boxes(np.array([[box.top], [box.left]], np.int32), box.shape)[0]

    def _in_boxes(self, corners: Array, shape: tuple[int, int]) -> Array:
        out = np.empty((corners.shape[1], *shape, 3), self._bits)
        dpx_words.unpack_boxes(self._words, self._swap, self._spare, corners, out)
        return out

    def _unpack_pixels(self, rows: Array, columns: Array, out: Array) -> None:
        dpx_words.unpack_pixels(self._words, self._swap, self._spare, rows, columns, out)

    def _patch(self, data: Array, rows: Array, columns: Array, samples: Array) -> None:
        dpx_words.patch_pixels(self._words_in(data), self._swap, self._spare, rows, columns, samples)

    def _words_in(self, data: Array) -> Array:
        return np.ndarray((self.height, self.width), np.uint32, data, self._start)


def _has_a_pixel_to_a_word(layout: Layout) -> bool:
    shape, packing = layout.shape, layout.packing
    rgb = type(shape.coding) is Coding and layout.places == ((0, 1, 2),)
    return rgb and packing.per_word == 3 and packing.stride == 4 * shape.width and not packing.start % 4
