"""Bool masks of pixels."""

from __future__ import annotations

import cv2
import numpy as np

from wetgate.array import Array


def dilated(mask: Array, radius: int) -> Array:
    """Grown by a disc, within its own array."""
    return cv2.dilate(mask.view(np.uint8), cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2)) > 0
