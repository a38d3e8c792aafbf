"""Turns what a detector found into exact repairs, on every copy of a picture."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from wetgate.dirt.speck import Speck, Together
from wetgate.frame import Frame, RepairedFrame
from wetgate.pipeline.drafts import Drafts, Finding, allowed, outline
from wetgate.repair import OUTWARDS, Array, Box, Patch, Repair, State, meeting
from wetgate.settings import Settings, Tuning
from wetgate.timeline.scene import Scene

SURROUND = 48  # pixels of the sketch: how far beyond a finding its remover sees earlier repairs
TOUCH = 4  # pixels within which boxes touch: where pixels share chroma, a repair can outgrow its box
BATCH = 1024  # findings that are removed together, at most, which bounds the memory taken
MOST_NEAR_MISSES = 8  # of each kind, on one frame
NEAR_MISS_SHARE = 0.2  # of the confidence needed: anything more doubtful is forgotten


class Made(NamedTuple):
    findings: list[Finding]  # those that gave a repair or a near miss
    repairs: tuple[list[Repair], ...]  # for each copy, one for each finding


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
    scene: Scene, findings: Sequence[tuple[Finding, State]], remove: Callable[[Scene, Any], Patch], settings: Settings
) -> Made:
    """A remover sees the repairs before its own. One that works on many together sees those before the batch."""
    made = Made([], tuple([] for _ in scene.picture.copies))
    for start in range(0, len(findings), BATCH):
        _add(made, scene, findings[start : start + BATCH], remove, settings)
    return made


def _add(
    made: Made,
    scene: Scene,
    findings: Sequence[tuple[Finding, State]],
    remove: Callable[[Scene, Any], Patch],
    settings: Settings,
) -> None:
    copies = scene.picture.copies
    boxes, earlier = np.array([finding.box for finding, _ in findings]), len(made.repairs[0])
    extents = np.array([repair.box for repair in made.repairs[0]] + [Box(0, 0, 0, 0)] * len(findings))

    def as_repaired(within: Array) -> tuple[Frame, ...]:
        """The copies, with only the repairs that matter within some boxes: a filthy frame has hundreds."""
        near = np.flatnonzero(meeting(extents[: len(made.repairs[0])], within).any(1)).tolist()
        return tuple(
            RepairedFrame(copy, [repairs[place] for place in near]) if near else copy
            for copy, repairs in zip(copies, made.repairs, strict=True)
        )

    def seen(frames: tuple[Frame, ...]) -> Scene:
        return Scene(replace(scene.picture, copies=frames), scene.neighbours)

    reach, ready = SURROUND * scene.sketch.step * OUTWARDS, {}
    kept: list[int] = []
    applied = {
        at: each for at, (each, state) in enumerate(findings) if isinstance(each, Speck) and state is State.APPLIED
    }
    if applied and isinstance(remove, Together):
        ready = dict(zip(applied, remove.all(seen(as_repaired(boxes + reach)), [*applied.values()]), strict=True))
    for layer in _layers(boxes) if ready else ([at] for at in range(len(findings))):
        current, patches = as_repaired(boxes[layer] + (TOUCH * OUTWARDS if ready else reach)), {}
        for at in layer:
            finding, state = findings[at]
            if state is State.APPLIED:
                patch = ready[at] if ready else remove(seen(current), finding)
            else:
                patch = outline(current[0], finding)
            if len((patch := allowed(patch, scene.picture.area, copies, settings)).rows):
                patches[at] = patch
        if patches:
            drafts, start = Drafts.of(current[0], [*patches.values()]), len(made.repairs[0])
            if not ready:  # a patch may reach far beyond its finding
                current = as_repaired(np.array([Box.around(drafts.rows, drafts.columns)]))
            for frame, repairs in zip(current, made.repairs, strict=True):
                repairs += drafts.finished(frame, [findings[at] for at in patches])
            extents[start : start + len(patches)] = [each.box for each in made.repairs[0][start:]]
            kept += patches
    order = np.argsort(kept).tolist()  # back to the findings' own, which those that overlap have not left
    made.findings.extend(findings[kept[place]][0] for place in order)
    for repairs in made.repairs:
        repairs[earlier:] = [repairs[earlier + place] for place in order]


def _layers(boxes: Array) -> Iterator[list[int]]:
    """The boxes' numbers. No two in a layer touch, and of two that touch, the later is in a later layer."""
    depths = [0] * len(boxes)
    for later, sooner in np.argwhere(np.tril(meeting(boxes + TOUCH * OUTWARDS, boxes), -1)).tolist():
        depths[later] = max(depths[later], depths[sooner] + 1)
    for _, layer in groupby(sorted(range(len(boxes)), key=depths.__getitem__), depths.__getitem__):
        yield list(layer)
