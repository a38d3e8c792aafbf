"""Turns what a detector found into exact repairs, on every copy of a picture."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from wetgate.dirt.speck import Speck
from wetgate.frame import Frame, RepairedFrame
from wetgate.repair import Box, Kind, Patch, Repair, State
from wetgate.scratches.line import Line
from wetgate.settings import Settings, Tuning
from wetgate.timeline.scene import Scene

Finding = Speck | Line

SURROUND = 48  # pixels of the sketch: how far beyond a finding its remover sees earlier repairs
MOST_NEAR_MISSES = 8  # of each kind, on one frame
NEAR_MISS_SHARE = 0.2  # of the confidence needed: anything more doubtful is forgotten


class Made(NamedTuple):
    findings: list[Finding]  # those that gave a repair or a near miss
    repairs: tuple[list[Repair], ...]  # for each copy: the earlier repairs, then one for each finding


def confidence_needed(strength: float) -> float:
    """0.5 at strength 1. Doubling the strength accepts odds that are eight times worse."""
    return 1 / (1 + strength**3)


def wanted(findings: Iterable[Finding], tuning: Tuning) -> list[tuple[Finding, State]]:
    """Those to repair, then a capped number of near misses; the surest first."""
    needed = confidence_needed(tuning.strength)
    ranked = sorted(
        (each for each in findings if tuning.polarity in (None, "bright" if each.bright else "dark")),
        key=lambda each: -each.confidence,
    )
    sure = [each for each in ranked if each.confidence >= needed and tuning.strength > 0]
    near = [each for each in ranked[len(sure) :][:MOST_NEAR_MISSES] if each.confidence >= NEAR_MISS_SHARE * needed]
    return [(each, State.APPLIED) for each in sure] + [(each, State.NEAR_MISS) for each in near]


def repairs_of(
    scene: Scene,
    copies: Sequence[Frame],
    earlier: Sequence[list[Repair]],
    findings: Iterable[tuple[Finding, State]],
    remove: Callable[[Scene, Any], Patch],
    settings: Settings,
) -> Made:
    """`copies` are the frames as read, and `earlier` the repairs that each has had. A remover sees those before it."""
    made = Made([], tuple(list(each) for each in earlier))
    findings = list(findings)
    extents = np.array([repair.box for repair in earlier[0]] + [Box(0, 0, 0, 0)] * len(findings))

    def as_repaired(box: Box) -> tuple[Frame, ...]:
        """The copies, with only the repairs that matter within a box: a filthy frame has hundreds."""
        near = np.flatnonzero(box.meets_each(extents[: len(made.repairs[0])])).tolist()
        return tuple(
            RepairedFrame(copy, [repairs[place] for place in near]) if near else copy
            for copy, repairs in zip(copies, made.repairs, strict=True)
        )

    for finding, state in findings:
        current = as_repaired(finding.box.grown(SURROUND * scene.sketch.step))
        if state is State.APPLIED:
            patch = remove(Scene(replace(scene.picture, copies=current), scene.neighbours), finding)
        else:
            patch = _outline(current[0], finding)
        allowed = scene.picture.area.holds(patch.rows, patch.columns)
        for copy in copies:
            allowed &= ~settings.kept_out(copy.number, patch.rows, patch.columns)
        if not allowed.any():
            continue
        patch, new = current[0].encode(patch.only(allowed))
        rows, columns = patch.rows.astype(np.int32), patch.columns.astype(np.int32)
        matte = np.rint(255 * np.clip(patch.opacity, 0, 1)).astype(np.uint8)
        kind = Kind.SCRATCH if isinstance(finding, Line) else Kind.DIRT
        made.findings.append(finding)
        box = extents[len(made.repairs[0])] = Box.around(rows, columns)
        for frame, repairs in zip(as_repaired(box), made.repairs, strict=True):
            old = frame.samples_at(rows, columns)
            after = new if state is State.APPLIED else old
            repair = Repair(
                frame.number, kind, rows, columns, matte, old, after, finding.confidence, state, finding.features
            )
            repairs.append(repair)
    return made


def _outline(frame: Frame, finding: Finding) -> Patch:
    """The pixels of a near miss, as they are: a speck's matte, or the centre of a line."""
    if isinstance(finding, Line):
        rows = np.arange(finding.top, finding.bottom)
        columns = np.clip(np.rint(finding.centres), 0, frame.width - 1).astype(np.intp)
    else:
        rows, columns = np.nonzero(finding.matte)
        rows, columns = rows + finding.box.top, columns + finding.box.left
    return Patch(rows, columns, frame.values_at(rows, columns), np.ones(len(rows), np.float32))
