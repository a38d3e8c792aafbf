"""Reads and patches the samples of a DPX file in place, whatever its packing.

`data` is the file's bytes, `packing` a `Packing` as a plain tuple, and `places` the (pixels, channels) positions of the
wanted channels within each group of `group` samples. The header's parser has checked that all of it is in the file.
"""

from __future__ import annotations

import numpy as np
from numba import njit

from wetgate.repair import Array

Numbers = tuple[int, ...]


@njit(forceinline=True)
def _swapped(word: np.uint32) -> np.uint32:
    return np.uint32(word << 24 | (word & 0xFF00) << 8 | word >> 8 & 0xFF00 | word >> 24)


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


@njit(cache=True, nogil=True)
def unpack_pixels(
    data: Array, packing: Numbers, places: Array, group: int, rows: Array, columns: Array, out: Array
) -> None:
    bits, paired = packing[4], len(places) - 1
    for n in range(len(out)):
        row, column = rows[n], columns[n]
        for channel in range(out.shape[1]):
            at, shift = _locate(packing, row, (column >> paired) * group + places[column & paired, channel])
            low, high = shift >> 3, (shift + bits - 1) >> 3
            sample = np.int64(data[_byte(packing, at, low)]) | np.int64(data[_byte(packing, at, high)]) << 8 * (
                high - low
            )
            for between in range(low + 1, high):
                sample |= np.int64(data[_byte(packing, at, between)]) << 8 * (between - low)
            out[n, channel] = sample >> (shift & 7) & ((1 << bits) - 1)


@njit(cache=True, nogil=True)
def unpack_runs(data: Array, packing: Numbers, top: int, first: int, out: Array) -> None:
    """Fills each row of `out` with successive samples of a row of the file, from its sample `first`."""
    bits, word, per_word, shift, shift_step, big_endian = packing[4:]
    mask, count = (1 << bits) - 1, out.shape[1]
    words = np.empty(count + 4, np.uint32)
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
                whole = np.uint32(
                    source[4 * x] | source[4 * x + 1] << 8 | source[4 * x + 2] << 16 | source[4 * x + 3] << 24
                )
                words[x] = _swapped(whole) if big_endian else whole
            if per_word == 3:
                skipped = (lead - shift) // shift_step
                for x in range(count):
                    place = (x + skipped) * 0xAAAAAAAB >> 33
                    line[x] = (
                        np.int64(words[np.uint64(place)]) >> (shift + shift_step * (x + skipped - 3 * place)) & mask
                    )
            else:
                for x in range(count):
                    bit = lead + x * bits
                    pair = np.int64(words[np.uint64(bit >> 5)]) | np.int64(words[np.uint64((bit >> 5) + 1)]) << 32
                    line[x] = pair >> (bit & 31) & mask


@njit(cache=True, nogil=True)
def patch_pixels(
    data: Array, packing: Numbers, places: Array, group: int, rows: Array, columns: Array, samples: Array
) -> None:
    """Changes no bit but those of the samples."""
    bits, paired = packing[4], len(places) - 1
    for n in range(len(samples)):
        row, column = rows[n], columns[n]
        for channel in range(samples.shape[1]):
            at, shift = _locate(packing, row, (column >> paired) * group + places[column & paired, channel])
            mask, sample = ((1 << bits) - 1) << shift, np.int64(samples[n, channel]) << shift
            for byte in range(shift >> 3, (shift + bits + 7) >> 3):
                place = _byte(packing, at, byte)
                changed = mask >> 8 * byte & 255
                data[place] = data[place] & ~changed | sample >> 8 * byte & changed


@njit(cache=True, nogil=True)
def unpack_words(words: Array, swap: bool, spare: int, top: int, left: int, out: Array) -> None:
    """`unpack_runs` for what most scanners write: (height, width) words that each hold a 10-bit RGB pixel."""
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
                word = _swapped(line[x]) if swap else line[x]
                word = np.uint32(word >> 2) if spare else word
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
