"""Connected regions of a sparse map, found without labelling the whole of it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from wetgate._compiled.kernels import STEADY, kernel
from wetgate.array import Array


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

    def listed(self) -> tuple[Array, Array, Array]:
        """For every pixel: its blob, its row and its column."""
        sizes = self.stop - self.start
        owners = np.repeat(np.arange(len(sizes)), sizes)
        places = np.arange(len(owners)) + (self.stop - np.cumsum(sizes))[owners]
        return owners, self.rows[places], self.columns[places]

    def corners(self) -> Array:
        """(blobs, 4), each as a `Box`."""
        return _corners(self.rows, self.columns, self.start, self.stop)

    def peaks(self, signed: Array) -> Array:
        """(2, blobs) int32: the row and column of each, where `signed` is furthest its way."""
        return _peaks(*self[:5], signed)

    def strides(self) -> Array:
        """The steps in which each is sought in other pictures: about a quarter of its size."""
        boxes = self.corners()
        extents, breadths = (boxes[:, 2:] - boxes[:, :2]).max(1) - 1, np.rint(np.sqrt(self.stop - self.start) / 4)
        return np.maximum(np.maximum(breadths, extents // 24), 1).astype(np.int64)


def blobs_of(signed: Array, seed: float, edge: float) -> Blobs:
    """Regions of one sign in a float32 (h, w) map that pass `edge` throughout and `seed` somewhere."""
    return Blobs(*_flood(signed, seed, edge))


@kernel(nogil=True, fastmath=STEADY)
def _flood(signed: Array, seed: float, edge: float) -> tuple[Array, Array, Array, Array, Array, Array]:
    """On a bordered map of 2 for seeds and 1 for edges, with their signs, which is cleared as it is taken."""
    (height, width), high, low = signed.shape, np.float32(seed), np.float32(edge)
    span = (width + 9) // 8 * 8
    levels, marked = np.zeros((height + 2, span), np.int8), 0
    for y in range(height):
        for x in range(width):
            value = signed[y, x]
            level = np.int8(value > low) + np.int8(value > high) - np.int8(value < -low) - np.int8(value < -high)
            levels[y + 1, x + 1] = level
            marked += level != 0
    flat, (rows, columns, starts) = levels.reshape(-1), np.empty((3, marked + 1), np.int32)
    signs, masses, count, filled = np.empty(marked, np.float32), np.empty(marked), 0, 0
    for word, eight in enumerate(flat.view(np.uint64)):
        if not eight:  # most of the map is empty, and is skipped eight pixels at a time
            continue
        for at in range(8 * word, 8 * word + 8):
            if abs(flat[at]) < 2:
                continue
            sign, mass, next_up = flat[at] // 2, 0.0, filled
            starts[count], rows[filled], columns[filled], flat[at] = filled, at // span - 1, at % span - 1, 0
            filled += 1
            while next_up < filled:
                row, column = rows[next_up], columns[next_up]
                mass += abs(signed[row, column])
                next_up += 1
                for v in range(3):
                    for u in range(3):
                        place = np.uint64((row + v) * span + column + u)
                        if sign * flat[place] > 0:
                            rows[filled], columns[filled], flat[place] = row + v - 1, column + u - 1, 0
                            filled += 1
            signs[count], masses[count] = sign, mass
            count += 1
    starts[count] = filled
    return rows[:filled], columns[:filled], starts[:count], starts[1 : count + 1], signs[:count], masses[:count]


@kernel()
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


@kernel(nogil=True)
def _peaks(rows: Array, columns: Array, start: Array, stop: Array, sign: Array, signed: Array) -> Array:
    places = np.empty((2, len(start)), np.int32)
    for i in range(len(start)):
        best = start[i]
        for j in range(start[i], stop[i]):
            if sign[i] * signed[rows[j], columns[j]] > sign[i] * signed[rows[best], columns[best]]:
                best = j
        places[0, i], places[1, i] = rows[best], columns[best]
    return places


@kernel()
def _corners(rows: Array, columns: Array, start: Array, stop: Array) -> Array:
    corners = np.empty((len(start), 4), np.int32)
    for i in range(len(start)):
        ys, xs = rows[start[i] : stop[i]], columns[start[i] : stop[i]]
        corners[i, 0], corners[i, 1], corners[i, 2], corners[i, 3] = ys.min(), xs.min(), ys.max() + 1, xs.max() + 1
    return corners
