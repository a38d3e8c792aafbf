"""Reads a matte that was painted in another program."""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np

from wetgate.dirt.objects import specks_in
from wetgate.dirt.speck import Speck
from wetgate.frame import Frame
from wetgate.repair import Array

TOUCHED, MEANT = 0.015, 0.08  # of full paint: where a stroke ends, and what it must reach somewhere
SOLID = 0.9  # of a stroke's strongest paint


def paint_of(mask: Frame) -> Array:
    """(h, w) float32 from 0 to 1: a transparent layer's paint, else the tone that covers less of the frame."""
    alpha = mask.fourth_channel()
    if alpha is not None and (alpha.min() < alpha.max() or not alpha.any()):
        return np.clip(mask.decode(alpha[..., None].repeat(mask.channels, 2))[..., 0], 0, 1)
    tones = np.clip(mask.values(mask.box), 0, 1)
    if mask.coding.kind.kind == "u" and mask.samples(mask.box).max() == 1:  # labels of 0 and 1
        return (tones.max(2) > 0).astype(np.float32)
    ground = np.median(tones[::3, ::3], (0, 1))
    return np.minimum(np.abs(tones - ground).max(2) / max(ground.max(), 1 - ground.min()), 1)


def painted_specks(paint: Array) -> list[Speck]:
    """One for each stroke, as dark dirt until the picture says otherwise. Graded paint is taken for opacity."""
    specks = []
    for speck in specks_in(paint > TOUCHED, -paint):
        inside = np.where(speck.matte, paint[speck.box.slices], 0)
        if inside.max() >= MEANT:
            core = cv2.erode(speck.matte.view(np.uint8), np.ones((5, 5), np.uint8)) > 0  # within a brush's soft edge
            flat = (inside[core if core.sum() > 0.2 * speck.matte.sum() else speck.matte] > SOLID * inside.max()).all()
            specks.append(replace(speck, opacity=None if flat else inside, features={**speck.features, "painted": 1}))
    return specks
