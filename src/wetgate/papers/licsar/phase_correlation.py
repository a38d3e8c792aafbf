"""The one shift that best lays a picture over another, by phase correlation."""

from __future__ import annotations

import cv2

from wetgate.array import Array


def global_shift(here: Array, there: Array) -> tuple[float, float]:
    """(dx, dy) such that `there[y + dy, x + dx]` shows what `here[y, x]` does. Both are float32 (h, w)."""
    window = cv2.createHanningWindow(here.shape[::-1], cv2.CV_32F)
    (dx, dy), _ = cv2.phaseCorrelate(here - here.mean(), there - there.mean(), window)
    return dx, dy
