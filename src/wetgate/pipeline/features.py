"""Gives findings the features that review and teaching need, and lets a taught model judge them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from math import hypot, log
from typing import Any

import numpy as np

from wetgate.array import Array
from wetgate.findings.speck import Speck
from wetgate.image.box import Box
from wetgate.image.features import Features
from wetgate.kinds import DEFAULT, Kind
from wetgate.settings import Settings
from wetgate.teaching.correction import OPINION, Correction
from wetgate.timeline.window import TemporalWindow

MOTION = "local_motion"  # hundredths of the frame's width that the picture moves there, against the whole
UNSEEN = 0.002  # the default detector's confidence in what it did not find


def with_features(window: TemporalWindow, specks: Sequence[Speck], kind: Kind, settings: Settings) -> list[Speck]:
    """The default detector has features enough. Others get Licsár's, and the speck's colour."""
    if not specks:
        return []
    more = [{MOTION: motion} for motion in _motions(window, specks)]
    if settings.detector(kind) is not kind.traits.detectors[DEFAULT]:
        more = [each | _look(window, speck) for each, speck in zip(more, specks, strict=True)]
        if _reads_opinions(kind, settings):
            more = [each | opinion for each, opinion in zip(more, _opinions(window, specks, kind), strict=True)]
    return [
        replace(speck, features=Features.of(speck.features).after(each))
        for speck, each in zip(specks, more, strict=True)
    ]


def with_taught_confidence(findings: Sequence[Any], kind: Kind, settings: Settings) -> Sequence[Any]:
    if settings.model is None or not findings:
        return findings
    from wetgate.teaching.model import UNTAUGHT, confidences, model_from

    classifier = model_from(settings.model).get(kind)
    if classifier is None:
        return findings
    return [
        replace(each, confidence=confidence, features={**each.features, UNTAUGHT: each.confidence})
        for each, confidence in zip(findings, confidences(classifier, findings), strict=True)
    ]


def _motions(window: TemporalWindow, specks: Sequence[Speck]) -> list[float]:
    if not window.neighbours:
        return [0.0] * len(specks)
    grid, (height, width) = window.neighbours[0].flow.grid, window.frame.box.shape
    usual = np.median(grid[::4, ::4].reshape(-1, 2), 0)
    rows = [(each.box.top + each.box.bottom) * len(grid) // (2 * height) for each in specks]
    columns = [(each.box.left + each.box.right) * grid.shape[1] // (2 * width) for each in specks]
    return [100 * hypot(*each) / grid.shape[1] for each in (grid[rows, columns] - usual).tolist()]


def _look(window: TemporalWindow, speck: Speck) -> dict[str, float]:
    from wetgate.papers.licsar import detector as licsar

    proxy, step = window.proxy, window.proxy.step
    rows, columns = np.nonzero(speck.matte)
    rows, columns = rows + speck.box.top, columns + speck.box.left
    small = np.minimum(rows // step, proxy.shape[0] - 1), np.minimum(columns // step, proxy.shape[1] - 1)
    box = Box.around(*small)
    matte = np.zeros(box.shape, bool)
    matte[small[0] - box.top, small[1] - box.left] = True
    own = licsar.features_of([Speck(box, matte, speck.bright)], proxy)[0].tolist()
    colour = (window.frame.values_at(rows, columns).mean(0) - proxy.black) / proxy.contrast
    tones = {"bright": float(speck.bright), "tone": float(colour.mean()), "warmth": float(colour[0] - colour[-1])}
    greenness = float(colour[len(colour) // 2] - colour.mean())
    return dict(zip(licsar.FEATURES, own, strict=True)) | tones | {"greenness": greenness}


def _reads_opinions(kind: Kind, settings: Settings) -> bool:
    if settings.model is None:
        return False
    from wetgate.teaching.model import model_from

    taught = model_from(settings.model).get(kind)
    names = taught.names if isinstance(taught, Correction) and taught.weights.any() else ()
    return any(name.startswith(OPINION) for name in names)


def _opinions(window: TemporalWindow, specks: Sequence[Speck], kind: Kind) -> list[dict[str, float]]:
    """These cost a whole run of the default detector."""
    others = sorted(kind.traits.detectors[DEFAULT].load()(window), key=lambda each: each.confidence)
    owners = np.full(window.frame.box.shape, -1, np.int32)
    for place, other in enumerate(others):
        owners[other.box.slices][other.matte] = place
    return [_opinion(others, owners[speck.box.slices][speck.matte]) for speck in specks]


def _opinion(others: Sequence[Speck], owners: Array) -> dict[str, float]:
    """What the default detector made of a place. `owners` index its specks, the surest last; -1 is none."""
    surest = others[owners.max()] if owners.max() >= 0 else None
    sure = min(max(surest.confidence if surest else 0, UNSEEN), 1 - UNSEEN)
    told = {"odds": log(sure / (1 - sure)), "confidence": sure, "share": float((owners >= 0).mean())}
    return {OPINION + name: value for name, value in {**(surest.features if surest else {}), **told}.items()}
