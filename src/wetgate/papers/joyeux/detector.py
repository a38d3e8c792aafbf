"""Finds line scratches as extrema that line up down the frame and persist along a harmonic track.

Follows Joyeux, Boukir and Besserer, sections 2 and 3: strip projections (eq. 1), every local extremum
with no threshold, a Hough transform, an extended Kalman filter on an offset plus three harmonics
(eq. 5 to 10) whose measurement noise falls as the Hough vote rises, and rejection of short tracks.

Departures:
- Tracks are followed over `REACH` pictures on each side, not over the reel, so that a frame's result
  does not depend on where the work was split.
- The Hough transform runs once over the whole picture, and each track then takes the best peak in the strip round its
  prediction. The paper runs it in that strip alone, and does not say how a track starts, which needs the whole picture
  anyway. A picture is also tracked through once for each picture within `REACH`, with other predictions each time, so
  its measurements cannot depend on them. Only the `MOST_LINES` best peaks are kept, so a busy picture can hide a track.
- The line is drawn where the Hough transform measured it. The filter says where to look, and stands in
  where a track is briefly lost. Its own position can be a pixel out, which is too coarse for a remover.
- The strips are smoothed a little, and a line no stronger than `FAINTEST` is dropped. Extrema of grain
  alone line up often enough to make long tracks.
- A line ends where its extrema end; the paper's lines span the frame.
- The paper gives no unit of time, starting frequency, search strip or thresholds. These are ours.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from wetgate.array import Array
from wetgate.findings.line import WANDER, Detector, Line
from wetgate.papers.ridge_fit import Rows, refine_line, row_extent, straight_line, suppress_duplicates
from wetgate.timeline.window import TemporalWindow

STRIPS = 36  # down the frame: the paper's 16 rows of 576
LEAST_STRIP = 4  # rows of the proxy
STEEPEST = np.radians(5)
SMOOTHING = 0.5  # pixels of the proxy, across: thins out the extrema that are only grain
CELLS = 2  # of the Hough space, in each pixel
RELIABLE = 0.6  # share of the strips that must vote for a measurement
FOUNDING = 0.7  # and for one that starts a track
FAINTEST = 1.6  # deviations of the grain left in a strip
MOST_LINES = 48  # measured on one picture
REACH = 8  # pictures on each side
DURATION = 6  # pictures: a track measured on fewer is a false alarm
LONGEST_GAP = 3  # pictures without a measurement that a track survives
NEARNESS = 0.3  # share of the vote that a measurement forfeits at the edge of the search strip

PICTURE_TIME = 1 / 25  # seconds
FIRST_FREQUENCY = 0.5  # hertz
MEASUREMENT_VARIANCE = 700.0  # eq. 9
FIRST_VARIANCES = (1e6, 1, 1e6, 1, 1e6, 1, 1, 1e6)  # eq. 10
SUREST = 0.95  # the most that a vote counts for: at 1, R' = 0 and the filter would stop listening
_ORDERS = np.arange(1, 4)


class HarmonicFilter:
    """An extended Kalman filter on (A1, phi1, A2, phi2, A3, phi3, f, offset), with time in pictures."""

    def __init__(self, position: float, frequency: float) -> None:
        self.state = np.array([0, 0, 0, 0, 0, 0, frequency, position])
        self.covariance = np.diag(FIRST_VARIANCES)

    def position(self, time: int) -> float:
        return float(self.state[7] + self.state[0:6:2] @ np.sin(self._angles(time)))

    def update(self, time: int, position: float, vote: float) -> None:
        """The transition is the identity and Q is 0, so there is no separate prediction step."""
        angles, jacobian = self._angles(time), np.ones(8)
        jacobian[0:6:2], jacobian[1:6:2] = np.sin(angles), self.state[0:6:2] * np.cos(angles)
        jacobian[6] = 2 * np.pi * time * PICTURE_TIME * (jacobian[1:6:2] @ _ORDERS)
        spread = self.covariance @ jacobian
        gain = spread / (jacobian @ spread + (1 - min(vote, SUREST)) * MEASUREMENT_VARIANCE)
        self.state = self.state + gain * (position - self.position(time))
        self.covariance = self.covariance - np.outer(gain, spread)

    def _angles(self, time: int) -> Array:
        return 2 * np.pi * self.state[6] * time * PICTURE_TIME * _ORDERS + self.state[1:6:2]


class Sighting(NamedTuple):
    line: Line
    position: float  # the column where it would cross the middle row
    vote: float  # the paper's gamma


@dataclass(frozen=True)
class Field:
    """One picture's measurements."""

    sightings: list[Sighting]
    width: int  # of the frame


def observe(window: TemporalWindow) -> Field:
    luma, step, shape = window.proxy.luma, window.proxy.step, window.frame.box.shape
    count = min(STRIPS, len(luma) // LEAST_STRIP)
    if count < STRIPS // 3:
        return Field([], shape[1])
    projections = cv2.resize(luma, (luma.shape[1], count), interpolation=cv2.INTER_AREA)
    strips = Rows(projections, ((np.arange(count) + 0.5) * shape[0] / count).astype(int), step)
    smooth = cv2.GaussianBlur(projections, (7, 1), SMOOTHING)
    peaks = [(*peak, sign > 0) for sign in (1, -1) for peak in _hough(_extrema(sign * smooth), len(luma))]
    lines = []
    for column, slope, hits, bright in sorted(peaks, key=lambda peak: -peak[2].sum())[:MOST_LINES]:
        position = (column + 0.5) * step - 0.5
        rough = straight_line(position, slope, row_extent(hits, 0.5, shape[0]), shape, bright)
        if rough:
            rough = replace(rough, features={"vote": float(hits.mean()), "position": position})
            lines.append(refine_line(rough, strips, 1, keep_polarity=True))
    least = FAINTEST * window.proxy.grain * np.sqrt(count / len(luma))
    seen = [line for line in suppress_duplicates(lines) if line.features["height"] > least]
    return Field([Sighting(line, line.features["position"], line.features["vote"]) for line in seen], shape[1])


def _extrema(strips: Array) -> Array:
    """uint8 (strips, CELLS * w): 1 in the cell of each local maximum and in the cell on either side."""
    left, middle, right = strips[:, :-2], strips[:, 1:-1], strips[:, 2:]
    at = np.nonzero((middle > left) & (middle >= right))
    rise, fall = middle[at] - left[at], middle[at] - right[at]
    cells = np.zeros((len(strips), CELLS * strips.shape[1]), np.uint8)
    cells[at[0], np.rint(CELLS * (at[1] + 1 + (rise - fall) / (2 * (rise + fall)))).astype(int)] = 1
    return cv2.dilate(cells, np.ones((1, 3), np.uint8))


def _hough(cells: Array, height: int) -> list[tuple[float, float, Array]]:
    """The column at mid-height, slope and voting strips of each reliable peak."""
    count, width = cells.shape
    lean = int(np.tan(STEEPEST) * height / 2 * CELLS) + 1  # cells, at the top and bottom rows
    leans = np.arange(-lean, lean + 1)
    shifts = np.rint(leans[:, None] * (2 * (np.arange(count) + 0.5) / count - 1)).astype(int)
    shifted = np.lib.stride_tricks.sliding_window_view(np.pad(cells, ((0, 0), (lean, lean))), width, axis=1)
    hits = shifted[np.arange(count), shifts + lean]
    votes = hits.sum(1, dtype=np.uint8)
    best = votes.max(0)
    summits = (best >= RELIABLE * count) & (best == cv2.dilate(best[None], np.ones((1, 2 * CELLS + 1), np.uint8))[0])
    peaks = []
    for cell in np.flatnonzero(summits & ~np.roll(summits, 1)):
        tied = np.flatnonzero(votes[:, cell] == best[cell])
        slant = tied[len(tied) // 2]
        peaks.append((float(cell) / CELLS, 2 * leans[slant] / CELLS / height, hits[slant, :, cell].astype(float)))
    return peaks


class Track:
    def __init__(self, time: int, first: Sighting, frequency: float) -> None:
        self.start = self.last = time
        self.bright = first.line.bright
        self.filter = HarmonicFilter(first.position, frequency)
        self.seen: dict[int, Sighting] = {}
        self.add(time, first)

    def add(self, time: int, sighting: Sighting) -> None:
        self.filter.update(time - self.start, sighting.position, sighting.vote)
        self.seen[time], self.last = sighting, time

    def position(self, time: int) -> float:
        return self.filter.position(time - self.start)

    def line(self, time: int) -> Line:
        """As measured, or the nearest measurement moved as the model says."""
        nearest = min(self.seen, key=lambda other: abs(other - time))
        line = self.seen[nearest].line
        return replace(line, centres=line.centres + np.float32(self.position(time) - self.position(nearest)))


def tracks(fields: Sequence[Field], frequency: float = FIRST_FREQUENCY) -> list[Track]:
    """Each track takes the best measurement in a strip round its prediction; strong ones left over start tracks."""
    found: list[Track] = []
    for time, field in enumerate(fields):
        strip = max(3, WANDER * field.width)
        free = dict(enumerate(field.sightings))
        alive = [track for track in found if time - track.last <= LONGEST_GAP + 1]
        offers = [
            (NEARNESS * abs(sighting.position - expected) / strip - sighting.vote, rank, place)
            for rank, (track, expected) in enumerate((track, track.position(time)) for track in alive)
            for place, sighting in free.items()
            if abs(sighting.position - expected) <= strip and sighting.line.bright == track.bright
        ]
        for _, rank, place in sorted(offers):
            if place in free and alive[rank].last < time:
                alive[rank].add(time, free.pop(place))
        found += [Track(time, sighting, frequency) for sighting in free.values() if sighting.vote >= FOUNDING]
    return found


def decide(fields: Sequence[Field], place: int) -> list[Line]:
    needed = min(DURATION, len(fields))
    lines = []
    for track in tracks(fields):
        if track.start <= place <= track.last:
            line, duration = track.line(place), len(track.seen)
            course = {time - place: track.line(time) for time in range(track.start, track.last + 1) if time != place}
            features = {**line.features, "duration": float(duration)}
            lines.append(replace(line, confidence=duration / (duration + needed), features=features, course=course))
    return suppress_duplicates(lines)


DETECTOR = Detector(observe, decide, REACH)
