"""A quicker way into the DPX that most scanners write: a 10-bit RGB pixel to each 32-bit word.

`words` is (height, width) uint32, `swap` says that their bytes are not in this machine's order, and `spare` is the
number of unused bits below the blue sample.
"""

from __future__ import annotations

import numpy as np
from numba import njit

from wetgate._compiled.kernels import kernel
from wetgate.array import Array


@njit(forceinline=True)
def _swapped(word: np.uint32) -> np.uint32:
    return np.uint32(word << 24 | (word & 0xFF00) << 8 | word >> 8 & 0xFF00 | word >> 24)


@njit(forceinline=True)
def _unpack(line: Array, swap: bool, spare: int, pixels: Array) -> None:
    for x in range(len(pixels) // 3):
        word = np.uint32((_swapped(line[x]) if swap else line[x]) >> spare)
        pixels[3 * x], pixels[3 * x + 1], pixels[3 * x + 2] = word >> 20 & 1023, word >> 10 & 1023, word & 1023


@kernel(nogil=True)
def unpack_boxes(words: Array, swap: bool, spare: int, corners: Array, out: Array) -> None:
    """`corners` is (2, n) tops and lefts, and `out` (n, h, w, 3). Beyond the frame its edge is repeated."""
    (height, width), (tall, wide) = words.shape, out.shape[1:3]
    gathered, j = np.empty(len(out) * tall * wide, np.uint32), np.uint64(0)
    for n in range(len(out)):
        for y in range(corners[0, n], corners[0, n] + tall):
            row = np.uint32(min(max(y, 0), height - 1))
            left = corners[1, n]
            if 0 <= left <= width - wide:
                for x in range(np.uint64(wide)):
                    gathered[j + x] = words[row, np.uint64(left) + x]
            else:
                for x in range(wide):
                    gathered[j + np.uint64(x)] = words[row, min(max(left + x, 0), width - 1)]
            j += np.uint64(wide)
    _unpack(gathered, swap, spare, out.reshape(-1))


@kernel(nogil=True)
def unpack_pixels(words: Array, swap: bool, spare: int, rows: Array, columns: Array, out: Array) -> None:
    line = np.empty(len(out), np.uint32)
    for n in range(len(out)):
        line[n] = words[np.uint32(rows[n]), np.uint32(columns[n])]
    _unpack(line, swap, spare, out.reshape(-1))


@kernel(nogil=True)
def patch_pixels(words: Array, swap: bool, spare: int, rows: Array, columns: Array, samples: Array) -> None:
    """The unused bits stay as they are."""
    mask = np.uint32((2**30 - 1) << spare)
    mask = _swapped(mask) if swap else mask
    for n in range(len(samples)):
        place = np.uint32(rows[n]), np.uint32(columns[n])
        word = np.uint32(((samples[n, 0] & 1023) << 20 | (samples[n, 1] & 1023) << 10 | samples[n, 2] & 1023) << spare)
        words[place] = words[place] & ~mask | (_swapped(word) if swap else word)


@kernel(nogil=True)
def pack(samples: Array, swap: bool, words: Array) -> None:
    """Three samples to each word, over two unused bits. Both arrays are flat."""
    for n in range(len(words)):
        word = np.uint32(samples[3 * n] << 22 | samples[3 * n + 1] << 12 | samples[3 * n + 2] << 2)
        words[n] = _swapped(word) if swap else word


@kernel(nogil=True)
def block_means(words: Array, swap: bool, spare: int, step: int, luma: Array) -> None:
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
