"""Push-pull interpolation across holes of any shape: known values are averaged down a pyramid, then spread back up."""

from __future__ import annotations

import numpy as np
from numba import njit

from wetgate._compiled.kernels import INLINE, STEADY, kernel
from wetgate._compiled.simd import LANES, load, splat, store
from wetgate.array import Array

MOST_LEVELS = 24


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def push_pull(values: Array, weights: Array) -> Array:
    """float32 (h, w, up to LANES) with its gaps filled. A pixel of weight 1 keeps its value; one of 0 is unknown."""
    height, width, channels = values.shape
    assert channels <= LANES
    levels, top = np.empty((MOST_LEVELS, 3), np.int64), 0  # each one's first pixel in the pyramid, height and width
    levels[0] = 0, height, width
    while levels[top, 1] * levels[top, 2] > 1:
        first, tall, wide = levels[top]
        levels[top + 1], top = (first + tall * wide, (tall + 1) // 2, (wide + 1) // 2), top + 1
    pyramid, confidence = np.zeros((levels[top, 0] + 1, LANES), np.float32), np.zeros(levels[top, 0] + 1, np.float32)
    for y in range(height):
        for x in range(width):
            confidence[np.uint64(y * width + x)] = weights[y, x]
            if weights[y, x]:
                for c in range(channels):
                    pyramid[np.uint64(y * width + x), c] = values[y, x, c]
    for level in range(top):
        _pull(pyramid, confidence, levels[level, 0], levels[level, 1], levels[level, 2])
    for level in range(top - 1, -1, -1):
        _push(pyramid, confidence, levels[level, 0], levels[level, 1], levels[level, 2])
    return pyramid[: height * width].reshape(height, width, LANES)[:, :, :channels]


@njit(**INLINE)
def _pull(pyramid: Array, confidence: Array, first: int, height: int, width: int) -> None:
    """Makes the level that follows this one."""
    coarse = first + height * width
    for v in range(0, height, 2):
        for u in range(0, width, 2):
            summed, weight = splat(0), np.float32(0)
            for y in range(v, min(v + 2, height)):
                for x in range(u, min(u + 2, width)):
                    share = confidence[np.uint64(first + y * width + x)]
                    summed, weight = summed + splat(share) * load(pyramid, first + y * width + x, 0), weight + share
            store(pyramid, coarse, 0, summed * splat(np.float32(1) / (weight + np.float32(1e-12))))
            confidence[np.uint64(coarse)], coarse = min(weight / 2, 1), coarse + 1


@njit(**INLINE)
def _push(pyramid: Array, confidence: Array, first: int, height: int, width: int) -> None:
    """Fills this level from the one that follows it."""
    coarse, tall, wide = first + height * width, (height + 1) // 2, (width + 1) // 2
    for y in range(height):
        near, far = coarse + y // 2 * wide, coarse + min(max(y // 2 + 2 * (y % 2) - 1, 0), tall - 1) * wide
        for x in range(width):
            at = first + y * width + x
            if confidence[np.uint64(at)] < 1:
                u, a = x // 2, min(max(x // 2 + 2 * (x % 2) - 1, 0), wide - 1)
                smooth = splat(9 / 16) * load(pyramid, near + u, 0) + splat(1 / 16) * load(pyramid, far + a, 0)
                smooth += splat(3 / 16) * (load(pyramid, far + u, 0) + load(pyramid, near + a, 0))
                store(pyramid, at, 0, smooth + splat(confidence[np.uint64(at)]) * (load(pyramid, at, 0) - smooth))
