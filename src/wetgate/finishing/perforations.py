"""Finds the film's place in a frame by its perforations, to a pixel or so, however far it has jumped.

Only their upper and lower edges are matched: the scanner's own gate and a sound track are upright lines. No gauge is
assumed. The pattern is the median of many frames, in which edge print and dirt vanish.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from wetgate.array import Array
from wetgate.finishing.pose import moved

NARROWEST_MARGIN = 0.02  # of the width
CLEARANCE = 0.02  # of the width, between a margin and the picture, which weaves
REACH = 0.2, 0.04  # of the height, and of the width
NEARER = 0.3  # correlation that a match loses at the end of the reach: 35 mm film looks the same a perforation on
LEAST_MATCH = 0.3
LEAST_EDGE = 0.008  # of the contrast, for each pixel across the edge of a perforation
STEEPEST = 0.04  # any steeper edge counts as this, or edge print would outweigh the perforations of clear film
LEAST_LENGTH = 0.015  # of the width, for that edge


@dataclass(frozen=True)
class Perforations:
    margins: tuple[slice, ...]  # of the columns
    steepest: float
    pattern: Array

    @classmethod
    def of(cls, lumas: Sequence[Array], left: int, right: int, contrast: float) -> Perforations | None:
        """From sample frames whose picture lies between these columns. None if their margins show none."""
        width = lumas[0].shape[1]
        clear = round(CLEARANCE * width)
        sides = slice(0, left - clear), slice(right + clear, width)
        margins = tuple(side for side in sides if side.stop - side.start >= max(2, NARROWEST_MARGIN * width))
        if not margins:
            return None
        steepest = STEEPEST * contrast
        edges = [_edges(luma, margins, steepest) for luma in lumas]
        typical = int(np.argsort([np.square(each).sum() for each in edges])[len(edges) // 2])
        found = cls(margins, steepest, edges[typical])
        for _ in range(2):
            matches = [(luma, shift) for luma in lumas if (shift := found.shift(luma)) is not None]
            if 2 * len(matches) < len(lumas):
                return None
            usual = np.median([shift for _, shift in matches], 0).round()
            aligned = [_edges(moved(luma, np.append(shift - usual, 0)), margins, steepest) for luma, shift in matches]
            found = cls(margins, steepest, np.median(aligned, 0))
        lengths = (np.abs(found.pattern) > 2 * LEAST_EDGE * contrast).sum(1)
        return found if lengths.max() >= max(1, LEAST_LENGTH * width / 2) else None

    def shift(self, luma: Array) -> Array | None:
        """(dx, dy), or None if they do not show."""
        down, across = (max(1, round(reach * side / 2)) for reach, side in zip(REACH, luma.shape, strict=True))
        edges = _edges(luma, self.margins, self.steepest)
        padded = cv2.copyMakeBorder(edges, down, down, across, across, cv2.BORDER_CONSTANT)
        size = max(cv2.norm(edges) * cv2.norm(self.pattern), 1e-12)
        scores = cv2.matchTemplate(padded, self.pattern, cv2.TM_CCORR) / size
        rows, columns = np.ogrid[-down : down + 1, -across : across + 1]
        nearer = scores - NEARER * np.hypot(rows, columns) / down
        y, x = np.unravel_index(nearer.argmax(), scores.shape)
        return 2.0 * np.array([x - across, y - down]) if scores[y, x] >= LEAST_MATCH else None


def _edges(luma: Array, margins: Sequence[slice], steepest: float) -> Array:
    """The vertical gradient of the margins side by side, at half size."""
    half = cv2.pyrDown(np.hstack([luma[:, each] for each in margins]))
    return cv2.Sobel(half, -1, 0, 1, scale=1 / 8).clip(-steepest, steepest)
