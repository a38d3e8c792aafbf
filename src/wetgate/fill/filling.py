"""Fills a frame's holes. Among very many, the network is run only where a plain average will not do."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from wetgate.array import Array
from wetgate.fill.average import average_fill
from wetgate.fill.holes import Hole, hole_pixels
from wetgate.fill.network import network_fill
from wetgate.image.box import Box
from wetgate.image.encoding import as_repairs
from wetgate.image.repair import Patch
from wetgate.kinds import Kind
from wetgate.timeline.window import TemporalWindow

MANY_HOLES = 60  # holes, from which a frame takes the network several times as long as all else
RECEPTIVE_RADIUS = 8  # pixels of the proxy: how far around a hole the network reads


def fill_holes(window: TemporalWindow, holes: Sequence[Hole]) -> list[Patch]:
    """One patch for each hole. Only the network can use an opacity, or make do with one neighbour."""
    can_average = window.proxy.step > 1 and len(window.neighbours) > 1 and all(hole.opacity is None for hole in holes)
    return (
        _average_then_blend(window, holes) if can_average and len(holes) >= MANY_HOLES else network_fill(window, holes)
    )


def _average_then_blend(window: TemporalWindow, holes: Sequence[Hole]) -> list[Patch]:
    """The network is given what is left of each hole, with the part that has been averaged as its surround."""
    pixels, step = hole_pixels(holes, window.proxy), window.proxy.step
    patches, remaining, unfilled_in, surrounds = {}, dict(enumerate(holes)), {}, []
    for at, patch, unfilled in average_fill(window, pixels, np.array([hole.bright for hole in holes])):
        patches[at], hole = patch, remaining.pop(at)
        if unfilled.any():
            matte, box = np.zeros_like(hole.matte), Box.around(patch.rows[unfilled], patch.columns[unfilled])
            matte[hole.matte] = unfilled_in[at] = unfilled
            remaining[at] = Hole(box, matte[box.inside(hole.box)], hole.bright)
            surrounds.append(
                patch.only(~unfilled & box.grown(RECEPTIVE_RADIUS * step).holds(patch.rows, patch.columns))
            )
    if remaining:
        patched = _with_patches(window, [each for each in surrounds if len(each.rows)], pixels.free)
        for at, patch in zip(remaining, network_fill(patched, [*remaining.values()], pixels.free), strict=True):
            if at in unfilled_in:
                patches[at].values[unfilled_in[at]], patches[at].opacity[unfilled_in[at]] = patch.values, patch.opacity
            else:
                patches[at] = patch
    return [patches[at] for at in range(len(holes))]


def _with_patches(window: TemporalWindow, patches: Sequence[Patch], free: Array) -> TemporalWindow:
    """With the patches in place. Sets `free` where they lie."""
    step, repairs = window.proxy.step, as_repairs(window.frame, patches, Kind.DIRT)
    for patch in patches:
        free[np.minimum(patch.rows // step, len(free) - 1), np.minimum(patch.columns // step, free.shape[1] - 1)] = True
    return TemporalWindow(window.picture.after([repairs] * len(window.picture.copies)), window.neighbours)
