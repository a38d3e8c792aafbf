"""Reads a picture along coarse motion, without ever making the motion full size."""

from __future__ import annotations

import numpy as np
from numba import njit

from wetgate.kernels import STEADY
from wetgate.repair import Array

BLOCK = 2.6  # cells of the flow's grid along a run of pixels that move as one. The flow is no finer than 4 cells.


@njit(cache=True, nogil=True, fastmath=STEADY, inline="always")
def read_grid(grid: Array, y: float, x: float, shape: tuple[int, int]) -> float:
    """A coarse (h, w) grid, bilinearly, at a pixel of the picture of this shape that it covers."""
    v = min(max((y + 0.5) * grid.shape[0] / shape[0] - 0.5, 0), grid.shape[0] - 1)
    u = min(max((x + 0.5) * grid.shape[1] / shape[1] - 0.5, 0), grid.shape[1] - 1)
    top, left = int(v), int(u)
    bottom, right = min(top + 1, grid.shape[0] - 1), min(left + 1, grid.shape[1] - 1)
    upper = grid[top, left] + (u - left) * (grid[top, right] - grid[top, left])
    lower = grid[bottom, left] + (u - left) * (grid[bottom, right] - grid[bottom, left])
    return upper + (v - top) * (lower - upper)


@njit(cache=True, nogil=True, fastmath=STEADY)
def aligned(there: Array, flow: Array, gain: float, lift: Array, top: int, left: int, height: int, width: int) -> Array:
    """`gain * there + lift` read along `flow`, over any box. `flow` and `lift` are coarse grids; edges are repeated."""
    out, shape = np.empty((height, width), np.float32), there.shape
    y_zoom, x_zoom = shape[0] / flow.shape[0], shape[1] / flow.shape[1]
    across, down = flow[:, :, 0], flow[:, :, 1]
    run = max(2, round(BLOCK * x_zoom))
    rise = max(2, run // 2)
    for y0 in range(0, height, rise):
        for x0 in range(0, width, run):
            y, x, count = top + y0 + (rise - 1) / 2, left + x0 + (run - 1) / 2, min(run, width - x0)
            v, u = top + y0 + y_zoom * read_grid(down, y, x, shape), left + x0 + x_zoom * read_grid(across, y, x, shape)
            row, column, add = int(np.floor(v)), int(np.floor(u)), np.float32(read_grid(lift, y, x, shape))
            a, b = np.float32(gain * (1 - v + row) * (1 - u + column)), np.float32(gain * (1 - v + row) * (u - column))
            c, d = np.float32(gain * (v - row) * (1 - u + column)), np.float32(gain * (v - row) * (u - column))
            for j in range(min(rise, height - y0)):
                upper, lower = (
                    np.uint64(min(max(row + j, 0), shape[0] - 1)),
                    np.uint64(min(max(row + j + 1, 0), shape[0] - 1)),
                )
                line, start = np.uint64(y0 + j), np.uint64(x0)
                if (
                    column >= 0 and column + count < shape[1]
                ):  # unsigned indices spare Numba its check for negative ones
                    for i in range(np.uint64(count)):
                        p, q = np.uint64(column) + i, np.uint64(column + 1) + i
                        out[line, start + i] = (
                            add + a * there[upper, p] + b * there[upper, q] + c * there[lower, p] + d * there[lower, q]
                        )
                else:
                    for k in range(count):
                        edge = min(max(column + k, 0), shape[1] - 1)
                        out[line, x0 + k] = add + (a + b) * there[upper, edge] + (c + d) * there[lower, edge]
    return out


@njit(cache=True, nogil=True)
def extremes(motion: Array) -> tuple[int, int, int, int]:
    """The least dy and dx, then the greatest, of (h, w, 2) motion, rounded outwards."""
    across, down = motion[:, :, 0], motion[:, :, 1]
    return int(np.floor(down.min())), int(np.floor(across.min())), int(np.ceil(down.max())), int(np.ceil(across.max()))
