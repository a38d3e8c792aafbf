"""Segments dirt, with a small network, on a sparse grid around the blobs that passed the prefilter."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from wetgate._compiled.kernels import STEADY, kernel
from wetgate.array import Array
from wetgate.dirt.blobs import Blobs
from wetgate.dirt.rank_order import RankOrder
from wetgate.models.networks import Network, batch_bounds, batch_size
from wetgate.models.sparse_grid import SparseGrid
from wetgate.motion.sampling import read_flow, read_grid
from wetgate.timeline.window import MOST_NEIGHBOURS, TemporalWindow

LOCAL_CONTRAST, SPIKE, TONE, SPEED, NOISE, PREFILTER, PLANES = range(MOST_NEIGHBOURS, 11)  # after the neighbours
DIFFERENCES = TONE  # the planes before it are differences of tone
MARGIN = 3  # cells around a blob
AROUND = 200  # pixels that those come to, roughly
BATCH = 12_000  # pixels for each call of the network


def segment(window: TemporalWindow, ranked: RankOrder, blobs: Blobs, probabilities: Array, network: Network) -> Array:
    """Over the proxy: the probability that a pixel is under bright dirt, or minus that for dark."""
    covered = np.zeros(window.proxy.shape, np.float32)
    for batch in _batches(blobs):
        sparse_grid, inputs = input_planes(window, ranked, blobs.only(batch), probabilities[batch])
        _paint(sparse_grid.sites, sparse_grid.tops, sparse_grid.lefts, network(inputs, *sparse_grid.tables), covered)
    return covered


def _batches(blobs: Blobs) -> Iterator[Array]:
    """Their numbers: the dark ones and then the bright, each from the top down, to keep near ones together."""
    order = np.lexsort((blobs.rows[blobs.start], blobs.sign))
    sizes = (blobs.stop - blobs.start)[order] + AROUND
    yield from (order[first:stop] for first, stop in pairwise(batch_bounds(sizes, batch_size(BATCH))))


def input_planes(
    window: TemporalWindow, ranked: RankOrder, blobs: Blobs, probabilities: Array
) -> tuple[SparseGrid, Array]:
    """Site 0 is around the dark blobs, and 1 the bright. Planes (cells, 4, PLANES) are turned so that all are dark."""
    proxy, (owners, rows, columns) = window.proxy, blobs.listed()
    sites = (blobs.sign > 0).astype(np.int32)[owners]
    sparse_grid, tones = SparseGrid.near(sites, rows, columns, MARGIN), (proxy.black, proxy.white, proxy.contrast)
    pictures = proxy.luma, proxy.small_thumbnail, ranked.spikes
    motion = ranked.changes, ranked.unaligned.flows[0]
    inputs = _planes(sparse_grid.sites, sparse_grid.tops, sparse_grid.lefts, pictures, *motion, tones)
    inputs[..., NOISE] = ranked.noise / proxy.contrast
    inputs.reshape(-1, PLANES)[sparse_grid.pixels(sites, rows, columns), PREFILTER] = np.sqrt(probabilities)[owners]
    return sparse_grid, inputs


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def _planes(
    sites: Array,
    tops: Array,
    lefts: Array,
    pictures: tuple[Array, ...],
    changes: tuple[Array, ...],
    nearest: Array,
    tones: tuple[float, float, float],
) -> Array:
    """The picture less each of four neighbours, and less its surroundings; its spike; its tone; how fast it moves."""
    (luma, small_thumbnail, spikes), (black, white, contrast) = pictures, tones
    inputs, shape = np.zeros((len(sites), 4, PLANES), np.float32), luma.shape
    for cell in range(len(sites)):
        end, unit = (white, -1 / contrast) if sites[cell] else (black, 1 / contrast)
        top, left = tops[cell], lefts[cell]
        around, (dy, dx) = (
            read_grid(small_thumbnail, top + 0.5, left + 0.5, shape),
            read_flow(nearest, top, left, shape),
        )
        for q in range(4):
            y, x = min(max(top + q // 2, 0), shape[0] - 1), min(max(left + q % 2, 0), shape[1] - 1)
            for k in range(MOST_NEIGHBOURS):
                inputs[cell, q, k] = -unit * changes[k][y, x]
            inputs[cell, q, LOCAL_CONTRAST], inputs[cell, q, SPIKE] = unit * (luma[y, x] - around), unit * spikes[y, x]
            inputs[cell, q, TONE], inputs[cell, q, SPEED] = unit * (luma[y, x] - end), abs(dy) + abs(dx)
    return inputs


@kernel(nogil=True, fastmath=STEADY)
def _paint(sites: Array, tops: Array, lefts: Array, probabilities: Array, covered: Array) -> None:
    for cell in range(len(sites)):
        for q in range(4):
            y, x = tops[cell] + q // 2, lefts[cell] + q % 2
            inside = 0 <= y < covered.shape[0] and 0 <= x < covered.shape[1]
            if inside and probabilities[cell, q] > abs(covered[y, x]):
                covered[y, x] = probabilities[cell, q] if sites[cell] else -probabilities[cell, q]
