"""The default dirt remover: `fill.blend` over the speck's matte."""

from __future__ import annotations

from wetgate.dirt.speck import Speck
from wetgate.fill.blend import blend
from wetgate.repair import Patch
from wetgate.timeline.scene import Scene


def remove(scene: Scene, speck: Speck) -> Patch:
    return blend(scene, speck.box, speck.matte, speck.bright, speck.opacity)
