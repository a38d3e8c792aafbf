"""Fuses `btbr-t`, where the neighbouring pictures agree, with `btbr-s`, where they do not.

Follows Elgharib, section 3.5. `papers.elgharib.priors` holds the equations and the departures.
"""

from __future__ import annotations

from wetgate.findings.speck import Speck
from wetgate.image.repair import Patch
from wetgate.papers.elgharib.speck_estimates import estimates
from wetgate.timeline.window import TemporalWindow


def remove(window: TemporalWindow, speck: Speck) -> Patch:
    found = estimates(window, speck)
    return found.site.patch(found.fused)
