"""Replaces dirt by adaptive prediction from the same picture, so it needs no neighbours.

Follows Haindl and Šimberová, with their variant for isolated pixels; `papers.haindl.prediction` holds the equations.
"""

from __future__ import annotations

import numpy as np

from wetgate.findings.speck import Speck
from wetgate.image.repair import Patch
from wetgate.papers.haindl.prediction import HISTORY, margin, predict_hole
from wetgate.timeline.window import TemporalWindow


def remove(window: TemporalWindow, speck: Speck) -> Patch:
    box = speck.box.grown(max(HISTORY, margin(min(speck.box.shape)))).cut_to(window.frame.box)
    hole = np.zeros(box.shape, bool)
    hole[speck.box.inside(box)] = speck.matte
    return Patch.of(box, hole, predict_hole(window.frame.values(box), hole, window.proxy.grain))
