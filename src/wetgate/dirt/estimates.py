"""Hands a speck and its two nearest pictures to Elgharib's estimates, which his removers share."""

from __future__ import annotations

from wetgate.dirt.speck import Speck
from wetgate.fill.matting import Site
from wetgate.fill.priors import Estimates, reach
from wetgate.motion.blocks import steady_motion
from wetgate.timeline.scene import Scene


def estimates(scene: Scene, speck: Speck, *, pictures: int = 2, opaque: bool = False) -> Estimates:
    dirt = ((each.box, each.matte) for each in scene.damage)
    site = Site.of(scene.picture, speck.box, speck.matte, speck.bright, dirt)
    box, shape = reach(site), scene.frame.box.shape
    near = scene.neighbours[:pictures]
    others = [each.flicker.gain * each.aligned_values(box, steady_motion(each.flow, box, shape)) for each in near]
    return Estimates(site, others, opaque)
