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
from wetgate.dirt.blob_features import BLOB_FEATURES, band_share, blob_features, table_of
from wetgate.dirt.blobs import Blobs, blobs_of
from wetgate.dirt.close_ups import LEAST_ROOM
from wetgate.dirt.crops import Crops, crops
from wetgate.dirt.crowd import CROWD_FEATURES, crowd_features, held_back
from wetgate.dirt.dilation import grown
from wetgate.dirt.moments import count_parallel, direction_histogram
from wetgate.dirt.patch_match import PATCH_FEATURES, patch_matches
from wetgate.dirt.rank_order import RankOrder, rank_order, sharers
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
    *PATCH_FEATURES,
    "matte_peak",
    "matte_mean",
    "matte_area",
    "crowd_outlined",
    "parallel_outlined",
    "share_outlined",
    "tint",
    "tint_behind",
    "tint_change",
    "tint_unexplained",
    *CROWD_FEATURES,
)
# Review and teaching need fewer, and the record holds them for every speck.
RECORDED = tuple(
    name for name in FEATURES if name not in CROWD_FEATURES and not name.startswith(("far_", "rest_", "patch_"))
)
_RECORDED_COLUMNS = [FEATURES.index(name) for name in RECORDED]

LEAST_MASS = 2  # in the rank-order detector's thresholds: a lighter blob is grain, or cannot be told from it
PREFILTER_PASS = 0.1  # probability of being dirt from which a blob is looked at more closely
MATTE_SEED = 0.4  # an outline holds a pixel this likely to be dirt,
MATTE_EDGE = 0.35  # and ends where the probability falls to this
LEAST_CONFIDENCE = 0.01  # confidence below which no strength would repair it
BATCH = 24  # outlines for each call of the classifier


class ClassifierInput(NamedTuple):
    outlines: Blobs
    features: Array  # (outlines, len(FEATURES))
    crops: Crops


def detect(window: TemporalWindow) -> list[Speck]:
    if len(window.neighbours) < 2:  # of two pictures that differ, either could be the dirty one
        return []
    ranked = rank_order(window)
    outlines, features, crops = classifier_input(window, ranked, shipped)
    if not len(features):
        return []
    classifier, most = shipped("dirt-verdict"), batch_size(BATCH)
    outputs = [
        classifier(*(each[at : at + most] for each in (features, *crops))) for at in range(0, len(features), most)
    ]
    confidences = held_back(np.concatenate(outputs)[:, 0], outlines.sign, dict(zip(FEATURES, features.T, strict=True)))
    kept = confidences > LEAST_CONFIDENCE
    outlines, features = outlines.only(kept), features[kept][:, _RECORDED_COLUMNS].astype("<f4")
    mattes, shared = grown(outlines, window.proxy.step, window.frame.box), sharers(window, ranked, outlines)
    details = zip((outlines.sign > 0).tolist(), confidences[kept].tolist(), features, shared, strict=True)
    return [
        Speck(box, drawn, bright, confidence, Features(RECORDED, values.tobytes()), shared=offsets)
        for (box, drawn), (bright, confidence, values, offsets) in zip(mattes, details, strict=True)
    ]


def prefiltered(window: TemporalWindow, ranked: RankOrder, network: Network) -> tuple[Blobs, Array]:
    """The blobs worth a closer look, and the probability that each is dirt."""
    blobs = ranked.blobs.only(ranked.blobs.mass > LEAST_MASS * ranked.seed)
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
        return ClassifierInput(outlines, np.empty(0), Crops(*np.empty((3, 0))))
    peaks = np.maximum.reduceat(np.abs(probabilities[outlines.rows, outlines.columns]), outlines.start)
    areas = outlines.stop - outlines.start
    cores = outlines.cores(ranked.spikes)
    parallel, share = count_parallel(direction_histogram(cores), cores)
    tint, tint_behind, tint_change, tint_unexplained = _tints(window, outlines).T
    ratio = window.neighbours[1].offset // window.neighbours[0].offset
    matches = patch_matches(window.proxy.luma, ranked.spikes, ranked.unaligned, ratio, cores)
    columns = {
        **dict(zip(BLOB_FEATURES, blob_features(window, ranked, cores).T, strict=True)),
        **dict(zip(TRAJECTORY_FEATURES, trajectory_features(window, ranked, cores).T, strict=True)),
        **dict(zip(STREAK_FEATURES, streak_features(window.proxy.luma, ranked, cores).T, strict=True)),
        **dict(zip(PATCH_FEATURES, matches.features.T, strict=True)),
        "matte_peak": -np.log(1.0001 - peaks),
        "matte_mean": outlines.mass / areas,
        "matte_area": areas,
        "crowd_outlined": band_share(window) * count,
        "parallel_outlined": band_share(window) * parallel,
        "share_outlined": share,
        "tint": tint,
        "tint_behind": tint_behind,
        "tint_change": tint_change,
        "tint_unexplained": tint_unexplained,
    }
    columns |= zip(CROWD_FEATURES, crowd_features(window, outlines, columns).T, strict=True)
    around = crops(window, ranked, outlines, probabilities, matches.shifts)
    return ClassifierInput(outlines, table_of(FEATURES, columns, count), around)


def _tints(window: TemporalWindow, outlines: Blobs) -> Array:
    """How coloured each outline is; the same place in a neighbour; their difference; and what is left of that once
    the neighbour has lost as much colour as black or white dirt of this depth would drain."""
    proxy, neighbour = window.proxy, window.neighbours[0]
    if window.frame.channels == 1:
        return np.zeros((len(outlines.sign), 4))
    picks = outlines.start[:, None] + (outlines.stop - outlines.start)[:, None] * np.arange(8) // 12  # the middle ones
    points = np.stack([outlines.columns[picks], outlines.rows[picks]], -1).reshape(-1, 2)
    zoom = np.divide(proxy.shape[::-1], neighbour.flow.grid.shape[1::-1])
    cells = (points / zoom).astype(int)
    moved = points + zoom * neighbour.flow.grid[cells[:, 1], cells[:, 0]]
    tints, rooms, ends = [], [], np.where(outlines.sign > 0, proxy.white, proxy.black)
    for frame, where in ((window.frame, points), (neighbour.picture.frame, moved)):
        columns, rows = np.clip((where + 0.5) * proxy.step, 0, (frame.width - 1, frame.height - 1)).astype(int).T
        values = frame.values_at(rows, columns).reshape(-1, 8, 3).mean(1)
        tints.append((values - brightness(values)[:, None]) / proxy.contrast)
        rooms.append(np.maximum(outlines.sign * (ends - brightness(values)), 0) + LEAST_ROOM * proxy.contrast)
    drained = tints[1] * np.minimum(rooms[0] / rooms[1], 1)[:, None]
    return np.linalg.norm([*tints, tints[0] - tints[1], tints[0] - drained], axis=2).T
