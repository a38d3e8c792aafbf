"""Reduces samples to the small grey picture that analysis starts from, in one pass."""

from __future__ import annotations

import numpy as np
from numba import njit

from wetgate._compiled.kernels import kernel
from wetgate.array import Array


def block_means(samples: Array, step: int, peak: float) -> Array:
    """(h // step, w // step) float32: the mean of each square of (h, w, channels) samples, as a share of `peak`."""
    height, width, channels = samples.shape
    means = np.empty((height // step, width // step), np.float32)
    lines = np.ascontiguousarray(samples).reshape(height, -1).view()
    lines.flags.writeable = False  # one compiled kernel then serves read-only and writable arrays
    _block_means(lines, step, step * channels, np.float32(1 / (peak * step * step * channels)), means)
    return means


@njit(inline="always")
def _fold(sums: Array, run: int, scale: np.float32, means: Array) -> None:
    for x in range(len(means)):
        total = np.float32(0)
        for k in range(run):
            total += sums[np.uint64(x * run + k)]
        means[x] = total * scale


@kernel(nogil=True)
def _block_means(lines: Array, step: int, run: int, scale: np.float32, means: Array) -> None:
    sums = np.empty(means.shape[1] * run, np.float32)
    for y in range(len(means)):
        sums[:] = 0
        for k in range(step):
            line = lines[y * step + k]
            for x in range(len(sums)):
                sums[x] += np.float32(line[x])
        # The compiler vectorises only a run whose length it knows.
        if run == 6:
            _fold(sums, 6, scale, means[y])
        elif run == 3:
            _fold(sums, 3, scale, means[y])
        elif run == 2:
            _fold(sums, 2, scale, means[y])
        elif run == 1:
            _fold(sums, 1, scale, means[y])
        else:
            _fold(sums, run, scale, means[y])


@kernel(nogil=True, error_model="numpy")
def add_changes(luma: Array, step: int, rows: Array, columns: Array, old: Array, new: Array) -> None:
    """Brings block means up to date, after some pixels have changed their (n, channels) values."""
    share = np.float32(1 / (step * step * old.shape[1]))
    for j in range(len(rows)):
        y, x, change = np.uint32(rows[j]) // np.uint32(step), np.uint32(columns[j]) // np.uint32(step), np.float32(0)
        for c in range(old.shape[1]):
            change += new[j, c] - old[j, c]
        if y < luma.shape[0] and x < luma.shape[1]:
            luma[y, x] += share * change
