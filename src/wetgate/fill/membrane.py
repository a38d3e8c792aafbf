"""Smooth interpolation across holes of any shape, by pulling known values down a pyramid and pushing them back up."""

from __future__ import annotations

import numpy as np
from numba import njit

from wetgate.kernels import STEADY
from wetgate.repair import Array


@njit(cache=True, nogil=True, fastmath=STEADY)
def membrane(values: Array, weights: Array) -> Array:
    """float32 (h, w, channels) with its gaps filled. A pixel of weight 1 keeps its value; one of 0 is unknown."""
    levels, known = [values.copy()], [weights]
    while max(known[-1].shape) > 1:
        fine, sure = levels[-1], known[-1]
        coarse = np.zeros(((fine.shape[0] + 1) // 2, (fine.shape[1] + 1) // 2, fine.shape[2]), np.float32)
        total = np.zeros(coarse.shape[:2], np.float32)
        for y in range(fine.shape[0]):
            for x in range(fine.shape[1]):
                total[y // 2, x // 2] += sure[y, x]
                for c in range(fine.shape[2]):
                    coarse[y // 2, x // 2, c] += sure[y, x] * fine[y, x, c]
        for y in range(coarse.shape[0]):
            for x in range(coarse.shape[1]):
                for c in range(fine.shape[2]):
                    coarse[y, x, c] /= max(total[y, x], np.float32(1e-12))
                total[y, x] = min(total[y, x] / 2, 1)
        levels.append(coarse)
        known.append(total)
    for level in range(len(levels) - 2, -1, -1):
        fine, sure, coarse = levels[level], known[level], levels[level + 1]
        for y in range(fine.shape[0]):
            v, b = y // 2, min(max(y // 2 + 2 * (y % 2) - 1, 0), coarse.shape[0] - 1)
            for x in range(fine.shape[1]):
                if sure[y, x] < 1:
                    u, a = x // 2, min(max(x // 2 + 2 * (x % 2) - 1, 0), coarse.shape[1] - 1)
                    for c in range(fine.shape[2]):
                        smooth = (9 * coarse[v, u, c] + 3 * (coarse[b, u, c] + coarse[v, a, c]) + coarse[b, a, c]) / 16
                        fine[y, x, c] += (1 - sure[y, x]) * (smooth - fine[y, x, c])
    return levels[0]
