"""The default remover of large damage: `fill.large_holes` over its matte."""

from __future__ import annotations

from wetgate.fill.holes import Hole
from wetgate.fill.large_holes import large_fill
from wetgate.fill.network import network_fill
from wetgate.findings.speck import Speck
from wetgate.image.repair import Patch
from wetgate.timeline.window import TemporalWindow


def remove(window: TemporalWindow, speck: Speck) -> Patch:
    fill = large_fill if window.neighbours else network_fill
    return fill(window, [Hole(speck.box, speck.matte, speck.bright)])[0]
