"""Random quantities that the simulator draws again and again."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.random import Generator

from wetgate.array import Array


def spread(rng: Generator, low: float, high: float) -> float:
    """Between two positive limits, as likely in one octave as in any other."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def clouds(rng: Generator, shape: tuple[int, int], cells: float) -> Array:
    """A smooth float32 field of deviation about 1, with this many bumps along its longer side."""
    coarse = [max(2, round(cells * side / max(shape))) for side in shape]
    return cv2.resize(rng.standard_normal(coarse, np.float32), shape[::-1], interpolation=cv2.INTER_CUBIC)


def wobble(rng: Generator, count: int, knots: int) -> Array:
    """`count` values that drift smoothly through this many random ones of deviation 1."""
    return clouds(rng, (1, count), knots)[0]


def colour(rng: Generator) -> Array:
    """RGB from 0 to 1: often near black or white, seldom saturated."""
    tint = rng.normal(0, rng.choice([0.02, 0.1, 0.3]), 3)
    return np.clip(rng.beta(0.6, 0.6) + tint, 0, 1).astype(np.float32)
