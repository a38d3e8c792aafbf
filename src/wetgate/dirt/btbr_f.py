"""Fuses `btbr-t`, where the neighbouring pictures agree, with `btbr-s`, where they do not.

Follows Elgharib, section 3.5. `fill.priors` holds the equations and the departures.
"""

from __future__ import annotations

from wetgate.dirt.estimates import estimates
from wetgate.dirt.speck import Speck
from wetgate.repair import Patch
from wetgate.timeline.scene import Scene


def remove(scene: Scene, speck: Speck) -> Patch:
    found = estimates(scene, speck)
    return found.site.patch(found.fused)
