"""Turns what a detector found into exact repairs, on every copy of a picture."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from wetgate.dirt.speck import Speck, Together
from wetgate.frame import Frame, RepairedFrame
from wetgate.pipeline.drafts import Draft, Finding, allowed, finished, outline
from wetgate.repair import OUTWARDS, Array, Box, Patch, Repair, State, meeting
from wetgate.settings import Settings, Tuning
from wetgate.timeline.scene import Scene

SURROUND = 48  # pixels of the sketch: how far beyond a finding its remover sees earlier repairs
BATCH = 1024  # findings that are removed together, at most, which bounds the memory taken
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
    """`copies` are the frames as read, and `earlier` the repairs that each has had.

    A remover sees the repairs before its own. One that works on many together sees those before the batch.
    """
    made, findings = Made([], tuple(list(each) for each in earlier)), list(findings)
    for start in range(0, len(findings), BATCH):
        _add(made, scene, copies, findings[start : start + BATCH], remove, settings)
    return made


def _add(
    made: Made,
    scene: Scene,
    copies: Sequence[Frame],
    findings: list[tuple[Finding, State]],
    remove: Callable[[Scene, Any], Patch],
    settings: Settings,
) -> None:
    boxes = np.array([finding.box for finding, _ in findings])
    extents = np.array([repair.box for repair in made.repairs[0]] + [Box(0, 0, 0, 0)] * len(findings))

    def as_repaired(within: Array) -> tuple[Frame, ...]:
        """The copies, with only the repairs that matter within some boxes: a filthy frame has hundreds."""
        near = np.flatnonzero(meeting(extents[: len(made.repairs[0])], within).any(1)).tolist()
        return tuple(
            RepairedFrame(copy, [repairs[place] for place in near]) if near else copy
            for copy, repairs in zip(copies, made.repairs, strict=True)
        )

    def seen(within: Array) -> Scene:
        return Scene(replace(scene.picture, copies=as_repaired(within)), scene.neighbours)

    reach = SURROUND * scene.sketch.step * OUTWARDS
    applied, ready = [each for each, state in findings if isinstance(each, Speck) and state is State.APPLIED], None
    if applied and isinstance(remove, Together):
        ready = iter(remove.all(seen(boxes + reach), applied))
    for run in _apart(boxes) if ready else (slice(at, at + 1) for at in range(len(findings))):
        current, drafts = seen(boxes[run] + reach), []
        for finding, state in findings[run]:
            if state is State.APPLIED:
                patch = next(ready) if ready else remove(current, finding)
            else:
                patch = outline(current.frame, finding)
            if len((patch := allowed(patch, scene.picture.area, copies, settings)).rows):
                drafts.append(Draft.of(finding, state, current.frame, patch))
                made.findings.append(finding)
        if drafts:
            start = len(made.repairs[0])
            extents[start : start + len(drafts)] = [Box.of_sorted(each.rows, each.columns) for each in drafts]
            for frame, repairs in zip(as_repaired(extents[start : start + len(drafts)]), made.repairs, strict=True):
                repairs += finished(frame, drafts)


def _apart(boxes: Array) -> Iterator[slice]:
    """Runs of boxes, no two of which touch within a run. Where pixels share chroma, a repair can outgrow its box."""
    touching, start = np.tril(meeting(boxes + OUTWARDS * 4, boxes), -1), 0
    for at in np.flatnonzero(touching.any(1)).tolist():
        if touching[at, start:].any():
            yield slice(start, at)
            start = at
    yield slice(start, len(boxes))
