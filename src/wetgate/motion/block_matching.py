"""Dense motion by block matching, from coarse to fine.

Each block tries its neighbours' vectors and then steps downhill, as a video coder's does. It leaves its neighbours
only for a match that is several times better, which dirt never has. One linearised, robust smoothing then gives
the fractions of a pixel.
"""

from __future__ import annotations

import numpy as np
from numba import njit

from wetgate._compiled.kernels import INLINE, STEADY, kernel
from wetgate._compiled.simd import LANES, load, splat, total
from wetgate.array import Array

BLOCK, CELL = LANES, 4  # pixels: the side of a block, and the distance between two
BORDER = 3  # pixels of repeated edge around each picture: room for a block on the outermost cell, and its gradients
NOISE_FLOOR = 0.002  # of the contrast: differences that count as none
DEPARTURE_COST = 2.0  # extra cost of leaving all four neighbours, as a share of the cost
APART = 2  # pixels from which two vectors belong to different things
SWEEPS = 3
GRADIENT_SPAN = 3.6  # two central differences span 4 pixels, but understate the gradient of fine detail
SMOOTHNESS = 6.0  # weight of each neighbour's vector, against a block's gradients over its own error
DISCONTINUITY = 0.7  # pixels: the difference between neighbours from which they stop smoothing each other
XX, XY, YY, RHS_X, RHS_Y = range(5)  # a block's normal equations


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def match_blocks(here: Array, there: Array, coarser: Array) -> Array:
    """(rows, columns, 2) of (dx, dy) in pixels, one for each cell of `here`, starting from those at half the size.

    Both pictures are float32 in shares of the contrast, and have a RIM.
    """
    rows, columns = (here.shape[0] - 2 * BORDER) // CELL, (here.shape[1] - 2 * BORDER) // CELL
    vectors = np.empty((rows + 2, columns + 2, 2), np.int32)
    for v in range(rows + 2):
        b = min(max(v - 1, 0) // 2, coarser.shape[0] - 1)
        for u in range(columns + 2):
            a = min(max(u - 1, 0) // 2, coarser.shape[1] - 1)
            vectors[v, u, 0], vectors[v, u, 1] = np.rint(2 * coarser[b, a, 0]), np.rint(2 * coarser[b, a, 1])
    for turn in range(2):
        for v in range(1, rows + 1):
            for u in range(1, columns + 1):
                _improve(here, there, vectors, rows + 1 - v if turn else v, columns + 1 - u if turn else u, turn == 0)
        for v in range(rows + 2):
            stride = columns + 1 if 0 < v <= rows else 1  # only the border, which repeats the vectors beside it
            for u in range(0, columns + 2, stride):
                for axis in range(2):
                    vectors[v, u, axis] = vectors[min(max(v, 1), rows), min(max(u, 1), columns), axis]
    return _smoothed(here, there, vectors)


@njit(**INLINE)
def _corner(picture: Array, v: int, u: int, dx: int, dy: int) -> tuple[int, int]:
    """Of the block on a cell, moved, and kept within the picture."""
    y, x = CELL * (v - 1) + 1 + dy, CELL * (u - 1) + 1 + dx
    return min(max(y, 1), picture.shape[0] - BLOCK - 1), min(max(x, 1), picture.shape[1] - BLOCK - 1)


@njit(**INLINE)
def _cost(here: Array, there: Array, vectors: Array, v: int, u: int, dx: int, dy: int) -> float:
    (y, x), (b, a) = _corner(here, v, u, 0, 0), _corner(there, v, u, dx, dy)
    sums = squares = splat(0)
    for j in range(BLOCK):
        gap = load(here, y + j, x) - load(there, b + j, a)
        sums, squares = sums + gap, squares + gap * gap
    light, departure = total(sums), 0
    for q, p in ((v - 1, u), (v + 1, u), (v, u - 1), (v, u + 1)):
        departure += min(abs(vectors[q, p, 0] - dx) + abs(vectors[q, p, 1] - dy), APART)
    error = total(squares) - np.float32(0.9 / BLOCK**2) * light * light + np.float32((BLOCK * NOISE_FLOOR) ** 2)
    return error * np.float32(1 + DEPARTURE_COST / (4 * APART) * departure)


@njit(**INLINE)
def _improve(here: Array, there: Array, vectors: Array, v: int, u: int, stepping: bool) -> None:
    dx, dy, least = np.int64(vectors[v, u, 0]), np.int64(vectors[v, u, 1]), np.float32(-1)
    for q, p in ((v, u - 1), (v - 1, u), (v, u + 1), (v + 1, u)):
        across, down = np.int64(vectors[q, p, 0]), np.int64(vectors[q, p, 1])
        if across != dx or down != dy:
            least = _cost(here, there, vectors, v, u, dx, dy) if least < 0 else least
            cost = _cost(here, there, vectors, v, u, across, down)
            if cost < least:
                least, dx, dy, stepping = cost, across, down, True
    if stepping:
        least = _cost(here, there, vectors, v, u, dx, dy) if least < 0 else least
        for _ in range(4):
            x, y = dx, dy
            for across, down in ((x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)):
                cost = _cost(here, there, vectors, v, u, across, down)
                if cost < least:
                    least, dx, dy = cost, across, down
            if x == dx and y == dy:
                break
    vectors[v, u, 0], vectors[v, u, 1] = dx, dy


@njit(**INLINE)
def _equations(here: Array, there: Array, y: int, x: int, b: int, a: int) -> tuple[float, float, float, float, float]:
    """xx, xy, yy and the two right-hand sides, for a further shift of a block. Its own error weighs them down."""
    sx = sy = sg = xx = xy = yy = xg = yg = gg = splat(0)
    for j in range(BLOCK):
        q, p = y + j, b + j
        gx = load(here, q, x + 1) - load(here, q, x - 1) + load(there, p, a + 1) - load(there, p, a - 1)
        gy = load(here, q + 1, x) - load(here, q - 1, x) + load(there, p + 1, a) - load(there, p - 1, a)
        gap = load(here, q, x) - load(there, p, a)
        sx, sy, sg, gg = sx + gx, sy + gy, sg + gap, gg + gap * gap
        xx, xy, yy, xg, yg = xx + gx * gx, xy + gx * gy, yy + gy * gy, xg + gx * gap, yg + gy * gap
    mx, my, mg = total(sx) / BLOCK, total(sy) / BLOCK, total(sg) / BLOCK
    wide, skew, tall = (
        (total(xx) - mx * mx) / GRADIENT_SPAN**2,
        (total(xy) - mx * my) / GRADIENT_SPAN**2,
        (total(yy) - my * my) / GRADIENT_SPAN**2,
    )
    right, down, error = (
        (total(xg) - mx * mg) / GRADIENT_SPAN,
        (total(yg) - my * mg) / GRADIENT_SPAN,
        total(gg) - mg * mg,
    )
    explained = min(right * right / (wide + 1e-9), abs(right) / 2) + min(down * down / (tall + 1e-9), abs(down) / 2)
    weight = 8 / (max(error - explained, 0.15 * error) + (BLOCK * NOISE_FLOOR) ** 2)
    return weight * wide, weight * skew, weight * tall, weight * right, weight * down


@njit(fastmath=STEADY, error_model="numpy")
def _smoothed(here: Array, there: Array, vectors: Array) -> Array:
    rows, columns = vectors.shape[0] - 2, vectors.shape[1] - 2
    terms, flow = np.zeros((5, rows + 2, columns + 2), np.float32), np.empty((2, rows + 2, columns + 2), np.float32)
    for v in range(rows + 2):
        for u in range(columns + 2):
            dx, dy = vectors[v, u, 0], vectors[v, u, 1]
            flow[0, v, u], flow[1, v, u] = dx, dy
            (y, x), (b, a) = _corner(here, v, u, 0, 0), _corner(there, v, u, dx, dy)
            if a - x == dx and b - y == dy:  # a block that has left the picture has no data term
                xx, xy, yy, right, down = _equations(here, there, y, x, b, a)
                terms[XX, v, u], terms[XY, v, u], terms[YY, v, u] = xx, xy, yy
                terms[RHS_X, v, u], terms[RHS_Y, v, u] = right + xx * dx + xy * dy, down + xy * dx + yy * dy
    line = np.empty((2, columns + 2), np.float32)
    for _ in range(SWEEPS):
        for v in range(1, rows + 1):
            _relax(flow[0, v - 1 : v + 2], flow[1, v - 1 : v + 2], terms, v, line)
            for axis in range(2):
                line[axis, 0], line[axis, -1] = line[axis, 1], line[axis, -2]
                for u in range(columns + 2):
                    flow[axis, v, u] = line[axis, u]
                    if v == 1 or v == rows:
                        flow[axis, 0 if v == 1 else rows + 1, u] = line[axis, u]
    out = np.empty((rows, columns, 2), np.float32)
    for v in range(rows):
        for u in range(columns):
            out[v, u, 0], out[v, u, 1] = flow[0, v + 1, u + 1], flow[1, v + 1, u + 1]
    return out


@njit(**INLINE)
def _relax(across: Array, down: Array, terms: Array, v: int, line: Array) -> None:
    """The middle of three rows, into `line`: each vector where its own block and its neighbours agree best."""
    one = np.float32(1)
    for u in range(across.shape[1] - 2):
        dx, dy = across[1, u + 1], down[1, u + 1]
        weights = toward_x = toward_y = np.float32(0)
        for x, y in (
            (across[0, u + 1], down[0, u + 1]),
            (across[2, u + 1], down[2, u + 1]),
            (across[1, u], down[1, u]),
            (across[1, u + 2], down[1, u + 2]),
        ):
            weight = np.float32(SMOOTHNESS) / (one + (abs(x - dx) + abs(y - dy)) * np.float32(1 / DISCONTINUITY))
            weights, toward_x, toward_y = weights + weight, toward_x + weight * x, toward_y + weight * y
        xx, xy, yy = terms[XX, v, u + 1] + weights, terms[XY, v, u + 1], terms[YY, v, u + 1] + weights
        right, below = terms[RHS_X, v, u + 1] + toward_x, terms[RHS_Y, v, u + 1] + toward_y
        scale = one / max(xx * yy - xy * xy, weights * weights)
        line[0, u + 1], line[1, u + 1] = (yy * right - xy * below) * scale, (xx * below - xy * right) * scale
