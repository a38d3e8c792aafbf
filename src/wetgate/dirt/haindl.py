"""Replaces dirt by adaptive prediction from the same picture, so it needs no neighbours.

Follows Haindl and Šimberová, with their variant for isolated pixels; `fill.prediction` holds the equations.
"""

from __future__ import annotations

import numpy as np

from wetgate.dirt.speck import Speck
from wetgate.fill.prediction import HISTORY, margin, predict_hole
from wetgate.repair import Patch
from wetgate.timeline.scene import Scene


def remove(scene: Scene, speck: Speck) -> Patch:
    box = speck.box.grown(max(HISTORY, margin(min(speck.box.shape)))).cut_to(scene.frame.box)
    hole = np.zeros(box.shape, bool)
    hole[speck.box.inside(box)] = speck.matte
    return Patch.of(box, hole, predict_hole(scene.frame.values(box), hole, scene.sketch.grain))
