"""Matches a neighbour's colour around each hole. Faded dyes flicker apart, and the proxy knows only brightness."""

from __future__ import annotations

import numpy as np

from wetgate.array import Array
from wetgate.timeline.window import TemporalWindow

_LESS_GREY = np.eye(3, dtype=np.float32) - np.float32(1 / 3)


def colour_offsets(window: TemporalWindow, points: Array, moves: Array) -> Array:
    """(neighbours, holes, channels): the median colour that each lacks, apart from its brightness.

    `points` (holes, n, 2) are clean pixels of the frame, and `moves` (neighbours, holes, n or 1, 2) lead from them to
    each neighbour. Both are int32.
    """
    frame, (holes, count, _) = window.frame, points.shape
    if frame.channels == 1 or not len(moves):
        return np.zeros((len(moves), holes, frame.channels), np.float32)
    places = np.concatenate([points[None], points + moves]).reshape(len(moves) + 1, -1, 2).transpose(0, 2, 1)
    own, *others = np.ascontiguousarray(places.clip(0, np.array([[frame.height - 1], [frame.width - 1]], np.int32)))
    theirs = [
        each.flicker.gain * each.picture.frame.values_at(*moved)
        for each, moved in zip(window.neighbours, others, strict=False)
    ]
    gaps = _LESS_GREY @ (frame.values_at(*own) - theirs).transpose(0, 2, 1)
    ranked = np.sort(gaps.reshape(len(moves), 3, holes, count))
    return np.ascontiguousarray((ranked[..., (count - 1) // 2] + ranked[..., count // 2]).transpose(0, 2, 1) / 2)
