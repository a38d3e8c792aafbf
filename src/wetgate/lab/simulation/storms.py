"""Weather and light at their hardest to tell from dirt. Drawn on a uint8 RGB shot in place."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.random import Generator

from wetgate.array import Array
from wetgate.lab.simulation.distributions import clouds, spread
from wetgate.lab.simulation.drawing import heading, lay, somewhere, sprinkle, stroke

MOST_PARTICLES = 3000


def blizzard(rng: Generator, shot: Array, size: float) -> None:
    """Thick snow in gusts. Most flakes are far off and small, and any may pass behind something for a frame."""
    extent, size = np.array(shot.shape[2:0:-1]), size * spread(rng, 0.5, 1)
    count = min(MOST_PARTICLES, 20 + int(extent.prod() / size**2 / spread(rng, 80, 2500)))
    nearness, starts = np.exp(rng.normal(0, rng.uniform(0.2, 0.55), count)), rng.uniform(0, extent, (count, 2))
    speed = size * spread(rng, 2, 26)
    winds = speed * (heading(np.pi / 2 + rng.normal(0, 0.6)) + rng.normal(0, rng.uniform(0.03, 0.4), (count, 2)))
    sway, paces, phases = speed * rng.uniform(0, 0.8), rng.uniform(0.2, 1, (count, 1)), rng.uniform(0, 7, (count, 2))
    thickness, opacity = size * spread(rng, 1.2, 3.5) * nearness, rng.uniform(0.4, 1.4) * rng.uniform(0.3, 1, count)
    shutter, blur, hidden = rng.choice([0.05, rng.uniform(0, 0.5)]), rng.uniform(0.5, 1.3), rng.uniform(0, 0.3)
    paint = np.full(3, min(255, rng.uniform(170, 300)))
    for t, frame in enumerate(shot):
        places = (starts + nearness[:, None] * (winds * t + sway * np.sin(paces * t + phases))) % extent
        runs = np.stack([places, places + shutter * nearness[:, None] * winds], 1)
        seen = opacity * rng.uniform(0.6, 1, count) * (rng.random(count) > hidden)
        sprinkle(frame, runs, thickness, seen, paint, blur)


def hail(rng: Generator, shot: Array, size: float) -> None:
    """Stark stones or flakes, all alike, and so thick that they run together in clumps that never come again."""
    extent, size = np.array(shot.shape[2:0:-1]), size * spread(rng, 0.6, 1.3)
    count = min(MOST_PARTICLES, 20 + int(extent.prod() / size**2 / spread(rng, 150, 1500)))
    starts, speed = rng.uniform(0, extent, (count, 2)), size * spread(rng, 4, 22)
    winds = speed * (heading(np.pi / 2 + rng.normal(0, 0.5)) + rng.normal(0, rng.uniform(0.05, 0.3), (count, 2)))
    thickness, opacity = np.full(count, size * spread(rng, 1.5, 4.5)), np.full(count, rng.uniform(0.7, 1.1))
    paint, blur = np.full(3, rng.uniform(225, 255)), rng.uniform(0.4, 0.9)
    for t, frame in enumerate(shot):
        sprinkle(frame, np.stack([(starts + winds * t) % extent] * 2, 1), thickness, opacity, paint, blur)


def drizzle(rng: Generator, shot: Array, size: float) -> None:
    """Rain of which most drops are barely seen, with a few near ones, and splashes where they land."""
    extent, usual = np.array(shot.shape[2:0:-1]), spread(rng, 25, 900)
    slant, length = np.pi / 2 + rng.normal(0, 0.2), max(size, 1) * spread(rng, 5, 45)
    strength, scatter, splashes = spread(rng, 0.12, 0.8), spread(rng, 0.01, 0.12), max(0, rng.uniform(-0.1, 0.5))
    width, blur = max(size, 1) * spread(rng, 0.7, 2), rng.uniform(0.5, 1.1)
    for frame in shot:
        count = rng.poisson(usual)
        nearness, starts = np.exp(rng.normal(0, 0.4, count)), rng.uniform(0, extent, (count, 2))
        lengths = length * nearness * np.where(rng.random(count) < splashes, 0.1, 1)
        runs = np.stack([starts, starts + lengths[:, None] * heading(slant + rng.normal(0, scatter, count))], 1)
        opacity = strength * np.exp(rng.normal(-0.4, 0.6, count))
        sprinkle(frame, runs, width * nearness, opacity, np.full(3, 250), blur)
        if dimples := rng.poisson(usual * splashes):  # on wet ground, each with the glint of its crown above it
            runs = rng.uniform(0, extent, (dimples, 1, 2)) + rng.normal(0, (1.5 * width, width / 2), (dimples, 3, 2))
            for lift, depth, tone in ((0, 0.35, 20), (2 * width, 0.2, 240)):
                opacity = rng.uniform(0, depth, dimples)
                sprinkle(frame, runs - (0, lift), np.full(dimples, 1.2 * width), opacity, np.full(3, tone), blur)


def lightning(rng: Generator, shot: Array, size: float) -> None:
    """Forked bolts, each of which lights the sky around it for a frame, and may strike again."""
    for _ in range(rng.integers(1, 4)):
        bolt = np.zeros(shot.shape[1:3], np.uint8)
        roots = [(somewhere(rng, shot), rng.normal(np.pi / 2, 0.9), size * spread(rng, 1, 5))]
        for _ in range(int(spread(rng, 1, 14))):
            root, angle, thickness = roots.pop(0)
            steps = heading(angle + rng.normal(0, 0.8, 16)) * size * spread(rng, 2, 14)
            points = np.vstack([root, root + np.cumsum(steps, 0)])
            stroke(bolt, points, thickness, int(min(255, 60 + 120 * thickness / size)))
            roots += [(points[rng.integers(17)], rng.normal(angle, 0.7), 0.6 * thickness) for _ in range(2)]
        first = rng.integers(len(shot))
        for frame in shot[first : first + rng.choice([1, 2, 2, 3])]:
            _shine(rng, frame, bolt * np.float32(rng.uniform(0.4, 1) / 255), size, np.array([235, 235, 255]))


def gunfire(rng: Generator, shot: Array, size: float) -> None:
    """A jagged flame on one frame, which lights what is near it."""
    muzzle, aim, reach = somewhere(rng, shot), rng.uniform(0, 7), size * spread(rng, 8, 50)
    for t in rng.permutation(len(shot))[: rng.integers(1, 4)]:
        flame, turns = np.zeros(shot.shape[1:3], np.uint8), np.linspace(0, 2 * np.pi, 18, endpoint=False)
        radii = reach * rng.uniform(0.25, 0.6, 18) * (1 + np.maximum(np.cos(turns), 0) ** 4 * rng.uniform(0, 3))
        cv2.fillPoly(flame, [(muzzle + radii[:, None] * heading(aim + turns)).astype(np.int32)], 255, cv2.LINE_AA)
        _shine(rng, shot[t], flame / np.float32(255), reach / 25, np.array([255, 240, rng.uniform(170, 240)]))


def _shine(rng: Generator, frame: Array, source: Array, size: float, paint: Array) -> None:
    """Lays a source of light, with its halo and the light that it throws."""
    for blur, brightest in (
        (spread(rng, 30, 120), spread(rng, 0.08, 0.9)),
        (spread(rng, 3, 10), spread(rng, 0.1, 0.6)),
    ):
        side = 1 + 2 * int(blur * size)
        glow = cv2.blur(cv2.blur(source, (side, side)), (side, side))
        glow *= np.clip(1 + 0.3 * clouds(rng, glow.shape, 14), 0, 2)
        lay(frame, 0, 0, np.clip(glow * np.float32(brightest / max(glow.max(), 1e-6)), 0, 1), paint)
    lay(frame, 0, 0, cv2.GaussianBlur(source, (0, 0), rng.uniform(0.5, 1.2)), paint)
