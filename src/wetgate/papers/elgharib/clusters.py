"""The colours that might lie under each pixel of a hole: a few Gaussians fitted to the nearest clean pixels.

Follows Elgharib, section 3.2: a circle grows until it holds enough clean samples, which are quantised by
splitting the cluster of greatest variance across its principal axis, again and again. A sample is
clean if it lies under none of the damage that is being repaired.
"""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from wetgate._compiled.kernels import kernel
from wetgate.array import Array

SAMPLES = 100  # the paper's M_u
CLUSTERS = 4  # the paper's M_c
SEARCH = 16  # pixels beyond the nearest clean one within which the samples are sought


class Gaussians(NamedTuple):
    """k of them for each of n pixels."""

    means: Array  # (n, k, 3)
    covariances: Array  # (n, k, 3, 3)
    shares: Array  # (n, k) of the samples; 0 for a cluster that could not be formed


def nearby_colours(picture: Array, hole: Array, clean: Array) -> Gaussians:
    """For the pixels that `hole` (h, w) marks in float64 (h, w, 3), in reading order. Some pixel must be `clean`."""
    depths = cv2.distanceTransform((~clean).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)[hole]
    shifts, lengths = _circle(SEARCH * (int(depths.max(initial=0)) // SEARCH + 2))
    firsts, lasts = np.searchsorted(lengths, depths - 0.01), np.searchsorted(lengths, depths + SEARCH)
    shape = (len(depths), CLUSTERS)
    found = Gaussians(np.zeros((*shape, 3)), np.zeros((*shape, 3, 3)), np.zeros(shape))
    _gather(picture, clean, np.ascontiguousarray(np.argwhere(hole)), shifts, firsts, lasts, SAMPLES, *found)
    return found


@lru_cache(4)
def _circle(radius: int) -> tuple[Array, Array]:
    """Every shift up to `radius` along each axis, shortest first, and its length."""
    shifts = np.indices((2 * radius + 1,) * 2).reshape(2, -1).T - radius
    lengths = np.hypot(*shifts.T)
    order = np.argsort(lengths, kind="stable")
    return np.ascontiguousarray(shifts[order]), lengths[order]


@kernel(nogil=True)
def _gather(
    picture: Array,
    clean: Array,
    pixels: Array,
    shifts: Array,
    firsts: Array,
    lasts: Array,
    wanted: int,
    means: Array,
    covariances: Array,
    shares: Array,
) -> None:
    samples, clusters = np.empty((wanted, 3)), shares.shape[1]
    axes, spreads = np.empty((clusters, 3)), np.empty(clusters)
    starts, stops = np.zeros(clusters, np.int64), np.zeros(clusters, np.int64)
    for n in range(len(pixels)):
        count = 0
        for s in range(firsts[n], lasts[n]):
            y, x = pixels[n, 0] + shifts[s, 0], pixels[n, 1] + shifts[s, 1]
            if 0 <= y < clean.shape[0] and 0 <= x < clean.shape[1] and clean[y, x]:
                for c in range(3):
                    samples[count, c] = picture[y, x, c]
                count += 1
                if count == wanted:
                    break
        starts[0], stops[0], widest = 0, count, 0
        for k in range(clusters):
            if k:  # the samples on the far side of the widest cluster's mean move to its end, and become cluster k
                for j in range(k):
                    widest = j if spreads[j] > spreads[widest] else widest
                split = starts[widest]
                for s in range(starts[widest], stops[widest]):
                    side = 0.0
                    for c in range(3):
                        side += (samples[s, c] - means[n, widest, c]) * axes[widest, c]
                    if side <= 0:
                        for c in range(3):
                            samples[s, c], samples[split, c] = samples[split, c], samples[s, c]
                        split += 1
                starts[k], stops[k], stops[widest] = split, stops[widest], split
            for j in (widest, k):
                spreads[j] = _describe(samples[starts[j] : stops[j]], means[n, j], covariances[n, j], axes[j])
                shares[n, j] = (stops[j] - starts[j]) / count


@kernel(nogil=True)
def _describe(samples: Array, mean: Array, covariance: Array, axis: Array) -> float:
    """Fills in the other arguments, and returns the variance along the principal axis."""
    share = 1 / max(len(samples), 1)
    r = g = b = rr = rg = rb = gg = gb = bb = 0.0
    for s in range(len(samples)):
        x, y, z = samples[s, 0], samples[s, 1], samples[s, 2]
        r, g, b = r + x, g + y, b + z
        rr, rg, rb, gg, gb, bb = rr + x * x, rg + x * y, rb + x * z, gg + y * y, gb + y * z, bb + z * z
    r, g, b = r * share, g * share, b * share
    rr, rg, rb = rr * share - r * r, rg * share - r * g, rb * share - r * b
    gg, gb, bb = gg * share - g * g, gb * share - g * b, bb * share - b * b
    mean[0], mean[1], mean[2] = r, g, b
    covariance[0, 0], covariance[1, 1], covariance[2, 2] = rr, gg, bb
    covariance[0, 1] = covariance[1, 0] = rg
    covariance[0, 2] = covariance[2, 0] = rb
    covariance[1, 2] = covariance[2, 1] = gb
    x, y, z, variance = 0.8, 0.5, 0.33, 0.0
    for _ in range(6):  # the power method
        x, y, z = rr * x + rg * y + rb * z, rg * x + gg * y + gb * z, rb * x + gb * y + bb * z
        variance = np.sqrt(x * x + y * y + z * z)
        x, y, z = x / (variance + 1e-12), y / (variance + 1e-12), z / (variance + 1e-12)
    axis[0], axis[1], axis[2] = x, y, z
    return variance
