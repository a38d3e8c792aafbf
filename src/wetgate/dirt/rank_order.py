"""The cheap first stage: where is this picture outside the range of its two nearest neighbours?

This is the simplified rank-order detector of Licsár's paper, on flicker-matched, motion-compensated proxies,
with its threshold set by the noise that the neighbours show.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from wetgate._compiled.kernels import STEADY, kernel
from wetgate.array import Array
from wetgate.dirt.blobs import Blobs, blobs_of
from wetgate.dirt.moments import direction_histogram
from wetgate.timeline.window import NeighbourArrays, TemporalWindow

SEED_NOISE = 2.4  # deviations of the smoothed difference between neighbours
SEED_CONTRAST = 0.024  # of the contrast: nothing fainter can be seen
EDGE_SHARE = 0.65  # of the seed's threshold: where a blob ends
MOST_BLOBS = 1500


@dataclass(frozen=True)
class RankOrder:
    """Pictures are the size of the proxy."""

    changes: tuple[Array, Array]  # the two nearest neighbours, aligned, less this picture
    unaligned: NeighbourArrays
    spikes: Array  # how far the picture lies above (+) or below (-) both
    noise: float  # deviation of the smoothed difference from a neighbour, where motion holds
    seed: float  # the least spike that starts a blob
    blobs: Blobs
    streaks: Array  # how many of them lie each way, as `moments.direction_histogram` counts


def rank_order(window: TemporalWindow) -> RankOrder:
    """The window needs two neighbours."""
    proxy = window.proxy
    first, second = (neighbour.warped_difference(proxy.luma) for neighbour in window.neighbours[:2])
    spikes, samples = _spikes(first, second, max(1, round(np.sqrt(proxy.luma.size / 3000))))
    noise = max(min(map(_deviation, samples)), proxy.grain / 4)
    seed = float(np.hypot(SEED_NOISE * noise, SEED_CONTRAST * proxy.contrast))
    blobs = blobs_of(spikes, seed, EDGE_SHARE * seed)
    blobs = blobs.only(np.argsort(-blobs.mass, kind="stable")[:MOST_BLOBS])
    return RankOrder(
        (first, second), NeighbourArrays.of(window), spikes, noise, seed, blobs, direction_histogram(blobs)
    )


def _deviation(differences: Array) -> float:
    sizes = np.sort(np.abs(differences))
    live = sizes[np.searchsorted(sizes, 1e-5) :]  # bars and clipped highlights do not count
    return 1.48 * float(live[len(live) // 2]) if len(live) > len(sizes) / 4 else 0.0


@kernel(nogil=True, fastmath=STEADY)
def _spikes(first: Array, second: Array, stride: int) -> tuple[Array, Array]:
    """Of two changes, each smoothed over 3 x 3 and negated: whichever is nearer zero, or zero where their signs
    differ. Also every `stride`th of each."""
    (height, width), zero = first.shape, np.float32(0)
    spikes, samples = np.empty_like(first), np.empty((2, -(-height // stride), -(-width // stride)), np.float32)
    summed, smooth = np.empty(width + 2, np.float32), np.empty((2, width), np.float32)
    for y in range(height):
        up, down = max(y - 1, 0), min(y + 1, height - 1)
        for k, other in enumerate((first, second)):
            for x in range(width):
                summed[x + 1] = other[up, x] + other[down, x] + (other[y, x] + other[y, x])
            summed[0], summed[-1] = summed[1], summed[-2]
            for x in range(width):
                smooth[k, x] = (summed[x] + summed[x + 2] + (summed[x + 1] + summed[x + 1])) * np.float32(-1 / 16)
            if y % stride == 0:
                for x in range(samples.shape[2]):
                    samples[k, y // stride, x] = smooth[k, x * stride]
        for x in range(width):
            a, b = smooth[0, x], smooth[1, x]
            spikes[y, x] = max(min(a, b), zero) + min(max(a, b), zero)
    return spikes, samples.reshape(2, -1)
