"""Real picture comes first: where a false positive would erase a limb or a blade, the classifier must be surer."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from wetgate.array import Array

BLADE_LENGTH, BLADE_SLIMNESS = 40, 13  # pixels of the proxy; length over breadth
LARGE = (60, 240)  # pixels of the proxy: the areas over which an outline comes to count as large
MOTION_ERROR = (2.5, 5.0)  # around an outline, over the noise: from where it holds to where it fails
LEAST_NOISE = 0.004  # of the contrast
MARGIN, BLADE_MARGIN, LIMB_MARGIN = 0.5, 3.4, 4.0  # log odds: asked of every outline, and more of these


def with_margins(confidences: Array, features: Mapping[str, Array]) -> Array:
    """Hairs curl, so something long and dead straight is more often a sword, swung too fast to be matched.
    At the end of a shot, something large at the edge of motion is often picture that is about to be covered,
    such as the gap under an arm, and no neighbour on the other side can say so."""
    blade = (features["length"] > BLADE_LENGTH) & (features["length"] > BLADE_SLIMNESS * features["breadth"])
    motion_error = features["ring_error_least"] / (features["noise"] + LEAST_NOISE)
    limb = (
        features["one_sided"]
        * np.interp(features["area"], LARGE, (0, 1))
        * np.interp(motion_error, MOTION_ERROR, (0, 1))
    )
    return confidences / (confidences + np.exp(MARGIN + BLADE_MARGIN * blade + LIMB_MARGIN * limb) * (1 - confidences))
