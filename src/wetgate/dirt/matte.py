"""Draws the outline of dirt, with a small network, on a lattice around the blobs that survived the sieve."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from wetgate.dirt.blobs import Blobs
from wetgate.dirt.screen import Screening
from wetgate.kernels import STEADY, kernel
from wetgate.lattice import Lattice
from wetgate.models import Network, batch_size, cuts
from wetgate.motion.warp import read_flow, read_grid, read_square
from wetgate.prefetch import prefetch
from wetgate.repair import Array
from wetgate.timeline.scene import Scene, Views

DIFFERENCES, PLANES = 6, 10  # the first planes are differences of tone
MARGIN = 3  # cells around a blob
AROUND = 200  # pixels that those come to, roughly
AHEAD = 12  # cells, whose pixels are asked for in good time
BATCH = 12_000  # pixels for each call of the network


def matte(scene: Scene, screening: Screening, blobs: Blobs, chances: Array, network: Network) -> Array:
    """Over the sketch: the chance that a pixel is under bright dirt, or minus the chance that it is under dark."""
    covered = np.zeros(scene.sketch.shape, np.float32)
    for batch in _batches(blobs):
        lattice, given = planes(scene, screening, blobs.only(batch), chances[batch])
        _paint(lattice.sites, lattice.tops, lattice.lefts, network(given, *lattice.tables), covered)
    return covered


def _batches(blobs: Blobs) -> Iterator[Array]:
    """Their numbers: the dark ones and then the bright, each in bands from the top, so that most keep their company."""
    order = np.lexsort((blobs.rows[blobs.start], blobs.sign))
    sizes = (blobs.stop - blobs.start)[order] + AROUND
    yield from (order[first:stop] for first, stop in pairwise(cuts(sizes, batch_size(BATCH))))


def planes(scene: Scene, screening: Screening, blobs: Blobs, chances: Array) -> tuple[Lattice, Array]:
    """Site 0 is around the dark blobs, and 1 the bright. Planes (cells, 4, PLANES) are turned so that all are dark."""
    sketch, (owners, rows, columns) = scene.sketch, blobs.listed()
    sites = (blobs.sign > 0).astype(np.int32)[owners]
    lattice, tones = Lattice.near(sites, rows, columns, MARGIN), (sketch.black, sketch.white, sketch.contrast)
    pictures = sketch.luma, sketch.stamp, screening.spikes, *screening.changes
    given = _planes(lattice.sites, lattice.tops, lattice.lefts, pictures, screening.unmoved, tones)
    given[..., -2] = screening.noise / sketch.contrast
    given.reshape(-1, PLANES)[lattice.pixels(sites, rows, columns), -1] = np.sqrt(chances)[owners]
    return lattice, given


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def _planes(
    sites: Array,
    tops: Array,
    lefts: Array,
    pictures: tuple[Array, ...],
    views: Views,
    tones: tuple[float, float, float],
) -> Array:
    """The picture less each of four neighbours, and less its surroundings; its spike; its tone; how fast it moves."""
    (luma, stamp, spikes, first, second), (black, white, contrast) = pictures, tones
    given, shape, nearest = np.zeros((len(sites), 4, PLANES), np.float32), luma.shape, views.flows[0]
    for cell in range(len(sites)):
        end, unit = (white, -1 / contrast) if sites[cell] else (black, 1 / contrast)
        top, left, later = tops[cell], lefts[cell], min(cell + AHEAD, len(sites) - 1)
        for y in range(tops[later], tops[later] + 2):
            for picture in (luma, spikes, first, second):
                prefetch(picture, y, lefts[later])
        around, (dy, dx) = read_grid(stamp, top + 0.5, left + 0.5, shape), read_flow(nearest, top, left, shape)
        for q in range(4):
            y, x = min(max(top + q // 2, 0), shape[0] - 1), min(max(left + q % 2, 0), shape[1] - 1)
            given[cell, q, 0], given[cell, q, 1] = -unit * first[y, x], -unit * second[y, x]
            given[cell, q, 2] = given[cell, q, 3] = luma[y, x]
            given[cell, q, 4], given[cell, q, 5] = unit * (luma[y, x] - around), unit * spikes[y, x]
            given[cell, q, 6], given[cell, q, 7] = unit * (luma[y, x] - end), abs(dy) + abs(dx)
    for k in range(2, 4):
        there, flow, lift, gain = views.lumas[k], views.flows[k], views.lifts[k], views.gains[k]
        for cell in range(len(sites)):
            top, left, unit = tops[cell], lefts[cell], (-1 if sites[cell] else 1) / contrast
            dy, dx = read_flow(flow, top + 0.5, left + 0.5, shape)
            later = min(cell + AHEAD, len(sites) - 1)
            for y in range(tops[later] + int(dy), tops[later] + int(dy) + 3):
                prefetch(there, y, lefts[later] + int(dx))
            light = read_grid(lift, top + 0.5, left + 0.5, shape)
            for q, behind in enumerate(read_square(there, top + dy, left + dx)):
                given[cell, q, k] = unit * (given[cell, q, k] - gain * behind - light)
    return given


@kernel(nogil=True, fastmath=STEADY)
def _paint(sites: Array, tops: Array, lefts: Array, chances: Array, covered: Array) -> None:
    for cell in range(len(sites)):
        for q in range(4):
            y, x = tops[cell] + q // 2, lefts[cell] + q % 2
            if 0 <= y < covered.shape[0] and 0 <= x < covered.shape[1] and chances[cell, q] > abs(covered[y, x]):
                covered[y, x] = chances[cell, q] if sites[cell] else -chances[cell, q]
