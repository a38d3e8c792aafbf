"""Rain is new on every frame, as dirt is. It gives itself away as many streaks that all lie one way."""

from __future__ import annotations

import numpy as np

from wetgate.dirt.blobs import Blobs
from wetgate.dirt.screen import Screening
from wetgate.dirt.shapes import parallels, tally
from wetgate.repair import Array

STRONG = 12  # in the screen's thresholds: the mass of a streak that counts
LEAST_STREAKS = 12
LEAST_SHARE = 0.55  # of the strong blobs of that polarity, that are parallel streaks
BULKIER = 5  # times the usual streak's mass, from which an outline is no drop, nor two that cross


def in_rain(screening: Screening, outlines: Blobs) -> Array:
    """Which outlines could be drops of a rain that is falling on this picture."""
    strong = screening.blobs.only(screening.blobs.mass > STRONG * screening.seed)
    raindrops = np.zeros(len(outlines.sign), bool)
    for sign in np.array([-1, 1])[screening.streaks.sum(1) >= LEAST_STREAKS]:
        same_sign = strong.only(strong.sign == sign)
        counts = parallels(tally(same_sign), same_sign)[0]
        drops = counts >= max(LEAST_STREAKS, LEAST_SHARE * len(counts))
        if drops.any():
            masses = np.add.reduceat(np.abs(screening.spikes[outlines.rows, outlines.columns]), outlines.start)
            raindrops |= (outlines.sign == sign) & (masses < BULKIER * np.median(same_sign.mass[drops]))
    return raindrops
