"""Features of a blob that tell dirt from picture: its shape, its tone, and how well motion holds around it.

They extend the object features of Licsár's paper. Tones are shares of the contrast, turned so that the blob is
dark, which makes a negative and a print look alike. Lengths are in pixels of the proxy.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from wetgate._compiled.kernels import STEADY, kernel
from wetgate.array import Array
from wetgate.dirt.blobs import Blobs
from wetgate.dirt.close_ups import CLOSE_FEATURES, close_features
from wetgate.dirt.moments import count_parallel, principal_axes
from wetgate.dirt.rank_order import MOST_BLOBS, RankOrder, unrest_at
from wetgate.motion.point_matching import SEARCH_RADIUS, least, sad_costs
from wetgate.timeline.window import NeighbourArrays, TemporalWindow

SAMPLES = 24  # points of a blob that are matched, and points of the ring around it
RING = 3
WIDE = 6  # spacing of the 7 x 7 points that sample the surroundings


class _Measured(NamedTuple):
    """The networks read these in this order, and records hold them by these names.

    "Behind" is the mean of the two nearest neighbours, aligned. An error is the mean difference from one of them,
    or from one of the "far" two. "Level" and "slant" are the cosine and sine of twice its angle, times its slimness.
    "Still" is its error against the same place in a neighbour, where dirt on two frames lies.
    The "rest" are the three neighbours other than the nearest one that is most like the blob, and so may share it.
    """

    area: float
    length: float
    breadth: float
    peak: float
    depth: float
    tone: float
    darkest: float
    tone_behind: float
    spread: float
    spread_behind: float
    disagreement: float
    stands_out: float
    stands_out_behind: float
    ring_spread: float
    ring_error_least: float
    ring_error_most: float
    ring_spikes: float
    wide_error_least: float
    wide_error_most: float
    wide_spikes: float
    match_least: float
    match_most: float
    travel: float
    tearing: float
    outside: float
    light: float
    level: float
    slant: float
    error_least: float
    error_most: float
    still_least: float
    far_error_least: float
    far_error_most: float
    far_disagreement: float
    far_ring_error_least: float
    far_ring_error_most: float
    far_match_least: float
    far_match_most: float
    rest_depth: float
    rest_disagreement: float
    rest_shared: float  # the blob's depth against that fourth neighbour
    rest_ring_error: float
    rest_opacity: float  # that would give it its depth
    rest_opacity_spread: float


class _Statistics(NamedTuple):
    """Over some points, in the proxy's values."""

    mean: float
    spread: float
    mean_behind: float
    spread_behind: float
    error_least: float
    error_most: float
    disagreement: float  # between the two neighbours
    spikes: float


_IN_CONTEXT = (
    "parallel",
    "parallel_share",
    "crowd",
    "noise",
    "one_sided",
    "crowd_same_sign",
    "crowd_other_sign",
    "neighbours",
    "step",
    "flash",
    "unrest",
    "over_unrest",
    "over_noise",
)
HEAVY = 8  # in the rank-order detector's thresholds: the mass of a blob that counts in a crowd
COUNTED_ROWS = 480  # of the frame: a taller picture's crowds are counted for each band this high, as in training
_MEASURED = len(_Measured._fields)
BLOB_FEATURES = (*_Measured._fields, *_IN_CONTEXT, *CLOSE_FEATURES)


def blob_features(window: TemporalWindow, ranked: RankOrder, blobs: Blobs) -> Array:
    """(blobs, len(BLOB_FEATURES)) float32."""
    proxy, nearest = window.proxy, window.neighbours[:2]
    measured = _measure(
        *blobs[:5],
        proxy.luma,
        ranked.spikes,
        ranked.changes,
        ranked.unaligned,
        proxy.black,
        proxy.white,
        proxy.contrast,
    )
    parallel, share = count_parallel(ranked.streaks, blobs)
    heavy = ranked.blobs.sign[ranked.blobs.mass > HEAVY * ranked.seed]
    band, same_sign = band_share(window), (len(heavy) + blobs.sign * heavy.sum()) / 2
    unrest, peaks = unrest_at(ranked.unrest, blobs) / proxy.contrast, measured[:, _Measured._fields.index("peak")]
    middle = (proxy.black + proxy.white) / 2
    flashes = [np.abs(each.flicker.lift + (each.flicker.gain - 1) * middle).max() for each in nearest]
    columns: dict[str, Array | float] = {
        **dict(zip(_Measured._fields, measured.T, strict=True)),
        **dict(zip(CLOSE_FEATURES, close_features(window, ranked.spikes, blobs).T, strict=True)),
        "parallel": band * parallel,
        "parallel_share": share,
        "crowd": min(band * ranked.found, MOST_BLOBS),  # any more are fine texture, and tell nothing
        "noise": ranked.noise / proxy.contrast,
        "one_sided": nearest[0].offset * nearest[1].offset > 0,
        "crowd_same_sign": band * same_sign,
        "crowd_other_sign": band * (len(heavy) - same_sign),
        "neighbours": len(window.neighbours),
        "step": proxy.step,
        "unrest": unrest,
        "over_unrest": peaks / (unrest + 0.002),
        "over_noise": peaks * proxy.contrast / ranked.seed,
        "flash": max(flashes) / proxy.contrast,
    }
    return table_of(BLOB_FEATURES, columns, len(measured))


def band_share(window: TemporalWindow) -> float:
    return min(1, COUNTED_ROWS / window.picture.area.shape[0])


def table_of(names: Sequence[str], columns: Mapping[str, Array | float], count: int) -> Array:
    """(count, len(names)) float32, with the columns in the order of `names`."""
    table = np.empty((count, len(names)), np.float32)
    for place, name in enumerate(names):
        table[:, place] = columns[name]
    return table


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def sample_points(ys: Array, xs: Array, shape: tuple[int, int], reach: int) -> tuple[Array, Array, int]:
    """Up to SAMPLES pixels of a blob, then pixels about `reach` outside it; and how many are of the first sort."""
    top, left = ys.min() - reach, xs.min() - reach
    member = np.zeros((ys.max() - top + reach + 1, xs.max() - left + reach + 1), np.bool_)
    for j in range(len(ys)):
        member[ys[j] - top, xs[j] - left] = True
    rows, columns = np.empty(2 * SAMPLES, np.int32), np.empty(2 * SAMPLES, np.int32)
    inner = min(SAMPLES, len(ys))
    for j in range(inner):
        rows[j], columns[j] = ys[j * len(ys) // inner], xs[j * len(ys) // inner]
    for j in range(SAMPLES):
        y, x = rows[j % inner] - top, columns[j % inner] - left
        dy, dx = (-1, -1, 0, 1, 1, 1, 0, -1)[3 * j % 8], (0, 1, 1, 1, 0, -1, -1, -1)[3 * j % 8]
        while member[y + dy, x + dx]:
            y, x = y + dy, x + dx
        rows[inner + j] = min(max(top + y + dy * reach, 0), shape[0] - 1)
        columns[inner + j] = min(max(left + x + dx * reach, 0), shape[1] - 1)
    return rows[: inner + SAMPLES], columns[: inner + SAMPLES], inner


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def _statistics(rows: Array, columns: Array, luma: Array, spikes: Array, first: Array, second: Array) -> _Statistics:
    here = here2 = behind = behind2 = error1 = error2 = apart = spiky = 0.0
    for j in range(len(rows)):
        y, x = rows[j], columns[j]
        g = luma[y, x]
        a, b = g + first[y, x], g + second[y, x]
        here, here2, behind, behind2 = here + g, here2 + g * g, behind + (a + b) / 2, behind2 + ((a + b) / 2) ** 2
        error1, error2, apart, spiky = (
            error1 + abs(g - a),
            error2 + abs(g - b),
            apart + abs(a - b),
            spiky + abs(spikes[y, x]),
        )
    n = len(rows)
    spread, spread_behind = np.sqrt(abs(here2 / n - (here / n) ** 2)), np.sqrt(abs(behind2 / n - (behind / n) ** 2))
    return _Statistics(
        mean=here / n,
        spread=spread,
        mean_behind=behind / n,
        spread_behind=spread_behind,
        error_least=min(error1, error2) / n,
        error_most=max(error1, error2) / n,
        disagreement=apart / n,
        spikes=spiky / n,
    )


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def _against_rest(
    rows: Array, columns: Array, inner: int, luma: Array, changes: tuple[Array, ...], end: float, unit: float
) -> tuple[float, float, float, float, float, float]:
    """The last features of `_Measured`, from the points of `sample_points`."""
    first = second = depth = apart = ring = opacity = squares = 0.0
    for j in range(inner):
        first, second = first + changes[0][rows[j], columns[j]], second + changes[1][rows[j], columns[j]]
    near = changes[0] if first * unit > second * unit else changes[1]
    for j in range(len(rows)):
        y, x = rows[j], columns[j]
        a, b, c = unit * near[y, x], unit * changes[2][y, x], unit * changes[3][y, x]
        middle = a + b + c - max(a, b, c) - min(a, b, c)
        if j < inner:
            hidden = middle / (max((luma[y, x] - end) * unit + middle, abs(middle)) + 0.05)
            depth, apart = depth + middle / inner, apart + (max(a, b, c) - min(a, b, c)) / inner
            opacity, squares = opacity + hidden / inner, squares + hidden**2 / inner
        else:
            ring += abs(middle) / SAMPLES
    size, shared = abs(depth) + 1e-3, min(first * unit, second * unit) / inner
    return depth, apart / size, shared / size, ring / size, opacity, np.sqrt(abs(squares - opacity**2))


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def _measure(
    rows: Array,
    columns: Array,
    start: Array,
    stop: Array,
    signs: Array,
    luma: Array,
    spikes: Array,
    changes: tuple[Array, ...],
    neighbours: NeighbourArrays,
    black: float,
    white: float,
    contrast: float,
) -> Array:
    (height, width), (unaligned, flows, lifts, gains) = luma.shape, neighbours
    grid_height, grid_width = flows[0].shape[:2]
    zoom = width / grid_width
    out = np.empty((len(start), _MEASURED), np.float32)
    matches = np.empty(len(changes))
    wide_rows, wide_columns = np.empty(49, np.int32), np.empty(49, np.int32)
    expected, costs = np.empty(2 * SAMPLES, np.float32), np.empty((2 * SEARCH_RADIUS, 2 * SEARCH_RADIUS), np.float32)
    for i in range(len(start)):
        ys, xs, sign = rows[start[i] : stop[i]], columns[start[i] : stop[i]], signs[i]
        end, unit = white if sign > 0 else black, -sign / contrast
        length, breadth, angle = principal_axes(ys, xs)
        peak, darkest = 0.0, 1e9
        for j in range(len(ys)):
            peak, darkest = max(peak, sign * spikes[ys[j], xs[j]]), min(darkest, (luma[ys[j], xs[j]] - end) * unit)
        point_rows, point_columns, inner = sample_points(ys, xs, luma.shape, RING)
        y, x = ys[len(ys) // 2], xs[len(xs) // 2]
        spacing = WIDE + int(length / 4)
        for j in range(49):
            wide_rows[j] = min(max(y + (j // 7 - 3) * spacing, 0), height - 1)
            wide_columns[j] = min(max(x + (j % 7 - 3) * spacing, 0), width - 1)
        core = _statistics(point_rows[:inner], point_columns[:inner], luma, spikes, changes[0], changes[1])
        ring = _statistics(point_rows[inner:], point_columns[inner:], luma, spikes, changes[0], changes[1])
        far_core = _statistics(point_rows[:inner], point_columns[:inner], luma, spikes, changes[2], changes[3])
        far_ring = _statistics(point_rows[inner:], point_columns[inner:], luma, spikes, changes[2], changes[3])
        wide = _statistics(wide_rows, wide_columns, luma, spikes, changes[0], changes[1])

        # If the blob, with its ring, is somewhere close by in a neighbour, then it was the motion that failed.
        still, travel, tearing, outside, light = 1e9, 0.0, 0.0, 0.0, 0.0
        v, u = y * grid_height // height, x * grid_width // width
        for k in range(len(changes)):
            flow, lift = flows[k], lifts[k][y * lifts[k].shape[0] // height, x * lifts[k].shape[1] // width]
            dy, dx = round(flow[v, u, 1] * height / grid_height), round(flow[v, u, 0] * zoom)
            for j in range(len(point_rows)):
                expected[j] = (luma[point_rows[j], point_columns[j]] - lift) / gains[k]
            matches[k] = least(sad_costs(unaligned[k], point_rows, point_columns, expected, dy, dx, 1, costs))
            if k >= 2:
                continue
            error = 0.0
            for j in range(inner):
                error += abs(unaligned[k][point_rows[j], point_columns[j]] - expected[j]) / inner
            still, travel = min(still, error), travel + np.hypot(dy, dx)
            for j in range(4):
                b = min(max(v + (-1, 1, 0, 0)[j], 0), grid_height - 1)
                a = min(max(u + (0, 0, -1, 1)[j], 0), grid_width - 1)
                tearing += zoom * (abs(flow[b, a, 0] - flow[v, u, 0]) + abs(flow[b, a, 1] - flow[v, u, 1])) / 8
            outside += min(y + dy, x + dx, height - 1 - y - dy, width - 1 - x - dx) < 2
            light += sign * (lift + (gains[k] - 1) * core.mean_behind) / contrast / 2

        depth, rest = core.spikes + 1e-6, _against_rest(point_rows, point_columns, inner, luma, changes, end, unit)
        out[i] = _Measured(
            area=float(len(ys)),
            length=length,
            breadth=breadth,
            peak=peak / contrast,
            depth=depth / contrast,
            tone=(core.mean - end) * unit,
            darkest=darkest,
            tone_behind=(core.mean_behind - end) * unit,
            spread=core.spread / contrast,
            spread_behind=core.spread_behind / contrast,
            disagreement=core.disagreement / depth,
            stands_out=(core.mean - ring.mean) * sign / depth,
            stands_out_behind=(core.mean_behind - ring.mean_behind) * sign / depth,
            ring_spread=ring.spread / contrast,
            ring_error_least=ring.error_least / contrast,
            ring_error_most=ring.error_most / contrast,
            ring_spikes=ring.spikes / depth,
            wide_error_least=wide.error_least / contrast,
            wide_error_most=wide.error_most / contrast,
            wide_spikes=wide.spikes / contrast,
            match_least=min(matches[0], matches[1]) / depth,
            match_most=max(matches[0], matches[1]) / depth,
            travel=travel,
            tearing=tearing,
            outside=outside,
            light=light,
            level=np.cos(2 * angle) * (1 - breadth / length),
            slant=np.sin(2 * angle) * (1 - breadth / length),
            error_least=core.error_least / depth,
            error_most=core.error_most / depth,
            still_least=still / depth,
            far_error_least=far_core.error_least / depth,
            far_error_most=far_core.error_most / depth,
            far_disagreement=far_core.disagreement / depth,
            far_ring_error_least=far_ring.error_least / contrast,
            far_ring_error_most=far_ring.error_most / contrast,
            far_match_least=min(matches[2], matches[3]) / depth,
            far_match_most=max(matches[2], matches[3]) / depth,
            rest_depth=rest[0],
            rest_disagreement=rest[1],
            rest_shared=rest[2],
            rest_ring_error=rest[3],
            rest_opacity=rest[4],
            rest_opacity_spread=rest[5],
        )
    return out
