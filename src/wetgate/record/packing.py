"""A repair's pixels as compact bytes. This is part of the record's format: what it wrote must always be read.

`docs/record.md` states the layout. A *word* is a sample's bits as an unsigned integer, so its arithmetic wraps around.
"""

from __future__ import annotations

import threading

import numpy as np
import zstandard
from numba import njit

from wetgate._compiled.kernels import kernel
from wetgate.array import Array
from wetgate.image.box import Box
from wetgate.image.repair import Repair

Corners = tuple[int, ...]  # a `Box` as a plain tuple, which Numba takes in far more quickly

INDEX_BYTES = 4
PIXEL_BYTES = INDEX_BYTES + 1  # with its matte, and without its samples

# Grain never repeats, so the only matches worth a search are runs of one byte.
_QUICK = zstandard.ZstdCompressionParameters.from_level(1, hash_log=8, min_match=7, write_checksum=True)


class _Compressors(threading.local):
    """One for each thread: making one costs more than compressing a speck."""

    def __init__(self) -> None:
        self.compress = zstandard.ZstdCompressor(compression_params=_QUICK).compress
        self.decompress = zstandard.ZstdDecompressor().decompress


_OWN = _Compressors()


def pack(repair: Repair) -> bytes:
    rows, columns = np.ascontiguousarray(repair.rows, np.int32), np.ascontiguousarray(repair.columns, np.int32)
    old, new = _words(repair.old), _words(repair.new)
    if not len(rows) == len(columns) == len(repair.matte) == len(old) or old.shape != new.shape:
        raise ValueError("a repair's arrays differ in length")  # the kernel checks no bounds
    raw = np.empty(PIXEL_BYTES * len(rows) + 2 * old.nbytes, np.uint8)
    _encode(rows, columns, repair.matte, old, new, tuple(repair.box), raw)
    return _OWN.compress(raw.data)


def unpack(data: bytes, box: Box, count: int, kind: np.dtype) -> tuple[Array, Array, Array, Array, Array]:
    """Rows, columns, matte, old and new, of `count` pixels."""
    raw = np.frombuffer(_OWN.decompress(data), np.uint8)
    channels, spare = divmod(len(raw) - PIXEL_BYTES * count, max(1, 2 * count * kind.itemsize))
    if spare or min(count, channels, *box.shape) < 1:
        raise ValueError("a repair's samples do not fit its size")
    (rows, columns), (old, new) = np.empty((2, count), np.int32), np.empty((2, count, channels), kind)
    _decode(raw, tuple(box), rows, columns, _words(old), _words(new))
    return rows, columns, raw[INDEX_BYTES * count : PIXEL_BYTES * count].copy(), old, new


def _words(samples: Array) -> Array:
    return np.ascontiguousarray(samples if samples.dtype.kind == "u" else samples.view(f"u{samples.itemsize}"))


@kernel(nogil=True)
def _encode(rows: Array, columns: Array, matte: Array, old: Array, new: Array, box: Corners, raw: Array) -> None:
    (count, channels), (top, left, _, right) = old.shape, box
    width = right - left
    steps = np.empty(count, np.uint32)
    steps[0] = (rows[0] - top) * width + columns[0] - left
    for n in range(count - 1):
        steps[n + 1] = (rows[n + 1] - rows[n]) * width + columns[n + 1] - columns[n]
    _split(steps, raw)
    _split(matte, raw[INDEX_BYTES * count :])

    tones = np.empty((2, channels, count + 1), old.dtype)  # with a pixel of zeros before the first
    if channels == 3:  # the compiler vectorises only a stride that it knows
        _between_channels(old.reshape(-1), new.reshape(-1), 3, tones)
    else:
        _between_channels(old.reshape(-1), new.reshape(-1), channels, tones)
    words, sign = np.empty(2 * channels * count, old.dtype), 8 * old.itemsize - 1
    for place in range(2 * channels):
        line, folded = tones[place // channels, place % channels], words[place * count :]
        for n in range(count):
            step = line[n + 1] - line[n]
            folded[n] = step << 1 ^ -(step >> sign & 1)  # small steps either way have empty high bytes
    _split(words, raw[PIXEL_BYTES * count :])


@njit(inline="always")
def _between_channels(old: Array, new: Array, channels: int, tones: Array) -> None:
    for channel in range(channels):
        before, change, below = tones[0, channel], tones[1, channel], max(channel - 1, 0)
        before[0] = change[0] = 0
        for n in range(len(before) - 1):
            here, there = np.uint64(n * channels + channel), np.uint64(n * channels + below)
            before[n + 1] = old[here] - old[there] * (channel > 0)
            change[n + 1] = new[here] - new[there] * (channel > 0) - before[n + 1]


@njit(inline="always")
def _split(words: Array, planes: Array) -> None:
    for byte in range(words.itemsize):
        plane = planes[byte * len(words) :]
        for n in range(len(words)):
            plane[n] = words[n] >> 8 * byte


@kernel()
def _decode(raw: Array, box: Corners, rows: Array, columns: Array, old: Array, new: Array) -> None:
    (count, channels), (top, left, _, right) = old.shape, box
    width = right - left
    steps, words = np.zeros(count, np.uint32), np.zeros(2 * channels * count, old.dtype)
    _join(raw, steps)
    row = column = 0
    for n in range(count):
        column += steps[n]
        if column >= width:
            row, column = row + column // width, column % width
        rows[n], columns[n] = top + row, left + column

    _join(raw[PIXEL_BYTES * count :], words)
    for n in range(len(words)):
        words[n] = words[n] >> 1 ^ -(words[n] & 1)
    for channel in range(channels):
        old_steps, changes = words[channel * count :], words[(channels + channel) * count :]
        before = change = 0
        for n in range(count):
            before, change = before + old_steps[n], change + changes[n]
            old[n, channel] = before + (old[n, channel - 1] if channel else 0)
            new[n, channel] = before + change + (new[n, channel - 1] if channel else 0)


@njit(inline="always")
def _join(planes: Array, words: Array) -> None:
    for byte in range(words.itemsize):
        plane = planes[byte * len(words) :]
        for n in range(len(words)):
            words[n] |= plane[n] << 8 * byte
