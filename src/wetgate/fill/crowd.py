"""Fills a frame's holes. Among very many, the network is kept for the places that a plain average cannot do."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from wetgate.fill.average import averaged
from wetgate.fill.blend import blend
from wetgate.fill.holes import Hole, listed
from wetgate.repair import Array, Box, Kind, Patch, Repair
from wetgate.timeline.scene import Scene

CROWD = 60  # holes, from which a frame takes the network several times as long as all else
SEEN = 8  # pixels of the sketch: how far around a hole the network reads


def filled(scene: Scene, holes: Sequence[Hole]) -> list[Patch]:
    """One patch for each hole. Only the network can use an opacity, or make do with one neighbour."""
    plain = scene.sketch.step > 1 and len(scene.neighbours) > 1 and all(hole.opacity is None for hole in holes)
    return _shared_out(scene, holes) if plain and len(holes) >= CROWD else blend(scene, holes)


def _shared_out(scene: Scene, holes: Sequence[Hole]) -> list[Patch]:
    """The network is given what is left of each hole, with the part that has been averaged as its surround."""
    pixels, step = listed(holes, scene.sketch), scene.sketch.step
    patches, left, unlents, surrounds = {}, dict(enumerate(holes)), {}, []
    for at, patch, unlent in averaged(scene, pixels, np.array([hole.bright for hole in holes])):
        patches[at], hole = patch, left.pop(at)
        if unlent.any():
            matte, box = np.zeros_like(hole.matte), Box.around(patch.rows[unlent], patch.columns[unlent])
            matte[hole.matte] = unlents[at] = unlent
            left[at] = Hole(box, matte[box.inside(hole.box)], hole.bright)
            surrounds.append(patch.only(~unlent & box.grown(SEEN * step).holds(patch.rows, patch.columns)))
    if left:
        mended = _mended(scene, [each for each in surrounds if len(each.rows)], pixels.free)
        for at, patch in zip(left, blend(mended, [*left.values()], pixels.free), strict=True):
            if at in unlents:
                patches[at].values[unlents[at]], patches[at].opacity[unlents[at]] = patch.values, patch.opacity
            else:
                patches[at] = patch
    return [patches[at] for at in range(len(holes))]


def _mended(scene: Scene, patches: Sequence[Patch], free: Array) -> Scene:
    """With the patches in place. Sets `free` where they lie."""
    frame, step, repairs = scene.frame, scene.sketch.step, []
    for patch in patches:
        (held,), new = frame.encode([patch])
        rows, columns = held.rows.astype(np.int32, copy=False), held.columns.astype(np.int32, copy=False)
        pixels = rows, columns, np.zeros(len(rows), np.uint8), frame.samples_at(rows, columns), new
        repairs.append(Repair(frame.number, Kind.DIRT, *pixels, confidence=1.0))
        free[np.minimum(patch.rows // step, len(free) - 1), np.minimum(patch.columns // step, free.shape[1] - 1)] = True
    return Scene(scene.picture.after([repairs] * len(scene.picture.copies)), scene.neighbours)
