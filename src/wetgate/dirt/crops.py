"""A crop around each outline, resampled to one size: what the classifier sees beside the features."""

from __future__ import annotations

import numpy as np
from numba import njit

from wetgate._compiled.kernels import STEADY, kernel
from wetgate.array import Array
from wetgate.dirt.blobs import Blobs
from wetgate.dirt.rank_order import RankOrder
from wetgate.motion.refine import motion_around
from wetgate.motion.sampling import read_grid
from wetgate.timeline.window import NeighbourArrays, TemporalWindow

CENTRED, WARPED, SHIFTED, TONE, MATTE, WIDE_SPIKES, WIDE_CENTRED, PLANES = 0, 1, 3, 5, 6, 7, 8, 9  # where each starts
SIDE = 24
SURROUND = 2.0  # a crop spans this many times its outline, unless that would enlarge it
WIDER = 3  # times that, for the planes that show whether it is part of something larger


def crops(window: TemporalWindow, ranked: RankOrder, outlines: Blobs, covered: Array) -> Array:
    """(outlines, PLANES, SIDE, SIDE), turned so that each is dark, in shares of the contrast.

    The planes: the picture less its mean; less its two neighbours along the flow; less the same two shifted rigidly,
    so that the flow does not bend what they show; the picture itself; and `covered`, the matte.
    Then, from further off: the spikes, and the picture less the same mean.
    """
    proxy = window.proxy
    pictures = proxy.luma, *ranked.changes, covered, ranked.spikes
    tones = proxy.black, proxy.white, proxy.contrast
    return _crops(outlines.corners(), outlines.sign, pictures, ranked.unaligned, *tones)


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def _crops(
    boxes: Array,
    signs: Array,
    pictures: tuple[Array, ...],
    views: NeighbourArrays,
    black: float,
    white: float,
    contrast: float,
) -> Array:
    out, (luma, first, second, covered, spikes) = np.empty((len(boxes), PLANES, SIDE, SIDE), np.float32), pictures
    for i in range(len(boxes)):
        span = max(SIDE, SURROUND * max(boxes[i, 2] - boxes[i, 0], boxes[i, 3] - boxes[i, 1]))
        y, x, own = 1.0 * ((boxes[i, 0] + boxes[i, 2]) // 2), 1.0 * ((boxes[i, 1] + boxes[i, 3]) // 2), out[i]
        end, unit = (white, -1 / contrast) if signs[i] > 0 else (black, 1 / contrast)
        _resample(luma, y, x, span, unit, -unit * end, own[TONE])
        _resample(first, y, x, span, -unit, 0.0, own[WARPED])
        _resample(second, y, x, span, -unit, 0.0, own[WARPED + 1])
        _resample(covered, y, x, span, 1.0 * signs[i], 0.0, own[MATTE])
        for k in range(2):
            dy, dx = motion_around(views.flows[k], y, x, span / 2, luma.shape)
            light = read_grid(views.lifts[k], y, x, luma.shape)
            _resample(
                views.lumas[k], y + dy, x + dx, span, -unit * views.gains[k], unit * (end - light), own[SHIFTED + k]
            )
        mean = np.float32(own[TONE].mean())
        _resample(spikes, y, x, WIDER * span, unit, 0.0, own[WIDE_SPIKES])
        _resample(luma, y, x, WIDER * span, unit, -unit * end - float(mean), own[WIDE_CENTRED])
        for v in range(SIDE):
            for u in range(SIDE):
                here = own[TONE, v, u]
                own[CENTRED, v, u] = here - mean
                own[SHIFTED, v, u] += here
                own[SHIFTED + 1, v, u] += here
    return out


@njit(fastmath=STEADY, error_model="numpy")
def _resample(picture: Array, y: float, x: float, span: float, gain: float, offset: float, out: Array) -> None:
    rows, columns, shape = np.empty(2 * SIDE, np.uint32), np.empty(2 * SIDE, np.uint32), picture.shape
    for j in range(2 * SIDE):  # two taps each way for every pixel
        along = ((j + 0.5) / (2 * SIDE) - 0.5) * span
        rows[j], columns[j] = min(max(y + along, 0), shape[0] - 1), min(max(x + along, 0), shape[1] - 1)
    quarter, light = np.float32(gain / 4), np.float32(offset)
    for v in range(SIDE):
        upper, lower = rows[2 * v], rows[2 * v + 1]
        for u in range(SIDE):
            left, right = columns[2 * u], columns[2 * u + 1]
            taps = picture[upper, left] + picture[upper, right] + (picture[lower, left] + picture[lower, right])
            out[v, u] = quarter * taps + light
