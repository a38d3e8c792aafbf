"""Lays dirt over film as semi-transparent layers, G = aF + (1 - a)I, keeping the true opacity."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.random import Generator

from wetgate.lab.chance import clouds, spread, wobble
from wetgate.lab.stock import Stock
from wetgate.repair import Array, Box

FAINTEST = 0.015  # opacity below which a layer ends


def add_dirt(rng: Generator, stock: Stock, film: Array, per_frame: float, size: float = 1.0) -> Array:
    """On float32 (count, h, w, channels) film, in place. Returns the opacity (count, h, w)."""
    opacity = np.zeros(film.shape[:3], np.float32)
    whole, dark_share, blur = Box(0, 0, *film.shape[1:3]), rng.uniform(0.2, 0.8), size * rng.uniform(0.4, 0.9)
    for frame, hidden in zip(film, opacity, strict=True):
        for _ in range(rng.poisson(per_frame)):
            layer = _speck(rng, stock, size, blur * rng.uniform(0.7, 1.3)) * np.float32(min(1, rng.uniform(0.2, 1.35)))
            top, left = rng.integers(whole.shape) - np.array(layer.shape) // 2
            extent = Box(top, left, top + layer.shape[0], left + layer.shape[1])
            box = extent.cut_to(whole)
            alpha = layer[box.inside(extent)]
            alpha = np.where(alpha > FAINTEST, alpha, 0)
            tint = rng.uniform(0, 0.3, frame.shape[2]) if rng.random() < 0.1 else 0
            depth = rng.uniform(0, 0.14 if rng.random() < 0.85 else 0.3) + tint
            frame[box.slices] += alpha[..., None] * (
                (depth if rng.random() < dark_share else 1 - depth) - frame[box.slices]
            )
            hidden[box.slices] += alpha * (1 - hidden[box.slices])
    return opacity


def _speck(rng: Generator, stock: Stock, size: float, blur: float) -> Array:
    """The opacity of one piece of dirt, peaking at 1."""
    if stock.shapes and rng.random() < 0.55:
        shape = stock.shapes[rng.integers(len(stock.shapes))]
    else:
        shape = _hair(rng) if rng.random() < 0.25 else _blotch(rng)
    sparse = shape.mean() < 0.2
    across = size * (spread(rng, 9, 80) if sparse else spread(rng, 2, 10) if rng.random() < 0.7 else spread(rng, 8, 64))
    if not sparse and rng.random() < 0.12:  # out of focus, or a stain
        blur = max(blur, across * rng.uniform(0.08, 0.25))
    zoom = across / max(shape.shape)
    shape = cv2.resize(
        shape, [max(2, round(2 * zoom * side)) for side in shape.shape[::-1]], interpolation=cv2.INTER_AREA
    )
    side = int(np.hypot(*shape.shape) / 2 + 6 * blur) + 2
    turn = cv2.getRotationMatrix2D((shape.shape[1] / 2, shape.shape[0] / 2), rng.uniform(0, 360), 1)
    turn[:, 2] += side - np.array(shape.shape[::-1]) / 2
    alpha = cv2.GaussianBlur(cv2.resize(cv2.warpAffine(shape, turn, (2 * side, 2 * side)), (side, side)), (0, 0), blur)
    return np.minimum(alpha * np.float32(rng.uniform(1, 1.35) / max(alpha.max(), 1e-6)), 1)


def _blotch(rng: Generator) -> Array:
    shape = (48, int(rng.integers(20, 49)))
    y, x = np.ogrid[-1 : 1 : shape[0] * 1j, -1 : 1 : shape[1] * 1j]  # type: ignore[misc]
    field = 0.8 - np.hypot(y, x) + rng.uniform(0, 0.35) * clouds(rng, shape, spread(rng, 3, 14))
    alpha = np.clip(field * spread(rng, 2, 20), 0, 1) * (np.hypot(y, x) < 1)
    return (alpha * np.clip(0.9 + rng.uniform(0, 0.25) * clouds(rng, shape, 6), 0.1, 1)).astype(np.float32)


def _hair(rng: Generator) -> Array:
    heading = np.cumsum(wobble(rng, 40, int(rng.integers(2, 9))) * spread(rng, 0.04, 0.35))
    points = np.cumsum(np.stack([np.cos(heading), np.sin(heading)], 1), 0)
    points -= points.min(0)
    hair = np.zeros((128, 128), np.uint8)
    cv2.polylines(
        hair, [(4 + points * 120 / points.max()).astype(np.int32)], False, 255, int(rng.integers(1, 5)), cv2.LINE_AA
    )
    return hair / np.float32(255)
