"""What the network for gate dirt sees: the thumbnails of a run of pictures, as they stand and as the scene moves.

Dirt in the gate is sharp in their plain mean, where moving picture is blurred, and is missing from the pictures that
are aligned on the scene. A hair that trembles shows between their darkest and their brightest.
"""

from __future__ import annotations

import cv2
import numpy as np

from wetgate.array import Array
from wetgate.image.box import Box
from wetgate.motion.flow import warp
from wetgate.timeline.window import Neighbour, TemporalWindow

LASTING_DETAIL, DIFFERENCES, NEARNESS, PLANES = 1, 9, 11, 12  # the planes before DIFFERENCES are differences of tone
SURROUND = 9  # pixels of the thumbnail, against whose mean detail stands out
NEAR_EDGE = 0.06  # of the picture's longer side


def network_input(window: TemporalWindow) -> list[Array]:
    """PLANES planes the size of the thumbnail. Tones are in shares of the contrast. The window needs two neighbours."""
    proxy = window.proxy
    here, whole = proxy.thumbnail, Box(0, 0, *proxy.thumbnail.shape)
    standing, aligned = np.empty((2, len(window.neighbours), *here.shape), np.float32)
    for k, neighbour in enumerate(window.neighbours):
        lit = _lit(neighbour)
        standing[k], aligned[k] = lit - here, warp(lit, neighbour.flow.smoothed.over(whole, here.shape)) - here
    mean, behind = standing.sum(0) / (len(standing) + 1), aligned.mean(0)
    differences = (
        *(each - cv2.blur(each, (SURROUND, SURROUND)) for each in (here, here + mean)),
        np.maximum(standing.max(0), 0) - mean,
        np.minimum(standing.min(0), 0) - mean,
        behind,
        aligned.max(0) - behind,
        aligned.min(0) - behind,
        aligned[0],
        aligned[0] + aligned[1],
    )
    travel = sum(np.hypot(*cv2.split(each.flow.smoothed.grid)) for each in window.neighbours[-2:])
    tones = (each / proxy.contrast for each in (*differences, here - proxy.black))
    return [*tones, cv2.resize(np.asarray(travel), here.shape[::-1]), _edge_nearness(window)]


def change(window: TemporalWindow) -> Array:
    """How far the thumbnail differs from most of its neighbours, once they are shifted as the whole picture is."""
    here, differences = window.proxy.thumbnail, []
    for neighbour in window.neighbours:
        flow = neighbour.flow.over(Box(0, 0, *here.shape), here.shape)
        shift = np.full_like(flow, np.median(flow[::8, ::8], (0, 1)))
        differences.append(np.abs(cv2.blur(warp(_lit(neighbour), shift) - here, (2, 2))))
    return np.sort(differences, 0)[(len(differences) - 1) // 2] / window.proxy.contrast


def _lit(neighbour: Neighbour) -> Array:
    return neighbour.picture.proxy.thumbnail * neighbour.flicker.gain + float(np.median(neighbour.flicker.lift))


def _edge_nearness(window: TemporalWindow) -> Array:
    """1 on the picture's edge, and falling inwards."""
    proxy, sides = window.proxy, []
    for size, full, start, stop in zip(proxy.thumbnail.shape, proxy.shape, proxy.area[:2], proxy.area[2:], strict=True):
        places = (np.arange(size, dtype=np.float32) + 0.5) * (full / size)
        sides.append(np.exp(-np.minimum(places - start, stop - places).clip(0) / (NEAR_EDGE * max(proxy.area.shape))))
    return np.maximum(sides[0][:, None], sides[1]).astype(np.float32)
