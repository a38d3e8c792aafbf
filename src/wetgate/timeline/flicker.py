"""Matches one picture's brightness to another's, locally too. For analysis only: output keeps its flicker."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from wetgate.repair import Array

CELLS = 36  # along the longer side. A median over five of them sets stains apart from changes of light.
GAIN_LIMIT = 3.0


@dataclass(frozen=True)
class Flicker:
    """`gain * there + lift` is as bright as `here`."""

    gain: float
    lift: Array  # float32, a coarse grid over the picture

    @classmethod
    def between(cls, here: Array, there: Array) -> Flicker:
        """From two aligned float32 (h, w) pictures."""
        cell = max(2, round(max(here.shape) / CELLS))
        spread_here, spread_there = (float(cv2.meanStdDev(each)[1][0, 0]) + 1e-6 for each in (here, there))
        gain = float(np.clip(spread_here / spread_there, 1 / GAIN_LIMIT, GAIN_LIMIT))
        difference = cv2.blur(cv2.scaleAdd(there, -gain, here), (cell, cell))
        cells = cv2.resize(difference, (max(1, here.shape[1] // cell), max(1, here.shape[0] // cell)))
        return cls(gain, cv2.medianBlur(cells, 5))
