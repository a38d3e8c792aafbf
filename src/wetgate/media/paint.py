"""Reads a matte however a painting program saved it."""

from __future__ import annotations

import numpy as np

from wetgate.errors import BadInput
from wetgate.frame import Frame
from wetgate.repair import Array

TOUCHED = 0.015  # of full paint: where a stroke ends
MOST_PAINTED = 0.6  # of the frame: more is a picture, not a matte


def paint_of(mask: Frame) -> Array:
    """(h, w) float32 from 0 to 1: a transparent layer's paint, else whatever differs from the usual tone."""
    paint = _paint(mask)
    if (share := float((paint > TOUCHED).mean())) > MOST_PAINTED:
        raise BadInput(f"mask {mask.number} marks {share:.0%} of the frame; paint the damage alone, on a plain ground")
    return paint


def _paint(mask: Frame) -> Array:
    alpha = mask.fourth_channel()
    if alpha is not None and (alpha.min() < alpha.max() or not alpha.any()):
        return np.clip(mask.decode(alpha[..., None].repeat(mask.channels, 2))[..., 0], 0, 1)
    tones = np.clip(mask.values(mask.box), 0, 1)
    if mask.coding.kind.kind == "u" and mask.samples(mask.box).max() == 1:  # labels of 0 and 1
        return (tones.max(2) > 0).astype(np.float32)
    ground = np.median(tones[::3, ::3], (0, 1))
    return np.minimum(np.abs(tones - ground).max(2) / max(ground.max(), 1 - ground.min()), 1)
