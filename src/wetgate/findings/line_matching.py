"""Compares lines by their outlines: first row, last row, polarity, log width, and columns at even steps between.

These kernels keep the interpreter's lock, since getting it back would take longer than their work.
"""

from __future__ import annotations

import numpy as np
from numba import njit

from wetgate._compiled.kernels import kernel
from wetgate.array import Array

TOP, LAST, BRIGHT, WIDTH, COLUMNS = range(5)
STEPS = 16
LEAST_SHARED = 0.25  # of the rows that either covers
DISSIMILARITY_COST = 0.4  # of the limit: the gap that is as bad as sharing no rows, or as a width that differs e times


def descriptor_of(top: int, centres: Array, width: float, bright: bool) -> Array:
    picks = np.arange(STEPS + 1) * (len(centres) - 1) // STEPS
    return np.concatenate([(top, top + len(centres) - 1, bright, np.log(max(width, 1e-3))), centres[picks]])


@kernel()
def gap_between(one: Array, other: Array) -> tuple[float, float, float]:
    """The mean size of the gap, its mean to the right, and the share of their rows that both cover."""
    top, last = max(one[TOP], other[TOP]), min(one[LAST], other[LAST])
    if last < top:
        return np.inf, 0.0, 0.0
    size = shift = 0.0
    for i in range(STEPS):
        row = top + (i + 0.5) / STEPS * (last - top)
        gap = _column(other, row) - _column(one, row)
        size, shift = size + abs(gap) / STEPS, shift + gap / STEPS
    return size, shift, (last + 1 - top) / (max(one[LAST], other[LAST]) + 1 - min(one[TOP], other[TOP]))


@njit(inline="always")
def _column(outline: Array, row: float) -> float:
    along = STEPS * (row - outline[TOP]) / max(outline[LAST] - outline[TOP], 1)
    i = min(int(along), STEPS - 1)
    return float(outline[COLUMNS + i] + (along - i) * (outline[COLUMNS + i + 1] - outline[COLUMNS + i]))


@kernel()
def match_lines(lines: Array, others: Array, limit: float) -> Array:
    """For each outline, which of the others is the same scratch, or -1. Length and width tell crossing ones apart."""
    costs, partners = np.full((len(lines), len(others)), np.inf), np.full(len(lines), -1)
    for i in range(len(lines)):
        for j in range(len(others)):
            if lines[i, BRIGHT] == others[j, BRIGHT]:
                gap, _, shared = gap_between(lines[i], others[j])
                if gap <= limit and shared >= LEAST_SHARED:
                    costs[i, j] = gap + DISSIMILARITY_COST * limit * (
                        1 - shared + abs(lines[i, WIDTH] - others[j, WIDTH])
                    )
    while True:
        least, here, there = np.inf, 0, 0
        for i in range(len(lines)):
            if partners[i] >= 0:
                continue
            for j in range(len(others)):
                if costs[i, j] < least:
                    least, here, there = costs[i, j], i, j
        if least == np.inf:
            return partners
        partners[here] = there
        for i in range(len(lines)):
            costs[i, there] = np.inf
