"""Lines that might be scratches: ridges in the strips, summed along every slope by a fast Hough transform."""

from __future__ import annotations

import cv2
import numpy as np
from numba import njit

from wetgate.kernels import STEADY
from wetgate.repair import Array
from wetgate.scratches.strips import STRIPS, Strips

STEEPEST = 0.18  # columns for each row: about ten degrees
SHORTEST = 16  # strips
CALM = 0.0015  # of the contrast: a ridge is never compared with less activity than this
ACTIVITY_SPAN = 41  # columns over which a strip's activity is measured
UNIT, CEILING = 16, 4.0  # ridges are held as sixteenths of their local activity, up to this many
LEAST_SCORE = 5.5  # a line's summed ridges over the root of their number
USUAL, MOST, STRONG = 18, 96, 12.0  # this many lines are kept, and more, up to the most, while they score this
CLAIM = 2  # columns on each side of a line that no weaker line may count


def candidates(strips: Strips, height: int) -> tuple[Array, Array]:
    """Columns (lines, STRIPS) in the sketch, whose height this is, and each line's score; the strongest first."""
    soft = cv2.GaussianBlur(strips.luma, (5, 1), 0)
    maps = [_ridges(strips.luma, 2), _ridges(soft, 4)]
    maps += [_ridges(cv2.GaussianBlur(each, (3, 1), 0), 3) for each in strips.colours]
    if strips.aligned:  # a scratch over busy picture shows once the picture is taken away
        maps.append(_ridges(cv2.GaussianBlur(strips.luma - sum(strips.aligned) / len(strips.aligned), (3, 1), 0), 3))
    ridges = np.stack(maps)
    peaks = [_peaks(each, STEEPEST * height / STRIPS) for each in ridges]
    found = np.column_stack([np.concatenate(peaks), np.repeat(np.arange(len(peaks)), [len(each) for each in peaks])])
    return _chosen(ridges, found[np.argsort(-found[:, 0], kind="stable")[: 40 * MOST]])


def _ridges(strips: Array, reach: int) -> Array:
    """int16: how far each column stands above or below both sides, against the activity around it."""
    heights, bends = _heights(strips, reach)
    activity = cv2.blur(bends, (ACTIVITY_SPAN, 1)) + np.float32(CALM)
    return np.clip(cv2.divide(heights, activity, scale=UNIT), -UNIT * CEILING, UNIT * CEILING).astype(np.int16)


@njit(cache=True, nogil=True, fastmath=STEADY)
def _heights(strips: Array, reach: int) -> tuple[Array, Array]:
    heights, bends, zero = np.zeros_like(strips), np.zeros_like(strips), np.float32(0)
    for s in range(STRIPS):
        left, middle, right = strips[s], strips[s, reach:], strips[s, 2 * reach :]
        height, bend = heights[s, reach:], bends[s, reach:]
        for x in range(len(right)):
            a, b = middle[x] - left[x], middle[x] - right[x]
            height[x] = max(min(a, b), zero) + min(max(a, b), zero)  # an edge stands above one side only
            bend[x] = abs(a + b) * np.float32(0.3)
    return heights, bends


@njit(cache=True, nogil=True)
def _peaks(ridges: Array, steepest: float) -> Array:
    """Rows of score, sign, first strip, strips, column at the top, and shift over them all.

    Sums over runs of 2n strips are made from two over n, so that all slopes cost little more than one.
    """
    width, length, most = ridges.shape[1], 1, 0
    sums, found = ridges.reshape(STRIPS, 1, width).copy(), [(0.0, 0.0, 0.0, 0.0, 0.0, 0.0)][:0]
    while length < STRIPS:
        length, before, most = 2 * length, most, int(np.ceil(2 * length * steepest))
        longer = np.empty((STRIPS // length, 2 * most + 1, width), np.int16)
        for run in range(len(longer)):
            for shift in range(-most, most + 1):
                half = min(max(shift // 2, 1 - width), width - 1)
                upper = sums[2 * run, before + min(max(half, -before), before)]
                lower = sums[2 * run + 1, before + min(max(shift - half, -before), before)]
                total = longer[run, most + shift]
                for x in range(width):
                    total[x] = upper[x]
                total, lower = total[max(-half, 0) : width - max(half, 0)], lower[max(half, 0) :]
                for x in range(len(total)):
                    total[x] += lower[x]
        sums = longer
        for run in range(len(sums) if length >= SHORTEST else 0):
            high, low = sums[run, 0].copy(), sums[run, 0].copy()
            for shift in range(2 * most + 1):
                total = sums[run, shift]
                for x in range(width):
                    high[x], low[x] = max(high[x], total[x]), min(low[x], total[x])
            scale = 1 / (UNIT * np.sqrt(length))
            for sign, best in ((1, high), (-1, low)):
                for x in range(1, width - 1):
                    score = sign * best[x] * scale
                    if (
                        score > LEAST_SCORE
                        and sign * best[x] > sign * best[x - 1]
                        and sign * best[x] >= sign * best[x + 1]
                    ):
                        shift = 0
                        while sums[run, shift, x] != best[x]:
                            shift += 1
                        found.append(
                            (score, 1.0 * sign, 1.0 * run * length, 1.0 * length, 1.0 * x, 1.0 * (shift - most))
                        )
    peaks = np.empty((len(found), 6))
    for i in range(len(found)):
        for j in range(6):
            peaks[i, j] = found[i][j]
    return peaks


@njit(cache=True, nogil=True, fastmath=STEADY)
def _score(ridges: Array, sign: float, claimed: Array, track: Array) -> float:
    """Of the best run of strips along a track, where each must pay its way."""
    run = best = 0.0
    count = best_count = 0
    for s in range(STRIPS):
        x, ridge = int(track[s] + 1) - 1, 0.0
        if 0 <= x < ridges.shape[1] - 1 and not claimed[s, x]:
            ridge = sign * (ridges[s, x] + (track[s] - x) * (ridges[s, x + 1] - ridges[s, x])) / UNIT
        run, count = (run + ridge - 0.5, count + 1) if run + ridge > 0.5 else (0.0, 0)
        if run > best:
            best, best_count = run, count
    return (best + 0.5 * best_count) / np.sqrt(max(best_count, SHORTEST))


@njit(cache=True, nogil=True, fastmath=STEADY)
def _chosen(ridges: Array, peaks: Array) -> tuple[Array, Array]:
    """Fits a parabola to each peak in turn, and drops those that only borrow from a stronger line."""
    claimed: Array = np.zeros(ridges.shape[1:], np.bool_)
    tracks, scores, count = np.empty((MOST, STRIPS), np.float32), np.empty(MOST, np.float32), 0
    track, trial = np.empty(STRIPS), np.empty(STRIPS)
    for i in range(len(peaks)):
        claim, sign, first, length, column, shift, source = (
            peaks[i, 0],
            peaks[i, 1],
            peaks[i, 2],
            peaks[i, 3],
            peaks[i, 4],
            peaks[i, 5],
            int(peaks[i, 6]),
        )
        if count == MOST or (count >= USUAL and claim < STRONG):
            break
        for s in range(STRIPS):
            track[s] = column + shift * (s - first) / length
        score = _score(ridges[source], sign, claimed, track)
        if score < 0.7 * claim:
            continue
        for stride in (1.0, 1.0, 0.5, 0.5, 0.25):
            for move in range(6):
                for s in range(STRIPS):
                    along = (s - first - length / 2) / (STRIPS / 2)
                    trial[s] = track[s] + stride * (1 - 2 * (move % 2)) * (along ** (move // 2) - 0.2 * (move > 3))
                tried = _score(ridges[source], sign, claimed, trial)
                if tried > score * (1.02 if move > 3 else 1):
                    score, track, trial = tried, trial, track
        for s in range(STRIPS):
            tracks[count, s] = track[s]
            for x in range(max(int(track[s]) - CLAIM, 0), min(int(track[s]) + CLAIM + 1, claimed.shape[1])):
                claimed[s, x] = True
        scores[count], count = score, count + 1
    return tracks[:count], scores[:count]
