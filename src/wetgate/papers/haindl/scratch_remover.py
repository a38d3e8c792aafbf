"""Replaces a scratch by adaptive prediction from the picture beside it, using nothing that lies under it.

Follows Haindl and Šimberová; `papers.haindl.prediction` holds the equations. A curved line is straightened by whole
pixels, which keeps the band as narrow as the paper's piece-wise linear parts would.
"""

from __future__ import annotations

from wetgate.findings.line import Line
from wetgate.findings.rectify import CORE, RectifiedLine, half_width
from wetgate.image.repair import Patch
from wetgate.papers.haindl.prediction import margin, predict_band
from wetgate.timeline.window import TemporalWindow


def remove(window: TemporalWindow, line: Line) -> Patch:
    half = half_width(line, CORE)
    rectified = RectifiedLine.of(window.frame, line, half, margin(2 * half + 1))
    return rectified.patch(predict_band(rectified.values, 2 * half + 1, window.proxy.grain))
