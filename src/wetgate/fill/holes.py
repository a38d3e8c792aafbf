"""The holes of one frame, in batches: lists of pixels, each batch on one sparse grid."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from wetgate._compiled.kernels import kernel
from wetgate.array import Array
from wetgate.image.box import Box
from wetgate.models.networks import batch_bounds
from wetgate.models.sparse_grid import SparseGrid
from wetgate.timeline.proxy import Proxy

MARGIN, WIDE_MARGIN = 3, 2  # cells around a hole: at full size, and where the proxy is reduced
NO_HINT = -1.0


class Hole(NamedTuple):
    box: Box
    matte: Array  # bool, covering the box
    bright: bool
    opacity: Array | None = None  # covering the box, if it is known


class HoleBatch(NamedTuple):
    """Each hole is a site of the sparse grid, which is in the proxy's pixels. Other arrays are over the frame's
    pixels."""

    sparse_grid: SparseGrid
    bright: Array  # for each hole
    bounds: Array  # hole i has the pixels from bounds[i] up to bounds[i + 1]
    sites: Array
    rows: Array
    columns: Array
    hints: Array  # the opacity, or NO_HINT
    places: Array  # the sparse grid's pixel that each lies in
    free: Array  # bool, over the proxy: in no hole, of this batch or another


def middles(bounds: Array) -> Array:
    """The number of a pixel half way through each hole."""
    return (bounds[:-1] + bounds[1:]) // 2


def batches(holes: Sequence[Hole], proxy: Proxy, most: int) -> Iterator[HoleBatch]:
    """In order, each of about `most` pixels or fewer. There is at least one pixel in every hole."""
    boxes, mattes = np.array([hole.box for hole in holes]), np.concatenate([hole.matte.ravel() for hole in holes])
    free = np.ones(proxy.shape, bool)
    bounds, (sites, rows, columns, small_rows, small_columns) = _listed(boxes, mattes, proxy.step, free)
    bright = np.array([hole.bright for hole in holes])
    hints, margin = np.full(len(rows), NO_HINT, np.float32), MARGIN if proxy.step == 1 else WIDE_MARGIN
    for site, hole in enumerate(holes):
        if hole.opacity is not None:
            hints[bounds[site] : bounds[site + 1]] = hole.opacity[hole.matte]
    for first, stop in pairwise(batch_bounds(np.diff(bounds), most)):
        own = slice(bounds[first], bounds[stop])
        small = sites[own] - first, small_rows[own], small_columns[own]
        sparse_grid, pixels = SparseGrid.near(*small, margin), (small[0], rows[own], columns[own], hints[own])
        yield HoleBatch(
            sparse_grid,
            bright[first:stop],
            bounds[first : stop + 1] - own.start,
            *pixels,
            sparse_grid.pixels(*small),
            free,
        )


@kernel(nogil=True)
def _listed(boxes: Array, mattes: Array, step: int, free: Array) -> tuple[Array, Array]:
    """The bounds; and each pixel's site, row and column, then its row and column in the proxy. Clears `free` there."""
    bounds, pixels = np.zeros(len(boxes) + 1, np.int64), np.empty((5, np.count_nonzero(mattes)), np.int32)
    sites, rows, columns, small_rows, small_columns = pixels[0], pixels[1], pixels[2], pixels[3], pixels[4]
    at = count = 0
    for site in range(len(boxes)):
        top, left, bottom, right = boxes[site]
        reduced = np.arange(left, right) // step
        for y in range(top, bottom):
            v = y // step
            for x in range(right - left):
                if mattes[at + x]:
                    sites[count], rows[count], columns[count] = site, y, left + x
                    small_rows[count], small_columns[count], count = v, reduced[x], count + 1
                    free[min(v, free.shape[0] - 1), min(reduced[x], free.shape[1] - 1)] = False
            at += right - left
        bounds[site + 1] = count
    return bounds, pixels
