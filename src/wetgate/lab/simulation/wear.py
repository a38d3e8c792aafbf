"""The untidy damage of a print that has been run: fine dust, short scratches in bunches, and dirt on two frames."""

from __future__ import annotations

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from wetgate.array import Array
from wetgate.lab.simulation.dirt import blotch, deposit, sized, speck
from wetgate.lab.simulation.distributions import spread, wobble
from wetgate.lab.simulation.drawing import heading
from wetgate.lab.simulation.stock import Stock

MOST_DRAWN = 60  # different marks of one kind in a shot; they are mirrored and faded to make the rest

Draw = Callable[[], Array]
"""Gives the (h, w) opacity of one mark."""


def add_wear(rng: Generator, stock: Stock, film: Array, opacity: Array, dirt: float, size: float) -> None:
    """Each kind on some shots only, in step with `dirt` specks a frame. Changes film and opacity."""
    if rng.random() < 0.5:
        _scatter(rng, film, opacity, dirt * spread(rng, 0.7, 7), _fine_dust(rng, 10), dyed=0.15)
    if dirt and rng.random() < (0.4 if size > 1.4 else 0.1):  # a print that was never cleaned
        _scatter(rng, film, opacity, opacity[0].size / spread(rng, 1500, 15_000), _fine_dust(rng, 5), dyed=0.05)
    if rng.random() < 0.45:
        _scatter(rng, film, opacity, dirt * spread(rng, 0.3, 2.5), _abrasions(rng, size), bunch=7 * size)
    if stock.marks and rng.random() < 0.55:
        _scatter(rng, film, opacity, dirt * spread(rng, 0.5, 6), _real_marks(rng, stock, size))
    if rng.random() < 0.3:
        blur = size * rng.uniform(0.4, 0.9)
        _scatter(rng, film, opacity, dirt * spread(rng, 0.3, 1.2), lambda: speck(rng, stock, size, blur), frames=2)
    if rng.random() < 0.25:  # on film that is otherwise clean, too
        _add_chips(rng, film, opacity, spread(rng, 0.25, 2.5), size)


def _add_chips(rng: Generator, film: Array, opacity: Array, per_frame: float, size: float) -> None:
    """Grit and flakes of emulsion: angular, and as opaque and even as a ball. Some lie across the frame's edge."""
    blur = rng.uniform(0.4, 0.9) * rng.choice([1, size])
    for frame, hidden in zip(film, opacity, strict=True):
        for _ in range(rng.poisson(per_frame)):
            corners = int(rng.integers(4, 10))
            turns = (np.arange(corners) + rng.uniform(-0.3, 0.3, corners)) * 2 * np.pi / corners
            rim = 32 + rng.uniform(13, 31, (corners, 1)) * heading(turns)
            shape = cv2.fillPoly(np.zeros((64, 64), np.float32), [rim.astype(np.int32)], (1,))
            layer, centre = sized(rng, shape, size * spread(rng, 6, 36), blur), rng.integers(hidden.shape)
            if rng.random() < 0.03:
                axis = rng.integers(2)
                centre[axis] = rng.choice([0, hidden.shape[axis] - 1])
            deposit(frame, hidden, centre, layer, np.full(1, abs(rng.integers(2) - rng.uniform(0, 0.07))))


def _scatter(
    rng: Generator,
    film: Array,
    opacity: Array,
    per_frame: float,
    draw: Draw,
    *,
    dyed: float = 0,
    bunch: float = 0,
    frames: int = 1,
) -> None:
    """A share of the marks is `dyed`. Some have others within about `bunch` pixels. Each stays for so many `frames`."""
    drawn = [draw() for _ in range(min(MOST_DRAWN, 1 + int(per_frame * len(film))))]
    dark_share, channels = np.clip(rng.uniform(-0.05, 1.1), 0, 1), film.shape[3]
    for first in range(1 - frames, len(film)):
        for _ in range(rng.poisson(per_frame)):
            centre, paint = rng.integers(opacity.shape[1:]), np.full(1, rng.uniform(0, 0.08))
            paint = paint if rng.random() < dark_share else 1 - paint
            if channels == 3 and rng.random() < dyed:
                paint = rng.permutation([rng.uniform(0, 0.3), rng.uniform(0.8, 1), rng.random()])
            for _ in range(rng.integers(2, 6) if bunch and rng.random() < 0.3 else 1):
                turned = 1 if rng.random() < 0.5 else -1
                layer = drawn[rng.integers(len(drawn))][::turned, ::turned] * np.float32(min(1, rng.uniform(0.45, 1.3)))
                place = centre + np.rint(rng.normal(0, bunch, 2)).astype(int)
                for t, share in enumerate(rng.permutation([1, *rng.uniform(0.3, 1, frames - 1)]), first):
                    if 0 <= t < len(film):
                        deposit(film[t], opacity[t], place, layer * np.float32(share), paint)


def _fine_dust(rng: Generator, largest: float) -> Draw:
    """As a sharp scanner shows it: a few pixels across, however large the frame."""
    blur, faintest = rng.uniform(0.4, 1), spread(rng, 0.09, 0.8)

    def draw() -> Array:
        if rng.random() < 0.15:
            layer = _thread(
                rng, spread(rng, 0.8 * largest, 1.1 * largest**2), rng.uniform(0, 7), spread(rng, 0.05, 0.35), blur, 0.2
            )
        else:
            layer = sized(rng, blotch(rng), spread(rng, 1.8, largest), blur * rng.uniform(0.8, 1.2))
        return layer * np.float32(rng.uniform(faintest, 1))

    return draw


def _abrasions(rng: Generator, size: float) -> Draw:
    """Most run along the film. Cinch marks, from a roll that was pulled tight, lie across it."""
    usual, along = size * spread(rng, 12, 45), rng.uniform(0.3, 1)
    depth, width, raggedness = spread(rng, 0.15, 0.7), size * rng.uniform(0.5, 1), rng.uniform(0.15, 0.6)

    def draw() -> Array:
        angle = np.pi / 2 + rng.normal(0, 0.04) if rng.random() < along else rng.uniform(0, np.pi)
        length, blur = min(5 + usual * rng.exponential(), 170 * size), max(0.45, width * rng.uniform(0.7, 1.2))
        layer = _thread(rng, length, angle, spread(rng, 0.003, 0.04), blur, raggedness)
        return layer * np.float32(min(1, depth * spread(rng, 0.5, 1.5)))

    return draw


def _real_marks(rng: Generator, stock: Stock, size: float) -> Draw:
    zoom, gain = spread(rng, 0.8, 1.5 * max(size, 1)), spread(rng, 0.8, 1.8)

    def draw() -> Array:
        mark = stock.marks[rng.integers(len(stock.marks))][:, :: rng.choice([-1, 1])]
        mark = cv2.resize(mark.T if rng.random() < 0.2 else mark, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
        return np.clip(mark * np.float32(gain), 0, 1)

    return draw


def _thread(rng: Generator, length: float, angle: float, curl: float, blur: float, raggedness: float) -> Array:
    """A line that turns by about `curl` radians a pixel, swells and fades along its way, and peaks at 1."""
    steps = 2 * int(length) + 2
    points = np.cumsum(heading(angle + np.cumsum(rng.normal(0, 0.7 * curl, steps))), 0) / 2
    points += 3 * blur + 2 - points.min(0)
    weights = np.clip(1 + raggedness * wobble(rng, steps, int(length / spread(rng, 2, 10)) + 2), 0, 1.4)
    layer = np.zeros(np.ceil(points.max(0) + 3 * blur + 3).astype(int)[::-1], np.float32)
    corners, shares = np.floor(points).astype(int), points % 1
    for corner in ((0, 0), (0, 1), (1, 0), (1, 1)):
        columns, rows = (corners + corner).T
        np.add.at(layer, (rows, columns), weights * np.abs(1 - shares - corner).prod(1))
    layer = cv2.GaussianBlur(layer, (0, 0), blur)
    return layer / max(layer.max(), np.float32(1e-6))
