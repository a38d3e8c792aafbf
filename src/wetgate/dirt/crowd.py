"""What the other outlines of a picture say about each one.

One flake of snow may find no match, and one drop of rain is just a short scratch. But the flakes like it find theirs
and drift together, and the drops like it are all bright and all fall one way.
"""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from wetgate._compiled.kernels import STEADY, kernel
from wetgate.array import Array
from wetgate.dirt.blob_features import band_share
from wetgate.dirt.blobs import Blobs
from wetgate.timeline.window import TemporalWindow

POOLED = (
    "opaque_twin_least",
    "opaque_twin_flight",
    "sheer_twin_least",
    "sheer_twin_flight",
    "far_twin_most",
    "match_most",
    "matte_peak",
    "light",
    "close_sharpness",
)
_EACH = ("count", "parallel", "together", "slimness", *POOLED)
CROWD_FEATURES = tuple(f"{group}_{name}" for group in ("similar", "near", "opposite") for name in _EACH)
SIMILAR, NEARBY, OPPOSITE = range(3)
NEAR = 0.06  # of the picture's longer side: the distance at which another outline counts half
USUAL_SHARE, USUAL_COUNT = 0.45, 2.0  # of like outlines that are dirt, on dirty film; how many outlines that counts as
SURELY_OUTLINED = 1.2  # matte_peak: a fainter outline is most often grain, and says nothing of the weather
CAUTION = 3  # the power to which a fall in the odds is raised: erasing picture is worse than leaving dirt
LEAST_KEPT = 0.2  # of a confidence: what is held back is still a near miss, and a higher strength repairs it
SURE, CLEAN_ODDS = (0.8, 0.95), 0.2  # the best confidence at which a picture comes to be dirty; the odds left before
ROUNDS = 6
MOST_OTHERS = 200  # that are pooled for each; of more, an even sample


def crowd_features(window: TemporalWindow, outlines: Blobs, features: Mapping[str, Array]) -> Array:
    """(outlines, len(CROWD_FEATURES)): means over the others that look like it, lie near it, or have the other sign."""
    places = np.stack([outlines.rows[outlines.start], outlines.columns[outlines.start]], 1)
    places = places / (NEAR * max(window.proxy.shape))
    looks = np.log(np.stack([features["length"], features["breadth"], features["peak"] + 0.01], 1)) * 2
    drifts = np.stack([features["sheer_twin_down"], features["sheer_twin_across"]], 1)
    drifts = drifts / (np.linalg.norm(drifts, axis=1, keepdims=True) + 1)
    directions = np.column_stack([features["level"], features["slant"], drifts])
    pooled = np.minimum(np.stack([features[name] for name in POOLED], 1), 6)
    groups = _pool(outlines.sign, *(each.astype(np.float32) for each in (places, looks, directions, pooled)))
    groups[:, (SIMILAR, OPPOSITE), 0] *= band_share(window)
    return groups.reshape(len(groups), -1)


def held_back(confidences: Array, signs: Array, features: Mapping[str, Array]) -> Array:
    """Lowers the odds of each outline if few of those that look like it are dirt: it is the flake that found no match.

    The classifier's odds are taken to hold for the usual share of dirt. This estimates the share among those that are
    as deep, and as surely outlined, by expectation and maximisation. All lose odds on a picture with no sure dirt.
    """
    looks = np.log([features["peak"] + 0.01, features["matte_peak"]])
    weights = (signs[:, None] == signs) / np.square(1 + sum(np.square(each[:, None] - each) for each in looks))
    weights *= features["matte_peak"] > SURELY_OUTLINED
    np.fill_diagonal(weights, 0)
    counts, adjusted = weights.sum(1) + USUAL_COUNT, confidences
    for _ in range(ROUNDS):
        shares = np.minimum((weights @ adjusted + USUAL_COUNT * USUAL_SHARE) / counts, USUAL_SHARE)
        odds = (shares / (1 - shares) * (1 - USUAL_SHARE) / USUAL_SHARE) ** CAUTION
        adjusted = _with_odds_times(confidences, odds)
    odds = np.interp(adjusted.max(), SURE, (CLEAN_ODDS, 1))
    return np.maximum(_with_odds_times(adjusted, odds), LEAST_KEPT * confidences)


def _with_odds_times(confidences: Array, factor: Array) -> Array:
    return factor * confidences / (factor * confidences + 1 - confidences)


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def _pool(signs: Array, places: Array, looks: Array, directions: Array, pooled: Array) -> Array:
    count = len(signs)
    out, stride = np.zeros((count, 3, 4 + pooled.shape[1]), np.float32), 1 + count // MOST_OTHERS
    slimness = np.hypot(directions[:, 0], directions[:, 1])
    for i in range(count):
        for j in range(0, count, stride):
            if j == i:
                continue
            unlike = (
                (looks[i, 0] - looks[j, 0]) ** 2 + (looks[i, 1] - looks[j, 1]) ** 2 + (looks[i, 2] - looks[j, 2]) ** 2
            )
            apart = (places[i, 0] - places[j, 0]) ** 2 + (places[i, 1] - places[j, 1]) ** 2
            parallel = directions[i, 0] * directions[j, 0] + directions[i, 1] * directions[j, 1]
            together = directions[i, 2] * directions[j, 2] + directions[i, 3] * directions[j, 3]
            same = signs[i] == signs[j]
            for group in (SIMILAR, NEARBY, OPPOSITE):
                if same == (group == OPPOSITE):
                    continue
                weight, sums = stride / (1 + (apart if group == NEARBY else unlike) ** 2), out[i, group]
                sums[0] += weight
                sums[1] += weight * parallel
                sums[2] += weight * together
                sums[3] += weight * slimness[j]
                for k in range(pooled.shape[1]):
                    sums[4 + k] += weight * pooled[j, k]
        for group in range(3):
            out[i, group, 1:] /= out[i, group, 0] + np.float32(0.1)
    return out
