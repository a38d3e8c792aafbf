"""Draws the outline of dirt, with a small network, on tiles around the blobs that survived the sieve."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from wetgate.dirt.blobs import Blobs
from wetgate.dirt.screen import Screening
from wetgate.models import Network
from wetgate.repair import Array, Box
from wetgate.timeline.scene import Scene

PLANES = 8
MARGIN = 9  # pixels of a tile, around a blob
STRIDE = 4  # of the network: a tile's sides are multiples of this
BULKY = (220, 1400)  # areas from which a blob is seen at half and quarter size, so that the network sees all of it
SOLID = 0.3  # of its box, that a bulky blob fills: a hair needs every pixel however long it is


class Tile(NamedTuple):
    box: Box  # in the sketch
    sign: float  # of the blobs in it
    shrink: int


def tile_of(blobs: Blobs) -> list[Tile]:
    """One for each blob."""
    areas = (blobs.stop - blobs.start).tolist()
    shrinks = (
        2 ** sum(area > max(limit, SOLID * box.area) for limit in BULKY)
        for area, box in zip(areas, blobs.boxes(), strict=True)
    )
    return [
        Tile(box.grown(MARGIN * shrink), sign, shrink)
        for box, sign, shrink in zip(blobs.boxes(), blobs.sign.tolist(), shrinks, strict=True)
    ]


def _joined(tiles: list[Tile]) -> Iterator[Tile]:
    """Where that is no more work."""
    kinds: dict[tuple[float, int], list[Box]] = {}
    for box, sign, shrink in tiles:
        joined = kinds.setdefault((sign, shrink), [])
        for place, other in enumerate(joined):
            if box.meets(other) and box.joined(other).area <= 1.1 * (box.area + other.area):
                joined[place] = box.joined(other)
                break
        else:
            joined.append(box)
    return (
        Tile(box.rounded_up(STRIDE * shrink), sign, shrink) for (sign, shrink), boxes in kinds.items() for box in boxes
    )


def painted(shape: tuple[int, int], blobs: Blobs, chances: Array) -> Array:
    """A sketch with each blob's signed chance of being dirt. It tells the network what lies beyond its tile."""
    suspicion = np.zeros(shape, np.float32)
    for index, chance in enumerate((blobs.sign * np.sqrt(chances)).tolist()):
        suspicion[blobs.pixels(index)] = chance
    return suspicion


def planes(scene: Scene, screening: Screening, suspicion: Array, tile: Tile) -> Array:
    """What the network sees, (PLANES, h, w), turned so that the dirt in question is dark."""
    sketch, (box, sign, shrink) = scene.sketch, tile
    others = [box.crop(each) for each in screening.aligned]
    others += [neighbour.aligned_luma(box) for neighbour in scene.neighbours[2:4]]
    here, marks, *others = (shrunk(each, shrink) for each in (box.crop(sketch.luma), box.crop(suspicion), *others))
    given = np.empty((PLANES, *here.shape), np.float32)
    end = sketch.white if sign > 0 else sketch.black
    for plane, other in zip(given[:4], others + others[::-1], strict=False):
        np.subtract(here, other, out=plane)
    given[4], given[5] = here - cv2.mean(here)[0], here - end
    given[:6] *= np.float32(-sign / sketch.contrast)
    given[6] = screening.noise / sketch.contrast / shrink
    np.multiply(marks, sign, out=given[7])
    return given


def shrunk(picture: Array, shrink: int) -> Array:
    return (
        picture
        if shrink == 1
        else cv2.resize(picture, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA)
    )


def matte(scene: Scene, screening: Screening, blobs: Blobs, chances: Array, network: Network) -> Array:
    """Over the sketch: the chance that a pixel is under bright dirt, or minus the chance that it is under dark."""
    shape = scene.sketch.shape
    covered, suspicion, whole = np.zeros(shape, np.float32), painted(shape, blobs, chances), Box(0, 0, *shape)
    for tile in _joined(tile_of(blobs)):
        found, part = network(planes(scene, screening, suspicion, tile)[None])[0, 0], tile.box.cut_to(whole)
        found = (found if tile.shrink == 1 else cv2.resize(found, tile.box.shape[::-1]))[part.inside(tile.box)]
        known = covered[part.slices]
        np.copyto(known, np.float32(tile.sign) * found, where=found > np.abs(known))
    return covered
