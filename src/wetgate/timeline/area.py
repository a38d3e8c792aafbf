"""The part of a frame that is picture."""

from __future__ import annotations

import numpy as np

from wetgate.repair import Array, Box

BAR_SPREAD = 0.06  # of the sketch's range of tones: a bar is flatter than this along its length


def picture_area(sketch: Array) -> Box:
    """The box inside any flat black or white bars at the edges of a float32 (h, w) sketch."""
    low, high = np.percentile(sketch[::8, ::8], (1, 99))
    slack = BAR_SPREAD * (high - low)

    def extent(lines: Array) -> tuple[int, int]:
        mean = lines.mean(1)
        bar = (lines.std(1) < slack / 2) & ((mean < low + slack) | (mean > high - slack))
        picture = np.flatnonzero(~bar)
        return (int(picture[0]), int(picture[-1]) + 1) if len(picture) else (0, len(lines))

    (top, bottom), (left, right) = extent(sketch[:, ::8]), extent(sketch[::8].T)
    return Box(top, left, bottom, right)
