"""Roughly where a frame's picture ends: by `timeline.area`, and by signs that only a crop can afford to trust.

`restore` must not pass over any picture, and so asks for more evidence.
"""

from __future__ import annotations

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from wetgate.array import Array
from wetgate.image.box import Box
from wetgate.timeline.area import EDGE_REACH

BLANK = 0.005  # of the contrast: what a bar varies by
FILM_TONE = 0.1  # and unexposed film, from one side of the frame to the other
DEEPEST_BORDER = 0.28  # of the side
SLICES = 0.04, 0.36  # of the height, for those above and below the picture together
MOVED = 0.05  # of the width: how far the camera may have moved the scene in them
ALIKE = 0.55  # correlation of a slice's detail with the same part of the picture
LEAST_STEP = 0.03  # of the contrast, along most of the line where two frames meet


def borders(luma: Array, known: Array, contrast: float) -> Array:
    """Their depths at the top, left, bottom and right, given those that `timeline.area` found."""
    top, left, bottom, right = found = np.maximum(known, _bars(luma, contrast))
    if not (top and bottom) and (slices := _slices(luma[:, round(left) : luma.shape[1] - round(right)], contrast)):
        found[::2] = np.maximum(found[::2], slices)
    is_sky = not found[1:].any() and luma[0].mean() > luma.mean()  # burnt out, over a level horizon
    return found * (not is_sky)


def within_film(reference: Array, area: Box, margin: slice, contrast: float) -> Box:
    """The area, with any border that it lacks and that has the tone of the film in this perforated margin.

    Perforations prove that there is overscan.
    """
    (height, width), tone = reference.shape, np.median(reference[:, margin])
    is_film = np.abs(reference - tone) < FILM_TONE * contrast

    def depth(lines: Array) -> int:
        shares, reach = lines.mean(1), max(2, round(EDGE_REACH * len(lines)))
        ends = (shares[:-reach] > 0.75) & (shares[1 : 1 - reach] <= 0.75) & (shares[reach:] < 0.4)
        return int(np.flatnonzero(ends[: round(DEEPEST_BORDER * len(lines))]).max(initial=-1)) + 1

    down = is_film[area.top : area.bottom].T
    left, right = area.left or depth(down), width - (width - area.right or depth(down[::-1]))
    across = is_film[:, left:right]
    return Box(area.top or depth(across), left, height - (height - area.bottom or depth(across[::-1])), right)


def _bars(luma: Array, contrast: float) -> list[int]:
    """The depth of a transfer's bars at the top, left, bottom and right. They have no grain, and may have any tone."""
    depths = []
    for lines in (luma, luma.T, luma[::-1], luma.T[::-1]):
        outer = lines[: len(lines) // 4 + 3, :: max(1, lines.shape[1] // 64)]
        blank = (np.abs(outer - np.median(outer[0])) < BLANK * contrast).mean(1)
        depth = int(np.argmax(blank < 0.95))
        depths.append(depth if blank[depth : depth + 3].min() < 0.25 else 0)
    return depths


def _slices(luma: Array, contrast: float) -> tuple[int, int] | None:
    """The depths of those of the frames before and after, which are much like this one, a frame's height away."""
    height, half = len(luma), cv2.pyrDown(luma)
    fewest, most = max(4, round(SLICES[0] * len(half))), round(SLICES[1] * len(half))
    if fewest >= most or half.shape[1] < 16:
        return None
    detail = cv2.Sobel(cv2.GaussianBlur(half, (0, 0), 1.2), -1, 1, 1)  # which no level or upright line excites
    reach, energies = round(MOVED * half.shape[1]), np.square(detail).sum(1)
    below = cv2.copyMakeBorder(detail[-most:], 0, most - fewest, reach, reach, cv2.BORDER_CONSTANT)
    products = cv2.matchTemplate(below, detail[:most], cv2.TM_CCORR).max(1)[::-1]  # for each count of rows that overlap
    sizes = np.sqrt(np.cumsum(energies) * np.cumsum(energies[::-1]))[fewest - 1 : most]
    likeness = products / np.maximum(sizes, 1e-3 * energies.sum() + 1e-12)
    if likeness.max() < ALIKE:
        return None
    pitch = 2 * (len(half) - fewest - int(likeness.argmax()))
    steps = np.abs(np.median(luma[4:] - luma[:-4], axis=1))  # at each row from the third
    windows = sliding_window_view(np.pad(steps, reach), 2 * reach + 1)[pitch:]
    both = np.minimum(steps[: len(windows)], windows.max(1))
    if both.max(initial=0) < LEAST_STEP * contrast:
        return None
    first = int(both.argmax())
    return first + 2, height - (first + 2 + pitch + int(windows[first].argmax()) - reach)
