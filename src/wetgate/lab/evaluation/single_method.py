"""Runs one method alone on arrays, outside the pipeline, so that it can be given the truth or scored against it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from wetgate.array import Array
from wetgate.findings.components import specks_in
from wetgate.findings.line import Line
from wetgate.findings.speck import Speck
from wetgate.image.frame import ArrayFrame
from wetgate.image.repair import Patch
from wetgate.kinds import METHODS
from wetgate.pipeline.pool import sliding
from wetgate.timeline.pictures import pictures
from wetgate.timeline.window import TemporalWindow


def windows_of(frames: Iterable[Array], reach: int = 2) -> list[TemporalWindow]:
    """One for each picture of some (h, w, channels) frames, with `reach` neighbours on each side."""
    found = pictures(ArrayFrame(number, frame) for number, frame in enumerate(frames))
    return [
        TemporalWindow.of(*nearby, 2 * reach) for nearby in sliding(found, reach, lambda picture: picture.back is None)
    ]


def lines_found(name: str, windows: Sequence[TemporalWindow]) -> list[list[Line]]:
    """What a scratch detector would have repaired on each scene of one shot."""
    detector = METHODS["scratch_detector"][name].load()
    seen = sliding([detector.observe(window) for window in windows], detector.reach, lambda _: False)
    return [[line for line in detector.decide(*nearby) if line.confidence >= 0.5] for nearby in seen]


def restored(window: TemporalWindow, remove: Callable[[TemporalWindow, Any], Patch], findings: Iterable[Any]) -> Array:
    """The window's (h, w, channels) values with each finding removed, independently of the others."""
    values, window = window.frame.values(window.frame.box), replace(window, damage=list(findings))
    for finding in window.damage:
        patch = remove(window, finding)
        values[patch.rows, patch.columns] = np.clip(patch.values, 0, 1)
    return values


def with_line(frame: Array, line: Line, depth: float | Array) -> Array:
    """Float (h, w, channels) values under a bell-shaped line, of opacity `depth` at its crest."""
    distance = (np.arange(frame.shape[1]) - line.centres[:, None]) / line.width
    alpha = np.zeros(frame.shape, np.float32)
    alpha[line.top : line.bottom] = (16.0 ** -np.square(distance))[..., None] * depth
    return frame + alpha * (np.float32(line.bright) - frame)


def gain_db(truth: Array, damaged: Array, result: Array) -> float:
    """The fall in squared error, in decibels."""
    return float(10 * np.log10(np.square(damaged - truth).sum() / max(np.square(result - truth).sum(), 1e-12)))


def true_specks(opacity: Array, truth: Array, damaged: Array) -> list[Speck]:
    """What a perfect detector would find on a frame, from its (h, w) opacity and (h, w, channels) pictures."""
    return specks_in(opacity > 0, (damaged.astype(np.float32) - truth).sum(2))
