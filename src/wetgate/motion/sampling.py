"""Reads a picture along coarse motion, without ever making the motion full size."""

from __future__ import annotations

import numpy as np
from numba import njit

from wetgate._compiled.kernels import INLINE, STEADY, kernel
from wetgate._compiled.simd import LANES, load, splat, store
from wetgate.array import Array

BLOCK_ROWS = 4  # rows of the blocks, LANES wide, that move as one. The flow is no finer.


@njit(**INLINE)
def _between(place: float, cells: int, pixels: int) -> tuple[int, int, float]:
    """The two cells on either side of a pixel, and the share of the second."""
    at = min(max((place + 0.5) * (cells / pixels) - 0.5, 0.0), cells - 1.0)
    return np.uint64(int(at)), np.uint64(min(int(at) + 1, cells - 1)), at - np.floor(at)  # type: ignore[return-value]


@njit(**INLINE)
def read_grid(grid: Array, y: float, x: float, shape: tuple[int, int]) -> float:
    """A coarse (h, w) grid, bilinearly, at a pixel of the picture of this shape that it covers."""
    top, bottom, down = _between(y, grid.shape[0], shape[0])
    left, right, across = _between(x, grid.shape[1], shape[1])
    upper = grid[top, left] + across * (grid[top, right] - grid[top, left])
    lower = grid[bottom, left] + across * (grid[bottom, right] - grid[bottom, left])
    return upper + down * (lower - upper)


@njit(**INLINE)
def read_flow(flow: Array, y: float, x: float, shape: tuple[int, int]) -> tuple[float, float]:
    """(dy, dx) in pixels of the picture."""
    down, across = read_grid(flow[:, :, 1], y, x, shape), read_grid(flow[:, :, 0], y, x, shape)
    return down * (shape[0] / flow.shape[0]), across * (shape[1] / flow.shape[1])


@njit(**INLINE)
def read(picture: Array, y: float, x: float) -> float:
    """Bilinearly, with the edge repeated."""
    return read_grid(picture, y, x, picture.shape)


@njit(**INLINE)
def read_square(picture: Array, y: float, x: float) -> tuple[float, float, float, float]:
    """`read` at the 2 x 2 pixels from (y, x), in reading order."""
    if not (0 <= y < picture.shape[0] - 2 and 0 <= x < picture.shape[1] - 2):
        return read(picture, y, x), read(picture, y, x + 1), read(picture, y + 1, x), read(picture, y + 1, x + 1)
    down, across = y - int(y), x - int(x)
    a, b = _pair(picture, int(y), int(x), across)
    c, d = _pair(picture, int(y) + 1, int(x), across)
    e, f = _pair(picture, int(y) + 2, int(x), across)
    return a + down * (c - a), b + down * (d - b), c + down * (e - c), d + down * (f - d)


@njit(**INLINE)
def _pair(picture: Array, y: int, x: int, across: float) -> tuple[float, float]:
    row = np.uint64(y)
    a, b, c = picture[row, np.uint64(x)], picture[row, np.uint64(x + 1)], picture[row, np.uint64(x + 2)]
    return a + across * (b - a), b + across * (c - b)


@njit(fastmath=STEADY, error_model="numpy")
def _along(grid: Array, lefts: Array, width: int) -> Array:
    """Each row of a coarse grid, at the middle of each block."""
    lines = np.empty((len(grid), len(lefts)))
    for i in range(len(lefts)):
        left, right, across = _between(lefts[i] + (LANES - 1) / 2, grid.shape[1], width)
        for v in range(len(grid)):
            lines[v, i] = grid[v, left] + across * (grid[v, right] - grid[v, left])
    return lines


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def warped_difference(here: Array, there: Array, flow: Array, gain: float, lift: Array, boxes: Array) -> Array:
    """`gain * there + lift` read along `flow`, less `here`. `flow` and `lift` are coarse grids; edges are repeated.

    It is worked out within (n, 4) `boxes`, and may be 0 elsewhere.
    """
    out, (height, width) = np.empty_like(there), there.shape
    wanted = np.zeros((height // BLOCK_ROWS + 1, width // LANES + 1), np.bool_)
    for box in np.maximum(boxes, 0):
        wanted[box[0] // BLOCK_ROWS : box[2] // BLOCK_ROWS + 1, box[1] // LANES : box[3] // LANES + 1] = True
    if not wanted.all():
        out[:] = 0
    lefts = np.maximum(np.minimum(np.arange(0, width, LANES), width - LANES), 0)
    downs, acrosses = _along(flow[:, :, 1], lefts, width), _along(flow[:, :, 0], lefts, width)
    offsets = _along(lift, lefts, width)
    for top in range(0, height, BLOCK_ROWS):
        above, below, share = _between(top + (BLOCK_ROWS - 1) / 2, len(flow), height)
        higher, deeper, part = _between(top + (BLOCK_ROWS - 1) / 2, len(lift), height)
        for i, left in enumerate(lefts):
            if not wanted[top // BLOCK_ROWS, i]:
                continue
            dy = (downs[above, i] + share * (downs[below, i] - downs[above, i])) * (height / flow.shape[0])
            dx = (acrosses[above, i] + share * (acrosses[below, i] - acrosses[above, i])) * (width / flow.shape[1])
            offset = offsets[higher, i] + part * (offsets[deeper, i] - offsets[higher, i])
            row, column = int(np.floor(top + dy)), int(np.floor(left + dx))
            if not (0 <= column < width - LANES and 0 <= row < height - BLOCK_ROWS and top + BLOCK_ROWS <= height):
                for v in range(top, min(top + BLOCK_ROWS, height)):
                    for u in range(left, min(left + LANES, width)):
                        out[v, u] = gain * read(there, v + dy, u + dx) + offset - here[v, u]
                continue
            near, far = splat(gain * (1 - left - dx + column)), splat(gain * (left + dx - column))
            upper = near * load(there, row, column) + far * load(there, row, column + 1)
            for j in range(1, BLOCK_ROWS + 1):
                lower = near * load(there, row + j, column) + far * load(there, row + j, column + 1)
                moved = splat(offset) + upper + splat(top + dy - row) * (lower - upper)
                store(out, top + j - 1, left, moved - load(here, top + j - 1, left))
                upper = lower
    return out
