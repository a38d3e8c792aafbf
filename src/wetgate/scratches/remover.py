"""The default scratch remover: fits the line's opacity along its sub-pixel track, and inverts it.

The layer is Elgharib's, G = aF + (1 - a)I. Solving it for I gives back the picture and the grain that lay under
the line. Only where the line is nearly opaque is anything filled in. A smooth layer is tried first, since it takes
least of the picture with it; where that leaves a trace, the line is worn, and is fitted row by row.
"""

from __future__ import annotations

from dataclasses import replace
from functools import reduce
from itertools import dropwhile

import cv2
import numpy as np

from wetgate.array import Array
from wetgate.fill.grain import grain_like
from wetgate.fill.push_pull import push_pull
from wetgate.findings.line import Line
from wetgate.findings.rectify import RectifiedLine
from wetgate.image.repair import Patch
from wetgate.scratches.layer_fit import Detection, FrameScale, fit_layer
from wetgate.scratches.profile import WIDTH_TO_SIGMA
from wetgate.scratches.worn_fit import Track, fit_worn
from wetgate.timeline.window import TemporalWindow

END_MARGIN = 0.12  # of the height: how far beyond where a detector says that a line may really end
NARROWEST = 0.8  # pixels
REACH = 4.2  # deviations of the profile, on each side
THIN, THICK = 0.6, 0.85  # opacities between which inversion gives way to filling
FAINTEST = 0.02  # opacity: a line that the fit finds no stronger than this anywhere was a false alarm
LEAST_CHANGE = 0.004  # of the contrast: a smaller change is not made
TRACE = np.array([2, 1.4])  # times the gradients beside a line, and their change: more in its place is a trace
TRACE_ROWS = 4  # over which that change is taken
WORN_REACH, WORN_MARGIN = 1.5, 2  # widths, and pixels beyond those, on each side of a worn line
LEAST_ROWS = 32  # of a worn line
ROUGHEST = 1.15  # times the finest detail beside a worn line: what is left in its place is smoothed down to this


def remove(window: TemporalWindow, line: Line) -> Patch:
    frame, proxy, measured = window.frame, window.proxy, line.strength is not None
    longer = _lengthened(line, 0 if measured else round(END_MARGIN * frame.height), frame.height)
    strengths = np.zeros(len(longer.centres), np.float32)
    strengths[line.top - longer.top : line.bottom - longer.top] = 1 if line.strength is None else line.strength + 1e-6
    sigma = WIDTH_TO_SIGMA * max(line.width, NARROWEST)
    rectified = RectifiedLine.of(frame, longer, int(REACH * sigma) + 1 + proxy.step, 1)
    values, lefts = rectified.values, rectified.lefts
    detection = Detection(longer.top, np.subtract(longer.centres, lefts, dtype=np.float32), strengths, measured, sigma)
    scale = FrameScale(frame.height, proxy.step, proxy.black, proxy.black + proxy.contrast)
    opacity, colour = fit_layer(values, detection, scale)
    if np.abs(opacity).max() < FAINTEST:
        return Patch.of(frame.box, np.zeros(opacity.shape, bool), values)
    restored = _inverted(values, opacity, opacity[..., None] * (values - colour[: frame.channels]))
    if _is_worn(window, line, opacity, restored, detection):
        found = longer.top + np.flatnonzero(opacity.any(1) | (strengths > 0))
        whole = replace(
            longer, top=found[0], centres=longer.centres[found[0] - longer.top : found[-1] + 1 - longer.top]
        )
        rectified, opacity, restored = _worn(window, line, whole)
    return _patch(rectified, opacity, restored, LEAST_CHANGE * proxy.contrast, frame.number)


def _inverted(values: Array, opacity: Array, excess: Array) -> Array:
    """`excess` is a(G - F). A clipped side lobe only bounds the picture, so it is taken no further than the side."""
    restored = values + excess / (1 - np.minimum(opacity, THICK))[..., None]
    ys, xs, cs = np.nonzero((opacity < 0)[..., None] & ((values == 0) | (values == 1)))
    sides = values[ys, np.where(2 * xs < values.shape[1], 0, -1), cs]
    restored[ys, xs, cs] = np.where(
        values[ys, xs, cs], *(bound(restored[ys, xs, cs], sides) for bound in (np.maximum, np.minimum))
    )
    return restored


def _is_worn(window: TemporalWindow, line: Line, opacity: Array, restored: Array, detection: Detection) -> bool:
    """One in a bunch is taken to be, since the smooth layer is misled by the others."""
    if len(line.centres) < LEAST_ROWS:
        return False
    if _beside(window, line):
        return True
    invertible = np.median(opacity[detection.strengths > 0].max(1)) < THICK
    return bool(invertible) and _has_trace(restored, detection, max(line.width, NARROWEST))


def _worn_half(line: Line, step: int) -> int:
    return int(WORN_REACH * line.width) + WORN_MARGIN + step


def _beside(window: TemporalWindow, line: Line) -> list[Line]:
    """The lines, yet to be repaired, that run along most of this one, within its reach and on one side of it."""
    later, half = dropwhile(lambda each: each is not line, window.damage), _worn_half(line, window.proxy.step)
    near = (each for each in later if 1 < line.distance(each) < half + each.width / 2)
    return [
        each
        for each in near
        if abs(line.shift(each)) > 0.99 * line.distance(each) and len(each.centres) > len(line.centres) / 2
    ]


def _has_trace(restored: Array, line: Detection, width: float) -> bool:
    """Whether the gradients in the line's place stand out from the calmest columns beside it. Each row counts alike.

    Those that change down the line count sooner, since a post or a wire beside it does not change.
    """
    rows = np.flatnonzero(line.strengths)[TRACE_ROWS :: max(1, len(restored) // 300)]
    gradients = np.diff(restored[[rows, rows - TRACE_ROWS]], axis=2)
    sizes = np.abs([gradients[0], gradients[0] - gradients[1]]).sum(3) + 1e-3
    columns = (sizes / sizes.mean(2, keepdims=True)).mean(1)
    within = np.abs(np.arange(columns.shape[1]) + 0.5 - line.crests[rows].mean()) <= width / 2 + 1.5
    own, beside = np.sort(columns[:, within]), np.sort(columns[:, ~within])
    return bool((own[:, -2:].mean(1) > TRACE * beside[:, beside.shape[1] // 6]).any())


def _worn(window: TemporalWindow, line: Line, longer: Line) -> tuple[RectifiedLine, Array, Array]:
    """The pixels along it, its opacity, and the picture under it. Lines that are yet to be repaired are fitted too."""
    proxy = window.proxy
    rectified = RectifiedLine.of(window.frame, longer, _worn_half(line, proxy.step), 1)
    values, crests = rectified.values, longer.centres - rectified.lefts
    tracks = [Track(crests + line.shift(each), max(each.width, NARROWEST)) for each in (line, *_beside(window, line))]
    opacity, excess = fit_worn(values, tracks, proxy.black, proxy.black + proxy.contrast)
    restored = values + excess / (1 - np.minimum(opacity, THICK))[..., None]
    detail = restored - np.atleast_3d(cv2.blur(restored, (3, 1)))
    energy, under = np.abs(cv2.blur(np.square(detail).mean(2), (1, 15))), cv2.blur(opacity, (3, 15)) > FAINTEST
    usual = (np.sqrt(energy) * ~under).sum(1, keepdims=True) / np.maximum((~under).sum(1, keepdims=True), 1)
    rough = (
        under * (usual > 0) * np.maximum(1 - ROUGHEST * usual / (np.sqrt(np.abs(cv2.blur(energy, (3, 1)))) + 1e-6), 0)
    )
    return rectified, opacity, restored - rough[..., None].astype(np.float32) * detail


def _patch(rectified: RectifiedLine, opacity: Array, restored: Array, least_change: float, seed: int) -> Patch:
    """Of the pixels that change visibly, with what was nearly opaque filled in."""
    values, columns = rectified.values, rectified.lefts[:, None] + np.arange(opacity.shape[1], dtype=np.int32)
    changed = reduce(np.maximum, cv2.split(cv2.absdiff(restored, values))) > least_change
    ys, xs = np.nonzero((changed | (opacity > THIN)) & (columns >= 0) & (columns < rectified.frame_width))
    found = restored[ys, xs]
    if opacity.max() > THIN:
        confidence = np.clip((THICK - opacity) / (THICK - THIN), 0, 1)
        grain = np.sqrt(1 - confidence[ys, xs, None] ** 2) * grain_like(values, opacity < 0.1, ys, xs, seed)
        found = push_pull(restored, confidence)[ys, xs] + grain
    return Patch(ys + rectified.line.top, columns[ys, xs], found, opacity[ys, xs])


def _lengthened(line: Line, rows: int, height: int) -> Line:
    above, below, centres = min(rows, line.top), min(rows, height - line.bottom), line.centres
    if not above + below:
        return line
    slope = (centres[-1] - centres[0]) / len(centres)
    ends = centres[0] + slope * np.arange(-above, 0), centres[-1] + slope * np.arange(1, below + 1)
    return replace(line, top=line.top - above, centres=np.concatenate([ends[0], centres, ends[1]], dtype=np.float32))
