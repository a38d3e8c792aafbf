"""The strips along a candidate line, straightened: what the scratch network sees of it."""

from __future__ import annotations

import cv2
import numpy as np

from wetgate.repair import Array
from wetgate.scratches.strips import STRIPS, Strips

COLUMNS = 24
SECTIONS = 7  # planes that hold a picture, each less its own mean across the band
PLANES = SECTIONS + 3


def bands(strips: Strips, tracks: Array) -> Array:
    """(lines, PLANES, STRIPS, COLUMNS).

    The planes: this picture and its two colours; two neighbours moved with the scene; the same two unmoved; then
    for each strip its tone, how far the scene moves there, and whether there are neighbours at all.
    """
    width = strips.luma.shape[1]
    columns = (tracks[..., None] + np.arange(COLUMNS, dtype=np.float32) - (COLUMNS - 1) / 2).reshape(-1, COLUMNS)
    rows = np.tile(np.arange(STRIPS, dtype=np.float32)[:, None], (len(tracks), COLUMNS))
    planes = np.zeros((len(tracks), PLANES, STRIPS, COLUMNS), np.float32)
    pictures = {0: strips.luma} | dict(enumerate(strips.colours, 1))
    if strips.aligned:
        pictures |= {3: strips.aligned[0], 4: strips.aligned[-1], 5: strips.unmoved[0], 6: strips.unmoved[-1]}
    for plane, picture in pictures.items():
        band = cv2.remap(picture, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        tones = cv2.reduce(band, 1, cv2.REDUCE_AVG)
        planes[:, plane] = (band - tones).reshape(-1, STRIPS, COLUMNS)
        if plane == 0:
            planes[:, SECTIONS] = tones.reshape(-1, STRIPS, 1) - 0.5
    for motion in strips.motions:
        across = motion[np.arange(STRIPS), np.clip(tracks, 0, width - 1).astype(int), 0]
        planes[:, SECTIONS + 1] += np.log1p(np.abs(across))[..., None] / 2
        planes[:, SECTIONS + 2] = 1
    return planes


def shows_through(planes: Array) -> Array:
    """For each band, the share of the changes down its sides that its middle follows: 0 for a wire or a post."""
    changes, middle = np.diff(planes[:, 0] + planes[:, SECTIONS], axis=1), COLUMNS // 2
    line, sides = (changes[..., [middle - 1 - gap, middle + gap]].mean(2) for gap in (0, 4))
    return (line * sides).sum(1) / ((sides * sides).sum(1) + 1e-6)
