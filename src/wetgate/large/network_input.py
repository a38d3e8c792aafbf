"""What the network for large damage sees: the picture against its two nearest neighbours, at half the thumbnail's size.

Damage of this size misleads both the flow and the matching of flicker. So the neighbours are also aligned by their
motion to each other, and are matched in tone only over the part of the picture that agrees with them best.
"""

from __future__ import annotations

import cv2
import numpy as np

from wetgate.array import Array
from wetgate.image.box import Box
from wetgate.motion.flow import Flow, warp
from wetgate.timeline.window import Neighbour, TemporalWindow

TONE, DETAIL, ALONG_FLOW, BETWEEN, TINT, TINTS_APART, ONE_SIDED, PLANES = 0, 1, 2, 4, 6, 7, 8, 9  # where each starts
AGREEING = 0.6  # of the picture: the part on which tones are matched
VISIBLE = 0.03  # of the contrast
LEAST_LENGTH = 0.09  # of the picture's longer side: anything shorter is ordinary dirt
_OPPONENTS = np.array([[0.7, -0.4], [0, 0.8], [-0.7, -0.4]], np.float32)


def network_input(window: TemporalWindow) -> list[Array] | None:
    """PLANES planes, in shares of the contrast; or None if no difference is large enough to be worth a look."""
    proxy, nearest = window.proxy, window.neighbours[:2]
    here, others = _halved(proxy.thumbnail), [_halved(each.picture.proxy.thumbnail) for each in nearest]
    whole = Box(0, 0, *here.shape)

    def differences(flows: list[Flow]) -> list[Array]:
        moved = (warp(other, flow.over(whole, here.shape)) for other, flow in zip(others, flows, strict=True))
        return [(here - matched(each, here)) / proxy.contrast for each in moved]

    along, tints = differences([each.flow for each in nearest]), _tints(window, here.shape)
    unexplained = np.minimum(*np.abs(along)) - np.abs(along[0] - along[1]) / 2
    if not _any_long(np.maximum(unexplained, tints[0] - tints[1]) > VISIBLE):
        return None
    first, second = nearest
    onward = Flow.between(first.picture.proxy.pyramid, second.picture.proxy.pyramid).grid
    between = differences([Flow(onward * (each.offset / (second.offset - first.offset))) for each in nearest])
    detail = _halved(np.abs(proxy.thumbnail - cv2.blur(proxy.thumbnail, (3, 3)))) / proxy.contrast
    one_sided = np.full_like(here, first.offset * second.offset > 0)
    return [(here - proxy.black) / proxy.contrast, detail, *along, *between, *tints, one_sided]


def matched(there: Array, here: Array) -> Array:
    """One plane, with the gain and the offset that bring most of it nearest to the other."""
    stride = max(1, round(np.sqrt(here.size / 1500)))
    theirs, ours, gain = there[::stride, ::stride].ravel(), here[::stride, ::stride].ravel(), 1.0
    offset, count = float(np.median(ours - theirs)), max(1, int(AGREEING * len(ours)))
    for _ in range(2):
        best = np.abs(ours - gain * theirs - offset).argpartition(count - 1)[:count]
        gain = float(np.clip((ours[best].std() + 1e-6) / (theirs[best].std() + 1e-6), 0.5, 2))
        offset = float(np.mean(ours[best] - gain * theirs[best]))
    return gain * there + offset


def _halved(thumbnail: Array) -> Array:
    return cv2.resize(thumbnail, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def _any_long(mask: Array) -> bool:
    joined = cv2.dilate(mask.view(np.uint8), np.ones((2, 2), np.uint8))
    sides = cv2.connectedComponentsWithStats(joined)[2][1:, (cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT)]
    return bool(sides.max(initial=0) >= LEAST_LENGTH * max(mask.shape))


def _tints(window: TemporalWindow, shape: tuple[int, ...]) -> list[Array]:
    """How far the colour is from the nearer of the neighbours', and theirs from each other. One pixel stands for each
    cell of the flow, since the proxy has no colour."""
    frame, cells = window.frame, window.neighbours[0].flow.grid.shape[:2]
    if frame.channels == 1:
        return [np.zeros(shape, np.float32)] * 2
    middles, zoom = np.indices(cells).reshape(2, -1).T + 0.5, np.divide(frame.box.shape, cells)

    def colours(neighbour: Neighbour | None) -> Array:
        places = middles + neighbour.flow.grid.reshape(-1, 2)[:, ::-1] if neighbour else middles
        rows, columns = np.clip(places * zoom, 0, (frame.height - 1, frame.width - 1)).astype(np.int32).T.copy()
        return (neighbour.picture.frame if neighbour else frame).values_at(rows, columns) @ _OPPONENTS

    own, gaps = colours(None), []
    for neighbour in window.neighbours[:2]:
        gap = cv2.medianBlur((own - colours(neighbour)).reshape(*cells, 2)[..., [0, 1, 1]].copy(), 3)[..., :2]
        gaps.append((gap - np.median(gap[::4, ::4], (0, 1))) / window.proxy.contrast)
    sizes = [np.hypot(each[..., 0], each[..., 1]) for each in (*gaps, gaps[0] - gaps[1])]
    return [cv2.resize(each, shape[::-1]) for each in (np.minimum(*sizes[:2]), sizes[2])]
