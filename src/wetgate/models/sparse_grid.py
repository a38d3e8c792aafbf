"""Small cells scattered over a picture, with the tables by which a network convolves and pools over them alone.

A hair fills a twentieth of its box. A sparse grid holds only the cells near it, and those of all the other *sites* on
the frame too, so that one call of a network does them all, each unaffected by the rest.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numba import njit

from wetgate._compiled.kernels import INLINE, kernel
from wetgate.array import Array

SIDE = 2  # pixels of a cell
LEVELS = 3  # each with cells twice as wide as the one before
_BITS, _BIAS = 20, 64  # of a row or a column in a cell's key; the bias makes room beyond the picture's edge


class SparseGrid(NamedTuple):
    """Cells are in order of site, row and column. A table names a cell that is absent by one beside it that is not."""

    keys: Array  # (cells,) int64, rising
    sites: Array  # (cells,) int32
    tops: Array  # (cells,) int32, in pixels; a cell may lie beyond the picture
    lefts: Array
    around: tuple[Array, ...]  # for each level, (its cells, 9): the 3 x 3 about each
    children: tuple[Array, ...]  # for each level but the first, (its cells, 4)
    parents: tuple[Array, ...]  # for each level but the last, (its cells,): 4 * the parent + which child it is

    @classmethod
    def near(cls, sites: Array, rows: Array, columns: Array, margin: int) -> SparseGrid:
        """The cells within `margin` cells of some pixels, each of a numbered site."""
        return _sparse_grid(sites, rows, columns, margin)

    def pixels(self, sites: Array, rows: Array, columns: Array) -> Array:
        """The int32 numbers of pixels on the sparse grid: 4 * cell + 2 * row + column."""
        return _numbers(self.keys, sites, rows, columns)

    @property
    def tables(self) -> tuple[Array, ...]:
        """As a network takes them."""
        return *self.around, *self.children, *self.parents


@kernel(nogil=True)
def _sparse_grid(sites: Array, rows: Array, columns: Array, margin: int) -> SparseGrid:
    fine, sites, ys, xs = _cells(sites, rows, columns, margin)
    middle, owners, vs, us = _cells(sites, ys, xs, 0)
    coarse = _cells(owners, vs, us, 0)[0]
    parents = _numbers(middle, sites, ys, xs), _numbers(coarse, owners, vs, us)
    children = _children(parents[0], len(middle)), _children(parents[1], len(coarse))
    around = _around(fine), _around(middle), _around(coarse)
    return SparseGrid(fine, sites, np.int32(SIDE) * ys, np.int32(SIDE) * xs, around, children, parents)


@njit(**INLINE)
def _key(site: int, y: int, x: int) -> int:
    return (np.int64(site) << _BITS | y + _BIAS) << _BITS | x + _BIAS  # type: ignore[return-value]


@njit
def _cells(sites: Array, rows: Array, columns: Array, margin: int) -> tuple[Array, Array, Array, Array]:
    """The key, site, row and column of each cell within a disc around any that holds a pixel, in order.

    They are marked on a map of each site's box, whose rows are whole words, so that empty words can be passed over.
    """
    boxes = np.empty((sites.max() + 1, 4), np.int64)
    boxes[:, :2], boxes[:, 2:] = 1 << _BITS, -_BIAS
    for j in range(len(sites)):
        site, y, x = np.uint32(sites[j]), rows[j] >> 1, columns[j] >> 1
        boxes[site, 0], boxes[site, 1] = min(boxes[site, 0], y - margin), min(boxes[site, 1], x - margin)
        boxes[site, 2], boxes[site, 3] = max(boxes[site, 2], y + margin + 1), max(boxes[site, 3], x + margin + 1)
    starts, spans = np.zeros(len(boxes) + 1, np.int64), np.empty(len(boxes), np.int64)
    for i in range(len(boxes)):
        spans[i] = max(boxes[i, 3] - boxes[i, 1] + 7, 0) // 8 * 8
        starts[i + 1] = starts[i] + spans[i] * (boxes[i, 2] - boxes[i, 0])
    marks, reaches, count = np.zeros(starts[-1], np.uint8), np.empty(2 * margin + 1, np.int64), 0
    for v in range(len(reaches)):
        reaches[v] = int(np.sqrt(margin * (margin + 1) - (v - margin) ** 2))
    for j in range(len(sites)):
        site = np.uint32(sites[j])
        at = starts[site] + ((rows[j] >> 1) - boxes[site, 0]) * spans[site] + (columns[j] >> 1) - boxes[site, 1]
        if marks[np.uint64(at)] < 2:  # 1 is near a pixel, and 3 holds one
            marks[np.uint64(at)] |= 2
            follows = at > 0 and marks[np.uint64(at - 1)] > 1  # and so its disc is there but for one edge
            for v, reach in enumerate(reaches):
                middle = at + (v - margin) * spans[site]
                leftmost = middle + reach if follows else middle - reach
                for place in range(leftmost, middle + reach + 1):
                    count += ~marks[np.uint64(place)] & 1
                    marks[np.uint64(place)] |= 1
    keys, (owners, ys, xs), words = np.empty(count, np.int64), np.empty((3, count), np.int32), marks.view(np.uint64)
    count = 0
    for i in range(len(boxes)):
        for y in range(boxes[i, 0], boxes[i, 2]):
            first = starts[i] + (y - boxes[i, 0]) * spans[i]
            for eight in range(first, first + spans[i], 8):
                if not words[np.uint64(eight >> 3)]:
                    continue
                for at in range(eight, eight + 8):
                    if marks[np.uint64(at)]:
                        x = boxes[i, 1] + at - first
                        keys[count], owners[count], ys[count], xs[count] = _key(i, y, x), i, y, x
                        count += 1
    return keys, owners, ys, xs


@kernel(nogil=True)
def _numbers(keys: Array, sites: Array, rows: Array, columns: Array) -> Array:
    """4 * the place of each pixel's cell, + 2 for an odd row, + 1 for an odd column. Each is sought from the last."""
    numbers, at = np.empty(len(sites), np.int32), 0
    for j in range(len(sites)):
        wanted, stride = _key(sites[j], rows[j] >> 1, columns[j] >> 1), 1
        while keys[at] > wanted:
            at, stride = max(at - stride, 0), 2 * stride
        while keys[at] < wanted:
            fits = at + stride < len(keys) and keys[at + stride] <= wanted
            at, stride = (at + stride, 2 * stride) if fits or stride == 1 else (at, stride // 2)
        numbers[j] = 4 * at + 2 * (rows[j] & 1) + (columns[j] & 1)
    return numbers


@njit
def _around(keys: Array) -> Array:
    around = np.empty((len(keys), 9), np.int32)
    for dy in range(3):
        start = 0
        for i in range(len(keys)):
            wanted = keys[i] + (dy - 1 << _BITS) - 1
            while start < len(keys) and keys[start] < wanted:
                start += 1
            at = start
            for dx in range(3):
                found = at < len(keys) and keys[at] == wanted + dx
                around[i, 3 * dy + dx] = at if found else i
                at += found
    return around


@njit
def _children(parents: Array, count: int) -> Array:
    children = np.empty((count, 4), np.int32)
    for i in range(len(parents)):
        for place in range(4):
            children[parents[i] >> 2, place] = i
    for i in range(len(parents)):
        children[parents[i] >> 2, parents[i] & 3] = i
    return children


@njit(**INLINE)
def beside(around: Array, cell: int, y: int, x: int) -> np.uint32:
    """The number of the pixel at (y, x) from a cell's corner, each from -2 to 3."""
    return np.uint32(4 * around[cell, np.uint32(3 * (y + 2 >> 1) + (x + 2 >> 1))] + 2 * (y & 1) + (x & 1))
