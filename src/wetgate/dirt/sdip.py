"""Flags pixels that differ from both motion-compensated neighbours by more than a threshold, in the same direction.

This is the spike detection index with polarity, as Elgharib uses it to start his removers (sections 2.4 and 4.3).

Departures:
- It runs on the timeline's sketches, with their flow and flicker. At a shot's ends the two nearest
  pictures both lie on one side.
- The threshold has `srod`'s floor. Flagged pixels become specks as they do there, with the same cap on their number.
"""

from __future__ import annotations

import numpy as np

from wetgate.dirt.objects import in_frame, objects
from wetgate.dirt.ranks import in_view, rank_difference, threshold
from wetgate.dirt.speck import Speck
from wetgate.repair import Array
from wetgate.timeline.scene import Scene

THRESHOLD = 22.5 / 255  # of the contrast: the highest of the paper's


def response(scene: Scene) -> Array:
    """Signed, over the sketch. With under two neighbours there is no telling which picture has the dirt."""
    if len(scene.neighbours) < 2:
        return np.zeros_like(scene.sketch.luma)
    others = [each.aligned_luma() for each in scene.neighbours[:2]]
    return rank_difference(scene.sketch.luma, others, 0) * in_view(scene)


def detect(scene: Scene) -> list[Speck]:
    return [in_frame(speck, scene) for speck in objects(response(scene), threshold(scene.sketch, THRESHOLD))]
