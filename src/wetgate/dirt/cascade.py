"""The default dirt detector: a cascade of four stages, each more costly than the last and given less to look at.

It follows the plan of Licsár's paper. A rank-order detector passes hundreds of blobs; a prefilter on cheap features,
with motion refined around each blob, keeps tens; a network segments what it takes for dirt around those; and a
classifier weighs each outline's image crop, its features, and a search for the same object along a trajectory.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from wetgate.dirt.blobs import Blobs, blobs_of
from wetgate.dirt.caution import cautious
from wetgate.dirt.clues import CLUES, clues, table_of
from wetgate.dirt.fringe import grown
from wetgate.dirt.matte import matte
from wetgate.dirt.portraits import portraits
from wetgate.dirt.rain import in_rain
from wetgate.dirt.screen import Screening, screen
from wetgate.dirt.shapes import parallels, tally
from wetgate.dirt.speck import Speck
from wetgate.dirt.streaks import STREAK_CLUES, streaks
from wetgate.dirt.twins import TWIN_CLUES, twins
from wetgate.features import Features
from wetgate.frame import brightness
from wetgate.models import Network, batch_size, shipped
from wetgate.repair import Array
from wetgate.timeline.scene import Scene

FEATURES = (
    *CLUES,
    *TWIN_CLUES,
    *STREAK_CLUES,
    "matte_peak",
    "matte_mean",
    "matte_area",
    "crowd_outlined",
    "parallel_outlined",
    "share_outlined",
    "tint",
    "tint_behind",
    "tint_change",
)

LEAST_MASS = 6  # in the screen's thresholds: a lighter blob is grain, or cannot be told from it
FIRST_BLOBS, LATER_MASS = 300, 16  # beyond this many, a blob must be this heavy: the frame is grainy, or restless
PREFILTER_PASS = 0.04  # probability of being dirt from which a blob is looked at more closely
MATTE_SEED = 0.55  # an outline holds a pixel this likely to be dirt,
MATTE_EDGE = 0.35  # and ends where the probability falls to this
RAIN_FACTOR = 0.2  # scales the confidence of what may be a raindrop
LEAST_CONFIDENCE = 0.01  # confidence below which no strength would repair it
BATCH = 24  # outlines for each call of the classifier


class Suspects(NamedTuple):
    outlines: Blobs
    features: Array  # (outlines, len(FEATURES))
    portraits: Array
    wet: Array  # whether each may be a raindrop


def detect(scene: Scene) -> list[Speck]:
    if len(scene.neighbours) < 2:  # of two pictures that differ, either could be the dirty one
        return []
    outlines, features, crops, raindrops = suspects(scene, screen(scene), shipped)
    if not len(features):
        return []
    classifier, most = shipped("dirt-verdict"), batch_size(BATCH)
    outputs = [classifier(features[at : at + most], crops[at : at + most]) for at in range(0, len(features), most)]
    confidences = np.concatenate(outputs)[:, 0] * np.where(raindrops, RAIN_FACTOR, 1)
    confidences = cautious(confidences, dict(zip(FEATURES, features.T, strict=True)))
    kept = confidences > LEAST_CONFIDENCE
    details = zip(
        (outlines.sign[kept] > 0).tolist(), confidences[kept].tolist(), features[kept].astype("<f4"), strict=True
    )
    mattes = grown(outlines.only(kept), scene.sketch.step, scene.frame.box)
    return [
        Speck(box, drawn, bright, confidence, Features(FEATURES, values.tobytes()))
        for (box, drawn), (bright, confidence, values) in zip(mattes, details, strict=True)
    ]


def sieved(scene: Scene, screening: Screening, network: Network) -> tuple[Blobs, Array]:
    """The blobs worth a closer look, and the probability that each is dirt."""
    masses = screening.blobs.mass / screening.seed  # the heaviest first
    blobs = screening.blobs.only(masses > np.where(np.arange(len(masses)) < FIRST_BLOBS, LEAST_MASS, LATER_MASS))
    probabilities = network(clues(scene, screening, blobs))[:, 0] if len(blobs.sign) else blobs.sign
    return blobs.only(probabilities > PREFILTER_PASS), probabilities[probabilities > PREFILTER_PASS]


def outlined(scene: Scene, screening: Screening, networks: Callable[[str], Network]) -> tuple[Blobs, Array]:
    """What the matte takes for dirt, and the matte."""
    probabilities = matte(scene, screening, *sieved(scene, screening, networks("dirt-sieve")), networks("dirt-matte"))
    return blobs_of(probabilities, MATTE_SEED, MATTE_EDGE), probabilities


def suspects(scene: Scene, screening: Screening, networks: Callable[[str], Network]) -> Suspects:
    outlines, probabilities = outlined(scene, screening, networks)
    count = len(outlines.sign)
    if not count:
        return Suspects(outlines, np.empty(0), np.empty(0), np.empty(0))
    peaks = np.maximum.reduceat(np.abs(probabilities[outlines.rows, outlines.columns]), outlines.start)
    areas = outlines.stop - outlines.start
    cores = outlines.cores(screening.spikes)
    parallel, share = parallels(tally(cores), cores)
    tint, tint_behind, tint_change = _tints(scene, outlines).T
    columns = {
        **dict(zip(CLUES, clues(scene, screening, cores).T, strict=True)),
        **dict(zip(TWIN_CLUES, twins(scene, screening, cores).T, strict=True)),
        **dict(zip(STREAK_CLUES, streaks(scene.sketch.luma, screening, cores).T, strict=True)),
        "matte_peak": -np.log(1.0001 - peaks),
        "matte_mean": outlines.mass / areas,
        "matte_area": areas,
        "crowd_outlined": count,
        "parallel_outlined": parallel,
        "share_outlined": share,
        "tint": tint,
        "tint_behind": tint_behind,
        "tint_change": tint_change,
    }
    crops = portraits(scene, screening, outlines, probabilities)
    return Suspects(outlines, table_of(FEATURES, columns, count), crops, in_rain(screening, outlines))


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
