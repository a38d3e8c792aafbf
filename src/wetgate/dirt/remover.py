"""The default dirt remover: `fill.filling` over the specks' mattes."""

from __future__ import annotations

from collections.abc import Sequence

from wetgate.fill.filling import fill_holes
from wetgate.fill.holes import Hole
from wetgate.findings.speck import BatchRemover, Speck
from wetgate.image.repair import Patch
from wetgate.timeline.window import TemporalWindow


@BatchRemover
def remove(window: TemporalWindow, specks: Sequence[Speck]) -> list[Patch]:
    return fill_holes(window, [Hole(each.box, each.matte, each.bright, each.opacity) for each in specks])
