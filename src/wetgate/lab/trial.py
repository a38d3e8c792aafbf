"""Runs one method alone on arrays, outside the pipeline, so that it can be given the truth or scored against it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from wetgate.dirt.objects import specks_in
from wetgate.dirt.speck import Speck
from wetgate.frame import ArrayFrame
from wetgate.kinds import METHODS
from wetgate.pipeline.crew import windows
from wetgate.repair import Array, Patch
from wetgate.scratches.line import Line
from wetgate.timeline.pictures import pictures
from wetgate.timeline.scene import Scene


def scenes_of(frames: Iterable[Array], reach: int = 2) -> list[Scene]:
    """One for each picture of some (h, w, channels) frames, with `reach` neighbours on each side."""
    found = pictures(ArrayFrame(number, frame) for number, frame in enumerate(frames))
    return [Scene.of(*window) for window in windows(found, reach, lambda picture: picture.back is None)]


def lines_found(name: str, scenes: Sequence[Scene]) -> list[list[Line]]:
    """What a scratch detector would have repaired on each scene of one shot."""
    detector = METHODS["scratch_detector"][name].load()
    seen = windows([detector.observe(scene) for scene in scenes], detector.reach, lambda _: False)
    return [[line for line in detector.decide(*window) if line.confidence >= 0.5] for window in seen]


def restored(scene: Scene, remove: Callable[[Scene, Any], Patch], findings: Iterable[Any]) -> Array:
    """The scene's (h, w, channels) values with each finding removed, independently of the others."""
    values, scene = scene.frame.values(scene.frame.box), replace(scene, damage=list(findings))
    for finding in scene.damage:
        patch = remove(scene, finding)
        values[patch.rows, patch.columns] = np.clip(patch.values, 0, 1)
    return values


def drawn(frame: Array, line: Line, depth: float | Array) -> Array:
    """Float (h, w, channels) values under a bell-shaped line, of opacity `depth` at its crest."""
    distance = (np.arange(frame.shape[1]) - line.centres[:, None]) / line.width
    alpha = np.zeros(frame.shape, np.float32)
    alpha[line.top : line.bottom] = (16.0 ** -np.square(distance))[..., None] * depth
    return frame + alpha * (np.float32(line.bright) - frame)


def gain(truth: Array, damaged: Array, result: Array) -> float:
    """The fall in squared error, in decibels."""
    return float(10 * np.log10(np.square(damaged - truth).sum() / max(np.square(result - truth).sum(), 1e-12)))


def true_specks(opacity: Array, truth: Array, damaged: Array) -> list[Speck]:
    """What a perfect detector would find on a frame, from its (h, w) opacity and (h, w, channels) pictures."""
    return specks_in(opacity > 0, (damaged.astype(np.float32) - truth).sum(2))
