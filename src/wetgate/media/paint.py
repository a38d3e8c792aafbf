"""Reads a mask, of damage or of what to keep out of, however a painting program saved it."""

from __future__ import annotations

import numpy as np

from wetgate.array import Array
from wetgate.errors import BadInput
from wetgate.image.frame import Frame

TOUCHED = 0.015  # of full paint: where a stroke ends
MOST_PAINTED = 0.6  # of the frame: more is a picture, not a matte


def paint_of(mask: Frame) -> Array:
    """As `paint_in`, for a matte of damage."""
    paint = paint_in(mask)
    if (share := float((paint > TOUCHED).mean())) > MOST_PAINTED:
        raise BadInput(f"mask {mask.number} marks {share:.0%} of the frame; paint the damage alone, on a plain ground")
    return paint


def is_opaque(mask: Frame) -> bool:
    alpha = mask.fourth_channel()
    return alpha is None or bool(alpha.min() == alpha.max() > 0)


def tones_of(mask: Frame) -> Array:
    return np.clip(mask.values(mask.box), 0, 1)


def paint_in(mask: Frame) -> Array:
    """(h, w) float32 from 0 to 1: a transparent layer's paint, else whatever differs from the usual tone."""
    if not is_opaque(mask) and (alpha := mask.fourth_channel()) is not None:
        return np.clip(mask.decode(alpha[..., None].repeat(mask.channels, 2))[..., 0], 0, 1)
    tones = tones_of(mask)
    if mask.coding.dtype.kind == "u" and mask.samples(mask.box).max() == 1:  # labels of 0 and 1
        return (tones.max(2) > 0).astype(np.float32)
    ground = np.median(tones[::3, ::3], (0, 1))
    return np.minimum(np.abs(tones - ground).max(2) / max(ground.max(), 1 - ground.min()), 1)
