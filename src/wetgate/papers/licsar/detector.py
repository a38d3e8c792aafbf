"""Finds dirt as `srod` does, then lets a classifier reject the objects that look like picture.

Follows Licsár, Szirányi and Czúni, section 5: eight features of each object's own picture, and either a
network with sigmoid layers of 12 and 10 or a support vector machine with a radial kernel (eq. 3).
Both come trained on simulated dirt, by `lab.licsar`. As in the paper, the operator's decisions train them for the
film in hand: see `papers.licsar.training`.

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

from wetgate.array import Array
from wetgate.findings.components import in_frame
from wetgate.findings.speck import Speck
from wetgate.image.box import Box
from wetgate.papers.licsar.classifiers import Network, Svm
from wetgate.papers.licsar.srod import flagged_specks
from wetgate.timeline.proxy import Proxy
from wetgate.timeline.window import TemporalWindow

SURROUND = 2  # pixels of the proxy by which an object's box grows to make its outside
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


def features_of(specks: Sequence[Speck], proxy: Proxy) -> Array:
    """(n, 8): the `FEATURES` of specks in the proxy's pixels."""
    return np.array([_features(speck, proxy) for speck in specks]).reshape(-1, len(FEATURES))


def _features(speck: Speck, proxy: Proxy) -> Array:
    box = speck.box.grown(SURROUND).cut_to(Box(0, 0, *proxy.shape))
    luma, matte = proxy.luma[box.slices] / np.float32(proxy.contrast), np.zeros(box.shape, bool)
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


def by_network(window: TemporalWindow) -> list[Speck]:
    return _classified(window, trained().network)


def by_svm(window: TemporalWindow) -> list[Speck]:
    return _classified(window, trained().svm)


def _classified(window: TemporalWindow, classify: Callable[[Array], Array]) -> list[Speck]:
    specks = flagged_specks(window)
    rows = features_of(specks, window.proxy)
    return [
        in_frame(replace(speck, confidence=chance, features=dict(zip(FEATURES, row, strict=True))), window)
        for speck, chance, row in zip(specks, classify(rows).tolist(), rows.tolist(), strict=True)
    ]
