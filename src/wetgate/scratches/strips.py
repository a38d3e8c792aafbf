"""Strip projections, as in Joyeux's paper: averaging down a few rows keeps a scratch and loses grain and texture."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np
from numba import njit

from wetgate.kernels import STEADY
from wetgate.motion.flow import warp
from wetgate.repair import Array, Box
from wetgate.timeline.scene import Scene

STRIPS = 64
COLOUR_ROWS = 3  # of each strip that are read in colour, which the sketch lacks
COLOUR_AXES = np.array([[-0.4, 0.8, -0.4], [0.6, 0, -0.6]], np.float32)  # green against magenta, red against blue


class Strips(NamedTuple):
    """Pictures are (STRIPS, sketch's width) float32, in shares of the contrast above black."""

    luma: Array
    colours: list[Array]  # two, or none for grey film
    aligned: list[Array]  # the two nearest neighbours, moved onto this picture; fewer if there are fewer
    unmoved: list[Array]  # and as they stand in the gate
    motions: list[Array]  # (STRIPS, width, 2): the scene's, towards each of them

    @classmethod
    def of(cls, scene: Scene) -> Strips:
        sketch, nearest = scene.sketch, scene.neighbours[:2]

        def project(luma: Array, gain: float = 1.0) -> Array:
            return _project(luma, gain / sketch.contrast, -sketch.black / sketch.contrast)

        unmoved = [project(each.picture.sketch.luma, each.flicker.gain) for each in nearest]
        box = Box(0, 0, STRIPS, sketch.shape[1])
        motions = [each.flow.smoothed().over(box, box.shape) for each in nearest]  # the flow clings to a strong line
        aligned = [warp(*each) for each in zip(unmoved, motions, strict=True)]
        return cls(project(sketch.luma), _colours(scene), aligned, unmoved, motions)


def _colours(scene: Scene) -> list[Array]:
    frame, sketch = scene.frame, scene.sketch
    if frame.channels == 1:
        return []
    count, width = min(COLOUR_ROWS, frame.height), sketch.shape[1]
    tops = np.clip((np.arange(STRIPS) + 0.5) * frame.height / STRIPS - count / 2, 0, frame.height - count).astype(int)
    rows = np.stack([frame.samples(Box(top, 0, top + count, width * sketch.step)) for top in tops.tolist()])
    means = _project(frame.decode(rows).reshape(STRIPS * count, -1), 1 / sketch.contrast, 0.0).reshape(STRIPS, -1, 3)
    return list(cv2.split(cv2.transform(cv2.resize(means, (width, STRIPS), interpolation=cv2.INTER_AREA), COLOUR_AXES)))


@njit(cache=True, nogil=True, fastmath=STEADY)
def _project(picture: Array, gain: float, lift: float) -> Array:
    strips = np.full((STRIPS, picture.shape[1]), lift, np.float32)
    for s in range(STRIPS):
        top = s * len(picture) // STRIPS
        bottom = max((s + 1) * len(picture) // STRIPS, top + 1)
        share, total = np.float32(gain / (bottom - top)), strips[s]
        for y in range(top, bottom):
            row = picture[y]
            for x in range(len(row)):
                total[x] += share * row[x]
    return strips
