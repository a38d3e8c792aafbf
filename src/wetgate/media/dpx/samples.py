"""Reads and patches the samples of a DPX file in place, whatever its packing.

`data` is the file's bytes, and `packing` a `Packing` as a plain tuple. The header's parser has checked that every
sample of the frame lies in the file.
"""

from __future__ import annotations

import numpy as np
from numba import njit

from wetgate._compiled.kernels import kernel
from wetgate.array import Array

Numbers = tuple[int, ...]
Picture = tuple[Numbers, Array, int]
"""`packing`, the (pixels, channels) places of the picture's samples within a group, and the samples in a group."""


@njit(forceinline=True)
def _locate(packing: Numbers, row: int, index: int) -> tuple[int, int]:
    """The byte at which a sample's word starts, and its shift there. A packed sample may run into the next word."""
    start, stride, first, run, bits, word, per_word, shift, shift_step, _ = packing
    start, index = start + row * stride, first + row * run + index
    if per_word == 1:
        return start + word * index, shift
    if per_word == 3:
        whole = index * 0xAAAAAAAB >> 33  # index // 3, without a test of its sign
        return start + 4 * whole, shift + shift_step * (index - 3 * whole)
    return start + 4 * (index * bits >> 5), index * bits & 31


@njit(forceinline=True)
def _byte(packing: Numbers, at: int, significance: int) -> np.uint64:
    """Where the byte of some significance lies, counting up through the word at `at` and on into the next."""
    return np.uint64(at + (significance ^ (packing[5] - 1) * packing[9]))


@njit(forceinline=True)
def _locate_pixel(picture: Picture, row: int, column: int, channel: int) -> tuple[int, int]:
    packing, places, group = picture
    paired = len(places) - 1
    return _locate(packing, row, (column >> paired) * group + places[column & paired, channel])


@njit(forceinline=True)
def _read(data: Array, packing: Numbers, at: int, shift: int) -> np.int64:
    bits = packing[4]
    low, high = shift >> 3, (shift + bits - 1) >> 3
    first, last = np.int64(data[_byte(packing, at, low)]), np.int64(data[_byte(packing, at, high)])
    sample = first | last << 8 * (high - low)
    for between in range(low + 1, high):
        sample |= np.int64(data[_byte(packing, at, between)]) << 8 * (between - low)
    return sample >> (shift & 7) & ((1 << bits) - 1)


@njit(forceinline=True)
def _write(data: Array, packing: Numbers, at: int, shift: int, sample: np.int64) -> None:
    """Changes no bit but the sample's."""
    bits = packing[4]
    mask, shifted = ((1 << bits) - 1) << shift, sample << shift
    for byte in range(shift >> 3, (shift + bits + 7) >> 3):
        place, changed = _byte(packing, at, byte), mask >> 8 * byte & 255
        data[place] = data[place] & ~changed | shifted >> 8 * byte & changed


@kernel()
def all_inside(rows: Array, columns: Array, height: int, width: int) -> bool:
    """No other kernel checks its bounds."""
    outside = 0
    for n in range(len(rows)):
        outside |= rows[n] | columns[n] | height - 1 - rows[n] | width - 1 - columns[n]  # negative if any is
    return outside >= 0


@kernel(nogil=True)
def unpack_pixels(data: Array, picture: Picture, rows: Array, columns: Array, out: Array) -> None:
    for n in range(len(out)):
        for channel in range(out.shape[1]):
            at, shift = _locate_pixel(picture, rows[n], columns[n], channel)
            out[n, channel] = _read(data, picture[0], at, shift)


@kernel(nogil=True)
def unpack_runs(data: Array, packing: Numbers, top: int, first: int, out: Array) -> None:
    """Fills each row of `out` with successive samples of a row of the file, from its sample `first`."""
    bits, word, per_word, shift, shift_step, big_endian = packing[4:]
    mask, count = (1 << bits) - 1, out.shape[1]
    words, thirds = np.empty(count + 4, np.uint32), np.empty(count + 4, np.uint16)
    for y in range(len(out)):
        at, lead = _locate(packing, top + y, first)
        last, tail = _locate(packing, top + y, first + count - 1)
        source, line = data[at : last + word * (1 + (tail + bits > 32))], out[y]
        if word == 1:
            for x in range(count):
                line[x] = source[x]
        elif word == 2:
            for x in range(count):
                a, b = source[2 * x], source[2 * x + 1]
                line[x] = np.uint16(a << 8 | b if big_endian else b << 8 | a) >> np.uint16(shift & 4) & mask
        else:
            for x in range(len(source) // 4):
                a, b, c, d = source[4 * x], source[4 * x + 1], source[4 * x + 2], source[4 * x + 3]
                words[x] = a << 24 | b << 16 | c << 8 | d if big_endian else d << 24 | c << 16 | b << 8 | a
            if per_word == 3:
                for x in range(len(source) // 4):
                    for k in range(3):
                        thirds[3 * x + k] = words[x] >> np.uint32((shift + k * shift_step) & 31) & 1023
                wanted = thirds[(lead - shift) // shift_step :]
                for x in range(count):
                    line[x] = wanted[x]
            else:
                for x in range(count):
                    bit = lead + x * bits
                    pair = np.int64(words[np.uint64(bit >> 5)]) | np.int64(words[np.uint64((bit >> 5) + 1)]) << 32
                    line[x] = pair >> (bit & 31) & mask


@kernel(nogil=True)
def patch_pixels(data: Array, picture: Picture, rows: Array, columns: Array, samples: Array) -> None:
    for n in range(len(samples)):
        for channel in range(samples.shape[1]):
            at, shift = _locate_pixel(picture, rows[n], columns[n], channel)
            _write(data, picture[0], at, shift, np.int64(samples[n, channel]))
