"""Makes a clean shot look like scanned film: all that a restorer must leave alone."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from wetgate.array import Array
from wetgate.lab.simulation.distributions import clouds, spread


@dataclass(frozen=True)
class Look:
    """Tones run from 0 to 1, and lengths are in pixels."""

    grey: bool = False
    gamma: float = 1.0
    tones: tuple[float, float] = (0.0, 1.0)  # the picture's own black and white: damage can lie far beyond
    softness: float = 0.0
    weave: float = 0.5
    flicker: float = 0.015
    local_flicker: float = 0.0
    dye_flicker: float = 0.0  # of each colour on its own, as faded dyes have
    grain: float = 0.014
    grain_size: float = 0.6
    streaks: float = 0.0  # of wear too fine to tell apart, against the grain
    colour_grain: float = 0.5  # against the grain that all channels share

    @classmethod
    def any(cls, rng: Generator, large: bool = False) -> Look:
        """A `large` scan most often resolves more than the lens did, and shows the grain coarse."""
        resolved = large and rng.random() < 0.6
        return cls(
            grey=bool(rng.random() < 0.5),
            gamma=spread(rng, 0.65, 1.8),
            tones=(rng.uniform(0, 0.4), rng.uniform(0.6, 1)) if rng.random() < 0.3 else (0.0, 1.0),
            softness=rng.uniform(0.6, 1.8) if resolved else rng.choice([0, 0, rng.uniform(0.4, 1.3)]),
            weave=spread(rng, 0.08, 8 if resolved else 1.6),
            flicker=spread(rng, 0.003, 0.07),
            local_flicker=rng.choice([0, 0, spread(rng, 0.005, 0.07)]),
            dye_flicker=rng.choice([0, 0, spread(rng, 0.004, 0.05)]),
            grain=spread(rng, 0.008 if resolved else 0.003, 0.036),
            grain_size=rng.uniform(0.5, 1.6) if resolved else rng.choice([0.3, 0.6, 0.6, rng.uniform(0.4, 1.3)]),
            streaks=rng.choice([0, 0, 0, rng.uniform(0, 0.7)]),
            colour_grain=rng.uniform(0, 1),
        )


def exposed(rng: Generator, shot: Array, look: Look) -> Array:
    """(count, h, w, 1 or 3) float32 film, from a uint8 RGB shot."""
    count, height, width = shot.shape[:3]
    channels = 1 if look.grey else 3
    curve = (look.tones[0] + np.ptp(look.tones) * np.linspace(0, 1, 256) ** look.gamma).astype(np.float32)
    grain = _grain(rng, (height + 64, width + 64, channels), look)
    film = np.empty((count, height, width, channels), np.float32)
    for t, frame in enumerate(shot):
        frame = cv2.LUT(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) if look.grey else frame, curve)
        if look.softness:
            frame = cv2.GaussianBlur(frame, (0, 0), look.softness)
        frame = shifted(frame, *rng.normal(0, look.weave, 2))
        light = 1 + look.flicker * (rng.normal() + 0.4 * clouds(rng, (height, width), 2))
        if look.local_flicker:
            light += look.local_flicker * clouds(rng, (height, width), spread(rng, 3, 12))
        dyes = rng.normal(0, look.dye_flicker, channels) if look.dye_flicker and not look.grey else np.zeros(channels)
        frame = np.clip(frame * cv2.merge([light + float(each) for each in dyes]), 0, 1).reshape(film.shape[1:])
        top, left = (23 * t) % 64, (37 * t + 11 * (t // 64)) % 64
        midtones = 0.5 + 2.4 * frame * (1 - frame)
        sheet = grain[top : top + height, left : left + width][:: 1 - t // 2 % 2 * 2, :: 1 - t % 2 * 2]
        film[t] = frame + sheet * midtones
    return np.clip(film, 0, 1, out=film)


def shifted(frame: Array, dx: float, dy: float) -> Array:
    matrix = np.array([[1, 0, dx], [0, 1, dy]], float)
    moved = cv2.warpAffine(frame, matrix, frame.shape[1::-1], flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
    return moved.reshape(frame.shape)


def _grain(rng: Generator, shape: tuple[int, int, int], look: Look) -> Array:
    """One sheet, which each frame reads turned and shifted: drawing it afresh would be most of the time taken."""
    noise: Array = rng.standard_normal((*shape[:2], 1), np.float32)
    if look.streaks:
        wear = rng.standard_normal((max(2, shape[0] // 20), shape[1]), np.float32)
        noise += np.float32(look.streaks) * cv2.resize(wear, shape[1::-1])[..., None]
    if shape[2] > 1:
        noise = noise + np.float32(look.colour_grain) * rng.standard_normal(shape, np.float32)
    noise = cv2.GaussianBlur(noise, (0, 0), look.grain_size).reshape(shape)
    return noise * np.float32(look.grain / noise[::4].std())
