"""Reads and patches the samples of a DPX file in place, whatever its packing.

Each kernel takes the file's bytes, a `Packing` as a plain tuple, and `places`: (pixels, channels) positions of the
wanted channels within each group of `group` samples. The header's parser has checked that all of it is in the file.
"""

from __future__ import annotations

import numpy as np
from numba import njit

from wetgate.repair import Array

Numbers = tuple[int, ...]


@njit(inline="always")
def _word(data: Array, at: int, size: int, big_endian: int) -> int:
    a = np.int64(data[np.uint64(at)])
    if size == 1:
        return int(a)
    b = np.int64(data[np.uint64(at + 1)])
    if size == 2:
        return int(a << 8 | b if big_endian else b << 8 | a)
    c, d = np.int64(data[np.uint64(at + 2)]), np.int64(data[np.uint64(at + 3)])
    return int(a << 24 | b << 16 | c << 8 | d if big_endian else d << 24 | c << 16 | b << 8 | a)


@njit(inline="always")
def _locate(packing: Numbers, row: int, index: int) -> tuple[int, int]:
    """The byte at which a sample's word starts, and its shift there. A packed sample may run into the next word."""
    start, stride, first, run, bits, word, per_word, shift, shift_step, _ = packing
    start, index = start + row * stride, first + row * run + index
    if per_word == 1:
        return start + word * index, shift
    if per_word == 3:
        whole = int(np.int64(np.uint64(index) // np.uint64(3)))
        return start + 4 * whole, shift + shift_step * (index - 3 * whole)
    return start + 4 * (index * bits >> 5), index * bits & 31


@njit(inline="always")
def _sample(data: Array, packing: Numbers, row: int, index: int) -> int:
    at, shift = _locate(packing, row, index)
    bits, word, big_endian = packing[4], packing[5], packing[9]
    sample = _word(data, at, word, big_endian) >> shift
    if shift + bits > 32:
        sample |= _word(data, at + 4, 4, big_endian) << (32 - shift)
    return sample & ((1 << bits) - 1)


@njit(inline="always")
def _index(places: Array, group: int, column: int, channel: int) -> int:
    paired = len(places) - 1
    return (column >> paired) * group + places[column & paired, channel]


@njit(cache=True, nogil=True)
def unpack_box(data: Array, packing: Numbers, places: Array, group: int, top: int, left: int, out: Array) -> None:
    for y in range(out.shape[0]):
        for x in range(out.shape[1]):
            for channel in range(out.shape[2]):
                out[y, x, channel] = _sample(data, packing, top + y, _index(places, group, left + x, channel))


@njit(cache=True, nogil=True)
def unpack_pixels(
    data: Array, packing: Numbers, places: Array, group: int, rows: Array, columns: Array, out: Array
) -> None:
    for n in range(len(out)):
        for channel in range(out.shape[1]):
            out[n, channel] = _sample(data, packing, rows[n], _index(places, group, columns[n], channel))


@njit(cache=True, nogil=True)
def patch_pixels(
    data: Array, packing: Numbers, places: Array, group: int, rows: Array, columns: Array, samples: Array
) -> None:
    """Changes no bit but those of the samples."""
    bits, word, big_endian = packing[4], packing[5], packing[9]
    for n in range(len(samples)):
        for channel in range(samples.shape[1]):
            at, shift = _locate(packing, rows[n], _index(places, group, columns[n], channel))
            mask, sample = ((1 << bits) - 1) << shift, np.int64(samples[n, channel]) << shift
            for byte in range(shift >> 3, (shift + bits + 7) >> 3):
                place = at + (byte ^ (word - 1) if big_endian else byte)
                changed = mask >> 8 * byte & 255
                data[place] = data[place] & ~changed | sample >> 8 * byte & changed


@njit(inline="always")
def _swapped(word: np.uint32) -> np.uint32:
    return np.uint32(word << 24 | (word & 0xFF00) << 8 | word >> 8 & 0xFF00 | word >> 24)


@njit(cache=True, nogil=True)
def unpack_words(words: Array, swap: bool, spare: int, top: int, left: int, out: Array) -> None:
    """`unpack_box` for what most scanners write: (height, width) words that each hold a 10-bit RGB pixel."""
    for y in range(out.shape[0]):
        line, pixels = words[top + y, left:], out[y].reshape(-1)
        for x in range(out.shape[1]):
            word = (_swapped(line[x]) if swap else line[x]) >> spare
            pixels[3 * x], pixels[3 * x + 1], pixels[3 * x + 2] = word >> 20 & 1023, word >> 10 & 1023, word & 1023


@njit(cache=True, nogil=True)
def luma_of_words(words: Array, swap: bool, spare: int, step: int, luma: Array) -> None:
    sums = np.empty(luma.shape[1] * step, np.int32)
    scale = np.float32(1 / (1023 * step * step * 3))
    for y in range(len(luma)):
        sums[:] = 0
        for k in range(step):
            line = words[y * step + k]
            for x in range(len(sums)):
                word = np.uint32((_swapped(line[x]) if swap else line[x]) >> (spare & 2))
                sums[x] += np.int32((word >> 20 & 1023) + (word >> 10 & 1023) + (word & 1023))
        means = luma[y]
        if step == 2:  # the compiler vectorises only a step that it knows
            for x in range(len(means)):
                means[x] = np.float32(np.int32(sums[2 * x] + sums[2 * x + 1])) * scale
        else:
            for x in range(len(means)):
                total = 0
                for k in range(step):
                    total += sums[np.uint64(x * step + k)]
                means[x] = np.float32(total) * scale
