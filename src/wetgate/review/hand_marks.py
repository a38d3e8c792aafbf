"""Turns an operator's marks, and the outlines in a record, into findings that a remover can take."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

import cv2
import numpy as np

from wetgate.array import Array
from wetgate.findings.speck import LASTING, Speck
from wetgate.gate.painted import with_lasting
from wetgate.image.box import Box
from wetgate.image.repair import Repair, State
from wetgate.kinds import MARKED, Kind
from wetgate.pipeline.patches import Finding
from wetgate.record.decisions import Act, Decision
from wetgate.review.clicks import CLICK_TOLERANCE, clicked, excess
from wetgate.review.gate_marks import is_bright, opacity_in, swept
from wetgate.review.ridges import line_along, ridge_near
from wetgate.timeline.window import TemporalWindow

KINDS = {
    Act.CLICK: MARKED,
    Act.BRUSH: MARKED,
    Act.LINE: Kind.SCRATCH,
    Act.GATE: Kind.GATE,
    Act.REBUILD: Kind.LARGE,
    Act.REVEAL: Kind.LARGE,
}
LIKE = 2.5  # the factor by which lasting damage may differ in strength from that on the frame where it was drawn


def finding_of_mark(window: TemporalWindow, mark: Decision, scanned: Callable[[], Sequence[Speck]]) -> Finding | None:
    """None if the mark lies off the frame, or on a frame without the damage that it follows.

    `scanned` gives the specks that the infrared shows, which outlines dirt better than the picture does.
    """
    points = np.array(mark.details["points"], np.float32)
    if mark.act is Act.LINE:
        wandering = mark.frames.last - mark.frames.first > window.picture.copies[-1].number - window.frame.number
        ridge = ridge_near(window.frame, window.proxy.step, points, wandering, mark.details.get("bright"))
        return ridge and line_along(window, ridge.top, ridge.centres)
    if mark.act is Act.CLICK:
        x, y = np.rint(points[0]).astype(int).tolist()
        near = Box(y, x, y + 1, x + 1).grown(CLICK_TOLERANCE * window.proxy.step)
        met = (each for each in scanned() if each.box.meets(near))
        under = (each for each in met if each.matte[each.box.cut_to(near).inside(each.box)].any())
        marked = (with_lasting(window, _speck(window, each.box, each.matte)) for each in under)
        if speck := next(marked, None) or clicked(window, x, y):
            return speck
    area = area_of(window, mark)
    if area is None or KINDS[mark.act] is Kind.LARGE:
        return area
    if mark.act is Act.GATE:
        area = swept(window, area)
        return area if LIKE * opacity_in(window, area, mark.details["width"]) > mark.details["opacity"] else None
    return with_lasting(window, _speck(window, area.box, area.matte))


def area_of(window: TemporalWindow, mark: Decision) -> Speck | None:
    """What it covers of the frame, if anything. Its points are (x, y), with a pixel's centre at whole numbers."""
    shape, bright = mark.details.get("shape"), mark.details.get("bright", False)
    if shape == "frame":
        box = window.picture.area.cut_to(window.frame.box)
        return Speck(box, np.ones(box.shape, bool), bright)
    radius, points = round(mark.details["radius"]), np.rint(mark.details["points"]).astype(np.int32)
    box = Box.around(points[:, 1], points[:, 0]).grown(radius + 1).cut_to(window.frame.box)
    if box.empty:
        return None
    stroke = np.vstack([points[:1], points]) - np.array([box.left, box.top], np.int32)
    matte = np.zeros(box.shape, np.uint8)
    if shape == "lasso":
        cv2.fillPoly(matte, [stroke], 1)
    else:
        cv2.polylines(matte, [stroke], False, 1, max(1, 2 * radius))
    return Speck(box, matte > 0, bright) if matte.any() else None


def finding_of_repair(window: TemporalWindow, repair: Repair) -> Finding:
    box = repair.box
    if repair.kind.traits.lines:
        rows, weights = repair.rows - box.top, repair.matte + 1.0
        present = np.unique(rows)
        middles = np.bincount(rows, weights * repair.columns)[present] / np.bincount(rows, weights)[present]
        centres = np.interp(np.arange(box.shape[0]), present, middles)[:, None]
        return line_along(window, box.top, cv2.blur(centres, (1, 31), borderType=cv2.BORDER_REPLICATE)[:, 0])
    matte = np.zeros(box.shape, bool)
    matte[repair.rows - box.top, repair.columns - box.left] = True
    if repair.kind is not Kind.GATE and LASTING not in repair.features:
        return _speck(window, box, matte)
    speck = Speck(box, matte, False, features=repair.features)
    if repair.kind is Kind.GATE and repair.state is State.APPLIED:  # a near miss is the place swept already
        speck = swept(window, speck)
    return replace(speck, bright=is_bright(window, speck))


def _speck(window: TemporalWindow, box: Box, matte: Array) -> Speck:
    around = box.grown(max(8, *box.shape) // 2)
    return Speck(box, matte, bool((excess(window, around)[box.inside(around)][matte] ** 3).sum() > 0))
