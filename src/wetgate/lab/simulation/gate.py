"""Dirt that stays in the gate while the film runs through: hairs caught at its edge, and spots on the glass."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.random import Generator

from wetgate.array import Array
from wetgate.image.box import Box
from wetgate.lab.simulation.dirt import blotch, deposit, sized, speck
from wetgate.lab.simulation.distributions import spread, wobble
from wetgate.lab.simulation.drawing import heading, rooted, stroke
from wetgate.lab.simulation.stock import Stock


def add_gate_dirt(rng: Generator, stock: Stock, film: Array, number: int, size: float) -> Array:
    """On float32 (count, h, w, channels) film, in place. Returns the opacity (count, h, w)."""
    opacity = np.zeros(film.shape[:3], np.float32)
    paint = np.full(1, abs((rng.random() < 0.15) - rng.uniform(0, 0.12)))
    size *= spread(rng, 0.55, 1.1)
    for _ in range(number):
        if rng.random() < 0.4:
            _hair(rng, film, opacity, paint, size)
            continue
        blur, centre = size * spread(rng, 0.6, 2.2), rng.integers(opacity.shape[1:])
        spot = sized(rng, blotch(rng), size * spread(rng, 5, 26), blur)
        layer = (spot if rng.random() < 0.75 else speck(rng, stock, size, blur)) * np.float32(
            min(1, rng.uniform(0.3, 1.2))
        )
        for frame, hidden in zip(film, opacity, strict=True):
            deposit(frame, hidden, centre, layer, paint)
    return opacity


def _hair(rng: Generator, film: Array, opacity: Array, paint: Array, size: float) -> None:
    """The draught shakes its free end, if at all, faster than the film runs."""
    (root, angle), along = rooted(rng, film), np.linspace(0, 1, 40)[:, None]
    curls = spread(rng, 0.03, 0.25) * wobble(rng, len(along), int(rng.integers(2, 25)))
    turns = angle + rng.normal(0, 0.5) + np.cumsum(curls)
    rest = root + np.cumsum(heading(turns), 0) * film.shape[2] * spread(rng, 0.04, 0.28) / len(along)
    tremble, stiffness = film.shape[2] * spread(rng, 0.001, 0.008) * (rng.random() < 0.85), rng.uniform(1, 2.5)
    thickness, blur, depth = size * spread(rng, 1, 4.5), size * spread(rng, 0.5, 1.6), rng.uniform(0.45, 1)
    for frame, hidden in zip(film, opacity, strict=True):
        points = rest + rng.normal(0, tremble, 2) * along**stiffness
        box = Box.around(points[:, 1], points[:, 0]).grown(int(thickness + 3 * blur) + 2)
        drawn = np.zeros(box.shape, np.uint8)
        stroke(drawn, points - (box.left, box.top), thickness)
        layer = cv2.GaussianBlur(drawn * np.float32(depth / 255), (0, 0), blur)
        deposit(frame, hidden, np.add(box[:2], np.array(box.shape) // 2), layer, paint)
