"""Weather, fire, water and light: real picture made of many small or brief things. Drawn on a uint8 RGB shot in place.

Except for rain and a flash, each thing lasts for several frames and moves as it would, which tells it from dirt.
"""

from __future__ import annotations

import cv2
import numpy as np
from numpy.random import Generator

from wetgate.array import Array
from wetgate.lab.simulation.distributions import clouds, colour, spread
from wetgate.lab.simulation.drawing import flight, heading, lay, somewhere, sprinkle, stroke


def rain(rng: Generator, shot: Array, size: float) -> None:
    """Parallel streaks, new on every frame."""
    count, (height, width) = int(spread(rng, 15, 300)), shot.shape[1:3]
    slant, length = np.pi / 2 + rng.normal(0, 0.3), size * spread(rng, 7, 40)
    paint, strength, thickness = np.full(3, rng.uniform(200, 255)), rng.uniform(0.25, 1), rng.choice([1, 1, 2])
    for frame in shot:
        cover = np.zeros((height, width), np.uint8)
        for start in rng.uniform(0, (width, height), (rng.poisson(count), 2)):
            ends = np.stack([start, start + length * rng.uniform(0.7, 1.3) * heading(slant + rng.normal(0, 0.03))])
            stroke(cover, ends, thickness * size, int(rng.integers(150, 256)))
        lay(frame, 0, 0, cv2.GaussianBlur(cover * np.float32(strength / 255), (3, 3), 0.6), paint)


def snow(rng: Generator, shot: Array, size: float) -> None:
    """Flakes, or dark ash, swaying on one wind. The nearer are larger and faster."""
    count, extent = int(spread(rng, 20, 300)), np.array(shot.shape[2:0:-1])
    nearness, starts = rng.uniform(0.6, 1.3, count) ** 2, rng.uniform(0, extent, (count, 2))
    wind = size * spread(rng, 1.5, 14) * heading(np.pi / 2 + rng.normal(0, 0.6))
    sway, pace, phases = size * spread(rng, 0.5, 6), spread(rng, 0.2, 0.7), rng.uniform(0, 7, (count, 2))
    thickness, opacity = size * spread(rng, 1.5, 5) * nearness, rng.uniform(0.5, 1) * rng.uniform(0.5, 1, count)
    paint = np.full(3, rng.uniform(215, 255) if rng.random() < 0.75 else rng.uniform(10, 70))
    shutter, blur = rng.uniform(0, 0.5), size * rng.uniform(0.5, 1.1)
    for t, frame in enumerate(shot):
        places = (starts + nearness[:, None] * (wind * t + sway * np.sin(pace * t + phases))) % extent
        runs = np.stack([places, places + shutter * nearness[:, None] * wind], 1)
        sprinkle(frame, runs, thickness, opacity, paint, blur)


def sparks(rng: Generator, shot: Array, size: float) -> None:
    """From a grinder or a fire: thin, hot, and drawn out by the shutter."""
    paint = np.array([255, rng.uniform(190, 255), rng.uniform(90, 230)])
    _spray(rng, shot, size * spread(rng, 4, 25), size * spread(rng, 1, 2.5), rng.uniform(0.3, 0.6), paint)


def splash(rng: Generator, shot: Array, size: float) -> None:
    """Drops of water, or clods of earth."""
    paint = np.full(3, rng.uniform(200, 255) if rng.random() < 0.7 else rng.uniform(15, 80))
    _spray(rng, shot, size * spread(rng, 3, 16), size * spread(rng, 1.5, 6), rng.uniform(0, 0.3), paint)


def water(rng: Generator, shot: Array, size: float) -> None:
    """A patch of glints that ride on ripples, each swelling and dying over a few frames."""
    count, reach = int(spread(rng, 40, 400)), size * spread(rng, 30, 160)
    places = somewhere(rng, shot) + rng.normal(0, reach, (count, 2)) * (1, rng.uniform(0.15, 0.5))
    current, bob = rng.normal(0, size, 2) * (1.5, 0.3), size * rng.uniform(0.3, 2)
    paces, phases = spread(rng, 0.4, 1.1) * rng.uniform(0.7, 1.3, count), rng.uniform(0, 7, count)
    lengths = size * spread(rng, 1, 8) * rng.uniform(0.3, 1.5, count)
    thickness = size * spread(rng, 1, 3) * rng.uniform(0.6, 1.4, count)
    for t, frame in enumerate(shot):
        swell = np.sin(paces * t + phases)
        centres = places + current * t + bob * heading(paces * t + phases)
        halves = np.outer(lengths * swell / 2, (1, 0))
        runs = np.stack([centres - halves, centres + halves], 1)
        sprinkle(frame, runs, thickness, swell, np.full(3, 255), 0.6 * size)


def smoke(rng: Generator, shot: Array, size: float) -> None:
    """A puff of smoke, steam or dust that drifts, spreads and churns."""
    side, cells = size * spread(rng, 40, 260), spread(rng, 4, 14)
    course, growth = flight(rng, shot, size * spread(rng, 1, 10)), rng.uniform(0, 0.8)
    billows = [clouds(rng, (64, 64), cells) + 0.4 * clouds(rng, (64, 64), 2.5 * cells) for _ in range(2)]
    churn, density, paint = spread(rng, 0.1, 0.6), rng.uniform(0.3, 1), np.full(3, 255 * colour(rng).mean())
    envelope = np.outer(np.hanning(64), np.hanning(64))
    for t, frame in enumerate(shot):
        field = np.cos(churn * t) * billows[0] + np.sin(churn * t) * billows[1]
        across = side * (1 + growth * t / len(shot))
        cover = cv2.resize(density * np.clip(envelope * (0.8 + 0.6 * field), 0, 1), (round(across),) * 2)
        left, top = np.rint(course(t) - across / 2).astype(int)
        lay(frame, top, left, cover.astype(np.float32), paint)


def lamps(rng: Generator, shot: Array, size: float) -> None:
    """A row of bulbs, signals or lit windows, which blink or chase. Each stays on for two frames or more."""
    count, diameter = int(spread(rng, 1, 16)), size * spread(rng, 2.5, 12)
    course, step = flight(rng, shot, size * spread(rng, 0.05, 3)), diameter * rng.uniform(1.6, 5)
    row = np.arange(count)[:, None] * step * heading(rng.choice([0, rng.uniform(0, 7)]))
    period, phases = rng.uniform(4, 12), rng.random() + np.arange(count) * rng.choice([0, 0.25, 0.5])
    paint, blur = 255 * np.maximum(colour(rng), (1, 0.5, 0.2)), diameter * rng.uniform(0.08, 0.25)
    unlit = rng.uniform(0, 0.25)
    for t, frame in enumerate(shot):
        glow = np.clip(0.5 + 2 * np.sin(2 * np.pi * (t / period + phases)), unlit, 1)
        sprinkle(frame, np.stack([course(t) + row] * 2, 1), np.full(count, diameter), glow, paint, blur)


def flash(rng: Generator, shot: Array, size: float) -> None:
    """Light on one frame, over all of it or a large part, with a soft or a hard edge."""
    frame, (height, width) = shot[rng.integers(len(shot))], shot.shape[1:3]
    cover: Array = np.zeros((height, width), np.float32)
    centre, sides = rng.uniform(0, (width, height)), width * spread(rng, 0.17, 1.5) * rng.uniform(1, 1.5, 2)
    outline = centre.tolist(), sides.tolist(), 0
    if rng.random() < 0.6:
        cv2.ellipse(cover, outline, 1, -1)
    else:
        cv2.fillConvexPoly(cover, cv2.boxPoints(outline).astype(np.int32), 1)
    edge = 1 + int(size * spread(rng, 0.5, 60))
    cover = cv2.blur(cv2.blur(cover, (edge, edge)), (edge, edge))
    lay(frame, 0, 0, cover, np.minimum(frame * np.float32(rng.uniform(1, 1.8)) + rng.uniform(10, 110), 255))


def _spray(rng: Generator, shot: Array, speed: float, thickness: float, shutter: float, paint: Array) -> None:
    """Particles thrown from one place, steadily or in a burst, which fall and fade."""
    life, source, fan = rng.uniform(5, 14), somewhere(rng, shot), spread(rng, 0.15, 1.5)
    count = int(spread(rng, 2, 12) * life)
    burst = rng.uniform(-life / 2, len(shot) / 2) + rng.normal(0, 0.7, count)
    births = burst if rng.random() < 0.4 else rng.uniform(-life, len(shot), count)
    angles = -np.pi / 2 + rng.normal(0, 0.7) + rng.normal(0, fan, count)
    velocities = speed * rng.uniform(0.4, 1.3, (count, 1)) * heading(angles)
    gravity, widths = np.array([0, speed * rng.uniform(0.03, 0.2)]), thickness * rng.uniform(0.6, 1.4, count)
    blur = rng.uniform(0.5, 0.9)
    for t, frame in enumerate(shot):
        ages = (t - births)[:, None, None] + np.array([[0], [shutter]])
        runs = source + velocities[:, None] * ages + gravity * ages**2 / 2
        sprinkle(frame, runs, widths, (t >= births) * 2 * (1 - (t - births) / life), paint, blur)
