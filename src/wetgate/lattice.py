"""Small cells scattered over a picture, with the tables by which a network convolves and pools over them alone.

A hair fills a twentieth of its box. A lattice holds only the cells near it, and those of all the other *sites* on
the frame too, so that one call of a network does them all, each unaffected by the rest.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numba import njit

from wetgate.kernels import INLINE
from wetgate.repair import Array

SIDE = 2  # pixels of a cell
LEVELS = 3  # each with cells twice as wide as the one before
_BITS, _BIAS = 20, 64  # of a row or a column in a cell's key; the bias makes room beyond the picture's edge
_HALVES = ~(1 << _BITS | 1)


class Lattice(NamedTuple):
    """Cells are in order of site, row and column. A table names a cell that is absent by one beside it that is not."""

    keys: Array  # (cells,) int64, rising
    sites: Array  # (cells,) int32
    tops: Array  # (cells,) int32, in pixels; a cell may lie beyond the picture
    lefts: Array
    around: tuple[Array, ...]  # for each level, (its cells, 9): the 3 x 3 about each
    children: tuple[Array, ...]  # for each level but the first, (its cells, 4)
    parents: tuple[Array, ...]  # for each level but the last, (its cells,): 4 * the parent + which child it is

    @classmethod
    def near(cls, sites: Array, rows: Array, columns: Array, margin: int) -> Lattice:
        """The cells within `margin` cells of some pixels, each of a numbered site."""
        cells = keys = _grown(_distinct(_keys(sites, rows, columns)), margin)
        tops, lefts = (SIDE * ((keys >> shift & (1 << _BITS) - 1) - _BIAS).astype(np.int32) for shift in (_BITS, 0))
        owners, around, children, parents = (keys >> 2 * _BITS).astype(np.int32), [_around(keys)], [], []
        for _ in range(LEVELS - 1):
            keys, fine = _distinct(halved := _halved(keys)), keys
            parents.append(_numbers(keys, halved, (fine >> _BITS).astype(np.int32), fine.astype(np.int32)))
            children.append(_children(parents[-1], len(keys)))
            around.append(_around(keys))
        return cls(cells, owners, tops, lefts, (*around,), (*children,), (*parents,))

    def pixels(self, sites: Array, rows: Array, columns: Array) -> Array:
        """The int32 numbers of pixels on the lattice: 4 * cell + 2 * row + column."""
        return _numbers(self.keys, _keys(sites, rows, columns), rows, columns)

    @property
    def tables(self) -> tuple[Array, ...]:
        """As a network takes them."""
        return *self.around, *self.children, *self.parents


@njit(cache=True)
def _keys(sites: Array, rows: Array, columns: Array) -> Array:
    keys = np.empty(len(sites), np.int64)
    for j in range(len(keys)):
        keys[j] = (np.int64(sites[j]) << _BITS | (rows[j] >> 1) + _BIAS) << _BITS | (columns[j] >> 1) + _BIAS
    return keys


def _halved(keys: Array) -> Array:
    place = (1 << 2 * _BITS) - 1
    return keys & ~place | (keys & place & _HALVES) >> 1


def _distinct(keys: Array) -> Array:
    """Several times faster than `unique`, which hashes."""
    keys = np.sort(keys.compress(np.append(True, keys[1:] != keys[:-1])))
    return keys.compress(np.append(True, keys[1:] != keys[:-1]))


def _grown(keys: Array, radius: int) -> Array:
    """Dilated by a disc, as runs along rows: each run gives one on every row of the disc, and those that meet join."""
    breaks, down = np.diff(keys) > 1, np.arange(-radius, radius + 1)[:, None]
    across = np.sqrt(radius * (radius + 1) - down**2).astype(np.int64)
    firsts = np.sort(keys[np.append(True, breaks)] + ((down << _BITS) - across), axis=None)
    stops = np.sort(keys[np.append(breaks, True)] + ((down << _BITS) + across + 1), axis=None)
    firsts[1:] = np.maximum(firsts[1:], stops[:-1])
    ends = np.cumsum(stops - firsts)
    return np.arange(ends[-1]) + np.repeat(stops - ends, stops - firsts)


@njit(cache=True)
def _numbers(keys: Array, wanted: Array, rows: Array, columns: Array) -> Array:
    """4 * the place of each wanted key, + 2 for an odd row, + 1 for an odd column. Each is sought from the last."""
    numbers, at = np.empty(len(wanted), np.int32), 0
    for j in range(len(wanted)):
        stride = 1
        while keys[at] > wanted[j]:
            at, stride = max(at - stride, 0), 2 * stride
        while keys[at] < wanted[j]:
            fits = at + stride < len(keys) and keys[at + stride] <= wanted[j]
            at, stride = (at + stride, 2 * stride) if fits or stride == 1 else (at, stride // 2)
        numbers[j] = 4 * at + 2 * (rows[j] & 1) + (columns[j] & 1)
    return numbers


@njit(cache=True)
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


@njit(cache=True)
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
