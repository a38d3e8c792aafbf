"""The cheap first stage: where is this picture outside the range of its neighbours?

This is the simplified rank-order detector of Licsár's paper, on flicker-matched, motion-compensated proxies,
with its threshold set by the noise that the neighbours show. A blended transfer or a codec leaves dirt on two
frames, so one of the two nearest neighbours may agree with the picture if all the others differ from it.
"""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from wetgate._compiled.kernels import STEADY, kernel
from wetgate.array import Array
from wetgate.dirt.blobs import Blobs, blobs_of
from wetgate.dirt.moments import direction_histogram
from wetgate.image.box import Box
from wetgate.timeline.window import MOST_NEIGHBOURS, NeighbourArrays, TemporalWindow, padded

SEED_NOISE = 2.2  # deviations of the smoothed difference between neighbours
SEED_CONTRAST = 0.019  # of the contrast: nothing fainter can be seen
EDGE_SHARE = 0.65  # of the seed's threshold: where a blob ends
SHARED = 0.8  # scales a spike that one of the nearest neighbours shares: the further ones align less well
SHARER_DEPTH = 0.7  # of a blob's depth against the other neighbours: one against which it has less shares it
UPRIGHT_ROWS, UPRIGHT_GAIN = 11, 1.9  # a faint short scratch is averaged over so many rows, which lessens the grain
BAND = 8  # rows over which the neighbours' disagreement is averaged
ROOT_MEAN = 0.822  # of the size of Gaussian noise of deviation 1
LOCAL_NOISE = (0.7, 3)  # times the picture's: grain varies with tone, and alignment fails on fine texture
MOST_BLOBS = 800


@dataclass(frozen=True)
class RankOrder:
    """Pictures are the size of the proxy."""

    changes: tuple[Array, ...]  # the neighbours, in the order of `unaligned`, aligned, less this picture
    unaligned: NeighbourArrays
    spikes: Array  # how far the picture lies above (+) or below (-) them
    noise: float  # deviation of the smoothed difference from a neighbour, where motion holds
    seed: float  # the least spike that starts a blob
    unrest: Array  # (bands, w): as `noise`, but near each place, from how far the two nearest neighbours disagree
    blobs: Blobs  # those that stand out most from the unrest around them, first
    found: int  # blobs, before all but MOST_BLOBS were dropped
    streaks: Array  # how many of them lie each way, as `moments.direction_histogram` counts


def rank_order(window: TemporalWindow) -> RankOrder:
    """The window needs two neighbours."""
    proxy = window.proxy
    changes = padded([neighbour.warped_difference(proxy.luma) for neighbour in window.neighbours[:MOST_NEIGHBOURS]])
    stride = max(1, round(np.sqrt(proxy.area.area / 3000)))
    spikes, samples, roots = _spikes(changes, 1 + proxy.step**2, stride)
    inside = Box(*(-(-side // stride) for side in proxy.area)).slices
    noise = max(min(_deviation(each[inside].ravel()) for each in samples), proxy.grain / 4)
    seed = float(_threshold(noise, proxy.contrast))
    _strengthen_uprights(spikes, seed)
    blobs = blobs_of(spikes, seed, EDGE_SHARE * seed)
    blobs = blobs.only(proxy.area.holds(*blobs.peaks(spikes)))
    unrest, found = (cv2.blur(roots, (2 * BAND + 1, 3)) / ROOT_MEAN) ** 2, len(blobs.sign)
    local_seeds = _threshold(np.clip(unrest_at(unrest, blobs), *np.multiply(LOCAL_NOISE, noise)), proxy.contrast)
    merits = _prominence(*blobs[:5], proxy.luma, spikes, changes) / local_seeds * (blobs.mass / local_seeds) ** 0.25
    blobs, unaligned = blobs.only(np.argsort(-merits, kind="stable")[:MOST_BLOBS]), NeighbourArrays.of(window)
    return RankOrder(changes, unaligned, spikes, noise, seed, unrest, blobs, found, direction_histogram(blobs))


def unrest_at(unrest: Array, blobs: Blobs) -> Array:
    return unrest[blobs.rows[blobs.start] // BAND, blobs.columns[blobs.start]]


def sharers(window: TemporalWindow, ranked: RankOrder, blobs: Blobs) -> list[frozenset[int]]:
    """For each blob, the offset of the nearest neighbour that has it too, if one has."""
    (owners, rows, columns), sizes = blobs.listed(), blobs.stop - blobs.start
    depths = -blobs.sign / sizes * [np.bincount(owners, each[rows, columns], len(sizes)) for each in ranked.changes]
    against_one, against_rest = depths[:2].min(0), np.minimum(depths[:2].max(0), depths[2:].min(0))
    shared = against_one < np.minimum(SHARER_DEPTH * against_rest, against_rest - ranked.seed)
    choices = [frozenset([each.offset]) for each in window.neighbours[:2]] + [frozenset[int]()]
    return [choices[each] for each in np.where(shared, depths[:2].argmin(0), 2).tolist()]


def _threshold(noise: Array | float, contrast: float) -> Array:
    return np.hypot(SEED_NOISE * noise, SEED_CONTRAST * contrast)


def _deviation(differences: Array) -> float:
    sizes = np.sort(np.abs(differences))
    live = sizes[np.searchsorted(sizes, 1e-5) :]  # bars and clipped highlights do not count
    return 1.48 * float(live[len(live) // 2]) if len(live) > len(sizes) / 4 else 0.0


@kernel(nogil=True, fastmath=STEADY)
def _strengthen_uprights(spikes: Array, seed: float) -> None:
    """Raises thin upright lines out of the grain, in place. Values are clipped first, so that a speck makes no line."""
    (height, width), half, limit = spikes.shape, UPRIGHT_ROWS // 2, np.float32(seed)
    recent, sums = np.zeros((UPRIGHT_ROWS, width), np.float32), np.zeros(width + 4, np.float32)
    gain, zero = np.float32(UPRIGHT_GAIN / UPRIGHT_ROWS), np.float32(0)
    for y in range(height):
        oldest = recent[y % UPRIGHT_ROWS]
        for x in range(width):
            clipped = min(max(spikes[y, x], -limit), limit)
            sums[x + 2] += clipped - oldest[x]
            oldest[x] = clipped
        if y >= half:
            row = spikes[y - half]
            for x in range(width):
                middle, sides, own = sums[x + 2], (sums[x] + sums[x + 4]) * np.float32(0.5), row[x]
                line = gain * (max(middle - max(sides, zero), zero) + min(middle - min(sides, zero), zero))
                row[x] = line if abs(line) > abs(own) and line * own >= 0 else own


@kernel(nogil=True, fastmath=STEADY)
def _prominence(
    rows: Array,
    columns: Array,
    start: Array,
    stop: Array,
    signs: Array,
    luma: Array,
    spikes: Array,
    changes: tuple[Array, ...],
) -> Array:
    """Each blob's peak, plus the most by which one of its pixels stands out both from the nearest neighbours and from
    the picture on either side of it. A speck does, and a misaligned edge does not."""
    out, (height, width) = np.empty(len(start), np.float32), luma.shape
    for i, sign in enumerate(signs):
        peak = ridge = np.float32(0)
        for j in range(start[i], stop[i]):
            y, x = rows[j], columns[j]
            upright = max(sign * luma[max(y - 2, 0), x], sign * luma[min(y + 2, height - 1), x])
            level = max(sign * luma[y, max(x - 2, 0)], sign * luma[y, min(x + 2, width - 1)])
            least = min(sign * luma[y, x] - min(upright, level), -sign * changes[0][y, x], -sign * changes[1][y, x])
            peak, ridge = max(peak, sign * spikes[y, x]), max(ridge, least)
        out[i] = peak + ridge
    return out


@kernel(nogil=True, fastmath=STEADY)
def _spikes(changes: tuple[Array, ...], centre: int, stride: int) -> tuple[Array, Array, Array]:
    """Of four changes, each negated and smoothed by 1, `centre`, 1 each way: whichever of the first two is nearer
    zero, or zero where their signs differ; or, if it is larger, the same of the other two and either of the first.
    Also every `stride`th of the first two, and the mean root of their difference over each BAND."""
    (height, width), zero, middle = changes[0].shape, np.float32(0), np.float32(centre)
    spikes, samples = np.empty_like(changes[0]), np.empty((2, -(-height // stride), -(-width // stride)), np.float32)
    summed, smooth = np.empty(width + 2, np.float32), np.empty((4, width), np.float32)
    roots = np.zeros((-(-height // BAND), width), np.float32)
    scale, shared = np.float32(-1 / (centre + 2) ** 2), np.float32(SHARED)
    for y in range(height):
        up, down = max(y - 1, 0), min(y + 1, height - 1)
        for k in range(4):
            other = changes[k]
            for x in range(width):
                summed[x + 1] = other[up, x] + other[down, x] + middle * other[y, x]
            summed[0], summed[-1] = summed[1], summed[-2]
            for x in range(width):
                smooth[k, x] = (summed[x] + summed[x + 2] + middle * summed[x + 1]) * scale
            if k < 2 and y % stride == 0:
                for x in range(samples.shape[2]):
                    samples[k, y // stride, x] = smooth[k, x * stride]
        for x in range(width):
            low, high, c, d = (
                min(smooth[0, x], smooth[1, x]),
                max(smooth[0, x], smooth[1, x]),
                smooth[2, x],
                smooth[3, x],
            )
            bright, dark = max(low, shared * min(high, c, d)), min(high, shared * max(low, c, d))
            spikes[y, x] = max(bright, zero) + min(dark, zero)
        if y % 2 == 0:
            band, share = y // BAND, np.float32(1 / ((min(BAND, height - y // BAND * BAND) + 1) // 2))
            for x in range(width):
                roots[band, x] += share * np.sqrt(abs(smooth[0, x] - smooth[1, x]))
    return spikes, samples, roots
