"""Ridges in a picture's strips, and their sums along every slope by a fast Hough transform."""

from __future__ import annotations

import numpy as np

from wetgate._compiled.kernels import STEADY, kernel
from wetgate.array import Array
from wetgate.scratches.projection import STRIPS

SHORTEST = 16  # strips
NOISE_FLOOR = 0.0015  # of the contrast: a ridge is never compared with less activity than this
ACTIVITY_SPAN = 32  # columns over which a strip's activity is measured: a power of two
UNIT, CEILING = 16, 4.0  # ridges are held as sixteenths of their local activity, up to this many
LEAST_SCORE = 5.5  # a line's summed ridges over the root of their number
ALIGNED = 16  # columns: rows of sums start at multiples of this, where vectors are read fastest
PEAK = SCORE, SIGN, FIRST, LENGTH, COLUMN, SHIFT, SOURCE = tuple(range(7))

f32 = np.float32


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def ridge_response(strips: Array, blurs: int, reach: int, ridges: Array) -> None:
    """Into int16 `ridges`: how far each column stands above or below both sides, against the activity around it."""
    width, rim = strips.shape[1], ACTIVITY_SPAN // 2
    margin = rim + reach + blurs
    one, other, heights = np.empty(width + 2 * margin, f32), np.empty(width + 2 * margin, f32), np.empty(width, f32)
    for s in range(STRIPS):
        row, inner = strips[s], one[margin:]
        for x in range(width):
            inner[x] = row[x]
        for x in range(margin):
            one[x], inner[width + x] = row[0], row[width - 1]
        count = len(one)
        for _ in range(blurs):
            count -= 2
            for x in range(count):
                other[x] = f32(0.25) * (one[x] + one[x + 2]) + f32(0.5) * one[x + 1]
            one, other = other, one
        left, middle, right = one[rim:], one[rim + reach :], one[rim + 2 * reach :]
        for x in range(width):
            a, b = middle[x] - left[x], middle[x] - right[x]
            heights[x] = max(min(a, b), f32(0)) + min(max(a, b), f32(0))  # an edge stands above one side only
        middle, right, count, span = one[reach:], one[2 * reach :], width + 2 * rim, 1
        for x in range(count):
            other[x] = abs(middle[x] - one[x] + middle[x] - right[x])
        while span < ACTIVITY_SPAN:
            further, count = other[span:], count - span
            for x in range(count):
                one[x] = other[x] + further[x]
            one, other, span = other, one, 2 * span
        out = ridges[s]
        for x in range(width):
            ridge = f32(UNIT) * heights[x] / (other[x] * f32(0.3 / ACTIVITY_SPAN) + f32(NOISE_FLOOR))
            out[x] = np.int16(min(max(ridge, f32(-UNIT * CEILING)), f32(UNIT * CEILING)))


@kernel(nogil=True)
def hough_peaks(maps: Array, steepest: float) -> Array:
    """A row of PEAK for each straight line that stands out in any of the (maps, STRIPS, width) ridges: its column
    at its first strip, and its shift over its length. `steepest` is in columns for each strip.

    Sums over runs of 2n strips are made from two over n, so that all slopes cost little more than one. Each is made as
    soon as its halves are, which keeps the work within the processor's cache.
    """
    width, levels = maps.shape[2], int(np.log2(STRIPS)) + 1
    most_shifts, starts = np.zeros(levels, np.int64), np.zeros(levels + 1, np.int64)
    for level in range(levels):
        most_shifts[level] = np.ceil(2**level * steepest) if level else 0
        starts[level + 1] = starts[level] + 2 * (2 * most_shifts[level] + 1)  # an upper and a lower half
    margin = (most_shifts[-2] // ALIGNED + 1) * ALIGNED
    sums = np.zeros((starts[-1] - 2 * most_shifts[-1] - 1, (width // ALIGNED + 1) * ALIGNED + 2 * margin), np.int16)
    peaks, count = np.empty((len(maps) * 2 * STRIPS // SHORTEST * width, len(PEAK)), f32), 0
    high, low = np.empty(width, np.int16), np.empty(width, np.int16)
    for source in range(len(maps)):
        for s in range(STRIPS):
            for x in range(width):
                sums[s % 2, np.uint64(margin + x)] = maps[source, s, x]
            level = 1
            while level < levels and (s + 1) % 2**level == 0:
                length, most, before = 2**level, most_shifts[level], most_shifts[level - 1]
                halves, zero = starts[level - 1] + before, starts[level] + s // length % 2 * (2 * most + 1) + most
                if length >= SHORTEST:
                    for x in range(width):
                        high[x] = low[x] = 0
                for shift in range(-most, most + 1):
                    half = shift // 2
                    upper = sums[halves + min(max(half, -before), before), margin:]
                    lower = sums[halves + 2 * before + 1 + min(max(shift - half, -before), before), margin + half :]
                    total = sums[zero + shift, margin:]
                    for x in range(width):
                        total[x] = upper[x] + lower[x]
                    if length >= SHORTEST:
                        for x in range(width):
                            high[x], low[x] = max(high[x], total[x]), min(low[x], total[x])
                level += 1
                if length < SHORTEST:
                    continue
                unit = UNIT * np.sqrt(length)
                for sign, best in ((1, high), (-1, low)):
                    least = int(LEAST_SCORE * unit)
                    for x in range(1, width - 1):
                        here = sign * best[x]
                        if here > least and here > sign * best[x - 1] and here >= sign * best[x + 1]:
                            shift = 0
                            while sums[zero + shift, margin + x] != best[x]:
                                shift = -shift + (shift <= 0)  # the most nearly vertical of equals
                            peak, count = peaks[count], count + 1
                            peak[SCORE], peak[SIGN], peak[FIRST] = here / unit, sign, s + 1 - length
                            peak[LENGTH], peak[COLUMN], peak[SHIFT], peak[SOURCE] = length, x, shift, source
    return peaks[:count]
