"""The default scratch remover: fits the line's opacity along its sub-pixel track, and inverts it.

The layer is Elgharib's, G = aF + (1 - a)I. Solving it for I gives back the picture and the grain that lay under
the line. Only where the line is nearly opaque is anything filled in.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from wetgate._compiled.kernels import STEADY, kernel
from wetgate.array import Array
from wetgate.fill.grain import grain_like
from wetgate.fill.push_pull import push_pull
from wetgate.findings.line import Line
from wetgate.findings.rectify import RectifiedLine
from wetgate.image.repair import Patch
from wetgate.scratches.layer_fit import Detection, FrameScale, fit_layer
from wetgate.scratches.profile import WIDTH_TO_SIGMA
from wetgate.timeline.window import TemporalWindow

END_MARGIN = 0.12  # of the height: how far beyond where a detector says that a line may really end
NARROWEST = 0.8  # pixels
REACH = 4.2  # deviations of the profile, on each side
THIN, THICK = 0.6, 0.85  # opacities between which inversion gives way to filling
FAINTEST = 0.02  # opacity: a line that the fit finds no stronger than this anywhere was a false alarm
LEAST_CHANGE = 0.004  # of the contrast: a smaller change is not made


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
    patch = Patch(*_inverted(values, opacity, colour, longer.top, lefts, frame.width, LEAST_CHANGE * proxy.contrast))
    if np.abs(opacity).max() < FAINTEST:
        return patch.only(np.zeros(len(patch.rows), bool))
    if patch.opacity.max(initial=0) > THIN:
        ys = patch.rows - longer.top
        xs, confidence = patch.columns - lefts[ys], np.clip((THICK - opacity) / (THICK - THIN), 0, 1)
        grain = grain_like(values, opacity < 0.1, ys, xs, frame.number)
        values[ys, xs] = patch.values
        patch = replace(
            patch, values=push_pull(values, confidence)[ys, xs] + np.sqrt(1 - confidence[ys, xs, None] ** 2) * grain
        )
    return patch


def _lengthened(line: Line, rows: int, height: int) -> Line:
    above, below, centres = min(rows, line.top), min(rows, height - line.bottom), line.centres
    if not above + below:
        return line
    slope = (centres[-1] - centres[0]) / len(centres)
    ends = centres[0] + slope * np.arange(-above, 0), centres[-1] + slope * np.arange(1, below + 1)
    return replace(line, top=line.top - above, centres=np.concatenate([ends[0], centres, ends[1]], dtype=np.float32))


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def _inverted(
    values: Array, opacity: Array, colour: Array, top: int, lefts: Array, width: int, least_change: float
) -> tuple[Array, Array, Array, Array]:
    """The parts of a patch, for the pixels that change visibly."""
    height, count, channels = values.shape
    rows, columns, found = np.empty(opacity.size, np.int32), np.empty(opacity.size, np.int32), 0
    restored, hidden = np.empty((opacity.size, channels), np.float32), np.empty(opacity.size, np.float32)
    for y in range(height):
        for x in range(max(-lefts[y], 0), min(width - lefts[y], count)):
            alpha = opacity[y, x]
            if abs(alpha) > least_change:
                gain, most = alpha / (np.float32(1) - min(alpha, np.float32(THICK))), np.float32(0)
                for c in range(channels):
                    value = values[y, x, c]
                    change = gain * (value - colour[c])
                    if alpha < 0 and (value == 0 or value == 1):  # a clipped lobe only bounds the picture
                        beside = values[y, 0 if 2 * x < count else count - 1, c] - value
                        change = min(change, beside) if value == 0 else max(change, beside)
                    restored[found, c], most = value + change, max(most, abs(change))
                rows[found], columns[found], hidden[found] = top + y, lefts[y] + x, alpha
                found += int(most > least_change or alpha > THIN)
    return rows[:found].copy(), columns[:found].copy(), restored[:found], hidden[:found]
