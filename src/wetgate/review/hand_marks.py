"""Turns an operator's marks, and the outlines in a record, into findings that a remover can take."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from wetgate.array import Array
from wetgate.findings.line import WANDER, Line
from wetgate.findings.speck import Speck
from wetgate.image.box import Box
from wetgate.image.frame import Frame, brightness
from wetgate.image.repair import Repair
from wetgate.kinds import MARKED, Kind
from wetgate.pipeline.patches import Finding
from wetgate.record.decisions import Act, Decision
from wetgate.timeline.window import TemporalWindow

CLICK_REACH = 32  # pixels of the proxy: how far from a click its speck may extend
CLICK_TOLERANCE = 3  # and how far from it the click may land
SPECK_EDGE = 0.25  # of its depth: where a speck ends
LEAST_DEPTH = 3  # grain deviations
FRINGE = 2  # pixels of the proxy
LINE_TOLERANCE = 5  # pixels of the proxy: how far from a scratch the hand may draw
WIDEST = 6  # pixels of the proxy on each side of a scratch's crest
STRIPS = 16


class Ridge(NamedTuple):
    """The strongest line near one that was drawn."""

    top: int
    centres: Array  # a column for each row
    height: float  # over the picture beside it, in the middling strip; a dark line's is negative
    clutter: float  # the deviation of the heights all around it


def kind_of(mark: Decision) -> Kind:
    return Kind.SCRATCH if mark.act is Act.LINE else MARKED


def finding_of_mark(window: TemporalWindow, mark: Decision, scanned: Sequence[Speck] = ()) -> Finding | None:
    """None if the mark lies off the frame. Its points are (x, y), with a pixel's centre at whole numbers.

    `scanned` are the specks that the infrared shows, which outlines dirt better than the picture does.
    """
    points = np.array(mark.details["points"], np.float32)
    if mark.act is Act.LINE:
        wandering = mark.frames.last - mark.frames.first > window.picture.copies[-1].number - window.frame.number
        ridge = ridge_near(window.frame, window.proxy.step, points, wandering, mark.details.get("bright"))
        return ridge and _line(window, ridge.top, ridge.centres)
    if mark.act is Act.CLICK:
        x, y = np.rint(points[0]).astype(int).tolist()
        near = Box(y, x, y + 1, x + 1).grown(CLICK_TOLERANCE * window.proxy.step)
        met = (each for each in scanned if each.box.meets(near))
        under = (each for each in met if each.matte[each.box.cut_to(near).inside(each.box)].any())
        if speck := next((_speck(window, each.box, each.matte) for each in under), None) or _clicked(window, x, y):
            return speck
    radius, rounded = round(mark.details["radius"]), np.rint(points).astype(np.int32)
    box = Box.around(rounded[:, 1], rounded[:, 0]).grown(radius + 1).cut_to(window.frame.box)
    if box.empty:
        return None
    stroke = np.vstack([rounded[:1], rounded]) - np.array([box.left, box.top], np.int32)
    matte = cv2.polylines(np.zeros(box.shape, np.uint8), [stroke], False, 1, max(1, 2 * radius)) > 0
    return _speck(window, box, matte) if matte.any() else None


def finding_of_repair(window: TemporalWindow, repair: Repair) -> Finding:
    box = repair.box
    if not repair.kind.traits.lines:
        matte = np.zeros(box.shape, bool)
        matte[repair.rows - box.top, repair.columns - box.left] = True
        return _speck(window, box, matte)
    rows, weights = repair.rows - box.top, repair.matte + 1.0
    present = np.unique(rows)
    middles = np.bincount(rows, weights * repair.columns)[present] / np.bincount(rows, weights)[present]
    centres = np.interp(np.arange(box.shape[0]), present, middles)
    return _line(window, box.top, cv2.blur(centres[:, None], (1, 31), borderType=cv2.BORDER_REPLICATE)[:, 0])


def _excess(window: TemporalWindow, box: Box) -> Array:
    """How much brighter than its neighbours the picture is; for a still, than its surroundings."""
    here = brightness(window.frame.values(box))
    others = [brightness(each.aligned_values(box)) for each in window.neighbours[:4]]
    voters = others if len(others) % 2 else [here, *others]  # an odd count, so that one's dirt is outvoted
    excess = here - np.median(voters, 0) if others else here
    return excess - np.median(excess)


def _speck(window: TemporalWindow, box: Box, matte: Array) -> Speck:
    around = box.grown(max(8, *box.shape) // 2)
    return Speck(box, matte, bool((_excess(window, around)[box.inside(around)][matte] ** 3).sum() > 0))


def _clicked(window: TemporalWindow, x: int, y: int) -> Speck | None:
    """The speck under a click, if one stands out there."""
    step, point = window.proxy.step, Box(y, x, y + 1, x + 1)
    box = point.grown(CLICK_REACH * step).cut_to(window.frame.box)
    near = point.grown(CLICK_TOLERANCE * step).cut_to(box)
    if near.empty:
        return None
    excess = cv2.GaussianBlur(_excess(window, box), (0, 0), 0.6 * step)
    nearby = np.abs(excess[near.inside(box)])
    row, column = np.add(np.unravel_index(nearby.argmax(), nearby.shape), (near.top - box.top, near.left - box.left))
    depth = float(excess[row, column])
    if abs(depth) < LEAST_DEPTH * window.proxy.grain:
        return None
    deep = excess * np.sign(depth) > max(SPECK_EDGE * abs(depth), 2 * window.proxy.grain)
    labels = cv2.connectedComponents(deep.view(np.uint8))[1]
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * FRINGE * step + 1,) * 2)
    matte = cv2.dilate((labels == labels[row, column]).view(np.uint8), disc) > 0
    if matte.mean() > 0.5:  # that is motion, and no speck
        return None
    part = Box.around(*np.nonzero(matte))
    in_frame = Box(box.top + part.top, box.left + part.left, box.top + part.bottom, box.left + part.right)
    return Speck(in_frame, matte[part.slices], depth > 0)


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


def _line(window: TemporalWindow, top: int, centres: Array) -> Line:
    """With its tone and width measured from the picture."""
    half = 2 * WIDEST * window.proxy.step
    section = _ridges(window.frame, top, centres, half, window.proxy.step).mean(0)
    crest = half - 1 + int(np.abs(section[half - 1 : half + 2]).argmax())
    heights = section / (section[crest] or 1)
    sides = (side[np.minimum.accumulate(side) > 0.1].clip(0, 1).sum() for side in (heights[crest:], heights[crest::-1]))
    width = float(np.clip(sum(sides) - 1, 1, half))
    return Line(top, np.clip(centres, 0, window.frame.width - 1).astype(np.float32), width, bool(section[crest] > 0))
