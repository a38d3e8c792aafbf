"""Matches one picture's brightness to another's, locally too. For analysis only: output keeps its flicker."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from wetgate.array import Array

CELLS = 36  # along the longer side. A median over five of them sets stains apart from changes of light.
GAIN_LIMIT = 3.0


@dataclass(frozen=True)
class Flicker:
    """`gain * there + lift` is as bright as `here`."""

    gain: float
    lift: Array  # float32, a coarse grid over the picture

    @classmethod
    def between(cls, here: Array, there: Array) -> Flicker:
        """From two aligned stamps."""
        zoom = min(CELLS / max(here.shape), 1 / 2)
        spread_here, spread_there = (float(cv2.meanStdDev(each)[1][0, 0]) + 1e-6 for each in (here, there))
        gain = float(np.clip(spread_here / spread_there, 1 / GAIN_LIMIT, GAIN_LIMIT))
        size = [max(1, round(zoom * side)) for side in here.shape[::-1]]
        cells = cv2.resize(cv2.scaleAdd(there, -gain, here), size)
        return cls(gain, cv2.medianBlur(cells, 5))
