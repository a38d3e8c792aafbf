"""Lays scratches over film as semi-transparent layers, G = aF + (1 - a)I, keeping the true opacity."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from wetgate.array import Array
from wetgate.lab.simulation.distributions import spread, wobble


def add_scratches(rng: Generator, film: Array, number: int, size: float = 1.0) -> Array:
    """On float32 (count, h, w, channels) film, in place. Returns the opacity (count, h, w)."""
    opacity = np.zeros(film.shape[:3], np.float32)
    place = 0.0
    for scratch in range(number):
        if scratch and rng.random() < 0.12:  # one piece of grit often cuts several
            place += size * rng.choice([-1, 1]) * spread(rng, 2, 14)
        else:
            place = rng.uniform(0.01, 0.99) * film.shape[2]
        _scratch(rng, film, opacity, place, size)
    return opacity


def _scratch(rng: Generator, film: Array, opacity: Array, place: float, size: float) -> None:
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
        if channels == 1 and depth > 0.15 and rng.random() < 0.5:  # a grey scan shows that as grey
            level[:] = rng.uniform(0.3, 0.7)
    elif rng.random() < 0.25:  # printed in from an earlier generation, which leaves it short of black or white
        level = np.abs(level - np.float32(rng.uniform(0, 0.15)))
    down = np.arange(height) / height
    centre = place + rng.choice([0, 0, 0, rng.uniform(-0.16, 0.16)]) * height * (down - 0.5)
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
