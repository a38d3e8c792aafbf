"""Moves a frame and changes its tones, in one pass over its samples.

A slight turn is two shears (Catmull and Smith, 1980). Each row, and then each column, moves as a whole, so one
windowed sinc serves all of it. That is ten times as quick as OpenCV's Lanczos warp, which finds one for each pixel.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from wetgate._compiled.kernels import STEADY, kernel
from wetgate.array import Array
from wetgate.finishing.pose import centre_of
from wetgate.image.box import Box

TAPS = 8
KAISER = 3.0  # the window's beta. Half a pixel's shift changes detail by about 4% at most, up to 0.35 cycles a pixel.


class Tones(NamedTuple):
    """A value `v` becomes `gain * (a + b v + c v^2)` by the `first` curve, and then goes through the `second`."""

    gains: Array  # (rows, width, channels) float32, from the top of the output to its bottom; at least two rows
    first: Array  # (3, channels)
    second: Array
    clipped: tuple[float, float]  # from the one value to the other, the first step darkens less and then not at all


def resampled(samples: Array, peak: float, box: Box, pose: Array, tones: Tones) -> Array:
    """A box of (h, w, channels) samples, brought back from a pose. Beyond the frame its edge is repeated.

    The samples are float32 values, or unsigned integers up to `peak`. The result is of the same type.
    """
    (height, width), channels, (dx, dy, turn) = box.shape, samples.shape[2], pose
    x, y = centre_of(samples.shape)
    tops, down = _filters(box.top + dy + turn * (np.arange(box.left, box.right) - x))
    rows = np.arange(tops.min(), tops.max() + height + TAPS - 1)
    lefts, across = _filters(box.left + dx - turn * (rows + 0.0 - dy - y))
    bounds = np.flatnonzero(np.diff(tops, prepend=tops[0] - 1, append=tops[-1] + 1))
    runs = np.column_stack([bounds[:-1] * channels, bounds[1:] * channels, tops[bounds[:-1]] - rows[0]])
    lines = np.ascontiguousarray(samples).reshape(len(samples), -1).view()
    lines.flags.writeable = False  # one compiled kernel then serves read-only and writable arrays
    out, whole = np.empty((height, width * channels), samples.dtype), samples.dtype.kind == "u"
    curves = np.tile(np.vstack([tones.first, tones.second * peak + [[whole / 2], [0], [0]]]), width).astype(np.float32)
    start, end = tones.clipped
    limits = np.array([start, 1 / (end - start), *((0, peak) if whole else (-1e30, 1e30))], np.float32)
    horizontal = rows.clip(0, len(samples) - 1), lefts, across / np.float32(peak)
    vertical = runs, np.ascontiguousarray(down.repeat(channels, 0).T)
    _resample(lines, channels, *horizontal, *vertical, tones.gains.reshape(len(tones.gains), -1), curves, limits, out)
    return out.reshape(height, width, channels)


def _filters(places: Array) -> tuple[Array, Array]:
    """For each place between samples, the first of the samples around it, and their (n, TAPS) weights."""
    firsts = np.floor(places).astype(np.int64) - (TAPS // 2 - 1)
    return firsts, _WEIGHTS[np.rint((places % 1) * (len(_WEIGHTS) - 1)).astype(int)]


def _windowed_sincs(phases: int) -> Array:
    distances = np.arange(TAPS) - (TAPS // 2 - 1) - np.linspace(0, 1, phases + 1)[:, None]
    weights = np.sinc(distances) * np.i0(KAISER * np.sqrt(1 - np.square(2 * distances / TAPS)))
    return (weights / weights.sum(1, keepdims=True)).astype(np.float32)


_WEIGHTS = _windowed_sincs(256)


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def _resample(
    lines: Array,
    channels: int,
    rows: Array,
    lefts: Array,
    across: Array,
    runs: Array,
    down: Array,
    gains: Array,
    curves: Array,
    limits: Array,
    out: Array,
) -> None:
    """`runs` are the start, the stop and the first sheared row of columns that take the same rows.

    The sheared rows are held in a ring, which stays in the processor's cache. Indices are unsigned, or Numba would
    test each for its sign and the loops would not be vectorised.
    """
    height, count = out.shape
    held, pixel = len(rows) - height + 1, np.uint64(channels)
    ring, values = np.empty((held, count), np.float32), np.empty(count, np.float32)
    line = np.empty(count + (TAPS - 1) * channels, np.float32)
    knee, steepness, least, most = limits[0], limits[1], limits[2], limits[3]
    for n in range(len(rows)):
        source, left = lines[rows[n]], lefts[n] * channels
        first = min(max(-left, 0), len(line))
        stop = max(min(len(source) - left, len(line)), first)
        for j in range(first):
            line[j] = source[j % channels]
        for j in range(np.uint64(stop - first)):
            line[np.uint64(first) + j] = source[np.uint64(left + first) + j]
        for j in range(stop, len(line)):
            line[j] = source[len(source) - channels + j % channels]
        sheared, w = ring[n % held], across[n]
        w0, w1, w2, w3, w4, w5, w6, w7 = w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7]
        p2, p4 = pixel + pixel, pixel + pixel + pixel + pixel
        for j in range(np.uint64(count)):
            near = w0 * line[j] + w1 * line[j + pixel] + w2 * line[j + p2] + w3 * line[j + p2 + pixel]
            k = j + p4
            sheared[j] = near + (w4 * line[k] + w5 * line[k + pixel] + w6 * line[k + p2] + w7 * line[k + p2 + pixel])
        y = n - held + 1
        if y < 0:
            continue
        values[:] = 0
        for run in range(len(runs)):
            for tap in range(0, TAPS, 4):
                top = y + runs[run, 2] + tap
                a, b, c, d = ring[top % held], ring[(top + 1) % held], ring[(top + 2) % held], ring[(top + 3) % held]
                wa, wb, wc, wd = down[tap], down[tap + 1], down[tap + 2], down[tap + 3]
                for j in range(np.uint64(runs[run, 0]), np.uint64(runs[run, 1])):
                    values[j] += wa[j] * a[j] + wb[j] * b[j] + wc[j] * c[j] + wd[j] * d[j]
        place = min(max((y + 0.5) * len(gains) / height - 0.5, 0), len(gains) - 1.0001)
        above, below, share = gains[int(place)], gains[int(place) + 1], np.float32(place % 1)
        a, b, c = curves[0], curves[1], curves[2]
        for j in range(np.uint64(count)):
            v = values[j]
            even = (above[j] + share * (below[j] - above[j])) * (a[j] + v * (b[j] + v * c[j]))
            values[j] = even + min(max((v - knee) * steepness, np.float32(0)), np.float32(1)) * max(
                v - even, np.float32(0)
            )
        a, b, c, result = curves[3], curves[4], curves[5], out[y]
        for j in range(np.uint64(count)):
            v = values[j]
            result[j] = min(max(a[j] + v * (b[j] + v * c[j]), least), most)
