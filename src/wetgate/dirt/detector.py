"""The default dirt detector: a cascade of four stages, each more costly than the last and given less to look at.

It follows the plan of Licsár's paper. A rank-order detector passes hundreds of blobs; a prefilter on cheap features,
with motion refined around each blob, keeps tens; a network segments what it takes for dirt around those; and a
classifier weighs each outline's image crop, its features, and a search for the same object along a trajectory.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from wetgate.array import Array
from wetgate.dirt.blob_features import BLOB_FEATURES, blob_features, table_of
from wetgate.dirt.blobs import Blobs, blobs_of
from wetgate.dirt.crops import crops
from wetgate.dirt.dilation import grown
from wetgate.dirt.margins import with_margins
from wetgate.dirt.moments import count_parallel, direction_histogram
from wetgate.dirt.rain import in_rain
from wetgate.dirt.rank_order import RankOrder, rank_order
from wetgate.dirt.segmentation import segment
from wetgate.dirt.streak_match import STREAK_FEATURES, streak_features
from wetgate.dirt.trajectory_match import TRAJECTORY_FEATURES, trajectory_features
from wetgate.findings.speck import Speck
from wetgate.image.features import Features
from wetgate.image.frame import brightness
from wetgate.models.networks import Network, batch_size, shipped
from wetgate.timeline.window import TemporalWindow

FEATURES = (
    *BLOB_FEATURES,
    *TRAJECTORY_FEATURES,
    *STREAK_FEATURES,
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


class ClassifierInput(NamedTuple):
    outlines: Blobs
    features: Array  # (outlines, len(FEATURES))
    crops: Array
    wet: Array  # whether each may be a raindrop


def detect(window: TemporalWindow) -> list[Speck]:
    if len(window.neighbours) < 2:  # of two pictures that differ, either could be the dirty one
        return []
    outlines, features, crops, raindrops = classifier_input(window, rank_order(window), shipped)
    if not len(features):
        return []
    classifier, most = shipped("dirt-verdict"), batch_size(BATCH)
    outputs = [classifier(features[at : at + most], crops[at : at + most]) for at in range(0, len(features), most)]
    confidences = np.concatenate(outputs)[:, 0] * np.where(raindrops, RAIN_FACTOR, 1)
    confidences = with_margins(confidences, dict(zip(FEATURES, features.T, strict=True)))
    kept = confidences > LEAST_CONFIDENCE
    details = zip(
        (outlines.sign[kept] > 0).tolist(), confidences[kept].tolist(), features[kept].astype("<f4"), strict=True
    )
    mattes = grown(outlines.only(kept), window.proxy.step, window.frame.box)
    return [
        Speck(box, drawn, bright, confidence, Features(FEATURES, values.tobytes()))
        for (box, drawn), (bright, confidence, values) in zip(mattes, details, strict=True)
    ]


def prefiltered(window: TemporalWindow, ranked: RankOrder, network: Network) -> tuple[Blobs, Array]:
    """The blobs worth a closer look, and the probability that each is dirt."""
    masses = ranked.blobs.mass / ranked.seed  # the heaviest first
    blobs = ranked.blobs.only(masses > np.where(np.arange(len(masses)) < FIRST_BLOBS, LEAST_MASS, LATER_MASS))
    probabilities = network(blob_features(window, ranked, blobs))[:, 0] if len(blobs.sign) else blobs.sign
    return blobs.only(probabilities > PREFILTER_PASS), probabilities[probabilities > PREFILTER_PASS]


def segmented(window: TemporalWindow, ranked: RankOrder, networks: Callable[[str], Network]) -> tuple[Blobs, Array]:
    """What the matte takes for dirt, and the matte."""
    probabilities = segment(
        window, ranked, *prefiltered(window, ranked, networks("dirt-sieve")), networks("dirt-matte")
    )
    return blobs_of(probabilities, MATTE_SEED, MATTE_EDGE), probabilities


def classifier_input(window: TemporalWindow, ranked: RankOrder, networks: Callable[[str], Network]) -> ClassifierInput:
    outlines, probabilities = segmented(window, ranked, networks)
    count = len(outlines.sign)
    if not count:
        return ClassifierInput(outlines, np.empty(0), np.empty(0), np.empty(0))
    peaks = np.maximum.reduceat(np.abs(probabilities[outlines.rows, outlines.columns]), outlines.start)
    areas = outlines.stop - outlines.start
    cores = outlines.cores(ranked.spikes)
    parallel, share = count_parallel(direction_histogram(cores), cores)
    tint, tint_behind, tint_change = _tints(window, outlines).T
    columns = {
        **dict(zip(BLOB_FEATURES, blob_features(window, ranked, cores).T, strict=True)),
        **dict(zip(TRAJECTORY_FEATURES, trajectory_features(window, ranked, cores).T, strict=True)),
        **dict(zip(STREAK_FEATURES, streak_features(window.proxy.luma, ranked, cores).T, strict=True)),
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
    around = crops(window, ranked, outlines, probabilities)
    return ClassifierInput(outlines, table_of(FEATURES, columns, count), around, in_rain(ranked, outlines))


def _tints(window: TemporalWindow, outlines: Blobs) -> Array:
    """How coloured each outline is, the same place in a neighbour, and their difference. Dirt only drains colour."""
    proxy, neighbour = window.proxy, window.neighbours[0]
    if window.frame.channels == 1:
        return np.zeros((len(outlines.sign), 3))
    picks = outlines.start[:, None] + (outlines.stop - outlines.start)[:, None] * np.arange(8) // 12  # the middle ones
    points = np.stack([outlines.columns[picks], outlines.rows[picks]], -1).reshape(-1, 2)
    zoom = np.divide(proxy.shape[::-1], neighbour.flow.grid.shape[1::-1])
    cells = (points / zoom).astype(int)
    moved = points + zoom * neighbour.flow.grid[cells[:, 1], cells[:, 0]]
    tints = []
    for frame, where in ((window.frame, points), (neighbour.picture.frame, moved)):
        columns, rows = np.clip((where + 0.5) * proxy.step, 0, (frame.width - 1, frame.height - 1)).astype(int).T
        values = frame.values_at(rows, columns).reshape(-1, 8, 3).mean(1)
        tints.append((values - brightness(values)[:, None]) / proxy.contrast)
    return np.linalg.norm([*tints, tints[0] - tints[1]], axis=2).T
