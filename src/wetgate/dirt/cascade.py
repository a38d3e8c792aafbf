"""The default dirt detector: four looks, each dearer than the last and given less to look at.

It follows the plan of Licsár's paper. A rank-order screen passes hundreds of blobs; a sieve on cheap clues, with
motion refined around each blob, keeps tens; a network outlines what it takes for dirt on tiles around those;
and a verdict on each outline weighs all the clues, with a search for twins in flight.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from wetgate.dirt.blobs import Blobs, blobs_of
from wetgate.dirt.clues import CLUES, clues
from wetgate.dirt.matte import matte
from wetgate.dirt.screen import Screening, screen
from wetgate.dirt.speck import Speck
from wetgate.dirt.twins import TWIN_CLUES, twins
from wetgate.frame import brightness
from wetgate.models import Network, shipped
from wetgate.repair import Array, Box
from wetgate.timeline.scene import Scene

FEATURES = (*CLUES, *TWIN_CLUES, "matte_peak", "matte_mean", "matte_crowd", "tint", "tint_behind", "tint_change")

SIEVE_PASS = 0.06  # chance of being dirt from which a blob is looked at more closely
MATTE_SEED = 0.5  # an outline holds a pixel this likely to be dirt,
MATTE_EDGE = 0.2  # and ends where the chance falls to this
FORGOTTEN = 0.01  # confidence below which no strength would repair it


class Suspects(NamedTuple):
    outlines: Blobs
    features: Array  # (outlines, len(FEATURES))


def detect(scene: Scene, networks: Callable[[str], Network] = shipped) -> list[Speck]:
    if len(scene.neighbours) < 2:  # of two pictures that differ, either could be the dirty one
        return []
    outlines, features = suspects(scene, networks)
    if not len(features):
        return []
    confidences = networks("dirt-verdict")(features)[:, 0]
    return [
        _speck(scene, outlines, index, box, float(confidences[index]), features[index])
        for index, box in enumerate(outlines.boxes())
        if confidences[index] > FORGOTTEN
    ]


def sieved(scene: Scene, screening: Screening, network: Network) -> Blobs:
    blobs = screening.blobs
    return blobs.only(network(clues(scene, screening, blobs))[:, 0] > SIEVE_PASS) if len(blobs.sign) else blobs


def suspects(scene: Scene, networks: Callable[[str], Network]) -> Suspects:
    screening = screen(scene)
    chances = matte(scene, screening, sieved(scene, screening, networks("dirt-sieve")), networks("dirt-matte"))
    outlines = blobs_of(chances, MATTE_SEED, MATTE_EDGE)
    count = len(outlines.sign)
    if not count:
        return Suspects(outlines, np.empty((0, len(FEATURES)), np.float32))
    peaks = np.maximum.reduceat(np.abs(chances[outlines.rows, outlines.columns]), outlines.start)
    sureness = -np.log(1.0001 - peaks), outlines.mass / (outlines.stop - outlines.start), np.full(count, count)
    parts = clues(scene, screening, outlines), twins(scene, screening, outlines), *sureness, _tints(scene, outlines)
    return Suspects(outlines, np.column_stack(parts).astype(np.float32))


def _tints(scene: Scene, outlines: Blobs) -> Array:
    """How coloured each outline is, the same place in a neighbour, and their difference. Dirt only drains colour."""
    sketch, neighbour = scene.sketch, scene.neighbours[0]
    if scene.frame.channels == 1:
        return np.zeros((len(outlines.sign), 3))
    picks = outlines.start[:, None] + (outlines.stop - outlines.start)[:, None] * np.arange(8) // 12  # the middle ones
    points = np.stack([outlines.columns[picks], outlines.rows[picks]], -1).reshape(-1, 2)
    zoom = np.divide(sketch.shape[::-1], neighbour.flow.grid.shape[1::-1])
    cells = (points / zoom).astype(int)
    moved = points + zoom * neighbour.flow.grid[cells[:, 1], cells[:, 0]]
    tints = []
    for frame, where in ((scene.frame, points), (neighbour.picture.frame, moved)):
        columns, rows = np.clip((where + 0.5) * sketch.step, 0, (frame.width - 1, frame.height - 1)).astype(int).T
        values = frame.values_at(rows, columns).reshape(-1, 8, 3).mean(1)
        tints.append((values - brightness(values)[:, None]) / sketch.contrast)
    return np.linalg.norm([*tints, tints[0] - tints[1]], axis=2).T


def _speck(scene: Scene, outlines: Blobs, index: int, box: Box, confidence: float, features: Array) -> Speck:
    """Grown a little, for the faint rim that shows as a halo if it is left."""
    step, box = scene.sketch.step, box.grown(2)
    rows, columns = outlines.pixels(index)
    outline = np.zeros(box.shape, np.uint8)
    outline[rows - box.top, columns - box.left] = 1
    full = box.scaled(step)
    outline = cv2.resize(outline, full.shape[::-1], interpolation=cv2.INTER_NEAREST)
    outline = cv2.dilate(outline, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * step + 1,) * 2))
    part = full.cut_to(scene.frame.box)
    named = dict(zip(FEATURES, features.tolist(), strict=True))
    return Speck(part, outline[part.inside(full)] > 0, bool(outlines.sign[index] > 0), confidence, named)
