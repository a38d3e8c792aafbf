"""Lays scratches over film as semi-transparent layers, G = aF + (1 - a)I, keeping the true opacity."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from wetgate.array import Array
from wetgate.lab.simulation.distributions import spread, wobble


def add_scratches(rng: Generator, film: Array, number: int, size: float = 1.0, *, worn: bool = False) -> Array:
    """On float32 (count, h, w, channels) film, in place. Returns the opacity (count, h, w).

    If they are `worn`, about half are as many passes leave them.
    """
    opacity = np.zeros(film.shape[:3], np.float32)
    place = 0.0
    for scratch in range(number):
        if scratch and rng.random() < 0.12:  # one piece of grit often cuts several
            place += size * rng.choice([-1, 1]) * spread(rng, 2, 14)
        else:
            place = rng.uniform(0.01, 0.99) * film.shape[2]
        (_worn if worn and rng.random() < 0.45 else _smooth)(rng, film, opacity, place, size)
    return opacity


def _worn(rng: Generator, film: Array, opacity: Array, place: float, size: float) -> None:
    """Ragged from row to row, and perhaps broken, hard-edged, in a bunch, or beside its own ridge of the other sign."""
    count, height, _, channels = film.shape
    hard = rng.random() < 0.22
    sigma = size * spread(rng, 0.7, 3.4) if hard else rng.choice([1, size]) * spread(rng, 0.35, 1.2)
    level = np.full(channels, abs(rng.integers(2) - rng.choice([0, rng.uniform(0, 0.15)])), np.float32)
    if channels == 3 and rng.random() < 0.35:
        level[:] = rng.permutation([rng.uniform(0, 0.3), rng.uniform(0.8, 1), rng.random()])
    wander = size * np.cumsum(rng.normal(0, spread(rng, 0.04, 1.2), count + 1))
    members = rng.integers(2, 6) if rng.random() < 0.25 else 1
    offsets = np.cumsum(rng.uniform(0.8, 2, members)) * (sigma * (1 + hard) + size * spread(rng, 1.5, 5))
    rows, shake = spread(rng, 1.3, 5), spread(rng, 0.03, 0.3)
    ragged, uneven, gaps = spread(rng, 0.06, 0.45), spread(rng, 0.08, 0.35), spread(rng, 4, 40)
    lost = rng.uniform(-1.2, 0.2) if rng.random() < 0.3 else -9  # the deviation below which it breaks off
    ridge, beside = rng.uniform(0.3, 0.9) * (rng.random() < 0.22), rng.choice([-1, 1]) * rng.uniform(1.8, 3.2) * sigma
    ends = (
        (0, height)
        if rng.random() < 0.8
        else np.sort(rng.uniform(-0.1, 1.1, 2) * height) + height / 7 * np.array([-1, 1])
    )

    def along(length: float) -> Array:
        return wobble(rng, height, int(height / length))

    def profile(away: Array) -> Array:
        return np.clip(sigma + 0.5 - np.abs(away), 0, 1) if hard else np.exp(-((away / sigma) ** 2) / 2)

    for offset in offsets - offsets[0]:
        depth, phase = spread(rng, 0.1, 0.75), rng.uniform(0, 7)
        for t in range(count):
            track = place + offset + np.linspace(wander[t], wander[t + 1], height) + shake * along(6)
            strength = np.maximum(1 + ragged * along(rows) + uneven * along(30) + 0.1 * np.sin(t + phase), 0)
            strength *= depth * (along(gaps) > lost) * (np.arange(height) >= ends[0]) * (np.arange(height) < ends[1])
            columns = np.rint(track).astype(int)[:, None] + np.arange(-int(6 * sigma) - 1, int(6 * sigma) + 2)
            away = columns - track[:, None]
            _lay(film[t], opacity[t], columns, strength[:, None] * profile(away), level)
            if ridge:
                _lay(film[t], opacity[t], columns, ridge * strength[:, None] * profile(away - beside), 1 - level)


def _smooth(rng: Generator, film: Array, opacity: Array, place: float, size: float) -> None:
    count, height, _, channels = film.shape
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
    reach = int(5.5 * sigma) + 1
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
        _lay(film[t], opacity[t], columns, depth * along[:, None] * profile, level)


def _lay(frame: Array, hidden: Array, columns: Array, alpha: Array, level: Array) -> None:
    """`alpha` is at these columns of each row."""
    inside = (columns >= 0) & (columns < frame.shape[1])
    site, alpha = (np.nonzero(inside)[0], columns[inside]), np.minimum(alpha[inside], 1).astype(np.float32)
    frame[site] = np.clip(frame[site] + alpha[:, None] * (level - frame[site]), 0, 1)
    hidden[site] = np.maximum(hidden[site], alpha)
