"""The simplified rank-ordered difference: how far a pixel lies outside all that its neighbours in time show there."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from wetgate.array import Array
from wetgate.timeline.proxy import Proxy
from wetgate.timeline.window import TemporalWindow

LEAST_THRESHOLD = 3.0  # grain deviations


def rank_difference(luma: Array, others: Sequence[Array], radius: int) -> Array:
    """Licsár's eq. 1, negative where darker. Each aligned (h, w) picture gives a cross of pixels of this radius.

    At radius 0 with two pictures, it is beyond a threshold exactly where SDIp fires.
    """
    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (2 * radius + 1,) * 2)
    least, most = cv2.erode(np.minimum.reduce(others), cross), cv2.dilate(np.maximum.reduce(others), cross)
    return luma - np.minimum(np.maximum(luma, least), most)


def in_view(window: TemporalWindow) -> Array:
    """bool, over the proxy: what at least one of the two nearest pictures shows. The rest only looks like dirt."""
    height, width = window.proxy.small_thumbnail.shape
    seen = np.zeros((height, width), bool)
    for neighbour in window.neighbours[:2]:
        x, y = neighbour.flow.grid[..., 0] + np.arange(width), neighbour.flow.grid[..., 1] + np.arange(height)[:, None]
        seen |= (np.abs(x - (width - 1) / 2) < width / 2) & (np.abs(y - (height - 1) / 2) < height / 2)
    return cv2.resize(seen.view(np.uint8), window.proxy.shape[::-1], interpolation=cv2.INTER_NEAREST) > 0


def threshold(proxy: Proxy, share: float) -> float:
    """A share of the picture's contrast, in its values, but never so low that grain would pass."""
    return max(share * proxy.contrast, LEAST_THRESHOLD * proxy.grain)
