"""Matting from the same picture, with the candidates chosen so that neighbouring pixels agree.

Follows Elgharib, section 3.3. `fill.fusion` holds the equations and the departures.
"""

from __future__ import annotations

from wetgate.dirt.estimates import estimates
from wetgate.dirt.speck import Speck
from wetgate.repair import Patch
from wetgate.timeline.scene import Scene


def remove(scene: Scene, speck: Speck) -> Patch:
    found = estimates(scene, speck, pictures=0)
    return found.site.patch(found.spatial)
