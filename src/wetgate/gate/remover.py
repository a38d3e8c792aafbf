"""The default remover of gate dirt: `fill.lasting_holes` over the place that it sweeps."""

from __future__ import annotations

from wetgate.fill.holes import Hole
from wetgate.fill.lasting_holes import lasting_fill
from wetgate.findings.speck import Speck
from wetgate.image.repair import Patch
from wetgate.timeline.window import TemporalWindow


def remove(window: TemporalWindow, speck: Speck) -> Patch:
    return lasting_fill(window, Hole(speck.box, speck.matte, speck.bright), painted=False)
