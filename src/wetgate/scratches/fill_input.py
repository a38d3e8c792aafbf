"""The pixels along a line, rectified: what the network that takes a scratch away sees of it."""

from __future__ import annotations

from dataclasses import replace
from math import ceil
from typing import NamedTuple

import cv2
import numpy as np

from wetgate.array import Array
from wetgate.findings.line import Line
from wetgate.findings.rectify import RectifiedLine
from wetgate.timeline.window import Neighbour, TemporalWindow

COLUMNS = 32
WIDEST = 7.5  # columns: a line that is wider at half its height is seen reduced
END_MARGIN = 0.12  # of the height: how far beyond where a detector says that a line may really end
COLOURS, BEHIND, TONE, TRACK, PLANES = 0, 3, 5, 6, 7  # where each starts
CHANGE, GAIN, OPACITY, ODDS = 0, 3, 4, 5  # where each of the network's outputs starts
DETAIL_ROWS = 7  # what changes within so many rows is detail, which a gain restores, and not the line
FROM_RGB = np.array([[1 / 3, 1 / 3, 1 / 3], [0.5, 0, -0.5], [-0.25, 0.5, -0.25]], np.float32)


class Strip(NamedTuple):
    rectified: RectifiedLine  # of the line, lengthened
    values: Array  # (rows, COLUMNS * a whole number, channels)
    unit: float  # turns a difference of values into shares of the contrast, with the line dark
    planes: Array  # (PLANES, rows, COLUMNS)


def strip_of(window: TemporalWindow, line: Line) -> Strip:
    """The planes are its brightness and two colours; two neighbours' brightness, moved with the scene; each of those
    less its row's mean. Then that mean, and where the detector has the line."""
    frame, proxy, zoom = window.frame, window.proxy, ceil(line.width / WIDEST) or 1
    longer = _lengthened(line, round(END_MARGIN * frame.height), frame.height)
    rectified = RectifiedLine.of(frame, longer, zoom * COLUMNS // 2, 0)
    values, unit = rectified.values[:, :-1], (-1 if line.bright else 1) / proxy.contrast
    reduced = np.atleast_3d(cv2.resize(values, (COLUMNS, len(values)), interpolation=cv2.INTER_AREA))
    columns = rectified.lefts[:, None].astype(np.float32) + (
        zoom * np.arange(COLUMNS, dtype=np.float32) + (zoom - 1) / 2
    )
    planes = np.zeros((PLANES, *columns.shape), np.float32)
    planes[: frame.channels] = cv2.split(cv2.transform(reduced, FROM_RGB) if frame.channels == 3 else reduced)
    planes[BEHIND:TONE] = planes[COLOURS]
    for plane, neighbour in zip(planes[BEHIND:TONE], window.neighbours, strict=False):
        plane[:] = _behind(neighbour, longer.top, columns)
    means = planes[:TONE].mean(2, keepdims=True)
    planes[:TONE] -= means
    planes[TONE] = means[COLOURS] - (proxy.white if line.bright else proxy.black)
    planes[:TRACK] *= unit
    found = slice(line.top - longer.top, line.bottom - longer.top)
    planes[TRACK, found] = np.maximum(1 - np.abs(columns[found] - line.centres[:, None]) / (line.width + zoom), 0)
    return Strip(rectified, values, unit, planes)


def _behind(neighbour: Neighbour, top: int, columns: Array) -> Array:
    """Its proxy, at the places to which the scene under these columns of each row has moved."""
    proxy, grid = neighbour.picture.proxy, neighbour.flow.smoothed.grid  # a line biases the raw flow
    rows = np.arange(top, top + len(columns), dtype=np.float32)[:, None]
    cells = np.divide(grid.shape[1::-1], proxy.shape[::-1], dtype=np.float32)
    xs, ys = (columns + 0.5) / proxy.step - 0.5, (rows + 0.5) / proxy.step - 0.5
    middles = (np.dstack([xs[:, COLUMNS // 2, None], ys]) + 0.5) * cells - 0.5
    moves = _read(grid, middles[..., 0], middles[..., 1]) / cells
    return neighbour.flicker.gain * _read(proxy.luma, xs + moves[..., 0], np.repeat(ys + moves[..., 1], COLUMNS, 1))


def _read(picture: Array, xs: Array, ys: Array) -> Array:
    return cv2.remap(picture, xs, ys, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _lengthened(line: Line, rows: int, height: int) -> Line:
    above, below, centres = min(rows, line.top), min(rows, height - line.bottom), line.centres
    if not above + below:
        return line
    slope = (centres[-1] - centres[0]) / len(centres)
    ends = centres[0] + slope * np.arange(-above, 0), centres[-1] + slope * np.arange(1, below + 1)
    return replace(line, top=line.top - above, centres=np.concatenate([ends[0], centres, ends[1]], dtype=np.float32))
