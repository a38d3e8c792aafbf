"""Lines that might be scratches: the strongest sums of ridges, each followed to a fraction of a pixel."""

from __future__ import annotations

import cv2
import numpy as np

from wetgate._compiled.kernels import STEADY, kernel
from wetgate.array import Array
from wetgate.scratches.hough import (
    COLUMN,
    FIRST,
    LENGTH,
    SCORE,
    SHIFT,
    SHORTEST,
    SIGN,
    SOURCE,
    UNIT,
    hough_peaks,
    ridge_response,
)
from wetgate.scratches.projection import STRIPS, Strips

STEEPEST = 0.18  # columns for each row: about ten degrees
USUAL, MOST, STRONG = 16, 96, 12.0  # this many lines are kept, and more, up to the most, while they score this
SUPPRESSED_COLUMNS, SUPPRESSED_STRIPS = 2, 4  # beside a line, and beyond its ends: no weaker line may count these
LEAST_KEPT = 0.6  # of its score: what a line must keep without those
BEND_MARGIN = 1.05  # times as well must a line score for each bend that it is given
DUPLICATE_GAP = 1.0  # columns: the mean gap within which a line is only a further piece of another
RUN = RUN_SCORE, RUN_FIRST, RUN_LAST = tuple(range(3))


def propose_lines(strips: Strips, height: int) -> tuple[Array, Array]:
    """Columns (lines, STRIPS) in the proxy, whose height this is; the strongest first. Then a row of RUN for each:
    its score, and the first and the last strip of its best run."""
    sources = [(strips.luma, 0, 2), (strips.luma, 2, 4)]
    if strips.colours:  # the loss of any one dye shows in green against magenta
        sources.append((strips.colours[0], 1, 3))
    if strips.aligned:  # a scratch over busy picture shows once the picture is taken away
        behind = cv2.addWeighted(strips.aligned[0], 0.5, strips.aligned[-1], 0.5, 0)
        sources.append((cv2.subtract(strips.luma, behind, behind), 1, 3))
    maps = np.empty((len(sources), *strips.luma.shape), np.int16)
    for source, ridges in zip(sources, maps, strict=True):
        ridge_response(*source, ridges)
    peaks = hough_peaks(maps, STEEPEST * height / STRIPS)
    return _chosen(maps, peaks[np.argsort(-peaks[:, SCORE], kind="stable")[: 40 * MOST]])


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def _score(
    ridges: Array, sign: float, suppressed: Array, track: Array, first: int, stop: int
) -> tuple[float, int, int]:
    """Of the best run among these strips of a track, where each costs half a unit; and that run's first and last.

    Suppressed strips count neither way, so that a run goes on through a stronger line that crosses it.
    """
    run = best = 0.0
    start, count, best_start, best_last, best_count = first, 0, first, first, 0
    for s in range(first, stop):
        x, ridge = int(track[s] + 1) - 1, 0.0
        if 0 <= x < ridges.shape[1] - 1:
            if suppressed[s, x]:
                continue
            ridge = sign / UNIT * (ridges[s, x] + (track[s] - x) * (ridges[s, x + 1] - ridges[s, x]))
        start, count = (start, count + 1) if run else (s, 1)
        run = max(run + ridge - 0.5, 0)
        if run > best:
            best, best_start, best_last, best_count = run, start, s, count
    return (best + 0.5 * best_count) / np.sqrt(max(best_count, SHORTEST)), best_start, best_last


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def _chosen(maps: Array, peaks: Array) -> tuple[Array, Array]:
    """Fits a parabola to each peak in turn, and drops those whose score comes from a stronger line."""
    suppressed: Array = np.zeros(maps.shape[1:], np.bool_)
    tracks, runs, count = np.empty((MOST, STRIPS), np.float32), np.empty((MOST, len(RUN)), np.float32), 0
    track, trial = np.empty(STRIPS), np.empty(STRIPS)
    for i in range(len(peaks)):
        peak_score, sign, first, length = peaks[i, SCORE], peaks[i, SIGN], int(peaks[i, FIRST]), int(peaks[i, LENGTH])
        if count == MOST or (count >= USUAL and peak_score < STRONG):
            break
        ridges = maps[int(peaks[i, SOURCE])]
        for s in range(STRIPS):
            track[s] = peaks[i, COLUMN] + peaks[i, SHIFT] / length * (s - first)
        if _score(ridges, sign, suppressed, track, first, first + length)[0] < LEAST_KEPT * peak_score:
            continue
        score, first, last = _score(ridges, sign, suppressed, track, 0, STRIPS)
        for stride in (1.0, 0.5, 0.5, 0.25):
            middle, half = (first + last) / 2, max(last - first, STRIPS / 2) / 2
            for move in range(6):
                size = stride if move % 2 else -stride
                for s in range(STRIPS):
                    along = (s - middle) / half
                    bow = (along * along - 0.3) * (2 * half / STRIPS) ** 2
                    trial[s] = track[s] + size * (1 if move < 2 else along if move < 4 else bow)
                tried = _score(ridges, sign, suppressed, trial, 0, STRIPS)
                if tried[0] > score * (BEND_MARGIN if move > 3 else 1):
                    (score, first, last), track, trial = tried, trial, track
        for s in range(max(first - SUPPRESSED_STRIPS, 0), min(last + SUPPRESSED_STRIPS + 1, STRIPS)):
            for x in range(
                max(int(track[s]) - SUPPRESSED_COLUMNS, 0),
                min(int(track[s]) + SUPPRESSED_COLUMNS + 1, suppressed.shape[1]),
            ):
                suppressed[s, x] = True
        nearest = np.inf
        for other in range(count):
            gap = 0.0
            for s in range(first, last + 1):
                gap += abs(tracks[other, s] - track[s])
            nearest = min(nearest, gap / (last + 1 - first))
        if nearest > DUPLICATE_GAP:
            for s in range(STRIPS):
                tracks[count, s] = track[s]
            runs[count, RUN_SCORE], runs[count, RUN_FIRST], runs[count, RUN_LAST] = score, first, last
            count += 1
    return tracks[:count], runs[:count]
