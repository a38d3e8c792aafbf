"""The default scratch remover: a U-Net reads the pixels along the line, and says for each what the scratch took.

The layer is Elgharib's, G = aF + (1 - a)I, with no form assumed for a: a worn scratch changes from row to row, breaks
off, and may have others beside it. The picture and the grain that lay under it are kept, and strengthened. Grain is
added only for what that cannot bring back.
"""

from __future__ import annotations

import cv2
import numpy as np

from wetgate.fill.grain import grain_like
from wetgate.findings.line import Line
from wetgate.image.repair import Patch
from wetgate.models.dense import mapped
from wetgate.models.networks import shipped
from wetgate.scratches.fill_input import COLUMNS, DETAIL_ROWS, FROM_RGB, GAIN, ODDS, OPACITY, strip_of
from wetgate.timeline.window import TemporalWindow

LEAST_CHANGE = 0.004  # of the contrast: a smaller change is not made
ENOUGH = 0.85  # of the grain: with this much left, none is added
TO_RGB = np.linalg.inv(FROM_RGB)


def remove(window: TemporalWindow, line: Line) -> Patch:
    frame, (rectified, seen, unit, planes) = window.frame, strip_of(window, line)
    output = mapped(shipped("scratch-fill"), planes)
    if seen.shape[1] > COLUMNS:
        output = np.array([cv2.resize(each, seen.shape[1::-1], interpolation=cv2.INTER_CUBIC) for each in output])
    colours, columns = output[: frame.channels], rectified.lefts[:, None] + np.arange(seen.shape[1], dtype=np.int32)
    changed = (output[ODDS] > 0) & (np.abs(colours).max(0) > LEAST_CHANGE) & (columns >= 0) & (columns < frame.width)
    ys, xs = np.nonzero(changed)
    means = seen.mean(1, keepdims=True)
    detail = (seen - np.atleast_3d(cv2.blur(seen, (1, DETAIL_ROWS))))[ys, xs]
    detail -= (means - np.atleast_3d(cv2.blur(means, (1, DETAIL_ROWS))))[ys, 0]
    gain, opacity = output[GAIN, ys, xs, None], output[OPACITY, ys, xs, None].clip(0, 1)
    values = seen[ys, xs] + colours[:, ys, xs].T @ TO_RGB[: frame.channels, : frame.channels].T / unit + gain * detail
    lacking = np.sqrt(np.maximum(ENOUGH**2 - np.square((1 - opacity) * (1 + gain)), 0))
    if lacking.any():
        values += lacking * grain_like(np.ascontiguousarray(seen), ~changed, ys, xs, frame.number)
    return Patch(ys + rectified.line.top, columns[ys, xs], values, opacity[:, 0])
