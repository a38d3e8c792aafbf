"""Gives a fill back the grain that averaging took from it, matched in strength, size and colour to its surround."""

from __future__ import annotations

from functools import cache

import cv2
import numpy as np

from wetgate._compiled.kernels import STEADY, kernel
from wetgate.array import Array

SIZES = (0.3, 0.45, 0.6, 0.8, 1.0, 1.3)  # pixels: deviations of the blur that makes grain from white noise
TILE = 128
COARSE_KEPT = 0.1  # of the grain's lowest frequencies. Those the eye would take for a new blemish.
FINE, BROAD, CHROMA = range(3)  # the three strengths of a grain, as `measure_grain` gives them
LEAST_SAMPLES = 8  # with fewer, no grain is measured


def grain_like(values: Array, known: Array, rows: Array, columns: Array, seed: int) -> Array:
    """(n, channels) of grain at the given pixels, like that where `known` is set in `values` (h, w, channels)."""
    strengths = np.array([measure_grain(values, known)], np.float32)
    return synthesise_grain(strengths, np.zeros(len(rows), np.int32), rows, columns, seed, values.shape[2])


def synthesise_grain(strengths: Array, sites: Array, rows: Array, columns: Array, seed: int, channels: int) -> Array:
    """(n, channels) of grain at n pixels, each in a site that has a row of `strengths`."""
    (textures, coarseness), (fine, broad, _) = _textures(), strengths.T
    sizes = np.abs(np.log(coarseness * ((fine + 1e-9) / (broad + 1e-9))[:, None])).argmin(1)
    return _sampled(
        textures,
        sizes,
        strengths,
        sites,
        rows + 37 * seed % TILE,
        columns + (59 * seed + seed // TILE) % TILE,
        channels,
    )


@kernel(nogil=True, fastmath=STEADY)
def _sampled(
    textures: Array, sizes: Array, strengths: Array, sites: Array, rows: Array, columns: Array, channels: int
) -> Array:
    grain = np.empty((len(rows), channels), np.float32)
    for j in range(len(rows)):
        site, y, x = np.uint32(sites[j]), np.uint32(rows[j] % TILE), np.uint32(columns[j] % TILE)
        size = np.uint32(sizes[site])
        for c in range(channels):
            grain[j, c] = (
                strengths[site, FINE] * textures[size, y, x, 0] + strengths[site, CHROMA] * textures[size, y, x, 1 + c]
            )
    return grain


@cache
def _textures() -> tuple[Array, Array]:
    """For each size: a tiling texture of unit strength (one shared plane, three of colour), and broad over fine."""
    white = np.random.default_rng(0).standard_normal((TILE, TILE, 4), np.float32)
    white[..., 1:] -= white[..., 1:].mean(2, keepdims=True)
    tiled, middle, everywhere = (
        np.pad(white, ((8, 8), (8, 8), (0, 0)), "wrap"),
        np.s_[8:-8, 8:-8],
        np.ones((48, 48), bool),
    )
    textures, coarseness = [], []
    for size in SIZES:
        grain = cv2.GaussianBlur(tiled, (0, 0), size)
        texture = (grain - (1 - COARSE_KEPT) * cv2.GaussianBlur(grain, (0, 0), 0.5 + size))[middle]
        fine, broad, _ = measure_grain(grain[:48, :48, :1].copy(), everywhere)
        shared, tinted = (measure_grain(texture[:48, :48, part].copy(), everywhere) for part in (np.s_[:1], np.s_[1:]))
        textures.append(texture / np.array([shared[FINE], *[tinted[CHROMA]] * 3], np.float32))
        coarseness.append(broad / fine)
    return np.stack(textures), np.array(coarseness)


@kernel(nogil=True, fastmath=STEADY)
def measure_grain(values: Array, known: Array) -> tuple[float, float, float]:
    """Typical mixed second differences: of brightness one and two pixels apart, and of colour. Edges hardly count."""
    height, width, channels = values.shape
    stride = max(1, int(np.sqrt(np.count_nonzero(known) / 200)))
    found, count = np.empty((3, (height // stride + 1) * (width // stride + 1)), np.float32), 0
    for y in range(2, height - 2, stride):
        for x in range(2, width - 2, stride):
            if not (known[y, x] and known[y - 2, x - 2] and known[y - 2, x + 2]):
                continue
            if not (known[y + 2, x - 2] and known[y + 2, x + 2] and known[y - 2, x] and known[y + 2, x]):
                continue
            if not (known[y, x - 2] and known[y, x + 2]):
                continue
            for d in (1, 2):
                total = last = 0.0
                for c in range(channels):
                    corners = (
                        values[y - d, x - d, c]
                        + values[y - d, x + d, c]
                        + values[y + d, x - d, c]
                        + values[y + d, x + d, c]
                    )
                    sides = values[y - d, x, c] + values[y + d, x, c] + values[y, x - d, c] + values[y, x + d, c]
                    last = corners - 2 * sides + 4 * values[y, x, c]
                    total += last / channels
                found[FINE if d == 1 else BROAD, count] = abs(total)
                if d == 1:
                    found[CHROMA, count] = abs(last - total)
            count += 1
    if count < LEAST_SAMPLES:
        return 0.0, 0.0, 0.0
    typical = np.zeros(3)
    for k in range(3):
        limit = np.inf
        for _ in range(3):
            total = 0.0
            for j in range(count):
                total += min(found[k, j], limit)
            typical[k], limit = total / count, 2.5 * total / count
    return typical[FINE], typical[BROAD], typical[CHROMA]
