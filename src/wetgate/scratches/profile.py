"""A scratch's opacity across its width: a Gaussian, plus a little of a few other shapes."""

from __future__ import annotations

import numpy as np
from numba import njit

from wetgate._compiled.kernels import STEADY, kernel
from wetgate.array import Array

WIDTH_TO_SIGMA = 1 / 2.355
STEPS = 64  # of the tables, in each deviation

_U = np.arange(-6 * STEPS, 6 * STEPS + 1) / STEPS
_GAUSSIAN, _NEAR, _FAR = (np.exp(-((np.abs(_U) - place) ** 2) / 2) for place in (0, 2, 3))
_FLAT_TOP, _LOBES, _SKEW = np.exp(-(_U**4) / 2) - _GAUSSIAN, (_NEAR + _FAR) / 1.765, np.tanh(_U**3 / 8) * _NEAR
BASIS = (np.stack([_GAUSSIAN, _FLAT_TOP, _LOBES, _FAR - _NEAR, _SKEW]) * np.clip(6 - np.abs(_U), 0, 1)).astype("f4")
SHAPES = len(BASIS) - 1
SHAPE_STD = np.array([0.08, 0.06, 0.025, 0.02])  # the deviation of each one's prior


@kernel(nogil=True, fastmath=STEADY)
def profile_table(shapes: Array) -> Array:
    table: Array = BASIS[0].copy()
    for k in range(SHAPES):
        for i in range(len(table)):
            table[i] += np.float32(shapes[k]) * BASIS[1 + k, i]
    return table


@njit(inline="always")
def table_index(deviations: np.float32) -> np.uint32:
    """The place in a table of a distance from the crest. It has an entry on each side."""
    place = deviations * np.float32(STEPS) + np.float32(6 * STEPS + 0.5)
    return np.uint32(min(max(place, np.float32(1)), np.float32(12 * STEPS - 1)))
