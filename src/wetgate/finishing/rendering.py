"""Makes the samples of one finished frame."""

from __future__ import annotations

import cv2
import numpy as np

from wetgate.array import Array
from wetgate.finishing import flicker
from wetgate.finishing.crop import Framing
from wetgate.finishing.resampling import Tones, resampled
from wetgate.image.box import Box
from wetgate.image.coding import Coding
from wetgate.image.frame import Frame

GAIN_CELLS = 48  # along each side of the picture
NEVER = 1e6  # as the value at which floats are clipped


def rendered(
    frame: Frame, framing: Framing, area: Box, levels: tuple[float, float], pose: Array, unrest: Array, curves: Array
) -> Array:
    """(h, w, channels) in the frame's own coding, with chroma at full size.

    `unrest` is the flicker over the picture's `area`, `curves` are the balance, and `levels` are black and white.
    """
    coding, (black, white) = frame.coding, levels
    clipped = (NEVER, 2 * NEVER) if coding.dtype.kind == "f" else (flicker.CLIPPED * white, white)
    bend, lift = unrest[flicker.CURVE], unrest[flicker.LIFT]
    tones = Tones(_gains(unrest, area, framing.box), np.array([-lift, 1 + bend / 2, -bend]), curves, clipped)
    samples, plain = frame.samples(frame.box), type(coding) is Coding and coding.dtype.kind == "u"
    picture = resampled(
        samples if plain else coding.values(samples), coding.peak if plain else 1, framing.box, pose, tones
    )
    if framing.scaled != framing.box.shape:
        way = cv2.INTER_AREA if framing.scaled[0] < framing.box.shape[0] else cv2.INTER_LANCZOS4
        picture = cv2.resize(picture, framing.scaled[::-1], interpolation=way).reshape(*framing.scaled, -1)
        picture = np.minimum(picture, picture.dtype.type(coding.peak)) if plain else picture
    picture = picture if plain else coding.samples(picture)
    if framing.size == framing.scaled:
        return picture
    whole = np.full((*framing.size, frame.channels), coding.samples(np.full(frame.channels, black, np.float32)))
    top, left = ((outer - inner) // 4 * 2 for outer, inner in zip(framing.size, framing.scaled, strict=True))
    whole[top : top + picture.shape[0], left : left + picture.shape[1]] = picture
    return whole


def _gains(unrest: Array, area: Box, box: Box) -> Array:
    """(GAIN_CELLS, width, channels) over the box. Outside the area they are those of its edge."""
    cells, (height, width) = flicker.gains(unrest, GAIN_CELLS, GAIN_CELLS), box.shape
    down, across = GAIN_CELLS / np.array(area.shape)
    x, y, rows = (box.left - area.left + 0.5) * across, (box.top - area.top) * down, height * down / GAIN_CELLS
    matrix = np.array([[across, 0, x - 0.5], [0, rows, y + rows / 2 - 0.5]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(cells, matrix, (width, GAIN_CELLS), flags=flags, borderMode=cv2.BORDER_REPLICATE)
