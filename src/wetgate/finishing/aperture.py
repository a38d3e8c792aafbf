"""The largest upright rectangle of a reference frame that is all picture.

`timeline.area` says roughly where the picture is, and errs outwards so that no dirt is missed. A crop must err inwards:
past the whole of a soft or skewed edge, a perforation that cuts in, and the rounded corners of the camera's gate.
"""

from __future__ import annotations

import math

import cv2
import numpy as np
from scipy.stats import siegelslopes

from wetgate.array import Array
from wetgate.image.box import Box
from wetgate.timeline.area import EDGE_REACH, perforations_at_edge

PARTS = 16  # of an edge, each placed by itself
FLAT = 0.02  # of the contrast: what a frame line varies by
DEEPEST_LINE = 0.08  # of the side: how much of a frame line may have been taken for a dark picture
SEARCH = 0.025  # of the side, each way
STRAIGHT = 0.004  # of the side: how far an edge strays from a line
FOOT = 0.2  # of an edge's steepest gradient: where it ends
CORNER = 0.03  # of the shorter side: the most that is given up to a rounded corner
CORNER_TONE = 0.05  # of the contrast


def aperture(reference: Array, area: Box, contrast: float) -> Box:
    """Of a float32 (h, w) frame, whose picture is roughly this area."""
    height, width = reference.shape
    across, down = reference[:, area.left : area.right], reference[area.top : area.bottom].T
    sides = (
        (across, area.top),
        (down, area.left),
        (across[::-1], height - area.bottom),
        (down[::-1], width - area.right),
    )
    top, left, bottom, right = (_inner_edge(lines, depth, contrast) if depth else 0 for lines, depth in sides)
    inner = Box(top, left, height - bottom, width - right)
    room = math.ceil(EDGE_REACH * width) - 2  # of that left around a perforation, for it to jitter in
    for hole in perforations_at_edge(reference, area, contrast):
        if hole.left < 0:
            inner = inner._replace(left=max(inner.left, hole.right - room))
        else:
            inner = inner._replace(right=min(inner.right, hole.left + room))
    return area if inner.empty else _within_corners(reference, inner, contrast)


def _inner_edge(lines: Array, depth: int, contrast: float) -> int:
    """How many of these lines, from the outside in, are not wholly picture."""
    depth = _past_frame_line(lines, depth, contrast)
    reach = max(2, round(SEARCH * len(lines)))
    first = max(0, depth - reach)
    band = np.ascontiguousarray(lines[first : depth + 2 * reach])
    gradients = np.diff(cv2.resize(band, (PARTS, len(band)), interpolation=cv2.INTER_AREA), axis=0)
    nearness = 1 / (1 + np.square((np.arange(len(gradients)) + first + 1 - depth) / reach * 2))
    gradients *= np.sign(nearness[depth - first - 1 :] ** 4 @ gradients[depth - first - 1 :].mean(1)) or 1
    peaks = (gradients * nearness[:, None]).argmax(0)
    slope, start = siegelslopes(peaks)
    line = start + slope * np.arange(PARTS)
    straight = np.flatnonzero(np.abs(peaks - line) <= max(1, STRAIGHT * len(lines)))
    if 2 * len(straight) < PARTS:
        return depth + 1
    feet = [np.argmax(np.append(gradients[peaks[n] :, n], -np.inf) < FOOT * gradients[peaks[n], n]) for n in straight]
    innermost = max(start - slope / 2, start + slope * (PARTS - 0.5), np.quantile(peaks[straight], 0.8))
    return first + math.ceil(innermost + min(np.median(feet), reach))


def _past_frame_line(lines: Array, depth: int, contrast: float) -> int:
    """Against a dark picture, the area may start on the far side of the frame line."""
    band = lines[depth : depth + round(DEEPEST_LINE * len(lines))]
    if len(band) < 5:
        return depth
    tone, (darkest, brightest) = np.median(band[2]), np.quantile(lines[len(lines) // 4 : -len(lines) // 4], [0.1, 0.9])
    flat = (np.abs(band[2:] - tone) < FLAT * contrast).mean(1) > 0.9
    is_line = flat[0] and not flat.all() and not darkest + FLAT * contrast < tone < brightest + FLAT * contrast
    return depth + 2 + int(flat.argmin()) if is_line else depth


def _within_corners(reference: Array, box: Box, contrast: float) -> Box:
    """A corner is rounded if the tone of the border runs a short way along its diagonal, and then ends."""
    reach, cuts = round(CORNER * min(box.shape)), np.zeros((2, 2), int)
    frame = Box(0, 0, *reference.shape)
    around = box.grown(reach).crop(reference)
    for row, column in np.ndindex(2, 2):
        diagonal = around[:: 1 - 2 * row, :: 1 - 2 * column].diagonal()[: 2 * reach + 1]
        if reach >= 2 and (box[2 * row] != frame[2 * row] or box[1 + 2 * column] != frame[1 + 2 * column]):
            border = np.abs(diagonal[reach:] - diagonal[reach - 2]) < CORNER_TONE * contrast
            stands_out = np.abs(diagonal[-1] - diagonal[reach - 2]) > 3 * CORNER_TONE * contrast
            cuts[row, column] = border.argmin() + 1 if border[0] and stands_out else 0
    (top, bottom), (left, right) = cuts.max(1).tolist(), cuts.max(0).tolist()
    return Box(box.top + top, box.left + left, box.bottom - bottom, box.right - right)
