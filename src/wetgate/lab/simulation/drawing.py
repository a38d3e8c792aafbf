"""Draws moving things on uint8 RGB frames, in place. Time is in frames, and points are (x, y) in pixels."""

from __future__ import annotations

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from wetgate.array import Array
from wetgate.image.box import Box
from wetgate.lab.simulation.distributions import colour

Stroke = tuple[Array, float]  # a run of points, and its thickness
Course = Callable[[float], Array]  # where a thing is at each time
FINE = 16  # OpenCV draws at sixteenths of a pixel


def heading(angle: Array | float) -> Array:
    """Unit (x, y) vectors, from radians."""
    return np.stack([np.cos(angle), np.sin(angle)], -1)


def flight(rng: Generator, shot: Array, speed: float) -> Course:
    """A curve that is in the frame halfway through the shot."""
    middle, velocity = somewhere(rng, shot), speed * heading(rng.uniform(0, 7))
    pull = rng.normal(0, 0.06 * speed, 2) * rng.choice([0, 1, 1, 2])
    return lambda t: middle + velocity * (t - len(shot) / 2) + pull * (t - len(shot) / 2) ** 2 / 2


def somewhere(rng: Generator, shot: Array) -> Array:
    """A point in the frame, clear of its edges."""
    return rng.uniform(0.05, 0.95, 2) * shot.shape[2:0:-1]


def rooted(rng: Generator, shot: Array) -> tuple[Array, float]:
    """A point on the frame's edge, most often its top or bottom, and the heading from there inwards."""
    side, extent = rng.choice(4, p=[0.12, 0.33, 0.12, 0.43]), np.array(shot.shape[2:0:-1])
    root = rng.uniform(0.05, 0.95, 2) * extent
    root[side % 2] = extent[side % 2] * (side // 2)
    return root, side * np.pi / 2


def stroke(cover: Array, points: Array, thickness: float, level: int = 255) -> None:
    fine = np.rint(FINE * points).astype(np.int32)
    cv2.polylines(cover, [fine], False, level, max(1, round(thickness)), cv2.LINE_AA, 4)


def perform(
    rng: Generator,
    shot: Array,
    strokes: Callable[[float], list[Stroke]],
    shutter: float | None = None,
    textured: bool = False,
) -> None:
    """Draws `strokes(t)` in one colour, blurred over the share of each frame for which the shutter is open."""
    shutter = rng.choice([0, rng.uniform(0, 0.5)]) if shutter is None else shutter
    paint, shading = 255 * colour(rng), rng.normal(0, rng.choice([0, 25]))
    weave = cv2.resize(rng.normal(0, 25 * textured, (9, 9)).astype(np.float32), (48, 48), interpolation=cv2.INTER_CUBIC)
    skin = np.clip(paint + (weave + np.linspace(-1, 1, 48) * shading)[..., None], 0, 255).astype(np.uint8)
    for t, frame in enumerate(shot):
        moments = [strokes(t + shutter * part) for part in (np.linspace(0, 1, 5) if shutter else [0])]
        points = np.concatenate([run for moment in moments for run, _ in moment])
        box = Box.around(points[:, 1], points[:, 0]).grown(int(max(each for _, each in moments[0]) / 2) + 4)
        if box.cut_to(Box(0, 0, *frame.shape[:2])).empty:
            continue
        cover = np.zeros(box.shape, np.float32)
        for moment in moments:
            drawn = np.zeros(box.shape, np.uint8)
            for run, thickness in moment:
                stroke(drawn, run - (box.left, box.top), thickness)
            cover += drawn
        lay(frame, box.top, box.left, cover / (255 * len(moments)), cv2.resize(skin, box.shape[::-1]))


def lay(frame: Array, top: int, left: int, cover: Array, paint: Array) -> None:
    """One colour, or a picture of the cover's shape, through a float32 cover that may overhang the frame."""
    whole = Box(top, left, top + cover.shape[0], left + cover.shape[1])
    box = whole.cut_to(Box(0, 0, *frame.shape[:2]))
    if not box.empty:
        part = box.inside(whole)
        over = cv2.convertScaleAbs(paint[part]) if paint.ndim == 3 else np.tile(paint.astype(np.uint8), (*box.shape, 1))
        frame[box.slices] = cv2.blendLinear(over, frame[box.slices], cover[part], 1 - cover[part])


def sprinkle(frame: Array, runs: Array, thickness: Array, opacity: Array, paint: Array, blur: float) -> None:
    """Many small things of one colour. Each has a run of (x, y) points, a thickness, and an opacity from 0 to 1."""
    cover: Array = np.zeros(frame.shape[:2], np.uint8)
    for index in np.flatnonzero(opacity > 1 / 255):
        stroke(cover, runs[index], thickness[index], int(255 * min(opacity[index], 1)))
    cover = cv2.GaussianBlur(cover, (0, 0), blur)
    covered = np.divmod(np.flatnonzero(cover > 0), cover.shape[1])
    frame[covered] = frame[covered] + cover[covered][:, None] / 255 * (paint - frame[covered]) + 0.5
