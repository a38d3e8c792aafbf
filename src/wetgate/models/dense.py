"""Runs a network that maps planes of any size to planes of that size."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from wetgate.array import Array
from wetgate.models.networks import Network

MULTIPLE = 16  # pixels: the networks' coarsest level, of which each side must be a whole number


def mapped(network: Network, planes: Sequence[Array] | Array) -> Array:
    """(outputs, h, w), from float32 (h, w) planes."""
    height, width = planes[0].shape
    padded = np.pad(planes, ((0, 0), (0, -height % MULTIPLE), (0, -width % MULTIPLE)), "edge")
    return network(padded[None])[0, :, :height, :width]
