"""Draws the outline of dirt, with a small network, on tiles around the blobs that survived the sieve."""

from __future__ import annotations

from collections.abc import Iterator

import cv2
import numpy as np

from wetgate.dirt.blobs import Blobs
from wetgate.dirt.screen import Screening
from wetgate.models import Network
from wetgate.repair import Array, Box
from wetgate.timeline.scene import Scene

PLANES = 8
MARGIN = 9  # pixels of the sketch, around a blob
STRIDE = 4  # of the network: a tile's sides are multiples of this


def tiles(blobs: Blobs) -> Iterator[tuple[Box, float]]:
    """Boxes that cover the blobs, each with the sign of those in it. Boxes are joined where that is no more work."""
    boxes = blobs.boxes()
    for sign in (-1.0, 1.0):
        joined: list[Box] = []
        for box in (box.grown(MARGIN) for box, its in zip(boxes, blobs.sign, strict=True) if its == sign):
            for place, other in enumerate(joined):
                if box.meets(other):
                    both = box.joined(other)
                    if both.area <= 1.1 * (box.area + other.area):
                        joined[place] = both
                        break
            else:
                joined.append(box)
        yield from ((box.rounded_up(STRIDE), sign) for box in joined)


def planes(scene: Scene, screening: Screening, box: Box, sign: float) -> Array:
    """What the network sees, (PLANES, h, w), turned so that the dirt in question is dark."""
    sketch = scene.sketch
    here, unit = box.crop(sketch.luma), np.float32(-sign / sketch.contrast)
    others = [box.crop(each) for each in screening.aligned]
    others += [neighbour.aligned_luma(box) for neighbour in scene.neighbours[2:4]]
    given = np.empty((PLANES, *box.shape), np.float32)
    for plane, other in zip(given, (others + others[::-1])[:4], strict=False):
        np.subtract(here, other, out=plane)
    np.subtract(here, cv2.mean(here)[0], out=given[4])
    np.subtract(here, sketch.white if sign > 0 else sketch.black, out=given[5])
    given[:6] *= unit
    given[6] = screening.noise / sketch.contrast
    given[7] = scene.neighbours[0].offset * scene.neighbours[1].offset > 0
    return given


def matte(scene: Scene, screening: Screening, blobs: Blobs, network: Network) -> Array:
    """Over the sketch: the chance that a pixel is under bright dirt, or minus the chance that it is under dark."""
    chances, whole = np.zeros(scene.sketch.shape, np.float32), Box(0, 0, *scene.sketch.shape)
    for box, sign in tiles(blobs):
        part = box.cut_to(whole)
        found = network(planes(scene, screening, box, sign)[None])[0, 0][part.inside(box)]
        known = chances[part.slices]
        np.copyto(known, np.float32(sign) * found, where=found > np.abs(known))
    return chances
