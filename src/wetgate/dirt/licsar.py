"""Finds dirt as `srod` does, then lets a classifier reject the objects that look like picture.

Follows Licsár, Szirányi and Czúni, section 5: eight features of each object's own picture, and either a
network with sigmoid layers of 12 and 10 or a support vector machine with a radial kernel (eq. 3).
Both come trained on simulated dirt, by `lab.licsar`. As in the paper, the operator's decisions train them for the
film in hand: see `dirt.licsar_training`.

Departures:
- Features are in units of the picture's contrast, so that one classifier suits any scan. Variances enter as
  deviations and the perimeter as its logarithm, whose long tails would otherwise swamp a radial kernel.
- The machine's margin is passed through a sigmoid, to give a confidence that is a half on the boundary.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import cv2
import numpy as np

from wetgate.dirt.objects import in_frame
from wetgate.dirt.speck import Speck
from wetgate.dirt.srod import candidates
from wetgate.repair import Array, Box
from wetgate.taught import Network, Svm
from wetgate.timeline.scene import Scene
from wetgate.timeline.sketch import Sketch

SURROUND = 2  # pixels of the sketch by which an object's box grows to make its outside
FEATURES = (
    "gradient",
    "inner deviation",
    "outer deviation",
    "inner contrast",
    "outer contrast",
    "difference of means",
    "difference of deviations",
    "perimeter",
)


def described(specks: Sequence[Speck], sketch: Sketch) -> Array:
    """(n, 8): the `FEATURES` of specks in the sketch's pixels."""
    return np.array([_features(speck, sketch) for speck in specks]).reshape(-1, len(FEATURES))


def _features(speck: Speck, sketch: Sketch) -> Array:
    box = speck.box.grown(SURROUND).cut_to(Box(0, 0, *sketch.shape))
    luma, matte = sketch.luma[box.slices] / np.float32(sketch.contrast), np.zeros(box.shape, bool)
    matte[speck.box.inside(box)] = speck.matte
    inner = luma[matte]
    outer = inner if matte.all() else luma[~matte]
    gradient = max(np.abs(cv2.Sobel(luma, -1, x, 1 - x, ksize=1)[matte]).max() for x in (0, 1)) / 2
    perimeter = len(inner) - cv2.erode(matte.view(np.uint8), None, borderValue=0).sum()  # type: ignore[call-overload]
    spreads, step = (inner.std(), outer.std()), inner.mean() - outer.mean()
    contrasts = np.ptp(inner), np.ptp(outer)
    return np.array([gradient, *spreads, *contrasts, step, spreads[0] - spreads[1], np.log(perimeter)])


class Classifiers(NamedTuple):
    network: Network
    svm: Svm

    @classmethod
    def of(cls, plain: dict[str, Any]) -> Classifiers:
        return cls(Network.of(plain, len(FEATURES)), Svm.of(plain, len(FEATURES)))


@cache
def trained() -> Classifiers:
    return Classifiers.of(json.loads((files("wetgate") / "models" / "licsar.json").read_text("utf-8")))


def by_network(scene: Scene) -> list[Speck]:
    return _classified(scene, trained().network)


def by_svm(scene: Scene) -> list[Speck]:
    return _classified(scene, trained().svm)


def _classified(scene: Scene, classify: Callable[[Array], Array]) -> list[Speck]:
    specks = candidates(scene)
    rows = described(specks, scene.sketch)
    return [
        in_frame(replace(speck, confidence=chance, features=dict(zip(FEATURES, row, strict=True))), scene)
        for speck, chance, row in zip(specks, classify(rows).tolist(), rows.tolist(), strict=True)
    ]
