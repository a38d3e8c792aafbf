"""What is measured around each hole: how the neighbours lie, how well they fit, and what the grain is like.

This is done at the size of the proxy. Tones are (value - origin) * unit, so that the damage is dark and near 0.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numba import njit

from wetgate._compiled.kernels import INLINE, STEADY, kernel
from wetgate.array import Array
from wetgate.fill.grain import BROAD, CHROMA, FINE, measure_grain
from wetgate.fill.holes import HoleBatch
from wetgate.fill.push_pull import push_pull
from wetgate.models.sparse_grid import SIDE
from wetgate.motion.refine import anchors, between_anchors, shifts_at
from wetgate.motion.sampling import read_flow, read_grid, read_square
from wetgate.timeline.window import MOST_NEIGHBOURS, NeighbourArrays, TemporalWindow

# Where each group of planes starts. The first three groups are brightnesses less the LIKELY one, a median of them.
SEEN, SMOOTH, WARPED, TINTS, ERRORS, LIKELY = 0, 1, 2, 6, 8, 12
SHOWING, HOLE, HINT, KNOWN, GRAIN, PLANES = range(13, 19)
ORIGIN, UNIT = 0, 1  # in a row of `Surround.scales`
NO_NEIGHBOUR = 0.5  # the error of a neighbour that is absent, or does not show the place, as a share of the contrast
DIFFERENCE = 1.25  # the grain in the difference from an interpolated neighbour, against one frame's
DARK = 0.08  # of the contrast: over a picture darker than this, what shows through tells little
PATCH = 4  # pixels of the proxy over which a neighbour's fit is averaged


class Surround(NamedTuple):
    planes: Array  # (cells, 4, PLANES): what the network sees of each pixel of the sparse grid
    seen: Array  # (cells, side, side, channels): the frame's values
    smooth: Array  # (4 * cells, channels): values, interpolated across the holes
    lifts: Array  # (4 * cells, MOST_NEIGHBOURS): to add to each neighbour's values, after its gain
    motions: Array  # (MOST_NEIGHBOURS, cells, 2): (dy, dx) in the proxy
    grains: Array  # (holes, 3), as `grain.measure_grain` gives them
    scales: Array  # (holes, 2): origin and unit


def surround_of(window: TemporalWindow, holes: HoleBatch) -> Surround:
    proxy, step, sparse_grid = window.proxy, window.proxy.step, holes.sparse_grid
    cells, count = len(sparse_grid.sites), len(holes.bright)
    scales = np.where(holes.bright[:, None], (proxy.white, -1 / proxy.contrast), (proxy.black, 1 / proxy.contrast))
    result = Surround(
        np.empty((cells, 4, PLANES), np.float32),
        window.frame.values_in(sparse_grid.tops * step, sparse_grid.lefts * step, SIDE * step),
        np.empty((4 * cells, window.frame.channels), np.float32),
        np.zeros((4 * cells, MOST_NEIGHBOURS), np.float32),
        np.zeros((MOST_NEIGHBOURS, cells, 2), np.float32),
        np.zeros((count, 3), np.float32),
        scales.astype(np.float32),
    )
    result.planes[..., GRAIN] = proxy.grain / proxy.contrast
    bounds = np.searchsorted(sparse_grid.sites, np.arange(count + 1))
    places = bounds, sparse_grid.tops, sparse_grid.lefts, holes.places, holes.hints, holes.free
    _measure(*places, proxy.luma, NeighbourArrays.of(window), len(window.neighbours[:MOST_NEIGHBOURS]), result)
    return result


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def _measure(
    bounds: Array,
    tops: Array,
    lefts: Array,
    places: Array,
    hints: Array,
    free: Array,
    luma: Array,
    views: NeighbourArrays,
    count: int,
    result: Surround,
) -> None:
    _mark(tops, lefts, places, hints, free, result.seen.shape[1] // SIDE, result.planes)
    for site in range(len(bounds) - 1):
        first, stop = bounds[site], bounds[site + 1]
        if first == stop:
            continue
        top, left, planes = tops[first], lefts[first:stop].min(), result.planes[first:stop]
        ys, xs = tops[first:stop] - top, lefts[first:stop] - left
        tones, known, hole, grain = _tile(ys, xs, result.seen[first:stop], planes)
        motions, lifts = result.motions[:, first:stop], result.lifts[4 * first : 4 * stop]
        _estimate_motion(top, left, ys, xs, hole, known, luma, views, motions[:count])
        gaps = _warp_neighbours(top, left, ys, xs, tones, known, views, motions[:count], planes, lifts)
        _finish_planes(
            ys, xs, tones, push_pull(tones, known), count, result.scales[site], planes, result.smooth[4 * first :]
        )
        # Fine detail that the nearest neighbour shows too is picture. A large scan's finest detail is all grain.
        shared = count > 0 and grain[FINE] > 0 and result.seen.shape[1] == SIDE
        share = min(measure_grain(gaps, known > 0)[FINE] / (DIFFERENCE * grain[FINE]), 1) if shared else 1
        result.grains[site] = share * grain[FINE], share * grain[BROAD], share * grain[CHROMA]


@njit(**INLINE)
def _mark(tops: Array, lefts: Array, places: Array, hints: Array, free: Array, step: int, planes: Array) -> None:
    """A pixel is known if it is in the picture and in no hole, its own or another."""
    (height, width), share = free.shape, np.float32(1 / step**2)
    for cell in range(len(tops)):
        for q in range(4):
            y, x = tops[cell] + q // 2, lefts[cell] + q % 2
            planes[cell, q, KNOWN] = 0 <= y < height and 0 <= x < width and free[y, x]
            planes[cell, q, HOLE] = planes[cell, q, HINT] = 0
    for j in range(len(places)):
        pixel = planes[np.uint32(places[j] >> 2), np.uint32(places[j] & 3)]
        pixel[HOLE] += share
        pixel[HINT] += share * hints[j]


@njit(fastmath=STEADY, error_model="numpy")
def _tile(ys: Array, xs: Array, seen: Array, planes: Array) -> tuple[Array, Array, Array, tuple[float, float, float]]:
    """One site's cells laid out over its box: values, float32 known and bool hole; and the grain of what is known."""
    step, channels = seen.shape[1] // SIDE, seen.shape[3]
    height, width = (ys[-1] + SIDE + PATCH - 1) // PATCH * PATCH, (xs.max() + SIDE + PATCH - 1) // PATCH * PATCH
    tones, known = np.zeros((height, width, channels), np.float32), np.zeros((height, width), np.float32)
    full = np.empty((height * step, width * step, channels), np.float32)
    clear = np.zeros(full.shape[:2], np.bool_)
    hole, share = np.zeros((height, width), np.bool_), np.float32(1 / step**2)
    for cell in range(len(ys)):
        for q in range(4):
            y, x = ys[cell] + q // 2, xs[cell] + q % 2
            known[y, x], hole[y, x] = planes[cell, q, KNOWN], planes[cell, q, HOLE] > 0
            for v in range(step):
                row, own = np.uint32(y * step + v), np.uint32(q // 2 * step + v)
                for u in range(step):
                    column, its = np.uint32(x * step + u), np.uint32(q % 2 * step + u)
                    clear[row, column] = planes[cell, q, KNOWN] > 0
                    for c in range(3):
                        if c < channels:
                            value = full[row, column, c] = seen[cell, own, its, c]
                            tones[np.uint32(y), np.uint32(x), c] += share * value
    return tones, known, hole, measure_grain(full, clear)


@njit(fastmath=STEADY, error_model="numpy")
def _estimate_motion(
    top: int,
    left: int,
    ys: Array,
    xs: Array,
    hole: Array,
    known: Array,
    luma: Array,
    views: NeighbourArrays,
    motions: Array,
) -> None:
    """Each cell's motion to each neighbour, matched on the surround. With no surround it is the flow's."""
    matched = len(motions) > 0 and known.max() > 0
    places, points = anchors(hole if matched else hole[:0], known, top, left)
    for k in range(len(motions)):
        if matched:
            shifts = shifts_at(luma, views.lumas[k], views.flows[k], views.gains[k], views.lifts[k], points)
            between_anchors(places, shifts, ys, xs, motions[k])
        else:
            for cell in range(len(ys)):
                dy, dx = read_flow(views.flows[k], top + ys[cell], left + xs[cell], luma.shape)
                motions[k, cell, 0], motions[k, cell, 1] = dy, dx


@njit(**INLINE)
def _brightness(tones: Array, y: int, x: int) -> float:
    if tones.shape[2] == 1:
        return tones[y, x, 0]
    return (tones[y, x, 0] + tones[y, x, 1] + tones[y, x, 2]) * np.float32(1 / 3)


@njit(fastmath=STEADY, error_model="numpy")
def _warp_neighbours(
    top: int,
    left: int,
    ys: Array,
    xs: Array,
    tones: Array,
    known: Array,
    views: NeighbourArrays,
    motions: Array,
    planes: Array,
    lifts: Array,
) -> Array:
    """Fills WARPED and ERRORS with values, and `lifts`. Returns the known picture less the nearest neighbour."""
    (height, width), shape = known.shape, views.lumas[0].shape
    fits = np.zeros((height // PATCH, width // PATCH, 2 * MOST_NEIGHBOURS), np.float32)
    weights, gaps = np.zeros(fits.shape[:2], np.float32), np.zeros((height, width, 1), np.float32)
    for k in range(len(motions)):
        there, gain = views.lumas[k], views.gains[k]
        light = read_grid(views.lifts[k], top + height / 2, left + width / 2, shape)
        for cell in range(len(ys)):
            v, u = ys[cell] // PATCH, xs[cell] // PATCH
            down, across = top + ys[cell] + motions[k, cell, 0], left + xs[cell] + motions[k, cell, 1]
            for q, tone in enumerate(read_square(there, down, across)):
                y, x = ys[cell] + q // 2, xs[cell] + q % 2
                value = planes[cell, q, WARPED + k] = gain * tone + light
                shown = -1 < down + q // 2 < shape[0] and -1 < across + q % 2 < shape[1]
                planes[cell, q, ERRORS + k], lifts[4 * cell + q, k] = 0 if shown else -1, light
                gap = known[y, x] * (_brightness(tones, y, x) - value)
                fits[v, u, k] += gap
                fits[v, u, MOST_NEIGHBOURS + k] += abs(gap)
                if k == 0:
                    weights[v, u], gaps[y, x, 0] = weights[v, u] + known[y, x], gap
    for v in range(len(fits)):
        for u in range(fits.shape[1]):
            for k in range(fits.shape[2]):
                fits[v, u, k] /= max(weights[v, u], np.float32(1))
            weights[v, u] /= 2 * PATCH**2  # never 1: a patch is always smoothed with those around it
    fits = push_pull(fits, weights)
    for k in range(len(motions)):
        offsets, errors = fits[:, :, k], fits[:, :, MOST_NEIGHBOURS + k]
        for cell in range(len(ys)):
            y, x = ys[cell] + 0.5, xs[cell] + 0.5
            lift, error = read_grid(offsets, y, x, known.shape), read_grid(errors, y, x, known.shape)
            for q in range(4):
                planes[cell, q, WARPED + k] += lift
                lifts[4 * cell + q, k] += lift
                planes[cell, q, ERRORS + k] = -1 if planes[cell, q, ERRORS + k] else error
    return gaps


@njit(**INLINE)
def likely(a: float, b: float, c: float, d: float, e: float) -> float:
    """The median."""
    low, high = max(min(a, b), min(c, d)), min(max(a, b), max(c, d))
    return max(min(low, high), min(max(low, high), e))


@njit(**INLINE)
def transmission(seen: float, behind: float) -> float:
    """The share of the tone behind that shows through dirt of tone 0, less 1."""
    return (seen - behind) / (max(behind, 0.0) + DARK)


@njit(**INLINE)
def _finish_planes(
    ys: Array, xs: Array, tones: Array, smooth: Array, count: int, scale: Array, planes: Array, smooths: Array
) -> None:
    """Turns values into tones, and finishes the planes."""
    origin, unit, last = scale[ORIGIN], scale[UNIT], tones.shape[2] - 1
    for cell in range(len(ys)):
        for q in range(4):
            y, x, own = np.uint32(ys[cell] + q // 2), np.uint32(xs[cell] + q % 2), planes[cell, q]
            own[SEEN], own[SMOOTH] = _brightness(tones, y, x), _brightness(smooth, y, x)
            for k in range(MOST_NEIGHBOURS):
                own[ERRORS + k] = own[ERRORS + k] * abs(unit) if k < count and own[ERRORS + k] >= 0 else NO_NEIGHBOUR
                if k >= count:
                    own[WARPED + k] = own[SMOOTH]
            middle = likely(own[WARPED], own[WARPED + 1], own[WARPED + 2], own[WARPED + 3], own[SMOOTH])
            for j in range(TINTS):
                own[j] = (own[j] - middle) * unit
            own[LIKELY] = (middle - origin) * unit
            own[SHOWING] = transmission(own[SEEN] + own[LIKELY], own[LIKELY])
            red, blue = tones[y, x, 0] - smooth[y, x, 0], tones[y, x, last] - smooth[y, x, last]
            green = tones[y, x, last // 2] - smooth[y, x, last // 2]
            own[TINTS], own[TINTS + 1] = (red - blue) * unit, (green - (red + blue) / 2) * unit
            for c in range(last + 1):
                smooths[4 * cell + q, c] = smooth[y, x, c]
