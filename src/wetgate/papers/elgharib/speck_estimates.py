"""Hands a speck and its two nearest pictures to Elgharib's estimates, which his removers share."""

from __future__ import annotations

from wetgate.findings.speck import Speck
from wetgate.papers.elgharib.block_matching import steady_motion
from wetgate.papers.elgharib.matting import Site
from wetgate.papers.elgharib.priors import Estimates, reach
from wetgate.timeline.window import TemporalWindow


def estimates(window: TemporalWindow, speck: Speck, *, pictures: int = 2, opaque: bool = False) -> Estimates:
    dirt = ((each.box, each.matte) for each in window.damage)
    site = Site.of(window.picture, speck.box, speck.matte, speck.bright, dirt)
    box, shape = reach(site), window.frame.box.shape
    near = window.neighbours[:pictures]
    others = [each.flicker.gain * each.aligned_values(box, steady_motion(each.flow, box, shape)) for each in near]
    return Estimates(site, others, opaque)
