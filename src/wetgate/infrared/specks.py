"""Finds dirt in an infrared scan, and asks the picture how opaque it is and whether it shows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from wetgate.array import Array
from wetgate.fill.push_pull import push_pull
from wetgate.findings.components import specks_in
from wetgate.findings.speck import Speck
from wetgate.image.frame import brightness
from wetgate.image.masks import dilated
from wetgate.infrared.attenuation import Attenuation
from wetgate.timeline.proxy import Proxy
from wetgate.timeline.window import TemporalWindow

SEED, EDGE = 5.5, 3.0  # deviations of the scan: what a mark must reach somewhere, and where it ends
FAINTEST_RIM = 0.05  # of a mark's peak: a quiet scan shows a wider halo than the picture does
HALVINGS, MOST_SKIRT = 3, 5  # a mark is grown until it has halved so often, by so many pixels of the proxy at most
SURROUND = 4  # pixels of the proxy round a speck from which the picture under it is guessed
MOST_MARKS = 2000  # on one frame, the largest first
SHOWS = 4.5  # grain deviations by which a faint mark must show in the picture to be repaired
PLAIN = 0.16  # opacity from which a mark is repaired whether or not it seems to show
STAYS = 0.1  # of how a mark stands out of its own picture: if less against the neighbours, they have it too
LEAST_ROOM = 0.25  # of the contrast, between picture and dirt, for a speck to tell its opacity


class Look(NamedTuple):
    """How a mark shows in the picture's brightness."""

    change: float  # that it makes, for each unit of its `opacity`
    under: float  # the picture there
    plainness: float  # grain deviations


def marks_in(attenuation: Attenuation, step: int) -> list[Speck]:
    """Dark until the picture says otherwise. Their `opacity` is the share of infrared that they stop."""
    strength = attenuation.soft / attenuation.doubt
    marked = (strength > EDGE).view(np.uint8)
    labels: Array = cv2.connectedComponents(marked)[1]
    seeded = np.zeros(labels.max() + 1, bool)
    seeded[labels[strength > SEED]] = True
    seeded[0] = False
    specks = []
    for speck in specks_in(seeded[labels], -attenuation.soft, most=MOST_MARKS):
        site = speck.box.slices
        peak = float(attenuation.soft[site][speck.matte].max())
        matte = speck.matte & (attenuation.soft[site] > FAINTEST_RIM * peak)
        features = {"area": float(matte.sum()), "infrared": peak}
        features["deviations"] = float(strength[site][speck.matte].max())
        features["softness"] = _softness(attenuation.soft[site], matte)
        opacity = np.where(matte, np.maximum(attenuation.share[site], 0), 0)
        specks.append(Speck(speck.box, matte, False, features=features, opacity=opacity))
    return specks


def _softness(soft: Array, matte: Array) -> float:
    """The pixels over which a mark halves, at its rim."""
    levels, inner = (
        soft[matte],
        cv2.erode(np.pad(matte, 1).view(np.uint8), cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))),
    )
    return float(np.count_nonzero(levels < 2 * levels.min()) / (len(levels) - np.count_nonzero(inner)))


def with_skirt(speck: Speck, window: TemporalWindow) -> Speck:
    """A soft mark goes on below the scan's noise, which would be left as a ring. Only neighbours can show how much."""
    reach = min(int(HALVINGS * speck.features["softness"]), MOST_SKIRT * window.proxy.step)
    if not reach or not window.neighbours:
        return speck
    whole = speck.box.grown(reach)
    box = whole.cut_to(window.frame.box)
    matte = dilated(np.pad(speck.matte, reach), reach)[box.inside(whole)]
    opacity = None if speck.opacity is None else np.pad(speck.opacity, reach)[box.inside(whole)]
    return replace(speck, box=box, matte=matte, opacity=opacity)


def as_pictured(window: TemporalWindow, marks: Sequence[Speck], graded: bool) -> list[Speck]:
    """With their tone, their opacity on the picture's scale, and a confidence.

    How much infrared an opaque speck stops differs from scanner to scanner, so it is fitted on each frame.
    """
    looks = [look(window, mark) for mark in marks]
    gain = _gain(marks, looks, window.proxy)
    specks = []
    for mark, (change, _, plainness) in zip(marks, looks, strict=True):
        assert mark.opacity is not None
        odds = (plainness / SHOWS) ** 4 + (gain * mark.features["infrared"] / PLAIN) ** 4
        opacity = np.minimum(np.float32(gain) * mark.opacity, 1) if graded else None
        features = {**mark.features, "plainness": plainness}
        confidence = 1 - 1 / (1 + odds)
        specks.append(replace(mark, bright=change > 0, confidence=confidence, features=features, opacity=opacity))
    return specks


def look(window: TemporalWindow, speck: Speck) -> Look:
    """Against its surround and against the two nearest pictures, so that no one of them misleads."""
    proxy, box = window.proxy, speck.box.grown(SURROUND * window.proxy.step)
    weight = np.zeros(box.shape, np.float32)
    known = np.ones(box.shape, np.float32)
    weight[speck.box.inside(box)] = speck.matte if speck.opacity is None else speck.opacity
    known[speck.box.inside(box)] = ~speck.matte
    seen = brightness(window.frame.values(box))
    changes = [seen] + [seen - brightness(each.aligned_values(box)) for each in window.neighbours[:2]]
    layers = np.dstack(changes)
    apart = layers - push_pull(layers, known)
    energy = max(float(np.square(weight).sum()), 1e-9)
    each = np.tensordot(weight, apart, 2) / energy
    change = float(np.median(each))
    if abs(change) < STAYS * abs(each[0]):
        change = float(np.copysign(change, each[0])) or float(each[0])
    under = float((weight * (seen - apart[..., 0])).sum() / max(weight.sum(), 1e-9))
    return Look(change, under, abs(change) * float(np.sqrt(energy)) / (2 * proxy.grain * proxy.step**1.5))


def _gain(marks: Sequence[Speck], looks: Sequence[Look], proxy: Proxy) -> float:
    """Opacity for each unit of infrared stopped: the median over the marks, the plainer counting for more."""
    rooms = ((each, abs(proxy.black + proxy.contrast * (each.change > 0) - each.under)) for each in looks)
    told = [(abs(each.change) / room, each.plainness) for each, room in rooms if room > LEAST_ROOM * proxy.contrast]
    if not told:
        return 1.0
    gains, weights = np.array(told).T
    gain = float(np.quantile(gains, 0.5, weights=np.minimum(weights, 10 * SHOWS) + 1e-6, method="inverted_cdf"))
    return float(np.clip(gain, 1, max(1, 1.3 / max(mark.features["infrared"] for mark in marks))))
