"""Finds straight scratches of any slope on one picture, from the directions of the gradient.

Follows the gradient-orientation paper, sections 2 and 3. Round a point of a line the gradient points
two opposite ways, so its directions fit an equal mixture of two von Mises distributions (eq. 5). The
mixture is estimated from the second trigonometric moment and tested by Watson's U² in Stephens's form;
a Hough transform of the points that pass gives the lines.

Departures:
- A point also needs `LEAST_CONCENTRATION`. Grain has uniform directions, which are the mixture with
  kappa = 0 and pass the test.
- U² is divided by `CORRELATED`. The test assumes independent samples, which neighbouring gradients are
  not, and taken as it stands it rejects much of a true line.
- Directions are dithered by a fixed pattern. The picture behind a line tilts its flanks a few degrees
  from opposite, and the cleaner the line, the more surely the test would reject it for that.
- The crest is tested too, although it has no gradient and the paper tests only points that have one.
  Otherwise a line gives two Hough peaks, one for each flank.
- The gradient threshold is in grain deviations. The paper's is 20/255 of the frame's strongest gradient,
  which ties a scratch's fate to the hardest edge elsewhere in the picture.
- Ht is a share of the picture's rows, as the paper's text advises. Its example takes 100 of a Hough image scaled to
  255, that is 0.39 of the highest peak: every picture, however clean, would then have a line.
- Two windows are tried, since the paper wants one that suits the line's width, which is not known.
- For speed, every other row is tested, and a point votes only for slopes near its own direction.
- A line ends where its points end; the paper's lines span the frame.
"""

from __future__ import annotations

from dataclasses import replace
from functools import cache

import cv2
import numpy as np
from scipy.special import ive

from wetgate.array import Array
from wetgate.findings.line import Detector, Line
from wetgate.papers.ridge_fit import Rows, refine_line, row_extent, straight_line, suppress_duplicates
from wetgate.timeline.window import TemporalWindow

CLOSING = 3  # rows of the proxy
SMOOTHING = 0.5  # pixels of the proxy
LEAST_GRADIENT = 1.0  # grain deviations a pixel: the paper's E
WINDOWS = ((5, 8), (9, 8))  # width and height in pixels of the proxy; the first is the paper's
LEAST_FILL = 0.35  # share of a window that must have a gradient for the test to be applied
LEAST_CONCENTRATION = 2.0  # kappa
CRITICAL = 0.187  # Stephens's modified U² at the paper's significance level, 0.05
CORRELATED = 1.7  # pixels that count as one sample
MOST_U2 = CORRELATED * CRITICAL  # the U² from which a point is rejected
DITHER = 0.35  # radians
ROW_STEP = 2
STEEPEST = np.radians(70)  # from the vertical; a flatter line cannot cover `LEAST_HEIGHT` of a frame
SPREAD = np.radians(10)  # on each side of a point's own direction
LEAST_HEIGHT = 0.45  # share of the rows that must vote for a line: the paper's Ht
LEAST_SHOWING = 0.3  # share of the rows: a line ends where fewer vote for it
MOST_LINES = 48

_TURN = 512  # steps in which directions are held
_KAPPAS = np.geomspace(1, 1000, 48)


@cache
def _mixtures() -> tuple[Array, Array]:
    """For each of `_KAPPAS`: the length of the second moment, and eq. 5's distribution function."""
    cosine = np.cos(np.arange(_TURN) * 2 * np.pi / _TURN)
    density = np.exp(_KAPPAS[:, None] * (cosine - 1)) + np.exp(_KAPPAS[:, None] * (-cosine - 1))
    density /= density.sum(1, keepdims=True)
    return ive(2, _KAPPAS) / ive(0, _KAPPAS), (np.cumsum(density, 1) - density / 2).astype(np.float32)


def watson(angles: Array, present: Array, axis: Array, moment: Array) -> Array:
    """Stephens's modified U² of each row of `angles` (m, k), in radians, against its own mixture.

    Only the angles marked `present` count. `axis` (m,) is the mixture's mean direction, and `moment` (m,)
    the mean resultant length of the doubled angles, which fixes kappa.
    """
    lengths, tables = _mixtures()
    kappa = np.searchsorted((lengths[1:] + lengths[:-1]) / 2, moment).astype(np.int32)
    steps = ((angles - axis[:, None]) * np.float32(_TURN / (2 * np.pi)) + (4 * _TURN + 0.5)).astype(np.int32)
    u = np.where(present, tables.take((steps & (_TURN - 1)) + _TURN * kappa[:, None]), np.float32(2))
    u.sort(axis=1)
    n = present.sum(1).astype(np.float32)
    gaps = (u - (np.arange(u.shape[1], dtype=np.float32) + 0.5) / n[:, None]) * (u < 2)
    statistic = np.einsum("ij,ij->i", gaps, gaps) - gaps.sum(1) ** 2 / n + 1 / (12 * n)
    return (statistic - 0.1 / n + 0.1 / n**2) * (1 + 0.8 / n)


def marked_points(luma: Array, grain: float) -> tuple[Array, Array]:
    """Steps 0 to 3, on every `ROW_STEP`th row: which points pass, and the angle of their line from the vertical."""
    closed = cv2.morphologyEx(luma, cv2.MORPH_CLOSE, np.ones((CLOSING, 1), np.uint8))
    smooth = cv2.GaussianBlur(closed, (0, 0), SMOOTHING)
    dx, dy = (cv2.Sobel(smooth, -1, x, 1 - x, scale=1 / 8) for x in (1, 0))
    size, angles = cv2.cartToPolar(dx, dy)
    present = size >= LEAST_GRADIENT * grain
    angles += DITHER * np.random.default_rng(0).standard_normal(angles.shape, np.float32)
    cos, sin = cv2.polarToCart(present.astype(np.float32), angles)
    terms = present.astype(np.float32), cos, sin, cos * cos - sin * sin, 2 * cos * sin
    marked, leans = np.zeros(luma[::ROW_STEP].shape, bool), np.zeros(luma[::ROW_STEP].shape, np.float32)
    least_moment = ive(2, LEAST_CONCENTRATION) / ive(0, LEAST_CONCENTRATION)
    for width, height in WINDOWS:
        fill, cos1, sin1, cos2, sin2 = (cv2.blur(term, (width, height))[::ROW_STEP] for term in terms)
        moment = cv2.magnitude(cos2, sin2) / np.maximum(fill, np.float32(1e-6))
        # Directions this one-sided are an edge, which the test rejects: U² is about n R1² / 48.
        lopsided = (cos1 * cos1 + sin1 * sin1) * (width * height / 48) > MOST_U2 * fill
        at = np.nonzero((fill >= LEAST_FILL) & (moment >= least_moment) & ~lopsided & ~marked)
        axis = np.arctan2(sin2[at], cos2[at]) / 2
        around, counted = (_windows(each, width, height)[at].reshape(-1, width * height) for each in (angles, present))
        passed = watson(around, counted, axis, moment[at]) < MOST_U2
        marked[at], leans[at] = passed, -axis
    return marked, leans


def _windows(picture: Array, width: int, height: int) -> Array:
    padded = np.pad(picture, ((height // 2, (height - 1) // 2), (width // 2, width // 2)), "reflect")
    return np.lib.stride_tricks.sliding_window_view(padded, (height, width))[::ROW_STEP]


def _hough(marked: Array, leans: Array) -> list[tuple[float, float, float]]:
    """Steps 4 and 5: the share of the rows, column at mid-height and slope of each connected peak."""
    height, width = marked.shape[0] * ROW_STEP, marked.shape[1]
    pitch = 2 / height  # radians: moves the ends of an upright line by a pixel
    side, spread = int(STEEPEST / pitch), int(SPREAD / pitch)
    slopes = np.tan(np.arange(-side - spread, side + spread + 1) * pitch).astype(np.float32)
    rows, columns = np.nonzero(marked & (np.abs(leans) < side * pitch))
    slants = np.rint(leans[rows, columns] / pitch).astype(np.int32)[:, None] + side + np.arange(2 * spread + 1)
    below = (rows * ROW_STEP - (height - 1) / 2).astype(np.float32)[:, None]
    cells = np.rint(columns.astype(np.float32)[:, None] - slopes[slants] * below).astype(np.int32) + width // 2
    inside = (cells >= 0) & (cells < 2 * width)
    votes = np.bincount((slants * 2 * width + cells)[inside], minlength=len(slopes) * 2 * width).reshape(-1, 2 * width)
    count, labels, boxes, _ = cv2.connectedComponentsWithStats((votes >= LEAST_HEIGHT * len(marked)).view(np.uint8))
    peaks = []
    for label in range(1, count):
        left, top, across, down, _ = boxes[label]
        part = np.s_[top : top + down, left : left + across]
        own = np.where(labels[part] == label, votes[part], 0)
        slant, cell = np.unravel_index(own.argmax(), own.shape)
        peaks.append((own.max() / len(marked), float(left + cell - width // 2), float(slopes[top + slant])))
    return sorted(peaks, reverse=True)[:MOST_LINES]


def observe(window: TemporalWindow) -> list[Line]:
    proxy, shape = window.proxy, window.frame.box.shape
    if min(proxy.shape) < 2 * max(max(size) for size in WINDOWS):
        return []
    marked, leans = marked_points(proxy.luma, proxy.grain)
    rows, near = np.arange(len(marked)), cv2.dilate(marked.view(np.uint8), np.ones((1, 3), np.uint8))
    lines = []
    for share, column, slope in _hough(marked, leans):
        crossed = np.rint(column + slope * ROW_STEP * (rows - len(rows) / 2)).astype(int)
        hits = near[rows, np.clip(crossed, 0, near.shape[1] - 1)].astype(float)
        span = row_extent(hits, LEAST_SHOWING, shape[0])
        if rough := straight_line((column + 0.5) * proxy.step - 0.5, slope, span, shape, True):
            rough = replace(rough, confidence=share / (share + LEAST_HEIGHT), features={"vote": share})
            lines.append(refine_line(rough, Rows.of(proxy.luma, proxy.step), 2.5))
    return suppress_duplicates(lines)


DETECTOR = Detector(observe, lambda seen, place: seen[place])
