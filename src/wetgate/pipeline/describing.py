"""Gives findings the features that review and teaching need, and lets a taught model judge them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from math import hypot, log
from typing import Any

import numpy as np

from wetgate.dirt.speck import Speck
from wetgate.frame import brightness
from wetgate.methods import METHODS
from wetgate.repair import Array, Box, Kind
from wetgate.settings import Settings
from wetgate.timeline.scene import Scene

MOTION = "local_motion"  # hundredths of the frame's width that the picture moves there, against the whole
UNSEEN = 0.002  # the default detector's confidence in what it did not find


def described(scene: Scene, specks: Sequence[Speck], settings: Settings) -> list[Speck]:
    """The default detector has features enough. Others get Licsár's, and the default's opinion."""
    if not specks:
        return []
    more = [{MOTION: motion} for motion in _motions(scene, specks)]
    if settings.dirt_detector != "default":
        opinion = np.full(scene.frame.box.shape, UNSEEN, np.float32)
        for other in METHODS["dirt_detector"]["default"].load()(scene):
            np.maximum(opinion[other.box.slices], other.confidence * other.matte, out=opinion[other.box.slices])
        more = [each | _look(scene, speck, opinion) for each, speck in zip(more, specks, strict=True)]
    return [replace(speck, features={**each, **speck.features}) for speck, each in zip(specks, more, strict=True)]


def judged(findings: Sequence[Any], kind: Kind, settings: Settings) -> Sequence[Any]:
    if settings.model is None or not findings:
        return findings
    from wetgate.taught import UNTAUGHT, model_from

    classifier = model_from(settings.model).get(kind)
    if classifier is None:
        return findings
    return [
        replace(each, confidence=confidence, features={**each.features, UNTAUGHT: each.confidence})
        for each, confidence in zip(findings, classifier.of_findings(findings), strict=True)
    ]


def _motions(scene: Scene, specks: Sequence[Speck]) -> list[float]:
    if not scene.neighbours:
        return [0.0] * len(specks)
    grid, (height, width) = scene.neighbours[0].flow.grid, scene.frame.box.shape
    usual = np.median(grid[::16, ::16].reshape(-1, 2), 0)
    rows = [(each.box.top + each.box.bottom) * len(grid) // (2 * height) for each in specks]
    columns = [(each.box.left + each.box.right) * grid.shape[1] // (2 * width) for each in specks]
    return [100 * hypot(*each) / grid.shape[1] for each in (grid[rows, columns] - usual).tolist()]


def _look(scene: Scene, speck: Speck, opinion: Array) -> dict[str, float]:
    from wetgate.dirt import licsar

    sketch, step = scene.sketch, scene.sketch.step
    rows, columns = np.nonzero(speck.matte)
    rows, columns = rows + speck.box.top, columns + speck.box.left
    small = np.minimum(rows // step, sketch.shape[0] - 1), np.minimum(columns // step, sketch.shape[1] - 1)
    box = Box.around(*small)
    matte = np.zeros(box.shape, bool)
    matte[small[0] - box.top, small[1] - box.left] = True
    own = licsar.described([Speck(box, matte, speck.bright)], sketch)[0].tolist()
    opinions, tone = opinion[rows, columns], float(brightness(scene.frame.values_at(rows, columns)).mean())
    sure = min(float(opinions.max()), 1 - UNSEEN)
    return dict(zip(licsar.FEATURES, own, strict=True)) | {
        "bright": float(speck.bright),
        "tone": (tone - sketch.black) / sketch.contrast,
        "default_odds": log(sure / (1 - sure)),
        "default_confidence": sure,
        "default_share": float(opinions.mean()),
    }
