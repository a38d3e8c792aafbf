"""Finds the scratch that lies near a line drawn by hand, and measures it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from wetgate.array import Array
from wetgate.findings.line import WANDER, Line
from wetgate.image.frame import Frame, brightness
from wetgate.timeline.window import TemporalWindow

LINE_TOLERANCE = 5  # pixels of the proxy: how far from a scratch the hand may draw
WIDEST = 6  # pixels of the proxy on each side of a scratch's crest
STRIPS = 16


class Ridge(NamedTuple):
    """The strongest line near one that was drawn."""

    top: int
    centres: Array  # a column for each row
    height: float  # over the picture beside it, in the middling strip; a dark line's is negative
    clutter: float  # the deviation of the heights all around it


def ridge_near(frame: Frame, step: int, points: Array, wandering: bool, bright: bool | None = None) -> Ridge | None:
    """Of either tone, unless `bright` says which. None if too little of the frame was drawn on."""
    (x0, y0), (x1, y1) = sorted(points[[0, -1]], key=lambda point: point[1])
    top, bottom = max(0, round(y0)), min(frame.height, round(y1) + 1)
    if bottom - top < STRIPS:
        return None
    centres = np.interp(np.arange(top, bottom), (y0, y1), (x0, x1))
    tolerance = LINE_TOLERANCE * step + round(WANDER * frame.width) * wandering
    half = tolerance + WIDEST * step
    ridges = _ridges(frame, top, centres, half, step)
    down, shifts = (np.arange(STRIPS) + 0.5) / STRIPS, np.arange(-tolerance, tolerance + 1)
    upper, lower, bow = (each.reshape(-1, 1) for each in np.meshgrid(shifts, shifts, np.arange(-2, 3) * step))

    def course(at: Array, chosen: slice | int = slice(None)) -> Array:
        return upper[chosen] + (lower[chosen] - upper[chosen]) * at + 4 * bow[chosen] * at * (1 - at)

    heights = ridges[np.arange(STRIPS), np.rint(course(down)).astype(int) + half]
    sums = heights.sum(1)
    best = int((np.abs(sums) if bright is None else sums if bright else -sums).argmax())
    centres += course(np.linspace(0, 1, len(centres)), best)
    clutter = np.abs(ridges[ridges != 0])  # where the picture only slopes, its median leaves exact zeros
    return Ridge(top, centres, float(np.median(heights[best])), 1.5 * float(np.median(clutter)) if len(clutter) else 0)


def _ridges(frame: Frame, top: int, centres: Array, half: int, step: int) -> Array:
    """(strips, 2 * half + 1): the mean brightness across a line, less that of the picture beside it."""
    columns = np.clip(np.rint(centres).astype(np.intp)[:, None] + np.arange(-half, half + 1), 0, frame.width - 1)
    rows = np.broadcast_to(np.arange(top, top + len(centres))[:, None], columns.shape)
    across = brightness(frame.values_at(rows.ravel(), columns.ravel())).reshape(columns.shape)
    strips = np.array([strip.mean(0) for strip in np.array_split(across, min(STRIPS, len(across)))])
    padded = np.pad(strips, ((0, 0), (WIDEST * step,) * 2), "edge")
    return strips - np.median(np.lib.stride_tricks.sliding_window_view(padded, 2 * WIDEST * step + 1, 1), 2)


def line_along(window: TemporalWindow, top: int, centres: Array) -> Line:
    """With its tone and width measured from the picture."""
    half = 2 * WIDEST * window.proxy.step
    section = _ridges(window.frame, top, centres, half, window.proxy.step).mean(0)
    crest = half - 1 + int(np.abs(section[half - 1 : half + 2]).argmax())
    heights = section / (section[crest] or 1)
    sides = (side[np.minimum.accumulate(side) > 0.1].clip(0, 1).sum() for side in (heights[crest:], heights[crest::-1]))
    width = float(np.clip(sum(sides) - 1, 1, half))
    return Line(top, np.clip(centres, 0, window.frame.width - 1).astype(np.float32), width, bool(section[crest] > 0))
