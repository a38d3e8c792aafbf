"""Turns a matte that was painted in another program into specks."""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np

from wetgate.array import Array
from wetgate.findings.components import specks_in
from wetgate.findings.speck import PAINTED, Speck
from wetgate.media.paint import TOUCHED

MEANT = 0.08  # of full paint: what a stroke must reach somewhere
SOLID = 0.9  # of a stroke's strongest paint


def painted_specks(paint: Array) -> list[Speck]:
    """One for each stroke, as dark dirt until the picture says otherwise.

    Graded paint is taken for opacity. Flat paint is taken as opaque, so that whatever the hole holds is replaced.
    """
    specks = []
    for speck in specks_in(paint > TOUCHED, -paint):
        inside = np.where(speck.matte, paint[speck.box.slices], 0)
        if inside.max() >= MEANT:
            core = cv2.erode(speck.matte.view(np.uint8), np.ones((5, 5), np.uint8)) > 0  # within a brush's soft edge
            flat = (inside[core if core.sum() > 0.2 * speck.matte.sum() else speck.matte] > SOLID * inside.max()).all()
            opacity = inside / inside.max() if flat else inside
            specks.append(replace(speck, opacity=opacity, features={**speck.features, PAINTED: 1}))
    return specks
