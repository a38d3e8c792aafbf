"""The cheap first look: where is this picture outside the range of its two nearest neighbours?

This is the simplified rank-order detector of Licsár's paper, on flicker-matched, motion-compensated sketches,
with its threshold set by the noise that the neighbours show.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numba import njit

from wetgate.dirt.blobs import Blobs, blobs_of
from wetgate.kernels import STEADY
from wetgate.repair import Array
from wetgate.timeline.scene import Scene

SEED_NOISE = 2.4  # deviations of the smoothed difference between neighbours
SEED_CONTRAST = 0.024  # of the contrast: nothing fainter can be seen
EDGE_SHARE = 0.65  # of the seed's threshold: where a blob ends
MOST_BLOBS = 1500


class Unmoved(NamedTuple):
    """The two nearest neighbours as they stand, in a form that a kernel can read."""

    lumas: tuple[Array, Array]
    flows: tuple[Array, Array]
    lifts: tuple[Array, Array]
    gains: tuple[float, float]


@dataclass(frozen=True)
class Screening:
    """Pictures are the size of the scene's sketch."""

    aligned: tuple[Array, Array]  # the two nearest neighbours
    unmoved: Unmoved
    spikes: Array  # how far the picture lies above (+) or below (-) both
    noise: float  # deviation of the smoothed difference from a neighbour, where motion holds
    seed: float  # the least spike that starts a blob
    blobs: Blobs


def screen(scene: Scene) -> Screening:
    """The scene needs two neighbours."""
    sketch = scene.sketch
    first, second = (neighbour.aligned_luma() for neighbour in scene.neighbours[:2])
    above = [cv2.GaussianBlur(cv2.subtract(sketch.luma, each), (3, 3), 0) for each in (first, second)]
    stride = max(1, round(np.sqrt(sketch.luma.size / 4000)))
    noise = max(min(_deviation(each[::stride, ::stride]) for each in above), sketch.grain / 4)
    spikes = _lesser(*above)
    seed = float(np.hypot(SEED_NOISE * noise, SEED_CONTRAST * sketch.contrast))
    blobs = blobs_of(spikes, seed, EDGE_SHARE * seed)
    blobs = blobs.only(np.argsort(-blobs.mass, kind="stable")[:MOST_BLOBS])
    parts = ((n.picture.sketch.luma, n.flow.grid, n.flicker.lift, n.flicker.gain) for n in scene.neighbours[:2])
    return Screening((first, second), Unmoved(*zip(*parts, strict=True)), spikes, noise, seed, blobs)


def _deviation(differences: Array) -> float:
    live = np.abs(differences[np.abs(differences) > 1e-5])  # bars and clipped highlights do not count
    return 1.48 * float(np.median(live)) if len(live) > differences.size / 4 else 0.0


@njit(cache=True, nogil=True, fastmath=STEADY)
def _lesser(first: Array, second: Array) -> Array:
    """Whichever is nearer zero, or zero where their signs differ. Overwrites `first`."""
    a, b, zero = first.reshape(-1), second.reshape(-1), np.float32(0)
    for i in range(len(a)):
        a[i] = max(min(a[i], b[i]), zero) + min(max(a[i], b[i]), zero)
    return first
