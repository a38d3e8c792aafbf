"""Connected regions of a sparse map, found without labelling the whole of it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numba import njit

from wetgate.kernels import STEADY
from wetgate.repair import Array, Box


class Blobs(NamedTuple):
    """Blob i has the pixels `start[i]` up to `stop[i]` of `rows` and `columns`."""

    rows: Array
    columns: Array
    start: Array
    stop: Array
    sign: Array  # float32: 1 for a bright blob, -1 for a dark one
    mass: Array  # the sum of its magnitudes

    def only(self, wanted: Array) -> Blobs:
        return Blobs(self.rows, self.columns, *(each[wanted] for each in self[2:]))

    def pixels(self, index: int) -> tuple[Array, Array]:
        part = slice(self.start[index], self.stop[index])
        return self.rows[part], self.columns[part]

    def cores(self, signed: Array) -> Blobs:
        """Each cut down to where `signed` is at least a third of its peak there."""
        rows, columns, bounds = _cores(*self[:5], signed)
        return Blobs(rows, columns, bounds[:-1], bounds[1:], self.sign, self.mass)

    def boxes(self) -> list[Box]:
        return [Box(*corners) for corners in _corners(self.rows, self.columns, self.start, self.stop).tolist()]


def blobs_of(signed: Array, seed: float, edge: float) -> Blobs:
    """Regions of one sign in a float32 (h, w) map that pass `edge` throughout and `seed` somewhere."""
    return Blobs(*_flood(signed, seed, edge))


@njit(cache=True, nogil=True, fastmath=STEADY)
def _flood(signed: Array, seed: float, edge: float) -> tuple[Array, Array, Array, Array, Array, Array]:
    (height, width), limit = signed.shape, np.float32(seed)
    taken = np.zeros((height, width), np.bool_)
    rows, columns = np.empty(signed.size, np.int32), np.empty(signed.size, np.int32)
    starts, signs, masses = (
        np.empty(signed.size + 1, np.int32),
        np.empty(signed.size, np.float32),
        np.empty(signed.size),
    )
    count = filled = 0
    for y in range(height):
        line = signed[y]
        for chunk in range(0, width, 64):
            part, seeds = line[chunk : chunk + 64], 0
            for x in range(len(part)):
                seeds += abs(part[x]) > limit
            for x in range(chunk, chunk + len(part) if seeds else chunk):
                if abs(line[x]) <= limit or taken[y, x]:
                    continue
                sign, mass, next_up = 1 if line[x] > 0 else -1, 0.0, filled
                starts[count], rows[filled], columns[filled], taken[y, x] = filled, y, x, True
                filled += 1
                while next_up < filled:
                    row, column = rows[next_up], columns[next_up]
                    mass += abs(signed[row, column])
                    next_up += 1
                    for v in range(max(row - 1, 0), min(row + 2, height)):
                        for u in range(max(column - 1, 0), min(column + 2, width)):
                            if sign * signed[v, u] > edge and not taken[v, u]:
                                rows[filled], columns[filled], taken[v, u] = v, u, True
                                filled += 1
                signs[count], masses[count] = sign, mass
                count += 1
    starts[count] = filled
    bounds = starts[: count + 1].copy()
    return (
        rows[:filled].copy(),
        columns[:filled].copy(),
        bounds[:-1],
        bounds[1:],
        signs[:count].copy(),
        masses[:count].copy(),
    )


@njit(cache=True, nogil=True)
def _cores(
    rows: Array, columns: Array, start: Array, stop: Array, sign: Array, signed: Array
) -> tuple[Array, Array, Array]:
    kept_rows, kept_columns, bounds = np.empty_like(rows), np.empty_like(rows), np.zeros(len(start) + 1, np.int32)
    for i in range(len(start)):
        peak, filled = -np.inf, bounds[i]
        for j in range(start[i], stop[i]):
            peak = max(peak, sign[i] * signed[rows[j], columns[j]])
        for j in range(start[i], stop[i]):
            if not sign[i] * signed[rows[j], columns[j]] < min(peak, peak / 3):
                kept_rows[filled], kept_columns[filled] = rows[j], columns[j]
                filled += 1
        bounds[i + 1] = filled
    return kept_rows, kept_columns, bounds


@njit(cache=True, nogil=True)
def _corners(rows: Array, columns: Array, start: Array, stop: Array) -> Array:
    corners = np.empty((len(start), 4), np.int32)
    for i in range(len(start)):
        ys, xs = rows[start[i] : stop[i]], columns[start[i] : stop[i]]
        corners[i, 0], corners[i, 1], corners[i, 2], corners[i, 3] = ys.min(), xs.min(), ys.max() + 1, xs.max() + 1
    return corners
