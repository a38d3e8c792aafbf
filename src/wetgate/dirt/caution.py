"""Real picture comes first: where a wrong verdict would erase a limb or a blade, the verdict must be surer."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from wetgate.repair import Array

BLADE_LENGTH, BLADE_SLIMNESS = 40, 13  # pixels of the sketch; length over breadth
LARGE = (60, 240)  # pixels of the sketch: the areas over which an outline comes to count as large
UNREST = (2.5, 5.0)  # errors of motion around an outline, over the noise: from where it holds to where it fails
LEAST_NOISE = 0.004  # of the contrast
DOUBT, BLADE_DOUBT, LIMB_DOUBT = 0.5, 3.4, 4.0  # log odds: asked of every outline, and more of these


def cautious(confidences: Array, clues: Mapping[str, Array]) -> Array:
    """Hairs curl, so something long and dead straight is more often a sword, swung too fast to have a twin.
    At the end of a shot, something large at the edge of motion is often picture that is about to be covered,
    such as the gap under an arm, and no neighbour on the other side can say so."""
    blade = (clues["length"] > BLADE_LENGTH) & (clues["length"] > BLADE_SLIMNESS * clues["breadth"])
    unrest = clues["ring_error_least"] / (clues["noise"] + LEAST_NOISE)
    limb = clues["one_sided"] * np.interp(clues["area"], LARGE, (0, 1)) * np.interp(unrest, UNREST, (0, 1))
    return confidences / (confidences + np.exp(DOUBT + BLADE_DOUBT * blade + LIMB_DOUBT * limb) * (1 - confidences))
