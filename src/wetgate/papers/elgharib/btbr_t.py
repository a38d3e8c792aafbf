"""Matting against what the two nearest pictures show in the same place. A still is given to `btbr-s`.

Follows Elgharib, section 3.4. `papers.elgharib.priors` holds the equations and the departures.
"""

from __future__ import annotations

from wetgate.findings.speck import Speck
from wetgate.image.repair import Patch
from wetgate.papers.elgharib.speck_estimates import estimates
from wetgate.timeline.window import TemporalWindow


def remove(window: TemporalWindow, speck: Speck) -> Patch:
    found = estimates(window, speck)
    return found.site.patch(found.temporal)
