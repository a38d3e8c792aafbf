"""Damaged film whose truth is known: a backdrop, actors, the look of film, damage, and a scanner."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce

import cv2
import numpy as np
from numpy.random import Generator

from wetgate.array import Array
from wetgate.kinds import Kind
from wetgate.lab.simulation.actors import ALOFT, CAST, ROUGH, populate
from wetgate.lab.simulation.backdrops import backdrop, sky
from wetgate.lab.simulation.dirt import add_blemishes, add_dirt
from wetgate.lab.simulation.distributions import spread
from wetgate.lab.simulation.film import Look, exposed, shifted
from wetgate.lab.simulation.gate import add_gate_dirt
from wetgate.lab.simulation.large import add_large
from wetgate.lab.simulation.lookalikes import LIKE_GATE, LIKE_LARGE, caption, passer
from wetgate.lab.simulation.scratches import add_scratches
from wetgate.lab.simulation.stock import Stock
from wetgate.lab.simulation.wear import add_wear

SD_WIDTH = 720  # sizes are stated for this width, and grow with the square root of the width
SKIES = 0.1  # of rough shots


@dataclass(frozen=True)
class Take:
    """One shot. Pictures are (count, h, w, 1 or 3) uint8."""

    clean: Array
    damaged: Array
    opacity: Array  # (count, h, w) float32
    layers: Mapping[Kind, Array]  # the opacity of each kind alone


def damage_size(width: int) -> float:
    return float(np.sqrt(width / SD_WIDTH))


def simulate(
    rng: Generator,
    *,
    count: int,
    shape: tuple[int, int],
    dirt: float,
    scratches: int,
    large: float = 0,
    gate: int = 0,
    stock: Stock | None = None,
    look: Look | None = None,
    rough: bool = False,
) -> Take:
    """A generated shot of `count` frames, with about `dirt` specks on each and `scratches` lines through them.

    A share of the frames has `large` damage, and the `gate` holds so many hairs and spots; such a shot also has picture
    that looks like them. A `rough` one may be of the sky, and may have finer detail, haze, storms and wear as well.
    """
    size = damage_size(shape[1])
    if rough and rng.random() < SKIES:
        shot, cast = sky(rng, count, shape), ALOFT
    else:
        nearness = min(1, spread(rng, 0.6 / max(size, 0.6), 1.5)) if rough else 1
        shot = np.ascontiguousarray(backdrop(rng, stock or Stock(), count, shape, nearness))
        cast = CAST | ROUGH | {passer: (0.04, 1)} if rough else CAST
    if rough and rng.random() < 0.25:  # haze, against which what is near stands out as dirt would
        clear = rng.uniform(0.3, 0.8)
        shot = np.stack([cv2.convertScaleAbs(each, None, clear, 140 * (1 - clear)) for each in shot])
    populate(rng, shot, max(size, size**2), cast | (LIKE_LARGE if large else {}) | (LIKE_GATE if gate else {}))
    clean = exposed(rng, shot, look or Look())
    if gate:
        populate(rng, clean, size, {caption: (0.5, 3)})
    return damaged(rng, clean, dirt=dirt, scratches=scratches, large=large, gate=gate, stock=stock, rough=rough)


def damaged(
    rng: Generator,
    clean: Array,
    *,
    dirt: float,
    scratches: int,
    large: float = 0,
    gate: int = 0,
    stock: Stock | None = None,
    rough: bool = False,
) -> Take:
    """Of float32 (count, h, w, 1 or 3) film."""
    film, size, stock = clean.copy(), damage_size(clean.shape[2]), stock or Stock()
    layers = {Kind.LARGE: add_large(rng, film, large)} if large else {}
    layers[Kind.SCRATCH] = add_scratches(rng, film, scratches, size, worn=rough)
    layers[Kind.DIRT] = dirty = add_dirt(rng, stock, film, dirt, size)
    add_blemishes(rng, film, dirty, dirt, size)
    if rough:
        add_wear(rng, stock, film, dirty, dirt, size)
    if gate:
        layers[Kind.GATE] = add_gate_dirt(rng, stock, film, gate, size)
    opacity = reduce(lambda under, over: under + over * (1 - under), layers.values())
    return Take(_bytes(clean), _bytes(film), opacity, layers)


def scanned(rng: Generator, take: Take) -> Take:
    """As any scanner or transfer might give it: flat, negative, unsteady, sharpened, framed or compressed."""
    tones = np.linspace(0, 1, 256)
    if rng.random() < 0.3:
        low, high = rng.uniform(0, 0.25), rng.uniform(0.6, 1)
        tones = low + (high - low) * (np.log1p(tones * (bend := spread(rng, 0.1, 12))) / np.log1p(bend))
    curve = np.rint(255 * (1 - tones if rng.random() < 0.15 else tones)).astype(np.uint8)
    jumps = rng.integers(-2, 3, (len(take.clean), 2)) * (rng.random() < 0.2)
    quality = int(rng.integers(55, 95)) if rng.random() < 0.15 else None

    sharpening = rng.uniform(0.3, 1.2) if rng.random() < 0.15 else 0
    window: Array = np.ones(take.opacity.shape[1:], np.float32)
    if rng.random() < 0.2:
        top, bottom, left, right = (rng.choice([0, 1, 1], 4) * [spread(rng, 2, 30) for _ in range(4)]).astype(int)
        window[:top] = window[len(window) - bottom :] = window[:, :left] = window[:, window.shape[1] - right :] = 0
        window = cv2.GaussianBlur(window, (0, 0), spread(rng, 0.3, 2))

    def finished(frame: Array) -> Array:
        if window.min() < 1:
            frame = (frame * window[..., None] + 10 * (1 - window[..., None]) + 0.5).astype(np.uint8)
        if sharpening:
            frame = cv2.addWeighted(frame, 1 + sharpening, cv2.GaussianBlur(frame, (0, 0), 1.2), -sharpening, 0)
        return np.atleast_3d(cv2.LUT(frame, curve))

    def moved(frames: Array) -> Array:
        if not jumps.any():
            return frames
        return np.stack([shifted(frame, *jump) for frame, jump in zip(frames, jumps, strict=True)])

    def graded(frames: Array) -> Array:
        return np.stack([finished(frame) for frame in moved(frames)])

    clean, damaged, opacity = graded(take.clean), graded(take.damaged), moved(take.opacity) * window
    if quality:
        for true, seen in zip(clean, damaged, strict=True):
            untouched = true == seen
            for frame in (true, seen):
                packed = cv2.imencode(".jpg", frame, (cv2.IMWRITE_JPEG_QUALITY, quality))[1]
                frame[:] = np.atleast_3d(np.asarray(cv2.imdecode(packed, cv2.IMREAD_UNCHANGED)))
            np.copyto(true, seen, where=untouched)
    return Take(clean, damaged, opacity, {kind: moved(layer) * window for kind, layer in take.layers.items()})


def _bytes(film: Array) -> Array:
    return np.stack([cv2.convertScaleAbs(frame, alpha=255).reshape(frame.shape) for frame in film])
