"""Removes a scratch by fitting a damped sinc to each row and subtracting it.

Follows the gradient-orientation paper, section 4: the row is picture plus profile plus noise (eq. 8),
the picture is first guessed by a rational filter, and the amplitude, decay and shape of the profile
(eq. 7) are found by least squares for each row alone.

Departures:
- The profile is averaged over each pixel. At its very centre eq. 7 is 0 or infinite unless a = 1.
- Decay and shape are searched on a grid, with the amplitude in closed form, which cannot diverge.
- A detector gives the width at half height, not eq. 7's w, so w is the one that best fits the whole line.
- The paper names its rational filter by a reference that our copy lacks. Ours blends the interpolations
  along three directions, each weighted by 1 / (1 + k d²), where d is the difference between its two ends.
- In colour the channels share a shape and each has its own amplitude.
"""

from __future__ import annotations

import numpy as np

from wetgate.array import Array
from wetgate.findings.line import Line
from wetgate.findings.rectify import LOBES, RectifiedLine, half_width
from wetgate.image.repair import Patch
from wetgate.timeline.window import TemporalWindow

DECAYS = np.array([0.3, 0.45, 0.6, 0.7, 0.8, 0.9, 1.0])  # eq. 7's kappa
SHAPES = np.array([0.6, 0.8, 1.0, 1.2])  # eq. 7's a
PERIODS = np.array([1.4, 1.6, 1.8, 2.0, 2.3, 2.7, 3.2])  # eq. 7's w, in widths at half height
PHASES = 8  # places of the crest within a pixel, and samples of the profile in each pixel
EDGE = 4.0  # grain deviations between the ends of a direction that halve its weight


def profile(distance: Array, period: float, decay: Array | float, shape: Array | float) -> Array:
    """Eq. 7 for A = 1, averaged over pixels that lie `distance` from the crest. The arguments broadcast."""
    total = np.zeros(())
    for within in (np.arange(PHASES) + 0.5) / PHASES - 0.5:
        d = np.maximum(np.abs(distance + within), 0.5 / PHASES)
        total = total + decay**d * np.sin(2 * np.pi * d / period) / d**shape
    return total / PHASES


def remove(window: TemporalWindow, line: Line) -> Patch:
    rectified = RectifiedLine.of(window.frame, line, half_width(line, LOBES), 1)
    excess = rectified.damaged - _rational(rectified.values, EDGE * window.proxy.grain)
    phase = np.rint((rectified.phase + 0.5) * PHASES).astype(int)
    distance = np.arange(-rectified.half, rectified.half + 1) - (np.arange(PHASES + 1) / PHASES - 0.5)[:, None]
    pooled = np.stack([excess[phase == each].sum(0) for each in range(PHASES + 1)])

    def candidates(period: float) -> Array:
        """(phases, shapes, columns), each of unit length, so that its product with a row is the amplitude."""
        table = profile(distance[:, None, None], period, DECAYS[:, None, None], SHAPES[:, None])
        table = table.reshape(len(distance), -1, distance.shape[1])
        return (table / np.linalg.norm(table, axis=2, keepdims=True)).astype(np.float32)

    tables = (candidates(period) for period in PERIODS * line.width)
    shapes = max(tables, key=lambda table: np.square((table @ pooled).sum(0)).sum(1).max())[phase]
    amplitudes = shapes @ excess
    rows = np.arange(len(excess))
    best = np.square(amplitudes).sum(2).argmax(1)
    return rectified.patch(rectified.damaged - shapes[rows, best][:, :, None] * amplitudes[rows, best][:, None])


def _rational(values: Array, edge: float) -> Array:
    """The inner columns of (n, w, channels), interpolated from its first and last."""
    rows, gap = np.arange(len(values))[:, None], values.shape[1] - 1
    across = np.arange(1, gap)
    share = (across / gap).astype(np.float32)[:, None]
    total, weights = np.zeros((), np.float32), np.zeros((), np.float32)
    for slope, nearness in ((0, 1.0), (-0.5, 0.5), (0.5, 0.5)):
        left = values[np.clip(np.rint(rows - slope * across), 0, len(values) - 1).astype(int), 0]
        right = values[np.clip(np.rint(rows + slope * (gap - across)), 0, len(values) - 1).astype(int), -1]
        weight = nearness / (1 + np.square((right - left) / edge).mean(-1, keepdims=True))
        total, weights = total + weight * (left + share * (right - left)), weights + weight
    return total / weights
