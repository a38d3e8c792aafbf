"""Replaces a scratch by adaptive prediction from the picture beside it, using nothing that lies under it.

Follows Haindl and Šimberová; `fill.prediction` holds the equations. A curved line is straightened by whole
pixels, which keeps the band as narrow as the paper's piece-wise linear parts would.
"""

from __future__ import annotations

from wetgate.fill.prediction import margin, predict_band
from wetgate.repair import Patch
from wetgate.scratches.line import Line
from wetgate.scratches.ribbon import CORE, Ribbon, half_width
from wetgate.timeline.scene import Scene


def remove(scene: Scene, line: Line) -> Patch:
    half = half_width(line, CORE)
    ribbon = Ribbon.of(scene.frame, line, half, margin(2 * half + 1))
    return ribbon.patch(predict_band(ribbon.values, 2 * half + 1, scene.sketch.grain))
