"""Tells a video of whole film frames from one whose frames each mix two: interlaced, telecined or field-blended.

In a mixed frame a speck lies on every other line, or faintly on two frames, and would be left or half repaired.
The container's flag decides nothing: whole frames are often flagged as interlaced, and the reverse.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import pairwise

import cv2
import numpy as np

from wetgate.array import Array

TOOTH = 0.08  # of the picture's deviation: the least step between the lines of a comb
TEETH = 5  # steps in turn up and down
COMBED_SHARE = 0.002  # of a frame
COMB_BIAS = 8  # how much more of it must comb across lines than across columns, as grain and fine patterns do alike
BLEND_RESIDUE = 0.08  # of the energy of the change to the nearest other frame: what a blend's parts leave unexplained
WHOLE_RESIDUE = 0.35  # and what a whole frame's neighbours leave, at least
LEAST_CHANGE = 0.01  # of the fine detail's energy: a frame nearer than this to another is a copy of it
MIXED_SHARE = 0.25  # of the frames examined; 3:2 pulldown mixes two in five


def mixing(bursts: Iterable[Sequence[Array]]) -> str | None:
    """ "interlaced", "field-blended" or None, from a few runs of (h, w) float32 frames."""
    combed: list[bool] = []
    blended: list[bool] = []
    for burst in bursts:
        if burst and min(burst[0].shape) > 4 * TEETH:
            combed += [_combed(*pair) for pair in pairwise(burst)]
            blended += _blended(burst)
    for name, frames in (("interlaced", combed), ("field-blended", blended)):
        if sum(frames) >= max(2, MIXED_SHARE * len(frames)):
            return name
    return None


def _combed(earlier: Array, later: Array) -> bool:
    """A comb must show in the frame and in what changed: blinds and fine stripes stand still."""
    tooth = TOOTH * float(later.std())
    across_lines, across_columns = (
        (_teeth(now, tooth) & _teeth(now - before, tooth)).mean()
        for before, now in ((earlier, later), (earlier.T, later.T))
    )
    return bool(across_lines > max(COMBED_SHARE, COMB_BIAS * across_columns))


def _teeth(picture: Array, tooth: float) -> Array:
    width = picture.shape[1] // 4 * 4
    steps = np.diff(sum(picture[:, start:width:4] for start in range(4)), axis=0) / 4
    steps[1::2] *= -1
    run = np.ones((TEETH, 1), np.uint8)
    return (cv2.erode(steps, run) > tooth) | (cv2.dilate(steps, run) < -tooth)


def _blended(burst: Sequence[Array]) -> list[bool]:
    """For each frame with two on either side, whether its detail is a sum of theirs, and a copy of none.

    Slow, grainless motion and fades pass that test too, but on frame after frame, where blending comes and goes.
    """
    stride = max(1, burst[0].shape[0] // 200)
    details = (cv2.Laplacian(cv2.GaussianBlur(frame, (5, 5), 1), cv2.CV_32F)[::stride, ::stride] for frame in burst)
    detail = np.array([each.ravel() for each in details], np.float64)
    products = detail @ detail.T
    residues = np.full(max(0, len(burst) - 4), np.nan)
    for here in range(2, len(burst) - 2):
        others = [here - 2, here - 1, here + 1, here + 2]
        weights = np.linalg.lstsq(products[np.ix_(others, others)], products[others, here], rcond=1e-6)[0]
        left = products[here, here] - weights @ products[others, here]
        nearest = min(products[here, here] - products[here, n] ** 2 / (products[n, n] + 1e-12) for n in others)
        if nearest > LEAST_CHANGE * products[here, here]:
            residues[here - 2] = left / nearest
    blended = residues < BLEND_RESIDUE
    comes_and_goes = np.count_nonzero(np.diff(blended)) >= 2 and np.count_nonzero(residues > WHOLE_RESIDUE) >= 2
    return (blended & comes_and_goes).tolist()
