"""Predicts missing pixels from the picture round them, by two competing adaptive regressions.

Follows Haindl and Šimberová. A band of v missing columns is regressed, row by row, on known pixels
beside it (eq. 1 to 7). The band's own past is missing too, so the regression is learned on the nearest
known band (eq. 8): one model on the left, its mirror image on the right. The more probable of the two
predicts each row (eq. 9 to 12). Colour is decorrelated by the Karhunen-Loève transform, and each
component predicted alone. A hole one row high has a known past, and is learned on that: the paper's D*.

Departures:
- The paper leaves the context and the prior open. Ours are `_context` and a prior centred on linear
  interpolation, so that the first rows, with nothing learned yet, are sound. It is firmer for a wider
  band, which is learned further away.
- Each context's mean is taken out first, so that what is learned holds at any brightness.
- Lambda (eq. 12) enters eq. 10 as its trace: its determinant needs more rows than a small hole has.
- A hole of any shape is cut into short straight bands, the paper's "piece-wise linearised parts". Each
  pixel is predicted across the rows or across the columns, whichever gap is shorter.
"""

from __future__ import annotations

import cv2
import numpy as np

from wetgate._compiled.kernels import kernel
from wetgate.array import Array

DEPTH = 2  # columns of context on each side
PRIOR = 20.0  # grain deviations for each column of a band: the prior weighs as one row with this much detail
HISTORY = 48  # rows that are learned before a piece of a hole
PIECE = 4  # rows
LONGEST_ISOLATED = 6  # pixels: a longer hole one row high has too many unknowns for D*


def margin(width: int) -> int:
    """The known columns needed on each side of a band."""
    return width + 2 * DEPTH


def predict_band(values: Array, width: int, grain: float) -> Array:
    """The middle `width` columns of (n, width + 2 * margin(width), channels), from the others."""
    hole = np.zeros(values.shape[:2], bool)
    hole[:, margin(width) : -margin(width)] = True
    components, mean, axes = _decorrelated(values, hole)
    return _predict(components, hole, np.arange(len(values)), margin(width), width, grain, False) @ axes.T + mean


def predict_hole(values: Array, hole: Array, grain: float) -> Array:
    """(h, w, channels) with the pixels that `hole` (h, w) marks predicted from the rest."""
    if hole.all() or not hole.any():
        return values.copy()
    components, mean, axes = _decorrelated(values, hole)
    # A ragged hole reaches into its own pieces' contexts, so it starts with its nearest known pixel.
    nearest = cv2.distanceTransformWithLabels(hole.astype(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL)[1]
    components[hole] = components[~hole][nearest[hole].astype(np.intp) - 1]
    wide, tall = _runs(hole), _runs(hole.T).T
    isolated = _isolated(hole)
    by_rows = hole & ((wide <= tall) | isolated)
    filled = components.copy()
    _predict_pieces(components, hole, by_rows, isolated, grain, filled)
    turned = components.swapaxes(0, 1), hole.T, (hole & ~by_rows).T, np.zeros_like(hole.T)
    _predict_pieces(*turned, grain, filled.swapaxes(0, 1))
    return np.where(hole[..., None], filled @ axes.T + mean, values).astype(np.float32)


def _decorrelated(values: Array, hole: Array) -> tuple[Array, Array, Array]:
    known = values[~hole].astype(np.float64)
    mean = known.mean(0)
    axes = np.linalg.eigh((known - mean).T @ (known - mean))[1]
    return (values - mean) @ axes, mean, axes


def _runs(hole: Array) -> Array:
    """The length of the run along its row that each marked pixel is part of."""
    padded = np.pad(hole, ((0, 0), (0, 1))).ravel()
    run = np.cumsum(~padded)
    return np.bincount(run, padded)[run].reshape(len(hole), -1)[:, :-1]


def _isolated(hole: Array) -> Array:
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(hole.astype(np.uint8))
    return hole & ((boxes[:, cv2.CC_STAT_HEIGHT] == 1) & (boxes[:, cv2.CC_STAT_WIDTH] <= LONGEST_ISOLATED))[labels]


def _predict_pieces(source: Array, hole: Array, wanted: Array, isolated: Array, grain: float, filled: Array) -> None:
    for top in np.unique(np.flatnonzero(wanted.any(1)) // PIECE) * PIECE:
        part = np.s_[top : top + PIECE]
        count, labels, boxes, _ = cv2.connectedComponentsWithStats(np.ascontiguousarray(hole[part], np.uint8))
        for label in range(1, count):
            rows, columns = np.nonzero((labels == label) & wanted[part])
            if len(rows):
                rows, (left, _, width, _, _) = rows + top, boxes[label]
                steps = np.arange(max(0, top - HISTORY), rows.max() + 1)
                band = _predict(source, hole, steps, left, width, grain, bool(isolated[rows[0], columns[0]]))
                filled[rows, columns] = band[rows - steps[0], columns - left]


def _context(width: int, isolated: bool) -> tuple[Array, Array, Array]:
    """The left model's shifts in rows and columns from a band's first pixel, and its prior (shifts, width)."""
    shifts = [(row, column) for column in (-1, width) for row in (0, -1, 1)]
    shifts += [(0, column) for step in range(1, DEPTH) for column in (-1 - step, width + step)]
    beside = len(shifts)
    if isolated:
        shifts += [(row, column) for row in (-1, 1) for column in range(width)]
    prior = np.zeros((len(shifts), width))
    prior[3] = np.arange(1, width + 1) / (width + 1)
    prior[0] = 1 - prior[3]
    if isolated:
        prior[beside:] = np.tile(np.eye(width), (2, 1)) * width / 2
        prior /= width + 1
    rows, columns = np.array(shifts).T
    return rows, columns, prior


def _predict(source: Array, hole: Array, steps: Array, left: int, width: int, grain: float, isolated: bool) -> Array:
    """(steps, width, channels) of the band that starts at column `left`, moving down the rows `steps`."""
    down, across, prior = _context(width, isolated)
    beta = len(down)
    rows = np.clip(steps[:, None] + np.concatenate([down, np.zeros(width, int)]), 0, len(source) - 1)
    across = np.concatenate([across, np.arange(width)])
    away = 0 if isolated else width + DEPTH
    predictions, odds = [], []
    for first, way in ((left, 1), (left + width - 1, -1)):
        asked = source[rows[:, :beta], np.clip(first + way * across[:beta], 0, source.shape[1] - 1)]
        columns = first + way * (across - away)
        within = np.clip(columns, 0, source.shape[1] - 1)
        known = ~hole[rows, within].any(1) & (columns == within).all()
        prediction, log_probability = _regress(source[rows, within] / grain, known, asked / grain, prior, PRIOR * width)
        predictions.append(prediction[:, ::way] * grain)
        odds.append(log_probability)
    return np.where((odds[0] >= odds[1])[:, None], *predictions)


@kernel(nogil=True)
def _regress(past: Array, known: Array, asked: Array, prior: Array, strength: float) -> tuple[Array, Array]:
    """Recursive least squares. `past` is (t, beta + v, channels): Z, then Y. `asked` is (t, beta, channels).

    Returns the predictions, and the logarithm of eq. 10 for each row learned, which compares models that
    have had different numbers of known rows.
    """
    steps, beta, channels = asked.shape
    v = prior.shape[1]
    predicted, log_probability = np.empty((steps, v, channels)), np.empty((steps, channels))
    p, inverse, z, spread = np.empty((beta, v)), np.empty((beta, beta)), np.empty(beta), np.empty(beta)
    for c in range(channels):
        for i in range(beta):
            for j in range(v):
                p[i, j] = prior[i, j]
            for j in range(beta):
                inverse[i, j] = (i == j) / strength**2
        gamma, residue, log_determinant = 1.0, v * strength**2, 0.0
        for t in range(steps):
            if known[t]:
                mean = _centre(past, t, c, z)
                zeta = 1.0
                for i in range(beta):
                    spread[i] = 0
                    for j in range(beta):
                        spread[i] += inverse[i, j] * z[j]
                    zeta += spread[i] * z[i]
                for j in range(v):
                    error = past[t, beta + j, c] - mean
                    for i in range(beta):
                        error -= p[i, j] * z[i]
                    for i in range(beta):
                        p[i, j] += spread[i] * error / zeta
                    residue += error * error / zeta
                for i in range(beta):
                    for j in range(beta):
                        inverse[i, j] -= spread[i] * spread[j] / zeta
                gamma, log_determinant = gamma + 1, log_determinant + np.log(zeta)
            log_probability[t, c] = -v / 2 * (log_determinant / gamma + np.log(residue / gamma))
            mean = _centre(asked, t, c, z)
            for j in range(v):
                predicted[t, j, c] = mean
                for i in range(beta):
                    predicted[t, j, c] += p[i, j] * z[i]
    return predicted, log_probability


@kernel(nogil=True)
def _centre(data: Array, t: int, c: int, z: Array) -> float:
    mean = 0.0
    for i in range(len(z)):
        mean += data[t, i, c] / len(z)
    for i in range(len(z)):
        z[i] = data[t, i, c] - mean
    return mean
