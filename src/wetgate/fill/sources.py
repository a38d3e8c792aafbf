"""What each pixel of a hole could be made from, at full size and in colour."""

from __future__ import annotations

import numpy as np
from numba import njit

from wetgate._compiled.kernels import INLINE, STEADY, kernel
from wetgate._compiled.simd import LANES, load, splat, store
from wetgate.array import Array
from wetgate.fill.colour_match import colour_offsets
from wetgate.fill.holes import HoleBatch
from wetgate.fill.surround import KNOWN, ORIGIN, UNIT, Surround, likely, transmission
from wetgate.models.sparse_grid import SIDE, beside
from wetgate.timeline.window import MOST_NEIGHBOURS, TemporalWindow

SEEN, SMOOTH, WARPED, LIKELY, SHOWING, HINT, PLANES = 0, 3, 6, 18, 19, 20, 21  # where each group starts
TINT_POINTS = 32  # around each hole, on which colour is matched
LINEAR, CUBIC = 2, 4  # taps each way. A large scan has no picture detail for the costlier filter to keep.


def sources_of(window: TemporalWindow, holes: HoleBatch, surround: Surround) -> Array:
    """(PLANES, pixels) of tones: the frame, its smooth interpolation, and each neighbour moved and matched."""
    step, sparse_grid, neighbours = window.proxy.step, holes.sparse_grid, window.neighbours[:MOST_NEIGHBOURS]
    taps, motions = CUBIC if step == 1 else LINEAR, surround.motions[: len(neighbours)]
    windows, corners, starts, fractions = _windows(
        holes.places, sparse_grid.tops, sparse_grid.lefts, motions, step, taps
    )
    side = SIDE * step + taps - 1
    moved = np.empty((len(neighbours), len(corners), side * side * window.frame.channels), np.float32)
    for k, neighbour in enumerate(neighbours):
        values = neighbour.picture.frame.values_in(starts[k, 0], starts[k, 1], side)
        _interpolate(values.reshape(len(corners), -1), fractions[k], side, taps, moved[k])
    gains = np.array([each.flicker.gain for each in neighbours], np.float32)
    pixels = holes.sites, holes.places, holes.rows, holes.columns, holes.hints
    colours = _tints(window, holes, surround)
    return _planes(pixels, windows, corners, sparse_grid.around[0], moved, side, gains, colours, surround)


def _tints(window: TemporalWindow, holes: HoleBatch, surround: Surround) -> Array:
    """Matched on cells spread over each hole's surround. A hole with none gets no tint."""
    step, sparse_grid, known = window.proxy.step, holes.sparse_grid, np.flatnonzero(surround.planes[:, 0, KNOWN])
    bounds = np.searchsorted(sparse_grid.sites[known], np.arange(len(holes.bright) + 1))[:, None]
    counts = bounds[1:] - bounds[:-1]
    cells = np.append(known, 0)[bounds[:-1] + counts * np.arange(TINT_POINTS) // TINT_POINTS]
    moves = np.rint(step * surround.motions[: len(window.neighbours), cells]).astype(np.int32)
    return colour_offsets(window, step * np.stack([sparse_grid.tops[cells], sparse_grid.lefts[cells]], -1), moves) * (
        counts > 0
    )


@kernel()
def _windows(places: Array, tops: Array, lefts: Array, motions: Array, step: int, taps: int) -> tuple[Array, ...]:
    """Each cell that holds a hole's pixels gets a window. Gives each cell's window; and each window's corner in
    the frame, its corner in each neighbour (neighbours, 2, windows), and the fractions that this leaves over."""
    used = np.zeros(len(tops), np.int32)
    for place in places:
        used[np.uint32(place >> 2)] = 1
    cells = np.flatnonzero(used)
    corners, starts = np.empty((len(cells), 2), np.int32), np.empty((len(motions), 2, len(cells)), np.int32)
    fractions = np.empty((len(motions), len(cells), 2), np.float32)
    for i, cell in enumerate(cells):
        used[cell], corners[i, 0], corners[i, 1] = i, step * tops[cell], step * lefts[cell]
        for k in range(len(motions)):
            for axis in range(2):
                whole = np.floor(step * motions[k, cell, axis])
                starts[k, axis, i] = corners[i, axis] + whole - (taps // 2 - 1)
                fractions[k, i, axis] = step * motions[k, cell, axis] - whole
    return used, corners, starts, fractions


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def _interpolate(values: Array, fractions: Array, side: int, taps: int, out: Array) -> None:
    """Moves squares, each laid flat, by a fraction of a pixel. The last `taps` - 1 rows and columns are spoilt."""
    channels, length = values.shape[1] // side**2, values.shape[1]
    weights, between = np.empty(taps, np.float32), np.empty((1, length), np.float32)
    for i in range(len(values)):
        for axis in (1, 0):
            for tap in range(taps):
                away = abs(tap - (taps // 2 - 1) - fractions[i, axis])
                cubic = (1.25 * away - 2.25) * away**2 + 1 if away < 1 else -0.75 * (away - 1) * (away - 2) ** 2
                weights[tap] = 1 - away if taps == LINEAR else cubic
            if axis:
                _filter(values, i, weights, channels, length - (taps - 1) * channels, between, 0)
            else:
                _filter(between, 0, weights, side * channels, length - (taps - 1) * (side + 1) * channels, out, i)


@njit(**INLINE)
def _filter(lines: Array, line: int, weights: Array, stride: int, length: int, out: Array, row: int) -> None:
    for start in range(0, length, LANES):
        at, total = max(min(start, length - LANES), 0), splat(0)
        for tap in range(len(weights)):
            total += splat(weights[tap]) * load(lines, line, at + tap * stride)
        store(out, row, at, total)


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def _planes(
    pixels: tuple[Array, ...],
    windows: Array,
    corners: Array,
    around: Array,
    moved: Array,
    side: int,
    gains: Array,
    colours: Array,
    surround: Surround,
) -> Array:
    (sites, places, rows, columns, hints), scales = pixels, surround.scales
    seen, smooth, lifts = surround.seen, surround.smooth, surround.lifts
    planes = np.empty((PLANES, len(sites)), np.float32)
    step, channels = seen.shape[1] // SIDE, seen.shape[3]
    for j in range(len(places)):
        place, site = np.uint32(places[j]), np.uint32(sites[j])
        origin, unit = scales[site, ORIGIN], scales[site, UNIT]
        cell = np.uint32(place >> 2)
        window = np.uint32(windows[cell])
        row, column = np.uint32(rows[j] - corners[window, 0]), np.uint32(columns[j] - corners[window, 1])
        v, u = (row + 0.5) * (1 / step) + 0.5, (column + 0.5) * (1 / step) + 0.5
        y, x, down, across = int(v) - 1, int(u) - 1, np.float32(v - int(v)), np.float32(u - int(u))
        a, b = beside(around, cell, y, x), beside(around, cell, y, x + 1)
        c, d = beside(around, cell, y + 1, x), beside(around, cell, y + 1, x + 1)
        for colour in range(3):
            own = np.uint32(min(colour, channels - 1))
            upper = smooth[a, own] + across * (smooth[b, own] - smooth[a, own])
            lower = smooth[c, own] + across * (smooth[d, own] - smooth[c, own])
            planes[SEEN + colour, j] = (seen[cell, row, column, own] - origin) * unit
            planes[SMOOTH + colour, j] = plain = (upper + down * (lower - upper) - origin) * unit
            at = np.uint32((row * side + column) * channels + own)
            for k in range(MOST_NEIGHBOURS):
                planes[WARPED + 3 * k + colour, j] = plain
            for k in range(len(gains)):
                warped = gains[k] * moved[k, window, at] + lifts[place, k] + colours[k, site, own]
                planes[WARPED + 3 * k + colour, j] = (warped - origin) * unit
    for j in range(len(places)):
        near, far = WARPED, WARPED + 6
        lumas = _luma(planes, near, j), _luma(planes, near + 3, j), _luma(planes, far, j), _luma(planes, far + 3, j)
        middle = likely(lumas[0], lumas[1], lumas[2], lumas[3], _luma(planes, SMOOTH, j))
        planes[LIKELY, j], planes[SHOWING, j] = middle, transmission(_luma(planes, SEEN, j), middle)
        planes[HINT, j] = hints[j]
    return planes


@njit(**INLINE)
def _luma(planes: Array, first: int, j: int) -> float:
    return (planes[first, j] + planes[first + 1, j] + planes[first + 2, j]) * np.float32(1 / 3)
