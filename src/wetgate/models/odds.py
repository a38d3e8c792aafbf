"""Between a confidence and its log odds."""

import numpy as np

from wetgate.array import Array

SUREST = 0.002  # a confidence is held this far from 0 and 1, so that evidence can overturn it


def log_odds(confidence: Array) -> Array:
    held = np.clip(confidence, SUREST, 1 - SUREST)
    return np.log(held / (1 - held)).astype(np.float32)


def chance(odds: Array) -> Array:
    return (1 + np.tanh(odds / 2)) / 2
