"""The default dirt remover: `fill.network` over the specks' mattes."""

from __future__ import annotations

from collections.abc import Sequence

from wetgate.fill.holes import Hole
from wetgate.fill.network import network_fill
from wetgate.findings.speck import BatchRemover, Speck
from wetgate.image.repair import Patch
from wetgate.timeline.window import TemporalWindow


@BatchRemover
def remove(window: TemporalWindow, specks: Sequence[Speck]) -> list[Patch]:
    return network_fill(window, [Hole(each.box, each.matte, each.bright, each.opacity) for each in specks])
