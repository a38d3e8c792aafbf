"""Tests for consensus among a hole's neighbours: with the picture around it, and with each other inside it.

Where they agree, what lay under the dirt is known. This is worked out in the proxy, on *tiles*: the hole's box
with a margin, laid flat, and smoothed so that grain counts for little. Each neighbour moves as one piece.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numba import njit

from wetgate._compiled.kernels import INLINE, STEADY, kernel
from wetgate.array import Array
from wetgate.fill.holes import HolePixels
from wetgate.fill.push_pull import push_pull
from wetgate.motion.refine import POINTS, shifts_at
from wetgate.motion.sampling import read_grid
from wetgate.timeline.window import MOST_NEIGHBOURS, NeighbourArrays, TemporalWindow

RING = 3  # pixels of the proxy around a hole, on which its neighbours are matched and compared
MARGIN = RING + 3  # of a tile, whose outermost pixels are spoilt by smoothing
LEAST_RING = 8  # pixels
TOLERANCE_GRAIN, TOLERANCE_CONTRAST = 1.5, 0.015  # how far apart two tones may be and agree, on flat picture
TOLERANCE_SHIFT = 0.3  # pixels of the proxy: and by how much more they may seem to be moved
OUTLIER = 1.5  # tolerances from the tones around it, beyond which a disputed pixel has no source
MOST_OFF = 0.1  # share of the ring on which the neighbours may agree on another tone than the picture's
OWN = MOST_NEIGHBOURS  # the picture's tile, which follows theirs
ABSENT = 1e6  # the tone of a neighbour that there is not, times its number

Single = np.float32


class Consensus(NamedTuple):
    """The first two are for each pixel of the holes, and the others for each hole. All are 0 without consensus."""

    source_mask: Array  # uint8: a bit for each neighbour that shows what lay there
    strays: Array  # how far the picture itself is from them, in tolerances
    found: Array  # bool
    moves: Array  # (MOST_NEIGHBOURS, holes, 2): (dy, dx) in whole pixels of the frame
    lifts: Array  # (MOST_NEIGHBOURS, holes): to add to each neighbour's values, after its gain
    rings: Array  # (holes, 2, POINTS): rows and columns in the proxy


def consensus_of(window: TemporalWindow, holes: HolePixels) -> Consensus:
    proxy, count, pixels = window.proxy, len(holes.bounds) - 1, len(holes.rows)
    result = Consensus(
        np.zeros(pixels, np.uint8),
        np.zeros(pixels, np.float32),
        np.zeros(count, bool),
        np.zeros((MOST_NEIGHBOURS, count, 2), np.int32),
        np.zeros((MOST_NEIGHBOURS, count), np.float32),
        np.zeros((count, 2, POINTS), np.int32),
    )
    tolerance = np.float32(np.hypot(TOLERANCE_GRAIN * proxy.grain, TOLERANCE_CONTRAST * proxy.contrast))
    _find_consensus(
        holes,
        proxy.luma,
        NeighbourArrays.of(window),
        len(window.neighbours[:MOST_NEIGHBOURS]),
        proxy.step,
        tolerance,
        result,
    )
    return result


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def _find_consensus(
    holes: HolePixels, luma: Array, views: NeighbourArrays, count: int, step: int, tolerance: Single, result: Consensus
) -> None:
    for i in range(len(holes.bounds) - 1):
        first, stop = holes.bounds[i], holes.bounds[i + 1]
        ys, xs = holes.small_rows[first:stop], holes.small_columns[first:stop]
        top, left = ys[0] - MARGIN, xs.min() - MARGIN
        height, width = ys[-1] + MARGIN + 1 - top, xs.max() + MARGIN + 1 - left
        places, inside = np.empty(len(ys), np.uint32), np.zeros(height * width, np.uint8)
        for j in range(len(ys)):
            places[j] = (ys[j] - top) * width + xs[j] - left
            inside[places[j]] = 1
        ring = _ring(inside, top, left, width, holes.free)
        if len(ring) < LEAST_RING:
            continue
        for j in range(POINTS):
            y, x = divmod(np.int32(ring[j * len(ring) // POINTS]), np.int32(width))
            result.rings[i, 0, j], result.rings[i, 1, j] = top + y, left + x
        tiles = np.empty((OWN + 1, height * width), np.float32)
        _smoothed(luma, 1.0 * top, 1.0 * left, 1.0, width, tiles[OWN])
        for k in range(count):
            there, gain, lift = views.lumas[k], views.gains[k], views.lifts[k]
            shift = shifts_at(luma, there, views.flows[k], gain, lift, result.rings[i : i + 1])[0]
            dy, dx = result.moves[k, i] = round(step * shift[0]), round(step * shift[1])
            _smoothed(there, top + dy / step, left + dx / step, gain, width, tiles[k])
            brightness = np.float32(read_grid(lift, top + height / 2, left + width / 2, luma.shape))
            result.lifts[k, i] = _match_brightness(tiles[k], tiles[OWN], ring, brightness, tolerance)
        for k in range(count, MOST_NEIGHBOURS):
            tiles[k] = ABSENT * k
        sources, tones, tolerances = _vote(tiles, width, tolerance)
        if not _fits(tones, tiles[OWN], tolerances, ring):
            continue
        _break_ties(tiles, inside, ring, width, tolerance, sources, tones, tolerances)
        result.found[i] = True
        for j, at in enumerate(places):
            result.source_mask[first + j] = sources[at]
            result.strays[first + j] = abs(tones[at] - tiles[OWN, at]) / tolerances[at]


@njit(fastmath=STEADY, error_model="numpy")
def _dilated(marks: Array, width: int) -> Array:
    """A tile of 0 and 1, dilated by RING."""
    wide, near = np.zeros_like(marks), np.zeros_like(marks)
    for source, grown, stride in ((marks, wide, 1), (wide, near, width)):
        middle = grown[RING * stride : -RING * stride]
        for offset in range(2 * RING + 1):
            shifted = source[offset * stride :]
            for at in range(len(middle)):
                middle[at] |= shifted[at]
    return near


@njit(fastmath=STEADY, error_model="numpy")
def _ring(inside: Array, top: int, left: int, width: int, free: Array) -> Array:
    """The places in a tile that are near its hole, in the picture, and in no hole."""
    near = _dilated(inside, width)
    ring, count = np.empty(len(inside), np.uint32), np.uint64(0)
    for y in range(max(-top, 0), min(len(inside) // width, free.shape[0] - top)):
        for x in range(max(-left, 0), min(width, free.shape[1] - left)):
            ring[count] = at = np.uint32(y * width + x)
            count += np.uint64(near[at] & free[np.uint32(top + y), np.uint32(left + x)])
    return ring[:count]


@njit(fastmath=STEADY, error_model="numpy")
def _smoothed(picture: Array, y: float, x: float, gain: float, width: int, tile: Array) -> None:
    """Reads a tile from (y, x), bilinearly and through a 3 x 3 binomial. The picture's edge is repeated."""
    top, left = int(np.floor(y)) - 1, int(np.floor(x)) - 1
    read, across = np.zeros(len(tile) + 3 * width + 3, np.float32), np.empty(len(tile) + 3 * width, np.float32)
    for v in range(len(across) // width):
        row = np.uint32(min(max(top + v, 0), picture.shape[0] - 1))
        if 0 <= left <= picture.shape[1] - width:
            for u in range(np.uint64(width)):
                read[np.uint64(v * width) + u] = picture[row, np.uint64(left) + u]
        else:
            for u in range(width):
                read[v * width + u] = picture[row, min(max(left + u, 0), picture.shape[1] - 1)]
    _filter(read, 1, x - 1 - left, 1.0, across)
    _filter(across, width, y - 1 - top, gain, tile)


@njit(**INLINE)
def _filter(line: Array, stride: int, fraction: float, gain: float, out: Array) -> None:
    a, b = np.float32(gain * (1 - fraction) / 4), np.float32(gain * (2 - fraction) / 4)
    c, d = np.float32(gain * (1 + fraction) / 4), np.float32(gain * fraction / 4)
    second, third, fourth = line[stride:], line[2 * stride :], line[3 * stride :]
    for at in range(len(out)):
        out[at] = a * line[at] + b * second[at] + (c * third[at] + d * fourth[at])


@njit(**INLINE)
def _match_brightness(tile: Array, own: Array, ring: Array, brightness: Single, tolerance: Single) -> Single:
    """Offsets a neighbour's tile to the picture's brightness on the ring, robustly, from a first guess."""
    for _ in range(2):
        total = np.float32(0)
        for at in ring:
            total += min(max(own[at] - tile[at] - brightness, -tolerance), tolerance)
        brightness += total / np.float32(len(ring))
    for at in range(len(tile)):
        tile[at] += brightness
    return brightness


@njit(**INLINE)
def _inliers(tiles: Array, at: int, best: float, tolerance: float) -> tuple[np.uint8, Single]:
    """A bit for each neighbour that agrees with a tone, and the mean of theirs."""
    bits, total, count = np.int32(0), np.float32(0), np.float32(0)
    for k in range(MOST_NEIGHBOURS):
        agrees = abs(tiles[k, at] - best) <= tolerance
        bits, total = np.int32(bits | agrees << k), total + np.float32(agrees) * tiles[k, at]
        count += np.float32(agrees)
    return np.uint8(bits), total / count


@njit(fastmath=STEADY, error_model="numpy")
def _vote(tiles: Array, width: int, tolerance: Single) -> tuple[Array, Array, Array]:
    """For each place: a bit for each source, or none if disputed; the tone that most support; and the tolerance."""
    size, one = tiles.shape[1], np.float32(1)
    sources, tones, tolerances = np.empty(size, np.uint8), np.empty(size, np.float32), np.full(size, ABSENT, np.float32)
    for k in range(2):  # the gentler slope of the nearest two, since an edge of dirt is on one alone
        tile, middle = tiles[k], tolerances[width:-width]
        before, after, below = tile[width - 1 :], tile[width + 1 :], tile[2 * width :]
        for at in range(len(middle)):
            slope = abs(after[at] - before[at]) + abs(below[at] - tile[at])
            middle[at] = min(middle[at], tolerance + np.float32(TOLERANCE_SHIFT / 2) * slope)
    tolerances[:width] = tolerances[-width:] = tolerance
    for at in range(size):
        best, most, agreements = tiles[0, at], np.float32(0), np.float32(0)
        for k in range(MOST_NEIGHBOURS):
            support = np.float32(0)
            for other in range(MOST_NEIGHBOURS):
                support += np.float32(abs(tiles[k, at] - tiles[other, at]) <= tolerances[at])
            best = tiles[k, at] if support > most else best
            most, agreements = max(most, support), agreements + support - one
        bits, tones[at] = _inliers(tiles, at, best, tolerances[at])
        sources[at] = bits if (most > 2 * one) | (agreements == 2 * one) else np.uint8(0)  # most, or the only pair
    return sources, tones, tolerances


@njit(**INLINE)
def _fits(tones: Array, own: Array, tolerances: Array, ring: Array) -> bool:
    off = 0
    for at in ring:
        off += abs(tones[at] - own[at]) > tolerances[at]
    return off <= MOST_OFF * len(ring)


@njit(fastmath=STEADY, error_model="numpy")
def _break_ties(
    tiles: Array,
    inside: Array,
    ring: Array,
    width: int,
    tolerance: Single,
    sources: Array,
    tones: Array,
    tolerances: Array,
) -> None:
    """Gives each disputed place to the neighbours that go on from the tones around it. If there are none, it has no
    sources, and nor have the places near it."""
    disputed = np.flatnonzero(inside > sources)
    if not len(disputed):
        return
    known, around = inside.astype(np.float32), tones.copy()
    for at in ring:
        known[at], around[at] = 1, tiles[OWN, at]
    for at in disputed:
        for row in (at - width, at, at + width):
            known[row - 1] = known[row] = known[row + 1] = 0
    smooth, outliers = push_pull(around.reshape(-1, width, 1), known.reshape(-1, width)), np.zeros_like(inside)
    for at in disputed:
        expected, best = smooth[at // width, at % width, 0], tiles[0, at]
        for k in range(1, MOST_NEIGHBOURS):
            best = tiles[k, at] if abs(tiles[k, at] - expected) < abs(best - expected) else best
        outliers[at] = abs(best - expected) > OUTLIER * tolerance
        sources[at], tones[at] = _inliers(tiles, at, best, tolerances[at])
    near = _dilated(outliers, width)
    for at in range(len(near)):
        sources[at] *= not near[at]
