"""An infrared scan of simulated film, with the faults that real ones have."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from wetgate.array import Array
from wetgate.lab.simulation.distributions import spread
from wetgate.lab.simulation.film import shifted


@dataclass(frozen=True)
class Scanner:
    """Light runs from 0 to 1, and lengths are in pixels."""

    light: float = 0.85  # through clear film
    depth: float = 0.9  # share of it that opaque damage stops
    ghost: float = 0.1  # share of it that the picture's darkest red stops; near 1 for silver
    noise: float = 0.008
    blur: float = 0.8
    offset: tuple[float, float] = (1.2, -0.6)  # right and down
    falloff: float = 0.06  # share of the light lost in the corners

    @classmethod
    def any(cls, rng: Generator) -> Scanner:
        across, down = rng.uniform(-2.5, 2.5, 2)
        light, depth, ghost, blur, falloff = rng.uniform([0.5, 0.5, 0, 0.4, 0], [0.95, 1, 0.18, 1.2, 0.15])
        return cls(light, depth, ghost, spread(rng, 0.002, 0.015), blur, (across, down), falloff)

    def scan(self, rng: Generator, clean: Array, opacity: Array) -> Array:
        """(h, w) float32, of one frame's clean (h, w, channels) values and its (h, w) opacity."""
        down, across = (np.linspace(-1, 1, side, dtype=np.float32) ** 2 for side in opacity.shape)
        passed = (1 - self.ghost * (1 - clean[..., 0])) * (1 - self.depth * opacity)
        seen = shifted(cv2.GaussianBlur(passed.astype(np.float32), (0, 0), self.blur), *self.offset)
        lit = self.light * (1 - self.falloff * (down[:, None] + across) / 2) * seen
        return np.clip(lit + self.noise * rng.standard_normal(lit.shape, np.float32), 0, 1).astype(np.float32)
