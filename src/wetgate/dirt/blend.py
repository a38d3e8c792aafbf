"""The default dirt remover: `fill.blend` over the specks' mattes."""

from __future__ import annotations

from collections.abc import Sequence

from wetgate.dirt.speck import Speck, Together
from wetgate.fill.blend import blend
from wetgate.fill.holes import Hole
from wetgate.repair import Patch
from wetgate.timeline.scene import Scene


@Together
def remove(scene: Scene, specks: Sequence[Speck]) -> list[Patch]:
    return blend(scene, [Hole(each.box, each.matte, each.bright, each.opacity) for each in specks])
