"""Crops around each outline, resampled to one size: what the classifier sees beside the features."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numba import njit

from wetgate._compiled.kernels import STEADY, kernel
from wetgate.array import Array
from wetgate.dirt.blobs import Blobs
from wetgate.dirt.close_ups import close_ups
from wetgate.dirt.rank_order import RankOrder
from wetgate.motion.refine import motion_around
from wetgate.motion.sampling import read_grid
from wetgate.timeline.window import NeighbourArrays, TemporalWindow

CENTRED, WARPED, SHIFTED, MATCHED, TONE, MATTE, PLANES = 0, 1, 5, 7, 9, 10, 11  # where each starts
WIDE_SPIKES, WIDE_CENTRED, WIDE_WARPED, WIDE_PLANES = 0, 1, 2, 4
SIDE, SMALL_SIDE = 24, 16
SURROUND = 2.0  # a crop spans this many times its outline, unless that would enlarge it
WIDER = 3  # times that, for the crop that shows whether it is part of something larger


class Crops(NamedTuple):
    """Each is (outlines, planes, side, side), turned so that the outline is dark, in shares of the contrast.

    `near` has the picture less its mean; less four neighbours along the flow; less the nearest two shifted rigidly, so
    that the flow does not bend what they show; less those two where they match it best; the picture; and the matte.
    """

    near: Array
    wide: Array  # the spikes, the picture less the same mean, and less the nearest two neighbours
    close: Array  # as `close_ups` gives them


def crops(window: TemporalWindow, ranked: RankOrder, outlines: Blobs, covered: Array, matched: Array) -> Crops:
    """`covered` is the matte, and `matched` the shifts of `patch_matches`."""
    proxy = window.proxy
    pictures, tones = (proxy.luma, covered, ranked.spikes), (proxy.black, proxy.white, proxy.contrast)
    near, wide = _crops(outlines.corners(), outlines.sign, matched, pictures, ranked.changes, ranked.unaligned, tones)
    return Crops(near, wide, close_ups(window, ranked.spikes, outlines, SMALL_SIDE))


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def _crops(
    boxes: Array,
    signs: Array,
    matched: Array,
    pictures: tuple[Array, ...],
    changes: tuple[Array, ...],
    views: NeighbourArrays,
    tones: tuple[float, float, float],
) -> tuple[Array, Array]:
    (luma, covered, spikes), (black, white, contrast) = pictures, tones
    near = np.empty((len(boxes), PLANES, SIDE, SIDE), np.float32)
    wide = np.empty((len(boxes), WIDE_PLANES, SMALL_SIDE, SMALL_SIDE), np.float32)
    for i in range(len(boxes)):
        span = max(SIDE, SURROUND * max(boxes[i, 2] - boxes[i, 0], boxes[i, 3] - boxes[i, 1]))
        y, x, own = 1.0 * ((boxes[i, 0] + boxes[i, 2]) // 2), 1.0 * ((boxes[i, 1] + boxes[i, 3]) // 2), near[i]
        end, unit = (white, -1 / contrast) if signs[i] > 0 else (black, 1 / contrast)
        _resample(luma, y, x, span, unit, -unit * end, own[TONE])
        for k in range(len(changes)):
            _resample(changes[k], y, x, span, -unit, 0.0, own[WARPED + k])
        _resample(covered, y, x, span, 1.0 * signs[i], 0.0, own[MATTE])
        for k in range(2):
            dy, dx = motion_around(views.flows[k], y, x, span / 2, luma.shape)
            gain, offset = -unit * views.gains[k], unit * (end - read_grid(views.lifts[k], y, x, luma.shape))
            _resample(views.lumas[k], y + dy, x + dx, span, gain, offset, own[SHIFTED + k])
            _resample(views.lumas[k], y + matched[i, k, 0], x + matched[i, k, 1], span, gain, offset, own[MATCHED + k])
            _resample(changes[k], y, x, WIDER * span, -unit, 0.0, wide[i, WIDE_WARPED + k])
        mean = np.float32(own[TONE].mean())
        _resample(spikes, y, x, WIDER * span, unit, 0.0, wide[i, WIDE_SPIKES])
        _resample(luma, y, x, WIDER * span, unit, -unit * end - float(mean), wide[i, WIDE_CENTRED])
        for v in range(SIDE):
            for u in range(SIDE):
                own[CENTRED, v, u] = own[TONE, v, u] - mean
                for plane in range(SHIFTED, TONE):
                    own[plane, v, u] += own[TONE, v, u]
    return near, wide


@njit(fastmath=STEADY, error_model="numpy")
def _resample(picture: Array, y: float, x: float, span: float, gain: float, offset: float, out: Array) -> None:
    side, shape = len(out), picture.shape
    rows, columns = np.empty(2 * side, np.uint32), np.empty(2 * side, np.uint32)
    for j in range(2 * side):  # two taps each way for every pixel
        along = ((j + 0.5) / (2 * side) - 0.5) * span
        rows[j], columns[j] = min(max(y + along, 0), shape[0] - 1), min(max(x + along, 0), shape[1] - 1)
    quarter, light = np.float32(gain / 4), np.float32(offset)
    for v in range(side):
        upper, lower = rows[2 * v], rows[2 * v + 1]
        for u in range(side):
            left, right = columns[2 * u], columns[2 * u + 1]
            taps = picture[upper, left] + picture[upper, right] + (picture[lower, left] + picture[lower, right])
            out[v, u] = quarter * taps + light
