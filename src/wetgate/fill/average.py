"""The quick fill, for a hole whose neighbours are in accord: their mean, with the grain that it lacks.

Neighbours are moved by whole pixels, which is near enough only in a frame that is larger than its sketch.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from wetgate.fill.accord import Accord, accord_of
from wetgate.fill.grain import grain_of
from wetgate.fill.holes import Listed, middles
from wetgate.fill.swatches import Swatches
from wetgate.fill.tint import tints
from wetgate.kernels import STEADY, kernel
from wetgate.models import cuts
from wetgate.repair import Array, Patch
from wetgate.timeline.scene import MOST_NEIGHBOURS, Scene

BATCH = 30_000  # pixels at a time, which keeps them in the processor's cache
KEPT = 0.9  # of the picture itself, where it agrees with the neighbours
CLEAR, HIDDEN = 0.3, 1.2  # slacks from them, between which less and less of it is kept
ADDED = 0.85  # of the grain that a mean lacks: the steps between one set of lenders and the next add the rest
LEAST_ROOM = 0.08  # of the contrast: between the picture and the dirt's own tone, when opacity is worked out
TINT_EVERY = 3  # of a ring's points, one in this many is used to match colour
_SHARES = np.array([1 / max(bits.bit_count(), 1) for bits in range(1 << MOST_NEIGHBOURS)], np.float32)


def averaged(scene: Scene, holes: Listed, bright: Array) -> Iterator[tuple[int, Patch, Array]]:
    """The number and the patch of each hole that can be filled so, and which of its pixels no neighbour lent."""
    accord, sketch, neighbours = accord_of(scene, holes), scene.sketch, scene.neighbours[:MOST_NEIGHBOURS]
    found, bounds, (height, width) = np.flatnonzero(accord.found), holes.bounds.tolist(), scene.frame.box.shape
    if not len(found):
        return
    gains = np.array([each.flicker.gain for each in neighbours], np.float32)
    rings, moves = sketch.step * accord.rings[..., ::TINT_EVERY].transpose(0, 2, 1), accord.moves[: len(gains), :, None]
    lifts, grains = accord.lifts[: len(gains), :, None] + tints(scene, rings, moves), _grains(scene, holes, accord)
    dirts = np.where(bright, sketch.white, sketch.black).astype(np.float32)
    for first, stop in pairwise(cuts(np.diff(holes.bounds)[found], BATCH)):
        parts = [slice(bounds[site], bounds[site + 1]) for site in found[first:stop]]
        sites, rows, columns, lenders, strays = (
            np.concatenate([each[part] for part in parts])
            for each in (holes.sites, holes.rows, holes.columns, accord.lenders, accord.strays)
        )
        lent = np.zeros((len(rows), scene.frame.channels), np.float32)
        for k, neighbour in enumerate(neighbours):
            values = neighbour.picture.frame.values_at(*_moved(sites, rows, columns, accord.moves[k], height, width))
            _add(values, gains[k], lifts[k], sites, lenders, k, lent)
        grain = grain_of(grains, sites, rows, columns, scene.frame.number, scene.frame.channels)
        seen, room = scene.frame.values_at(rows, columns), LEAST_ROOM * sketch.contrast
        opacity, end = _finish(seen, grain, lenders, strays, sites, dirts, room, lent), 0
        unlent = lenders == 0
        for site, part in zip(found[first:stop].tolist(), parts, strict=True):
            start, end = end, end + part.stop - part.start
            yield (
                site,
                Patch(rows[start:end], columns[start:end], lent[start:end], opacity[start:end]),
                unlent[start:end],
            )


def _grains(scene: Scene, holes: Listed, accord: Accord) -> Array:
    """(holes, 3): of a swatch at the middle of each, in one of its lenders."""
    at, count = middles(holes.bounds), len(accord.found)
    lenders = np.where(accord.lenders[at], accord.lenders[at], accord.found)
    places = np.column_stack([holes.rows[at], holes.columns[at]])
    tones, grains = np.zeros(count, np.float32), np.zeros((count, 3), np.float32)
    for k, neighbour in enumerate(scene.neighbours[:MOST_NEIGHBOURS]):
        sites = np.flatnonzero(lenders % (2 << k) == 1 << k)  # of which it is the nearest
        tones[sites], grains[sites] = Swatches.at(neighbour.picture.frame, places[sites] + accord.moves[k, sites])
    return Swatches.over(scene.picture).limit(tones, grains)


@kernel(nogil=True)
def _moved(sites: Array, rows: Array, columns: Array, moves: Array, height: int, width: int) -> tuple[Array, Array]:
    """Those beyond the frame are put on its edge."""
    ys, xs = np.empty_like(rows), np.empty_like(columns)
    for j in range(len(sites)):
        ys[j] = min(max(rows[j] + moves[np.uint32(sites[j]), 0], 0), height - 1)
        xs[j] = min(max(columns[j] + moves[np.uint32(sites[j]), 1], 0), width - 1)
    return ys, xs


@kernel(nogil=True, fastmath=STEADY)
def _add(values: Array, gain: float, lifts: Array, sites: Array, lenders: Array, k: int, lent: Array) -> None:
    for j in range(len(sites)):
        lends = np.float32(lenders[j] >> k & 1)
        for c in range(3):
            if c < lent.shape[1]:
                lent[j, c] += lends * (gain * values[j, c] + lifts[np.uint32(sites[j]), c])


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def _finish(
    seen: Array, grain: Array, lenders: Array, strays: Array, sites: Array, dirts: Array, room: float, lent: Array
) -> Array:
    """Turns the sum of what was `lent` into the fill, and returns the opacity."""
    opacity, one, channels = np.empty(len(sites), np.float32), np.float32(1), lent.shape[1]
    for j in range(len(sites)):
        share = _SHARES[lenders[j]]
        here = behind = np.float32(0)
        for c in range(3):
            if c < channels:
                here, behind = here + seen[j, c], behind + share * lent[j, c]
        gap, kept = (
            (here - behind) / np.float32(channels),
            np.float32(KEPT * min(max((HIDDEN - strays[j]) / (HIDDEN - CLEAR), 0), 1)),
        )
        lacking = np.float32(ADDED) * np.sqrt(
            max(one - kept * kept - (one - kept) * (one - kept) * share, np.float32(0))
        )
        for c in range(3):
            if c < channels:
                lent[j, c] = (one - kept) * share * lent[j, c] + kept * seen[j, c] + lacking * grain[j, c]
        stark = abs(dirts[np.uint32(sites[j])] - behind / np.float32(channels))
        opacity[j] = min((one - kept) * abs(gap) / max(stark, np.float32(room)), one)
    return opacity
