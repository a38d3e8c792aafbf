"""Finds how far an infrared scan lies from its picture. Infrared comes to another focus, or from a second pass."""

from __future__ import annotations

import cv2
import numpy as np

from wetgate.array import Array
from wetgate.image.box import Box

REACH, LEAST_REACH = 0.008, 5  # the furthest offset sought: a share of the longer side, and in pixels
SITES, SITE = 32, 12  # the most places compared, and the pixels on each side of one
STANDS_OUT = 6.0  # deviations of the scan's detail from which a place is worth comparing
LEAST_LIKENESS = 0.3  # squared correlation, summed over the places, below which nothing is moved
HOME_PULL = 0.15  # of the likeness, lost at the furthest offset: a line fits anywhere along itself


def detail(picture: Array, size: float) -> Array:
    """What is about as large as a speck, with grain and shading taken out. `size` is the proxy's step."""
    soft = cv2.GaussianBlur(picture, (0, 0), 0.7 * size)
    return soft - cv2.blur(soft, (2 * round(4 * size) + 1,) * 2)


def offset_of(scan: Array, luma: Array, step: int) -> tuple[float, float]:
    """(dx, dy) such that `scan[y + dy, x + dx]` shows what `luma[y, x]` does, from its damage or its ghost.

    Damage may be dark or bright in the picture, so each place's correlation counts by its square.
    """
    marks, picture = detail(scan, step), detail(luma, step)
    reach, side = max(LEAST_REACH, round(REACH * max(scan.shape))), SITE * step
    likeness = np.zeros((2 * reach + 1,) * 2, np.float32)
    for row, column in _sites(np.abs(marks), side):
        box = Box(row, column, row + 1, column + 1).grown(side)
        match = cv2.matchTemplate(box.grown(reach).crop(picture), box.crop(marks), cv2.TM_CCOEFF_NORMED)
        likeness += np.square(match)
    away = np.arange(-reach, reach + 1, dtype=np.float32) / reach
    row, column = divmod(int(np.argmax(likeness * (1 - HOME_PULL * np.hypot(away[:, None], away)))), len(away))
    if likeness[row, column] - np.median(likeness) < LEAST_LIKENESS:
        return 0.0, 0.0
    return reach - _crest(likeness[row], column), reach - _crest(likeness[:, column], row)


def _sites(strength: Array, side: int) -> list[tuple[int, int]]:
    """The strongest pixel of each of the strongest cells."""
    cell = 2 * side
    padded = np.pad(strength, [(0, -length % cell) for length in strength.shape])
    across = padded.shape[1] // cell
    cells = padded.reshape(-1, cell, across, cell).swapaxes(1, 2).reshape(-1, cell * cell)
    peaks, least = cells.max(1), STANDS_OUT * 1.48 * np.median(strength[::4, ::4]) + 1e-4
    chosen = [int(each) for each in np.argsort(-peaks, kind="stable")[:SITES] if peaks[each] > least]
    places = [divmod(int(cells[each].argmax()), cell) for each in chosen]
    return [(each // across * cell + y, each % across * cell + x) for each, (y, x) in zip(chosen, places, strict=True)]


def _crest(values: Array, place: int) -> float:
    if not 0 < place < len(values) - 1:
        return place
    before, top, after = np.log(values[place - 1 : place + 2] + 1e-6)
    return place + float(np.clip((after - before) / (2 * max(2 * top - before - after, 1e-3)), -0.5, 0.5))
