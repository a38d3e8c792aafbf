"""Matting against what the two nearest pictures show in the same place. A still is given to `btbr-s`.

Follows Elgharib, section 3.4. `fill.priors` holds the equations and the departures.
"""

from __future__ import annotations

from wetgate.dirt.estimates import estimates
from wetgate.dirt.speck import Speck
from wetgate.repair import Patch
from wetgate.timeline.scene import Scene


def remove(scene: Scene, speck: Speck) -> Patch:
    found = estimates(scene, speck)
    return found.site.patch(found.temporal)
