"""Rain is new on every frame, as dirt is. It gives itself away as many streaks that all lie one way."""

from __future__ import annotations

import numpy as np

from wetgate.array import Array
from wetgate.dirt.blobs import Blobs
from wetgate.dirt.moments import count_parallel, direction_histogram
from wetgate.dirt.rank_order import RankOrder

STRONG = 12  # in the screen's thresholds: the mass of a streak that counts
LEAST_STREAKS = 12
LEAST_SHARE = 0.55  # of the strong blobs of that polarity, that are parallel streaks
BULKIER = 5  # times the usual streak's mass, from which an outline is no drop, nor two that cross


def in_rain(ranked: RankOrder, outlines: Blobs) -> Array:
    """Which outlines could be drops of a rain that is falling on this picture."""
    strong = ranked.blobs.only(ranked.blobs.mass > STRONG * ranked.seed)
    raindrops = np.zeros(len(outlines.sign), bool)
    for sign in np.array([-1, 1])[ranked.streaks.sum(1) >= LEAST_STREAKS]:
        same_sign = strong.only(strong.sign == sign)
        counts = count_parallel(direction_histogram(same_sign), same_sign)[0]
        drops = counts >= max(LEAST_STREAKS, LEAST_SHARE * len(counts))
        if drops.any():
            masses = np.add.reduceat(np.abs(ranked.spikes[outlines.rows, outlines.columns]), outlines.start)
            raindrops |= (outlines.sign == sign) & (masses < BULKIER * np.median(same_sign.mass[drops]))
    return raindrops
