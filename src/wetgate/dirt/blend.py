"""The default dirt remover: `fill.crowd` over the specks' mattes."""

from __future__ import annotations

from collections.abc import Sequence

from wetgate.dirt.speck import Speck, Together
from wetgate.fill.crowd import filled
from wetgate.fill.holes import Hole
from wetgate.repair import Patch
from wetgate.timeline.scene import Scene


@Together
def remove(scene: Scene, specks: Sequence[Speck]) -> list[Patch]:
    return filled(scene, [Hole(each.box, each.matte, each.bright, each.opacity) for each in specks])
