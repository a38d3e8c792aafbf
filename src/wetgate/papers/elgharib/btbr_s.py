"""Matting from the same picture, with the candidates chosen so that neighbouring pixels agree.

Follows Elgharib, section 3.3. `papers.elgharib.fusion` holds the equations and the departures.
"""

from __future__ import annotations

from wetgate.findings.speck import Speck
from wetgate.image.repair import Patch
from wetgate.papers.elgharib.speck_estimates import estimates
from wetgate.timeline.window import TemporalWindow


def remove(window: TemporalWindow, speck: Speck) -> Patch:
    found = estimates(window, speck, pictures=0)
    return found.site.patch(found.spatial)
