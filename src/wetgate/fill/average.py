"""The quick fill, for a hole whose neighbours agree: their mean, with the grain that it lacks.

Neighbours are moved by whole pixels, which is near enough only in a frame that is larger than its proxy.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from wetgate._compiled.kernels import STEADY, kernel
from wetgate.array import Array
from wetgate.fill.colour_match import colour_offsets
from wetgate.fill.consensus import Consensus, consensus_of
from wetgate.fill.grain import synthesise_grain
from wetgate.fill.grain_samples import GrainSamples
from wetgate.fill.holes import HolePixels, middles
from wetgate.image.repair import Patch
from wetgate.models.networks import batch_bounds
from wetgate.timeline.window import MOST_NEIGHBOURS, TemporalWindow

BATCH = 30_000  # pixels at a time, which keeps them in the processor's cache
KEPT = 0.9  # of the picture itself, where it agrees with the neighbours
CLEAR, HIDDEN = 0.3, 1.2  # tolerances from them, between which less and less of it is kept
ADDED = 0.85  # of the grain that a mean lacks: the steps between one set of sources and the next add the rest
LEAST_GAP = 0.08  # of the contrast: between the picture and the dirt's own tone, when opacity is worked out
TINT_EVERY = 3  # of a ring's points, one in this many is used to match colour
_SHARES = np.array([1 / max(bits.bit_count(), 1) for bits in range(1 << MOST_NEIGHBOURS)], np.float32)


def average_fill(window: TemporalWindow, holes: HolePixels, bright: Array) -> Iterator[tuple[int, Patch, Array]]:
    """The number and the patch of each hole that can be filled so, and which of its pixels no neighbour could fill."""
    consensus, proxy, neighbours = consensus_of(window, holes), window.proxy, window.neighbours[:MOST_NEIGHBOURS]
    found, bounds, (height, width) = np.flatnonzero(consensus.found), holes.bounds.tolist(), window.frame.box.shape
    if not len(found):
        return
    gains = np.array([each.flicker.gain for each in neighbours], np.float32)
    rings, moves = (
        proxy.step * consensus.rings[..., ::TINT_EVERY].transpose(0, 2, 1),
        consensus.moves[: len(gains), :, None],
    )
    lifts, grains = (
        consensus.lifts[: len(gains), :, None] + colour_offsets(window, rings, moves),
        _grains(window, holes, consensus),
    )
    dirt_tones = np.where(bright, proxy.white, proxy.black).astype(np.float32)
    for first, stop in pairwise(batch_bounds(np.diff(holes.bounds)[found], BATCH)):
        parts = [slice(bounds[site], bounds[site + 1]) for site in found[first:stop]]
        sites, rows, columns, sources, distances = (
            np.concatenate([each[part] for part in parts])
            for each in (holes.sites, holes.rows, holes.columns, consensus.source_mask, consensus.strays)
        )
        total = np.zeros((len(rows), window.frame.channels), np.float32)
        for k, neighbour in enumerate(neighbours):
            values = neighbour.picture.frame.values_at(*_moved(sites, rows, columns, consensus.moves[k], height, width))
            _add(values, gains[k], lifts[k], sites, sources, k, total)
        grain = synthesise_grain(grains, sites, rows, columns, window.frame.number, window.frame.channels)
        seen, least_gap = window.frame.values_at(rows, columns), LEAST_GAP * proxy.contrast
        opacity, end = _finish(seen, grain, sources, distances, sites, dirt_tones, least_gap, total), 0
        unfilled = sources == 0
        for site, part in zip(found[first:stop].tolist(), parts, strict=True):
            start, end = end, end + part.stop - part.start
            yield (
                site,
                Patch(rows[start:end], columns[start:end], total[start:end], opacity[start:end]),
                unfilled[start:end],
            )


def _grains(window: TemporalWindow, holes: HolePixels, consensus: Consensus) -> Array:
    """(holes, 3): of a sample at the middle of each, in one of the neighbours that fill it."""
    at, count = middles(holes.bounds), len(consensus.found)
    sources = np.where(consensus.source_mask[at], consensus.source_mask[at], consensus.found)
    places = np.column_stack([holes.rows[at], holes.columns[at]])
    tones, grains = np.zeros(count, np.float32), np.zeros((count, 3), np.float32)
    for k, neighbour in enumerate(window.neighbours[:MOST_NEIGHBOURS]):
        sites = np.flatnonzero(sources % (2 << k) == 1 << k)  # of which it is the nearest
        tones[sites], grains[sites] = GrainSamples.at(
            neighbour.picture.frame, places[sites] + consensus.moves[k, sites]
        )
    return GrainSamples.over(window.picture).limit(tones, grains)


@kernel(nogil=True)
def _moved(sites: Array, rows: Array, columns: Array, moves: Array, height: int, width: int) -> tuple[Array, Array]:
    """Those beyond the frame are put on its edge."""
    ys, xs = np.empty_like(rows), np.empty_like(columns)
    for j in range(len(sites)):
        ys[j] = min(max(rows[j] + moves[np.uint32(sites[j]), 0], 0), height - 1)
        xs[j] = min(max(columns[j] + moves[np.uint32(sites[j]), 1], 0), width - 1)
    return ys, xs


@kernel(nogil=True, fastmath=STEADY)
def _add(values: Array, gain: float, lifts: Array, sites: Array, sources: Array, k: int, total: Array) -> None:
    for j in range(len(sites)):
        is_source = np.float32(sources[j] >> k & 1)
        for c in range(3):
            if c < total.shape[1]:
                total[j, c] += is_source * (gain * values[j, c] + lifts[np.uint32(sites[j]), c])


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def _finish(
    seen: Array,
    grain: Array,
    sources: Array,
    distances: Array,
    sites: Array,
    dirt_tones: Array,
    least_gap: float,
    total: Array,
) -> Array:
    """Turns the `total` of the neighbours' values into the fill, and returns the opacity."""
    opacity, one, channels = np.empty(len(sites), np.float32), np.float32(1), total.shape[1]
    for j in range(len(sites)):
        share = _SHARES[sources[j]]
        here = behind = np.float32(0)
        for c in range(3):
            if c < channels:
                here, behind = here + seen[j, c], behind + share * total[j, c]
        gap, kept = (
            (here - behind) / np.float32(channels),
            np.float32(KEPT * min(max((HIDDEN - distances[j]) / (HIDDEN - CLEAR), 0), 1)),
        )
        lacking = np.float32(ADDED) * np.sqrt(
            max(one - kept * kept - (one - kept) * (one - kept) * share, np.float32(0))
        )
        for c in range(3):
            if c < channels:
                total[j, c] = (one - kept) * share * total[j, c] + kept * seen[j, c] + lacking * grain[j, c]
        full_contrast = abs(dirt_tones[np.uint32(sites[j])] - behind / np.float32(channels))
        opacity[j] = min((one - kept) * abs(gap) / max(full_contrast, np.float32(least_gap)), one)
    return opacity
