"""The samples that some repairs put in a frame, indexed so that any pixel's are found in one step."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

from wetgate._compiled.kernels import INLINE, kernel
from wetgate.array import Array
from wetgate.image.repair import Repair

BITS = 3  # of a row or a column within a block
_LOW = (1 << BITS) - 1


class Overlay(NamedTuple):
    """Numbers start from 1, and 0 is none."""

    blocks: Array  # over the frame: the number of each block's page
    pages: Array  # (pages + 1, side, side): the number of each pixel's samples
    words: Array  # (pixels, channels): the samples' bits
    height: int
    width: int

    @classmethod
    def of(cls, repairs: Sequence[Repair], height: int, width: int) -> Overlay:
        """Of one repair or more. Where they overlap, the later one shows."""
        rows, columns, new = map(np.concatenate, zip(*((r.rows, r.columns, r.new) for r in repairs), strict=True))
        return cls(*_indexed(rows, columns, height, width), _bits(new), height, width)

    def on(self, samples: Array, tops: Array, lefts: Array) -> Array:
        """Over (n, h, w, channels) samples of n rectangles, which may be overwritten. The frame's edge is repeated."""
        samples = np.ascontiguousarray(samples)
        tops, lefts = (np.ascontiguousarray(each, np.int32).ravel() for each in (tops, lefts))
        lay = _lay_pixels if samples.shape[1:3] == (1, 1) else _lay
        lay(*self, tops, lefts, _bits(samples))
        return samples


def _bits(samples: Array) -> Array:
    return samples.view(f"u{samples.itemsize}")


@kernel(nogil=True)
def _indexed(rows: Array, columns: Array, height: int, width: int) -> tuple[Array, Array]:
    blocks, count = np.zeros((height + _LOW >> BITS, width + _LOW >> BITS), np.uint32), 0
    for j in range(len(rows)):
        if not (0 <= rows[j] < height and 0 <= columns[j] < width):
            raise ValueError("a repair lies outside its frame")
        block = np.uint32(rows[j] >> BITS), np.uint32(columns[j] >> BITS)
        if not blocks[block]:
            blocks[block] = count = count + 1
    pages = np.zeros((count + 1, 1 << BITS, 1 << BITS), np.uint32)
    for j in range(len(rows)):
        y, x = np.uint32(rows[j]), np.uint32(columns[j])
        pages[blocks[np.uint32(y >> BITS), np.uint32(x >> BITS)], np.uint32(y & _LOW), np.uint32(x & _LOW)] = j + 1
    return blocks, pages


@kernel(nogil=True)
def _lay(
    blocks: Array, pages: Array, words: Array, height: int, width: int, tops: Array, lefts: Array, samples: Array
) -> None:
    count, tall, wide, _ = samples.shape
    for i in range(count):
        touched = False
        for v in range(_held(tops[i], height) >> BITS, (_held(tops[i] + tall - 1, height) >> BITS) + 1):
            for u in range(_held(lefts[i], width) >> BITS, (_held(lefts[i] + wide - 1, width) >> BITS) + 1):
                touched |= blocks[np.uint32(v), np.uint32(u)] > 0
        if not touched:
            continue
        for y in range(tall):
            for x in range(wide):
                _put(blocks, pages, words, _held(tops[i] + y, height), _held(lefts[i] + x, width), samples[i, y, x])


@kernel(nogil=True)
def _lay_pixels(
    blocks: Array, pages: Array, words: Array, height: int, width: int, rows: Array, columns: Array, samples: Array
) -> None:
    """Most pixels are in no block that has a page. Those are weeded out first, with no branch to guess wrongly."""
    near, count = np.empty(len(rows), np.uint32), np.uint64(0)
    for i in range(len(rows)):
        near[i] = (_held(rows[i], height) >> BITS) * blocks.shape[1] + (_held(columns[i], width) >> BITS)
    numbers = blocks.reshape(-1)
    for i in range(len(rows)):
        block, near[count] = near[i], i
        count += np.uint64(numbers[block] > 0)
    for i in near[:count]:
        _put(blocks, pages, words, _held(rows[i], height), _held(columns[i], width), samples[i, 0, 0])


@njit(**INLINE)
def _held(place: int, length: int) -> int:
    return min(max(place, 0), length - 1)


@njit(**INLINE)
def _put(blocks: Array, pages: Array, words: Array, y: int, x: int, pixel: Array) -> None:
    page = blocks[np.uint32(y >> BITS), np.uint32(x >> BITS)]
    number = pages[page, np.uint32(y & _LOW), np.uint32(x & _LOW)] if page else np.uint32(0)
    if number:
        for c in range(len(pixel)):
            pixel[c] = words[np.uint32(number - 1), c]
