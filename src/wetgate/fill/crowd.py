"""Fills a frame's holes. Among very many, the network is run only where a plain average will not do."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from wetgate.fill.average import averaged
from wetgate.fill.blend import blend
from wetgate.fill.encoding import as_repairs
from wetgate.fill.holes import Hole, listed
from wetgate.kinds import Kind
from wetgate.repair import Array, Box, Patch
from wetgate.timeline.scene import Scene

CROWD = 60  # holes, from which a frame takes the network several times as long as all else
RECEPTIVE_RADIUS = 8  # pixels of the sketch: how far around a hole the network reads


def filled(scene: Scene, holes: Sequence[Hole]) -> list[Patch]:
    """One patch for each hole. Only the network can use an opacity, or make do with one neighbour."""
    can_average = scene.sketch.step > 1 and len(scene.neighbours) > 1 and all(hole.opacity is None for hole in holes)
    return _average_then_blend(scene, holes) if can_average and len(holes) >= CROWD else blend(scene, holes)


def _average_then_blend(scene: Scene, holes: Sequence[Hole]) -> list[Patch]:
    """The network is given what is left of each hole, with the part that has been averaged as its surround."""
    pixels, step = listed(holes, scene.sketch), scene.sketch.step
    patches, remaining, unfilled_in, surrounds = {}, dict(enumerate(holes)), {}, []
    for at, patch, unfilled in averaged(scene, pixels, np.array([hole.bright for hole in holes])):
        patches[at], hole = patch, remaining.pop(at)
        if unfilled.any():
            matte, box = np.zeros_like(hole.matte), Box.around(patch.rows[unfilled], patch.columns[unfilled])
            matte[hole.matte] = unfilled_in[at] = unfilled
            remaining[at] = Hole(box, matte[box.inside(hole.box)], hole.bright)
            surrounds.append(
                patch.only(~unfilled & box.grown(RECEPTIVE_RADIUS * step).holds(patch.rows, patch.columns))
            )
    if remaining:
        patched = _with_patches(scene, [each for each in surrounds if len(each.rows)], pixels.free)
        for at, patch in zip(remaining, blend(patched, [*remaining.values()], pixels.free), strict=True):
            if at in unfilled_in:
                patches[at].values[unfilled_in[at]], patches[at].opacity[unfilled_in[at]] = patch.values, patch.opacity
            else:
                patches[at] = patch
    return [patches[at] for at in range(len(holes))]


def _with_patches(scene: Scene, patches: Sequence[Patch], free: Array) -> Scene:
    """With the patches in place. Sets `free` where they lie."""
    step, repairs = scene.sketch.step, as_repairs(scene.frame, patches, Kind.DIRT)
    for patch in patches:
        free[np.minimum(patch.rows // step, len(free) - 1), np.minimum(patch.columns // step, free.shape[1] - 1)] = True
    return Scene(scene.picture.after([repairs] * len(scene.picture.copies)), scene.neighbours)
