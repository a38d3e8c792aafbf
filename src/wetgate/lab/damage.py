"""Lays dirt and scratches over film as semi-transparent layers, G = aF + (1 - a)I, keeping the true opacity."""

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


def add_scratches(rng: Generator, film: Array, number: int, size: float = 1.0) -> Array:
    """On float32 (count, h, w, channels) film, in place. Returns the opacity (count, h, w)."""
    opacity = np.zeros(film.shape[:3], np.float32)
    for _ in range(number):
        _scratch(rng, film, opacity, size)
    return opacity


def _scratch(rng: Generator, film: Array, opacity: Array, size: float) -> None:
    count, height, width, channels = film.shape
    sigma, depth = size * spread(rng, 0.35, 2.4), min(1, spread(rng, 0.06, 0.7) * (2 if rng.random() < 0.1 else 1))
    if fine := rng.random() < 0.3:  # as on worn prints: hair-thin, faint and ragged
        sigma, depth = size * spread(rng, 0.4, 1), spread(rng, 0.025, 0.12)
    raggedness, lean = rng.uniform(0, 0.6 if fine else 0.06), rng.choice([0, rng.uniform(-1, 1)])
    flatness, lobes = rng.choice([2, 2, 2, rng.uniform(2, 5)]), rng.choice([0, 0, rng.uniform(0.05, 0.35)])
    lobe_place = rng.uniform(2, 3)
    level = np.full(channels, rng.choice([0, 1]), np.float32)
    if rng.random() < 0.3:  # through some of the dye layers only
        level = np.abs(level - rng.choice([0, 1], channels) * (channels > 1) * rng.uniform(0.5, 1)).astype(np.float32)
    down = np.arange(height) / height
    centre = rng.uniform(0.01, 0.99) * width + rng.choice([0, 0, 0, rng.uniform(-0.16, 0.16)]) * height * (down - 0.5)
    sway = size * rng.choice([0, spread(rng, 0.1, 1), spread(rng, 1, 7), spread(rng, 1, 7)]) * rng.uniform(0.3, 1, 2)
    period, phase, jitter = (
        rng.uniform([7, 25], [25, 100]),
        rng.uniform(0, 7, 2),
        rng.choice([0, 0, rng.uniform(0, 0.6)]),
    )
    first, last = (0, count) if rng.random() < 0.7 else np.sort(rng.integers(-2, count + 2, 2)) + np.array([-1, 2])
    start, end = (0, 1) if rng.random() < 0.65 else np.sort(rng.uniform(-0.1, 1.1, 2)) + np.array([-0.14, 0.14])
    unevenness, broken = rng.uniform(0.02, 0.25), rng.random() < 0.15
    rows, reach = np.arange(height)[:, None], int(5.5 * sigma) + 1
    for t in range(max(first, 0), min(last, count)):
        track = (
            centre + (sway * np.sin(2 * np.pi * (t + down[:, None]) / period + phase)).sum(1) + rng.normal(0, jitter)
        )
        columns = np.rint(track).astype(int)[:, None] + np.arange(-reach, reach + 1)
        u = np.abs(columns - track[:, None]) / sigma
        along = (
            np.clip(1 + unevenness * wobble(rng, height, int(rng.integers(4, 20))), 0, None)
            * (down >= start)
            * (down < end)
        )
        along *= np.clip(1 + raggedness * wobble(rng, height, 70), 0, None)
        if broken:
            along *= np.clip(3 * wobble(rng, height, 14) + 2.5, 0, 1)
        sides = lobes * (1 + lean * np.sign(columns - track[:, None]))  # a groove lit from one side has one lobe
        profile = np.exp(-(u**flatness) / 2) - sides * np.exp(-((u - lobe_place) ** 2) / 2)
        alpha = np.minimum(depth * along[:, None] * profile, 1).astype(np.float32)
        inside = (columns >= 0) & (columns < width)
        site, alpha = (t, np.broadcast_to(rows, columns.shape)[inside], columns[inside]), alpha[inside]
        film[site] = np.clip(film[site] + alpha[:, None] * (level - film[site]), 0, 1)
        opacity[site] = np.maximum(opacity[site], alpha)
