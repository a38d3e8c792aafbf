"""How the scene moves between a picture and its neighbours.

Corners are tracked both ways (Lucas-Kanade), and the largest set that moves rigidly in both is kept (RANSAC, then
reweighted least squares). So people, water and snow are left out. Where a passing tram outvotes the street, both steps
are still those of one thing, and their difference, which is what weave is measured by, is still right.
Where the largest set jerks and a second does not, as with a newspaper held up before a wall, the second is taken.
"""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from wetgate.array import Array
from wetgate.finishing.pose import centre_of

CORNERS, SPACING = 220, 1 / 28  # at most; and of the longer side, at least
WINDOW, LEVELS = 17, 3  # pixels; and halvings
DETAIL = 15  # pixels: anything broader is light, which flickers, and is not tracked
DETAIL_SPREAD = 28  # levels of 255, for the detail's deviation
TRIALS = 96
TOLERANCE = 0.35  # pixels, between a corner's motion and that of its set
FINEST = 0.06  # pixels: what the best corners are good to
FEWEST, LEAST_SHARE = 8, 0.1  # of the corners, that must agree
MISMATCH = 0.75  # of the detail's mean size around a corner: a match that differs by more is none
OUTER_VOTES = 3  # more for the outermost corner than for one in the middle, where the subject is
BEHIND = 0.45  # of the spread of all the corners: a set that is spread less is a caption, or an object
CALMER = 0.6  # of the largest set's change of speed: another set that changes less is the scene behind it
GREATEST_CHANGE = 0.08  # of scale or angle, from one picture to the next


class Detail(NamedTuple):
    """A picture's fine detail, and where it was cut from its frame."""

    image: Array  # uint8
    corner: Array  # (x, y) of its first pixel, from the frame's centre

    @classmethod
    def of(cls, luma: Array, corner: Array) -> Detail:
        detail = cv2.subtract(cv2.GaussianBlur(luma, (5, 5), 0.9), cv2.blur(luma, (DETAIL, DETAIL)))
        gain = DETAIL_SPREAD / max(float(cv2.meanStdDev(detail)[1][0, 0]), 1e-6)
        return cls(cv2.addWeighted(detail, gain, detail, 0, 128, dtype=cv2.CV_8U), corner)


def steps(here: Detail, before: Detail | None, after: Detail | None) -> tuple[Array, Array]:
    """The pose by which the scene has moved since the picture before, and how much more it moves to the one after.

    Each is NaN where it cannot be told.
    """
    unknown = np.full(3, np.nan)
    if before is None or (points := _corners(here.image)) is None:
        return unknown, unknown
    places = (points + here.corner) @ (1, 1j)
    tracks = np.array([_tracked(here, other, points) for other in (before, after) if other])
    middle = (here.corner + centre_of(here.image.shape)) @ (1, 1j)
    if after and (both := _scene(places, tracks, middle)) is not None:
        return -both[0], both[0] + both[1]
    back = _scene(places, tracks[:1], middle)
    return unknown if back is None else -back[0], unknown


def _corners(image: Array) -> Array | None:
    """(n, 2) float32. Sought at half size, where grain counts for less."""
    border = WINDOW // 4 + 1
    small = cv2.pyrDown(image)[border:-border, border:-border]
    if min(small.shape) < WINDOW // 2:
        return None
    found = cv2.goodFeaturesToTrack(small, CORNERS, 0.004, SPACING * max(small.shape), blockSize=5)
    return None if found is None else 2 * (found.reshape(-1, 2) + border)


def _tracked(here: Detail, there: Detail, points: Array) -> Array:
    """(n,) complex: how far each point moves in the frame, or NaN."""
    until = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 0.01
    moved, found, errors = cv2.calcOpticalFlowPyrLK(
        here.image, there.image, points, points.copy(), winSize=(WINDOW, WINDOW), maxLevel=LEVELS, criteria=until
    )
    columns, rows = points.astype(int).T
    sizes = cv2.blur(cv2.absdiff(here.image, np.full_like(here.image, 128)), (WINDOW, WINDOW))[rows, columns]
    good = (found.ravel() > 0) & (errors.ravel() < MISMATCH * sizes)
    return np.where(good, (moved - points + there.corner - here.corner) @ (1, 1j), np.nan)


def _scene(places: Array, tracks: Array, middle: complex) -> Array | None:
    """(len(tracks), 3) poses, from the (len(tracks), n) motions of corners at these places."""
    needed, known = max(FEWEST, LEAST_SHARE * len(places)), np.isfinite(tracks).all(0)
    outwards = np.square(np.abs(places - middle))
    votes = 1 + OUTER_VOTES * outwards / outwards.max(initial=1)
    found, agree = _rigid(places[known], tracks[:, known], votes[known], needed)
    if found is None or len(tracks) == 1:
        return found
    rest = np.flatnonzero(known)[~agree]
    other, agree = _rigid(places[rest], tracks[:, rest], votes[rest], needed)
    if other is None or _spread(places[rest[agree]]) < BEHIND * _spread(places):
        return found
    bend, other_bend = (np.linalg.norm(each.sum(0) * (1, 1, np.sqrt(outwards.mean()))) for each in (found, other))
    return other if other_bend < CALMER * bend - TOLERANCE else found


def _spread(places: Array) -> float:
    """Their deviation in the direction where it is least."""
    return float(np.sqrt(np.abs(np.linalg.eigvalsh(np.cov(places.real, places.imag))[0])))


def _rigid(places: Array, motions: Array, votes: Array, needed: float) -> tuple[Array | None, Array]:
    """The poses of the set with most votes, and which corners are in it.

    In complex numbers, a shift, a turn and a zoom are `motion = slope * place + shift`.
    """
    none = None, np.zeros(len(places), bool)
    if len(places) < needed:
        return none
    rng = np.random.default_rng(0)
    one = rng.integers(0, len(places), TRIALS)
    other = (one + rng.integers(1, len(places), TRIALS)) % len(places)
    slopes = (motions[:, one] - motions[:, other]) / (places[one] - places[other])
    errors = motions[:, None] - motions[:, one, None] - slopes[..., None] * (places - places[one, None])
    misfits = np.square(np.abs(errors)).mean(0)
    misfit = misfits[np.argmax(1 / (1 + misfits / TOLERANCE**2) @ votes * (np.abs(slopes).max(0) < GREATEST_CHANGE))]
    for _ in range(6):
        agree = misfit < (3 * TOLERANCE) ** 2
        if agree.sum() < needed:
            return none
        weights = votes * (1 + misfit / (4 * max(float(np.median(misfit[agree])), FINEST**2))) ** -2
        weights /= weights.sum()
        around = places - weights @ places
        slope = motions @ (weights * around.conj()) / (weights @ np.abs(around) ** 2)
        shift = motions @ weights - slope * (weights @ places)
        misfit = np.square(np.abs(motions - slope[:, None] * places - shift[:, None])).mean(0)
    if np.abs(slope).max() > GREATEST_CHANGE:
        return none
    return np.stack([shift.real, shift.imag, np.angle(1 + slope)], 1), agree
