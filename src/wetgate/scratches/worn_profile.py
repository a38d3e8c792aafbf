"""The cross-section of a worn scratch: a groove from bell-shaped to square, and on each side a ridge of the opposite
tone, where the emulsion was ploughed up."""

from __future__ import annotations

import numpy as np

from wetgate.array import Array

HALF_WIDTH, SQUARENESS, LEFT, RIGHT, APART, COLOUR = range(6)  # of a shape. The first two and APART are logarithms.
SHAPE_STD = np.array([0.08, 0.25, 0.012, 0.012, 0.04])
USUAL_APART = 2.1  # half widths, from the groove to a ridge
STEPS = 16  # entries of a table for each pixel


def profile_tables(shapes: Array, reach: int) -> Array:
    """(shapes, 2, entries): the groove and its ridges, from -`reach` to `reach` pixels."""
    half, squareness, left, right, apart = shapes.T[:COLOUR, :, None].astype(np.float32)
    places = np.arange(-reach * STEPS, reach * STEPS + 1, dtype=np.float32) / STEPS / np.exp(half)
    bells = np.abs(places + USUAL_APART * np.exp(apart) * np.array([0, 1, -1], np.float32)[:, None, None])
    groove = np.exp2(-np.exp(np.minimum(2 * np.exp(squareness) * np.log(bells[0] + 1e-6), 4)))
    on_left, on_right = np.exp2(-(np.minimum(bells[1:], 7) ** 2))
    return np.stack([groove, left * on_left + right * on_right], 1)


def read_tables(tables: Array, away: Array) -> Array:
    """At these distances from the groove's middle, in pixels."""
    return tables.take((away * STEPS + tables.shape[-1] / 2).astype(np.intp), -1, mode="clip")
