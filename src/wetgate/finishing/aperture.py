"""The largest upright rectangle of a reference frame that is all picture.

`timeline.area` says roughly where the picture is, and errs outwards so that no dirt is missed. A crop must err inwards:
past the whole of a soft or skewed edge, a perforation that cuts in, and the rounded corners of the camera's gate.
"""

from __future__ import annotations

import math

import cv2
import numpy as np

from wetgate.array import Array
from wetgate.image.box import Box
from wetgate.timeline.area import EDGE_REACH, perforations_at_edge

PARTS = 16  # of an edge, each placed by itself
FLAT = 0.02  # of the contrast: what a frame line varies by
DEEPEST_LINE = 0.08  # of the side: how much of a frame line may have been taken for a dark picture
SEARCH = 0.025  # of the side, each way
STRAIGHT = 0.004  # of the side: how far an edge strays from a line
STEEP, STANDS_OUT = 0.012, 4  # of the contrast, and of the usual gradient: the least for an edge inside the area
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
    top, left, bottom, right = (_inner_edge(lines, depth, contrast) for lines, depth in sides)
    inner = Box(top, left, height - bottom, width - right)
    room = math.ceil(EDGE_REACH * width) - 2  # of that left around a perforation, for it to jitter in
    for hole in perforations_at_edge(reference, area, contrast):
        if hole.left < 0:
            inner = inner._replace(left=max(inner.left, hole.right - room))
        else:
            inner = inner._replace(right=min(inner.right, hole.left + room))
    return area if inner.empty else _within_corners(reference, inner, contrast)


def _inner_edge(lines: Array, depth: int, contrast: float) -> int:
    """How many of these lines, from the outside in, are not wholly picture.

    There may be two edges: in a print, the camera's gate shows just inside the printer's.
    """
    reach = max(2, round(SEARCH * len(lines)))
    if depth:
        depth = _past_frame_line(lines, depth, contrast)
        first = max(0, depth - reach)
        gradients = _gradients(lines[first : depth + 2 * reach])
        nearness = 1 / (1 + np.square(2 * (np.arange(len(gradients)) + first + 1 - depth) / reach))[:, None]
        inwards = (gradients * nearness**4)[depth - first - 1 :].sum()
        end = _end_of_edge(gradients * (np.sign(inwards) or 1), nearness, STRAIGHT * len(lines), 0)
        depth = first + end if end else depth + 1
    if depth + 2 > len(lines) or not _has_border_tone(lines, depth + 1, contrast):
        return depth
    gradients = _gradients(lines[depth : depth + 4 * reach])
    least = max(STEEP * contrast, STANDS_OUT * float(np.median(np.abs(gradients))))
    return depth + max(_end_of_edge(sign * gradients[:reach], 1, STRAIGHT * len(lines), least) for sign in (1, -1))


def _gradients(lines: Array) -> Array:
    return np.diff(cv2.resize(np.ascontiguousarray(lines), (PARTS, len(lines)), interpolation=cv2.INTER_AREA), axis=0)


def _end_of_edge(gradients: Array, weights: Array | float, stray: float, least: float) -> int:
    """The first line beyond the whole of a rising edge, if one runs straight along most of these (n, PARTS)."""
    if not len(gradients):
        return 0
    peaks, parts = (gradients * weights).argmax(0), np.arange(PARTS)
    steep = gradients[peaks, parts] > least
    if 2 * steep.sum() < PARTS:
        return 0
    # Theil and Sen's line, which a few parts with a steeper edge in the picture do not tilt.
    one, other = (parts[steep][each] for each in np.triu_indices(steep.sum(), 1))
    slope = np.median((peaks[one] - peaks[other]) / (one - other))
    line = slope * parts + np.median((peaks - slope * parts)[steep])
    straight = parts[steep & (np.abs(peaks - line) <= max(1, stray))]
    if 2 * len(straight) < PARTS:
        return 0
    feet = [np.argmax(np.append(gradients[peaks[n] :, n], -np.inf) < FOOT * gradients[peaks[n], n]) for n in straight]
    innermost = max(line.max() + abs(slope) / 2, np.quantile(peaks[straight], 0.8))
    return min(math.ceil(innermost + np.median(feet)), len(gradients))


def _past_frame_line(lines: Array, depth: int, contrast: float) -> int:
    """Against a dark picture, the area may start on the far side of the frame line."""
    band = lines[depth : depth + round(DEEPEST_LINE * len(lines))]
    if len(band) < 5:
        return depth
    flat = (np.abs(band[2:] - np.median(band[2])) < FLAT * contrast).mean(1) > 0.9
    is_line = flat[0] and not flat.all() and _has_border_tone(lines, depth + 2, contrast)
    return depth + 2 + int(flat.argmin()) if is_line else depth


def _has_border_tone(lines: Array, line: int, contrast: float) -> bool:
    """Whether it is about as dark as the picture's shadows, or brighter than its highlights."""
    dark, bright = np.quantile(lines[len(lines) // 4 : -len(lines) // 4], [0.1, 0.9]) + FLAT * contrast
    return not dark < np.median(lines[line]) < bright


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
