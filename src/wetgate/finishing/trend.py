"""Parts a series into its trend and its unrest, by l1 trend filtering (Kim, Koh, Boyd and Gorinevsky, 2009).

The penalty on the trend's differences is quadratic where they are small, so that a smooth trend stays smooth, and
linear beyond, so that the start of a pan or a fade keeps its corner. It is minimised by reweighted least squares.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.linalg import solveh_banded
from scipy.ndimage import median_filter

from wetgate.array import Array

ROUNDS = 12
SPIKE = 3.0  # deviations: a sample further than this from those around it pulls the trend no harder
NORMAL_SPREAD = 1.4826  # a normal deviation over its median size


class Smoothing(NamedTuple):
    order: int  # of the differences that are penalised: 2 keeps a straight line, and 3 a parabola
    period: float  # samples: slower waves are always trend
    stiffness: float  # deviations: the weight of the linear penalty


def deviation(bends: Array) -> float:
    """Of the white noise that has these second differences."""
    return float(NORMAL_SPREAD * np.median(np.abs(bends)) / np.sqrt(6)) if len(bends) else 0.0


def unrest(bends: Array, smoothing: Smoothing, noise: float) -> Array:
    """(n + 2, columns): a series less its trend, from its (n, columns) second differences.

    The first column, whose noise has this deviation, says where the trend of them all may bend.
    """
    order, count = smoothing.order, len(bends) + 2
    differences = np.diff(bends, order - 2, axis=0)
    if not len(differences):
        return np.zeros((count, bends.shape[1]))
    taps = np.diff(np.eye(order + 1), order, axis=0)[0]
    stiffest = (smoothing.period / (2 * np.pi)) ** (2 * order)
    weights, penalties = np.ones(count), np.full(len(differences), np.sqrt(stiffest))
    for _ in range(ROUNDS):
        rest = _solved(differences[:, :1], taps, weights, penalties)[:, 0]
        bend = np.abs(differences[:, 0] - np.diff(rest, order))
        penalties = 1 / np.maximum(bend / (smoothing.stiffness * noise), 1 / stiffest)
        spikes = np.abs(rest - median_filter(rest, 5, mode="mirror"))
        weights = 1 / np.maximum(1, spikes / (SPIKE * noise)) ** 2
    return _solved(differences, taps, weights, penalties)


def stretches(joined: Array) -> list[slice]:
    """The runs of a series, given whether each sample follows on from the one before."""
    starts = np.union1d([0], np.flatnonzero(~joined)).tolist()
    return [slice(start, stop) for start, stop in zip(starts, [*starts[1:], len(joined)], strict=True)]


def _solved(differences: Array, taps: Array, weights: Array, penalties: Array) -> Array:
    """The r that minimises sum(weights r^2) + sum(penalties (differences - D r)^2), where D has these taps."""
    bands, pull = np.zeros((len(taps), len(weights))), np.zeros((len(weights), differences.shape[1]))
    bands[0] = weights
    for first, tap in enumerate(taps):
        rows = slice(first, first + len(penalties))
        pull[rows] += tap * penalties[:, None] * differences
        bands[: len(taps) - first, rows] += tap * taps[first:, None] * penalties
    return solveh_banded(bands, pull, lower=True, check_finite=False)
