"""Lays dirt over film as semi-transparent layers, G = aF + (1 - a)I, keeping the true opacity."""

from __future__ import annotations

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from wetgate.array import Array
from wetgate.image.box import Box
from wetgate.lab.simulation.distributions import clouds, spread, wobble
from wetgate.lab.simulation.drawing import heading, stroke
from wetgate.lab.simulation.stock import Stock

FAINTEST = 0.015  # opacity below which a layer ends

Blemish = Callable[[Generator, float], tuple[Array, Array]]
"""Draws one of a given size: its opacity (h, w), and its RGB paint, which is (3,) or (h, w, 3)."""


def add_dirt(rng: Generator, stock: Stock, film: Array, per_frame: float, size: float = 1.0) -> Array:
    """Dust and hair on float32 (count, h, w, channels) film, in place. Returns the opacity (count, h, w)."""
    opacity = np.zeros(film.shape[:3], np.float32)
    dark_share, blur = rng.uniform(0.2, 0.8), size * rng.uniform(0.4, 0.9)
    for frame, hidden in zip(film, opacity, strict=True):
        for _ in range(rng.poisson(per_frame)):
            layer = speck(rng, stock, size, blur * rng.uniform(0.7, 1.3)) * np.float32(min(1, rng.uniform(0.2, 1.35)))
            centre = rng.integers(hidden.shape)
            tint = rng.uniform(0, 0.3, frame.shape[2]) if rng.random() < 0.1 else np.zeros(1)
            depth = rng.uniform(0, 0.14 if rng.random() < 0.85 else 0.3) + tint
            deposit(frame, hidden, centre, layer, depth if rng.random() < dark_share else 1 - depth)
    return opacity


def add_blemishes(rng: Generator, film: Array, opacity: Array, dirt: float, size: float = 1.0) -> None:
    """The rarer kinds, each on some shots only, in step with `dirt` specks a frame. Changes film and opacity."""
    for blemish, (chance, share) in BLEMISHES.items():
        per_frame = dirt * share * spread(rng, 0.4, 2) * (rng.random() < chance)
        for frame, hidden in zip(film, opacity, strict=True):
            for _ in range(rng.poisson(per_frame)):
                layer, paint = blemish(rng, size)
                paint = paint if frame.shape[2] == 3 else paint.mean(-1, keepdims=True)
                deposit(frame, hidden, rng.integers(hidden.shape), layer, paint)


def mote(rng: Generator, size: float) -> tuple[Array, Array]:
    """Dust at the limit of what the scanner resolves."""
    radii = size * spread(rng, 0.45, 1.1) * rng.uniform(1, 1.5, 2)
    steps = np.arange(-int(3 * radii.max()) - 1, int(3 * radii.max()) + 2)
    down, across = (np.exp(-(((steps - rng.uniform(-0.5, 0.5)) / radius) ** 2) / 2) for radius in radii)
    return spread(rng, 0.12, 0.7) * np.outer(down, across), _dark_or_bright(rng)


def dye_spot(rng: Generator, size: float) -> tuple[Array, Array]:
    """Where one or two of the three dye layers are lost, or were shaded in printing."""
    paint = rng.permutation([rng.uniform(0, 0.25), rng.uniform(0.75, 1), rng.random()])
    return rng.uniform(0.4, 1) * sized(rng, blotch(rng), size * spread(rng, 2.5, 20), 0.7 * size), paint


def stain(rng: Generator, size: float) -> tuple[Array, Array]:
    """A dried drop of water or oil: a thin wash, with what it carried left at its rim."""
    field = _pool(rng, rng.uniform(0.03, 0.2), spread(rng, 3, 6))
    rim = np.exp(-((field / spread(rng, 0.04, 0.12)) ** 2)) * np.clip(1 + 0.4 * clouds(rng, field.shape, 5), 0, 1)
    shape = np.maximum(rim, rng.uniform(0.1, 0.6) * (field > 0))
    paint = rng.uniform(0, 0.25) * np.array([1.4, 1, 0.5])  # brown, and its opposite if it was on the negative
    layer = rng.uniform(0.2, 0.7) * sized(rng, shape, size * spread(rng, 9, 70), 0.7 * size)
    return layer, paint if rng.random() < 0.75 else 1 - paint


def mould(rng: Generator, size: float) -> tuple[Array, Array]:
    """A colony: threads that wander and fork from a furry heart."""
    threads = np.zeros((128, 128), np.uint8)
    roots = [(np.full(2, 64.0), rng.uniform(0, 7)) for _ in range(rng.integers(3, 8))]
    for _ in range(rng.integers(8, 30)):
        root, angle = roots.pop(0)
        angles = angle + np.cumsum(rng.normal(0, 0.35, 6))
        points = root + np.cumsum(rng.uniform(2, 4) * heading(angles), 0)
        stroke(threads, np.vstack([root, points]), 2, int(rng.integers(140, 256)))
        roots += [(points[-1], angles[-1]), (points[2], angles[2] + rng.normal(0, 1))]
    shape = threads / np.float32(255)
    shape = np.minimum(shape + rng.uniform(0, 1.5) * cv2.blur(shape, (13, 13)), 1)
    return rng.uniform(0.3, 0.9) * sized(rng, shape, size * spread(rng, 18, 90), 0.6 * size), _dark_or_bright(rng)


def spatter(rng: Generator, size: float) -> tuple[Array, Array]:
    """Round, soft spots in a group, as a chemical's spray leaves them."""
    spots = np.zeros((96, 96), np.uint8)
    for x, y, radius in rng.integers((10, 10, 2), (86, 86, 8), (rng.integers(2, 9), 3)).tolist():
        cv2.circle(spots, (x, y), radius, int(rng.integers(110, 256)), -1, cv2.LINE_AA)
    layer = sized(rng, spots / np.float32(255), size * spread(rng, 30, 100), size * rng.uniform(0.7, 1.5))
    return rng.uniform(0.4, 1) * layer, _dark_or_bright(rng)


def flake(rng: Generator, size: float) -> tuple[Array, Array]:
    """Lost emulsion: clear film within a ragged edge, along parts of which the emulsion has piled up."""
    shape = np.clip(20 * _pool(rng, rng.uniform(0.08, 0.2), spread(rng, 6, 20)), 0, 1)
    layer = sized(rng, shape, size * spread(rng, 14, 110), 0.7 * size)
    inward = cv2.GaussianBlur(layer, (0, 0), size * rng.uniform(1, 2.5))
    tone = np.clip(6 * (inward - 0.5) + 1.2 * clouds(rng, layer.shape, 5), 0.05, rng.uniform(0.9, 1))
    return layer, np.dstack([tone if rng.random() < 0.8 else 1 - tone] * 3)


BLEMISHES: dict[Blemish, tuple[float, float]] = {  # the chance that a shot has any, and how many for each speck of dust
    mote: (0.35, 0.7),
    dye_spot: (0.2, 0.25),
    stain: (0.2, 0.1),
    mould: (0.12, 0.08),
    spatter: (0.1, 0.06),
    flake: (0.1, 0.04),
}


def deposit(frame: Array, hidden: Array, centre: Array, layer: Array, paint: Array) -> None:
    top, left = centre - np.array(layer.shape) // 2
    extent = Box(top, left, top + layer.shape[0], left + layer.shape[1])
    box = extent.cut_to(Box(0, 0, *hidden.shape))
    if box.empty:
        return
    part = box.inside(extent)
    alpha = np.where(layer[part] > FAINTEST, layer[part], 0)
    frame[box.slices] += alpha[..., None] * ((paint[part] if paint.ndim == 3 else paint) - frame[box.slices])
    hidden[box.slices] += alpha * (1 - hidden[box.slices])


def _dark_or_bright(rng: Generator) -> Array:
    return np.full(3, abs(rng.integers(2) - rng.uniform(0, 0.15)))


def _pool(rng: Generator, raggedness: float, lobes: float) -> Array:
    """A field that is positive inside a rounded outline, and falls by 1 from the middle of its array to the side."""
    shape = (96, int(rng.integers(50, 97)))
    return 0.65 - _radius(shape) + raggedness * np.clip(clouds(rng, shape, lobes), -2, 1.5)


def _radius(shape: tuple[int, int]) -> Array:
    return np.hypot(np.linspace(-1, 1, shape[0])[:, None], np.linspace(-1, 1, shape[1]))


def speck(rng: Generator, stock: Stock, size: float, blur: float) -> Array:
    """The opacity of one piece of dirt, peaking at 1."""
    if stock.shapes and rng.random() < 0.55:
        shape = stock.shapes[rng.integers(len(stock.shapes))]
    else:
        shape = _hair(rng) if rng.random() < 0.25 else blotch(rng)
    sparse = shape.mean() < 0.2
    across = size * (spread(rng, 9, 80) if sparse else spread(rng, 2, 10) if rng.random() < 0.7 else spread(rng, 8, 64))
    if not sparse and rng.random() < 0.12:  # out of focus, or a stain
        blur = max(blur, across * rng.uniform(0.08, 0.25))
    return sized(rng, shape, across, blur)


def sized(rng: Generator, shape: Array, across: float, blur: float) -> Array:
    """A shape brought to this many pixels across, turned any way and blurred, peaking at 1."""
    doubled = [max(2, round(2 * across / max(shape.shape) * side)) for side in shape.shape[::-1]]
    shape = cv2.resize(shape.astype(np.float32), doubled, interpolation=cv2.INTER_AREA)
    side = int(np.hypot(*shape.shape) / 2 + 6 * blur) + 2
    turn = cv2.getRotationMatrix2D((shape.shape[1] / 2, shape.shape[0] / 2), rng.uniform(0, 360), 1)
    turn[:, 2] += side - np.array(shape.shape[::-1]) / 2
    alpha = cv2.GaussianBlur(cv2.resize(cv2.warpAffine(shape, turn, (2 * side, 2 * side)), (side, side)), (0, 0), blur)
    return np.minimum(alpha * np.float32(rng.uniform(1, 1.35) / max(alpha.max(), 1e-6)), 1)


def blotch(rng: Generator) -> Array:
    shape = (48, int(rng.integers(20, 49)))
    radius = _radius(shape)
    field = 0.8 - radius + rng.uniform(0, 0.35) * clouds(rng, shape, spread(rng, 3, 14))
    alpha = np.clip(field * spread(rng, 2, 20), 0, 1) * (radius < 1)
    return (alpha * np.clip(0.9 + rng.uniform(0, 0.25) * clouds(rng, shape, 6), 0.1, 1)).astype(np.float32)


def _hair(rng: Generator) -> Array:
    angles = np.cumsum(wobble(rng, 40, int(rng.integers(2, 9))) * spread(rng, 0.04, 0.35))
    points = np.cumsum(heading(angles), 0)
    points -= points.min(0)
    hair = np.zeros((128, 128), np.uint8)
    run = (4 + points * 120 / points.max()).astype(np.int32)
    cv2.polylines(hair, [run], False, 255, int(rng.integers(1, 5)), cv2.LINE_AA)
    return hair / np.float32(255)
