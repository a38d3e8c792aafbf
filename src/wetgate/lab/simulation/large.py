"""Large damage on single frames: lost emulsion, stains, tears and splices. Lengths are shares of the frame's width."""

from __future__ import annotations

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from wetgate.array import Array
from wetgate.lab.simulation.dirt import deposit
from wetgate.lab.simulation.distributions import clouds, spread, wobble

Layers = list[tuple[Array, Array]]  # the opacity over the whole frame, and the RGB paint, of each


def add_large(rng: Generator, film: Array, chance: float) -> Array:
    """On float32 (count, h, w, channels) film, in place. Returns the opacity.

    Each frame has this chance of it, or a fifth of that after one that has it.
    """
    opacity = np.zeros(film.shape[:3], np.float32)
    shape = film.shape[1], film.shape[2]
    struck = False
    for frame, hidden in zip(film, opacity, strict=True):
        if struck := rng.random() < chance / (1 + 4 * struck):
            for layer, paint in list(DAMAGE)[rng.choice(len(DAMAGE), p=list(DAMAGE.values()))](rng, shape):
                paint = paint if frame.shape[2] == 3 else paint.mean(keepdims=True)
                deposit(frame, hidden, np.array(shape) // 2, layer.astype(np.float32), paint)
    return opacity


def lost_emulsion(rng: Generator, shape: tuple[int, int]) -> Layers:
    """Clear film, or black where the negative lost it. Some emulsion may be left, and some piled up at the edge; and
    the scanner's light may flare round it."""
    depth, paint = _pools(rng, shape), _black_or_white(rng)
    cover = np.clip(depth / spread(rng, 0.001, 0.015), 0, 1) * min(1, rng.uniform(0.6, 2))
    if rng.random() < 0.25:
        cover *= np.clip(rng.uniform(0.2, 1.2) + 0.5 * clouds(rng, shape, spread(rng, 20, 200)), 0, 1)
    rim = _rim(rng, depth) * np.clip(clouds(rng, shape, 12), 0, 1) * (rng.random() < 0.3)
    flare = cv2.blur(cover, (1 + int(shape[1] * spread(rng, 0.01, 0.06)),) * 2) * max(0, rng.uniform(-0.3, 0.4))
    return [(np.maximum(cover, flare), paint), (rim, 1 - paint)]


def mottle(rng: Generator, shape: tuple[int, int]) -> Layers:
    """A cloud of flecks, where damp or decay has eaten the emulsion."""
    density = np.clip(_pools(rng, shape) / spread(rng, 0.015, 0.06), 0, 1)
    flecks = rng.uniform(0.2, 0.7) + rng.uniform(0.15, 0.4) * clouds(rng, shape, spread(rng, 60, 220))
    return [(density * np.clip(flecks, 0, 1), _black_or_white(rng))]


def stain(rng: Generator, shape: tuple[int, int]) -> Layers:
    """A wash of any colour, through which the picture shows. Most dry with a rim."""
    depth, paint = _pools(rng, shape), _black_or_white(rng)
    if rng.random() < 0.6:
        paint = rng.permutation([rng.uniform(0, 0.4), rng.uniform(0.7, 1), rng.random()])
    uneven = np.clip(1 + spread(rng, 0.02, 0.5) * clouds(rng, shape, spread(rng, 6, 200)), 0, 1.6)
    wash = np.clip(depth / spread(rng, 0.002, 0.02), 0, 1) * spread(rng, 0.1, 0.55) * uneven
    rim = _rim(rng, depth) * rng.choice([0, rng.uniform(0.1, 0.6), rng.uniform(0.1, 0.6)])
    return [(wash, paint), (rim, np.full(3, abs((rng.random() < 0.25) - rng.uniform(0, 0.2))))]


def tear(rng: Generator, shape: tuple[int, int]) -> Layers:
    """A jagged gap that runs in from a side, most often right across."""
    across, along = _axes(rng, shape, rng.choice([0.1, 0.8]))
    knots = np.linspace(-1.5, 1.5, 600)
    path = sum(spread(rng, 0.01, 0.6) / count * wobble(rng, len(knots), count) for count in (8, 40, 200))
    across = across + np.interp(along, knots, path) + spread(rng, 0.0005, 0.01) * _ragged(rng, shape)
    half = spread(rng, 0.0012, 0.012) * np.clip(4 * (along + rng.choice([2, 2, rng.uniform(0, 0.3)])), 0, 1)
    gap = np.clip((half - np.abs(across)) / spread(rng, 0.001, 0.003), 0, 1)
    return [(gap * min(1, rng.uniform(0.5, 2)), _black_or_white(rng))]


def splice(rng: Generator, shape: tuple[int, int]) -> Layers:
    """A band of cement or tape across the frame, with a line along each edge and perhaps one down its middle."""
    across = _axes(rng, shape, rng.choice([0.005, 0.04, 0.4]))[0] + spread(rng, 0.0001, 0.002) * _ragged(rng, shape)
    depth, paint = spread(rng, 0.006, 0.07) - np.abs(across), _black_or_white(rng)
    band = np.clip(depth / 0.002, 0, 1) * np.clip(
        rng.uniform(0.1, 0.7) + rng.uniform(0, 0.2) * _ragged(rng, shape), 0, 1
    )
    lines = _rim(rng, depth) + _rim(rng, across) * (rng.random() < 0.3)
    return [(band, paint), (np.minimum(lines, 1) * rng.uniform(0.2, 1), _black_or_white(rng))]


DAMAGE: dict[Callable[[Generator, tuple[int, int]], Layers], float] = {  # and the chance of each
    lost_emulsion: 0.27,
    mottle: 0.08,
    stain: 0.25,
    tear: 0.22,
    splice: 0.18,
}


def _axes(rng: Generator, shape: tuple[int, int], slant: float) -> tuple[Array, Array]:
    """Each pixel's distance across and along a line through the frame, up to `slant` radians off level."""
    down, right = ((np.arange(side, dtype=np.float32) - rng.uniform(0.03, 0.97) * side) / shape[1] for side in shape)
    angle = rng.uniform(-slant, slant)
    sine, cosine = float(np.sin(angle)), float(np.cos(angle))
    return down[:, None] * cosine - right * sine, down[:, None] * sine + right * cosine


def _ragged(rng: Generator, shape: tuple[int, int]) -> Array:
    cells = spread(rng, 10, 50)
    return clouds(rng, shape, cells) + rng.uniform(0.1, 0.6) * clouds(rng, shape, cells * rng.uniform(3, 6))


def _pools(rng: Generator, shape: tuple[int, int]) -> Array:
    """How far each pixel lies within one or more ragged outlines."""
    depths = []
    for _ in range(rng.choice([1, 1, 2, 3])):
        (across, along), radius = _axes(rng, shape, np.pi / 2), spread(rng, 0.022, 0.2)
        depths.append(radius - np.hypot(across, along * rng.uniform(0.25, 1)))
    lobes = spread(rng, 0.004, 0.025) * clouds(rng, shape, 8)
    return np.max(depths, 0) + lobes + spread(rng, 0.003, 0.028) * _ragged(rng, shape)


def _rim(rng: Generator, depth: Array) -> Array:
    return cv2.exp(-np.square(depth / spread(rng, 0.0015, 0.006)))


def _black_or_white(rng: Generator) -> Array:
    return np.full(3, abs(rng.integers(2) - rng.uniform(0, 0.12)))
