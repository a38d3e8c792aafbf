"""Bayesian blotch matting: each pixel takes the likeliest of the colours near it, and an opacity to match.

Follows Elgharib, section 3.2. `fill.clusters` and `fill.matting` hold the equations and the departures.
"""

from __future__ import annotations

from wetgate.dirt.estimates import estimates
from wetgate.dirt.speck import Speck
from wetgate.repair import Patch
from wetgate.timeline.scene import Scene


def remove(scene: Scene, speck: Speck) -> Patch:
    found = estimates(scene, speck, pictures=0)
    return found.site.patch(found.matting)
