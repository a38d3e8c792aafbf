"""Turns what a detector found into exact repairs, on every copy of a picture.

Exact undo rests on one invariant: in each copy's list, a repair's `old` is what its pixels hold once all the repairs
before it have been applied. Writing the `old`s back in reverse order then gives the source, however repairs overlap.

There are two ways to build such a list. `_remove_in_turn` runs the remover on one finding at a time.
`_remove_together` runs it once on many, and then records those that cannot overlap in groups.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from wetgate.array import Array
from wetgate.findings.speck import BatchRemover, Speck
from wetgate.image.box import OUTWARDS, Box, meeting
from wetgate.image.encoding import EncodedPatches, Label
from wetgate.image.frame import Frame, RepairedFrame
from wetgate.image.repair import Patch, Repair, State
from wetgate.kinds import Kind
from wetgate.pipeline.patches import Finding, allowed, near_miss_patch
from wetgate.settings import Settings, Tuning
from wetgate.timeline.area import perforations_at_edge
from wetgate.timeline.window import TemporalWindow

SURROUND = 48  # pixels of the proxy: how far beyond a finding its remover sees earlier repairs
TOUCH = 4  # pixels within which boxes touch: where pixels share chroma, a repair can outgrow its box
BATCH = 1024  # findings that are removed together, at most, which bounds the memory taken
MOST_NEAR_MISSES = 8  # of each kind, on one frame
NEAR_MISS_SHARE = 0.2  # of the confidence needed: anything more doubtful is forgotten


class PictureRepairs(NamedTuple):
    findings: list[Finding]  # those that gave a repair or a near miss
    repairs: tuple[list[Repair], ...]  # for each copy, one for each finding


def confidence_needed(strength: float) -> float:
    """0.5 at strength 1. Doubling the strength accepts odds that are eight times worse."""
    return 1 / (1 + strength**3)


def select_findings(findings: Iterable[Finding], kind: Kind, tuning: Tuning) -> list[tuple[Finding, State]]:
    """Those to repair, then a capped number of near misses; the surest first. Dirt that is too large is a near miss."""
    strength, largest = tuning.strength_for(kind), tuning.largest_dirt if kind in (Kind.DIRT, Kind.LARGE) else None
    needed, sure, near = confidence_needed(strength), list[Finding](), list[Finding]()
    for each in sorted(findings, key=lambda each: -each.confidence):
        if tuning.polarity in (None, "bright" if each.bright else "dark"):
            if each.confidence >= needed and strength > 0 and (largest is None or max(each.box.shape) <= largest):
                sure.append(each)
            elif each.confidence >= NEAR_MISS_SHARE * needed:
                near.append(each)
    return [(each, State.APPLIED) for each in sure] + [(each, State.NEAR_MISS) for each in near[:MOST_NEAR_MISSES]]


def mostly_doubtful(repairs: Iterable[Repair], kind: Kind) -> bool:
    """Whether a frame has all the near misses of this kind that are kept, and fewer repairs."""
    states = [each.state for each in repairs if each.kind is kind]
    return states.count(State.APPLIED) < states.count(State.NEAR_MISS) == MOST_NEAR_MISSES


def repairs_of(
    window: TemporalWindow,
    kind: Kind,
    findings: Sequence[tuple[Finding, State]],
    remove: Callable[[TemporalWindow, Any], Patch],
    settings: Settings,
) -> PictureRepairs:
    """A remover sees the repairs before its own. One that works on many together sees those before the batch."""
    window = replace(window, damage=[each for each, state in findings if state is State.APPLIED])
    log = _RepairLog(window, kind, findings, settings)
    if isinstance(remove, BatchRemover):
        for start in range(0, len(findings), BATCH):
            _remove_together(log, range(start, min(start + BATCH, len(findings))), remove)
    else:
        _remove_in_turn(log, remove)
    return log.in_order()


class _RepairLog:
    """The repairs made so far on each copy of a picture. A finding is known by its index in `findings`."""

    def __init__(
        self, window: TemporalWindow, kind: Kind, findings: Sequence[tuple[Finding, State]], settings: Settings
    ) -> None:
        self.findings, self.reach = findings, SURROUND * window.proxy.step * OUTWARDS
        self._window, self._kind, self._settings = window, kind, settings
        self._repairs: tuple[list[Repair], ...] = tuple([] for _ in window.picture.copies)
        self._indices: list[int] = []  # of each repair's finding
        self._boxes = np.empty((len(findings), 4), np.int64)  # of each repair, as far as there are any
        proxy = window.proxy
        self._perforations = [
            box.scaled(proxy.step) for box in perforations_at_edge(proxy.luma, proxy.area, proxy.contrast)
        ]

    def copies_within(self, boxes: Array) -> tuple[Frame, ...]:
        """The copies as repaired so far, but only within (n, 4) boxes: a filthy frame has hundreds of repairs."""
        near = np.flatnonzero(meeting(self._boxes[: len(self._indices)], boxes).any(1)).tolist()
        return tuple(
            RepairedFrame(copy, [repairs[place] for place in near]) if near else copy
            for copy, repairs in zip(self._window.picture.copies, self._repairs, strict=True)
        )

    def window_within(self, boxes: Array) -> TemporalWindow:
        return replace(self._window, picture=replace(self._window.picture, copies=self.copies_within(boxes)))

    def allowed(self, patch: Patch, finding: Finding) -> Patch:
        return allowed(patch, finding, self._window.picture, self._perforations, self._settings)

    def append(self, indices: Sequence[int], patches: EncodedPatches, copies: Sequence[Frame]) -> None:
        """For the invariant to hold, the patches must share no pixel, and `copies` be up to date on all of them."""
        chosen, start = (self.findings[index] for index in indices), len(self._indices)
        labels = [Label(self._kind, each.confidence, state, each.features) for each, state in chosen]
        for copy, repairs in zip(copies, self._repairs, strict=True):
            repairs += patches.repairs(copy, labels)
        self._boxes[start : start + len(indices)] = [each.box for each in self._repairs[0][start:]]
        self._indices += indices

    def in_order(self) -> PictureRepairs:
        """Sorted as the findings are. Repairs that overlap were appended in that order, so the invariant survives."""
        order = np.argsort(self._indices).tolist()
        findings = [self.findings[self._indices[place]][0] for place in order]
        return PictureRepairs(findings, tuple([repairs[place] for place in order] for repairs in self._repairs))


def _remove_in_turn(log: _RepairLog, remove: Callable[[TemporalWindow, Any], Patch]) -> None:
    """A patch may reach far beyond its finding, so its `old` is read within its own box, once that is known."""
    for index, (finding, state) in enumerate(log.findings):
        window = log.window_within(np.array([finding.box]) + log.reach)
        patch = log.allowed(
            remove(window, finding) if state is State.APPLIED else near_miss_patch(window.frame, finding), finding
        )
        if len(patch.rows):
            copies = log.copies_within(np.array([Box.around(patch.rows, patch.columns)]) + TOUCH * OUTWARDS)
            log.append([index], EncodedPatches.of(copies[0], [patch]), copies)


def _remove_together(log: _RepairLog, batch: range, remove: BatchRemover) -> None:
    """These patches stay within their findings' boxes, so the boxes tell in advance which of them may overlap."""
    findings = {index: log.findings[index] for index in batch}
    boxes = np.array([finding.box for finding, _ in findings.values()])
    specks = {
        index: each for index, (each, state) in findings.items() if isinstance(each, Speck) and state is State.APPLIED
    }
    filled = remove.all(log.window_within(boxes + log.reach), [*specks.values()]) if specks else []
    fills = dict(zip(specks, filled, strict=True))
    for group in _disjoint_groups(boxes):
        copies, patches = log.copies_within(boxes[group] + TOUCH * OUTWARDS), {}
        for index in (batch[place] for place in group):
            finding, state = findings[index]
            patch = log.allowed(
                fills[index] if state is State.APPLIED else near_miss_patch(copies[0], finding), finding
            )
            if len(patch.rows):
                patches[index] = patch
        if patches:
            log.append([*patches], EncodedPatches.of(copies[0], [*patches.values()]), copies)


def _disjoint_groups(boxes: Array) -> Iterator[list[int]]:
    """The boxes' indices. No two in a group touch, and of two that touch, the later is in a later group."""
    depths = [0] * len(boxes)
    for later, sooner in np.argwhere(np.tril(meeting(boxes + TOUCH * OUTWARDS, boxes), -1)).tolist():
        depths[later] = max(depths[later], depths[sooner] + 1)
    for _, group in groupby(sorted(range(len(boxes)), key=depths.__getitem__), depths.__getitem__):
        yield list(group)
