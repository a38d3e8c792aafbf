"""Bayesian blotch matting: each pixel takes the likeliest of the colours near it, and an opacity to match.

Follows Elgharib, section 3.2. `clusters` and `matting` hold the equations and the departures.
"""

from __future__ import annotations

from wetgate.findings.speck import Speck
from wetgate.image.repair import Patch
from wetgate.papers.elgharib.speck_estimates import estimates
from wetgate.timeline.window import TemporalWindow


def remove(window: TemporalWindow, speck: Speck) -> Patch:
    found = estimates(window, speck, pictures=0)
    return found.site.patch(found.matting)
