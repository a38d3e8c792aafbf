"""Real picture that looks like dirt: things small, thin, fast or brief. Each is drawn on a uint8 RGB shot in place."""

from __future__ import annotations

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from wetgate.lab.chance import colour, spread
from wetgate.repair import Array, Box

Stroke = tuple[Array, float]  # a run of (x, y) points, and its thickness
FINE = 16  # OpenCV draws at sixteenths of a pixel


def ball(rng: Generator, shot: Array, size: float) -> None:
    """In flight, at up to five diameters a frame, or at up to twenty and smeared by the shutter."""
    diameter = size * spread(rng, 3, 30)
    if rng.random() < 0.75:
        path = _path(rng, shot, diameter * rng.uniform(0.4, 5))
        _perform(rng, shot, lambda t: [(np.stack([path(t)] * 2), diameter)])
    else:
        diameter, smear = size * spread(rng, 3, 9), rng.uniform(0.06, 0.2)
        path = _path(rng, shot, diameter * rng.uniform(5, 20))
        _perform(rng, shot, lambda t: [(np.stack([path(t), path(t + smear)]), diameter)], smear)


def sword(rng: Generator, shot: Array, size: float) -> None:
    """A thin blade, racket or whip, swung about a moving hand."""
    hand, length, thickness = (
        _path(rng, shot, size * spread(rng, 0.3, 8)),
        size * spread(rng, 25, 160),
        spread(rng, 1, 4),
    )
    angle, swing, pace = rng.uniform(0, 7), spread(rng, 0.3, 2), spread(rng, 0.1, 0.6)

    def blade(t: float) -> list[Stroke]:
        return [(np.stack([hand(t), hand(t) + length * _heading(angle + swing * np.sin(pace * t))]), size * thickness)]

    _perform(rng, shot, blade)


def figure(rng: Generator, shot: Array, size: float) -> None:
    """A body with swinging limbs, and hands and feet of another colour: a walker, a horse, a juggler."""
    height = size * spread(rng, 15, 220)
    body, pace = _path(rng, shot, height * spread(rng, 0.01, 0.2)), spread(rng, 0.25, 1.1)
    phases, reach = rng.uniform(0, 7, (4, 2)), rng.uniform(0.3, 1.2, 4)

    tips, thick = (
        np.stack([np.zeros((4, 2)), height * rng.normal(0, 0.05, (4, 2))], 1),
        height * rng.uniform(0.04, 0.08),
    )

    def limbs(t: float) -> list[Array]:
        roots = body(t) + height * np.array([[0, 0], [0, 0], [0, -0.3], [0, -0.3]])
        turns = np.pi / 2 + np.cumsum(reach[:, None] * np.sin(pace * t + phases), 1)
        bends = np.cumsum(0.22 * height * _heading(turns), 1)
        return list(roots[:, None] + np.concatenate([np.zeros((4, 1, 2)), bends], 1))

    def clothes(t: float) -> list[Stroke]:
        trunk = np.stack([body(t), body(t) - (0, 0.3 * height)])
        return [(trunk, 0.2 * height)] + [(limb, 0.06 * height) for limb in limbs(t)]

    def skin(t: float) -> list[Stroke]:
        head = np.stack([body(t) - (0, 0.46 * height)] * 2)
        return [(head, 0.14 * height)] + [(limb[-1] + tip, thick) for limb, tip in zip(limbs(t), tips, strict=True)]

    shutter = rng.uniform(0, 0.5)
    _perform(rng, shot, clothes, shutter, textured=True)
    _perform(rng, shot, skin, shutter)


def wheel(rng: Generator, shot: Array, size: float) -> None:
    radius, spokes, spin = size * spread(rng, 10, 70), rng.integers(3, 14), spread(rng, 0.03, 0.6)
    hub, thickness = _path(rng, shot, radius * spin * rng.uniform(0, 0.6)), radius * rng.uniform(0.03, 0.1)

    def strokes(t: float) -> list[Stroke]:
        ends = hub(t) + radius * _heading(spin * t + np.arange(spokes) * 2 * np.pi / spokes)
        rim = hub(t) + radius * _heading(np.linspace(0, 2 * np.pi, 24))
        return [(rim, 1.5 * thickness)] + [(np.stack([hub(t), end]), thickness) for end in ends]

    _perform(rng, shot, strokes)


def cutout(rng: Generator, shot: Array, size: float) -> None:
    """A piece of the backdrop that moves, turns and stretches in front of it, sometimes with holes to see through."""
    side = int(min(size * spread(rng, 24, 260), *shot.shape[1:3]))
    top, left = (rng.integers(limit - side + 1) for limit in shot.shape[1:3])
    skin = np.clip(shot[0, top : top + side, left : left + side] * rng.uniform(0.4, 1.3), 0, 255).astype(np.float32)
    cover = np.zeros((side, side), np.uint8)
    rim = side / 2 + side / 2 * rng.uniform(0.25, 1, (9, 1)) * _heading(np.sort(rng.uniform(0, 2 * np.pi, 9)))
    cv2.fillPoly(cover, [rim.astype(np.int32)], 255, cv2.LINE_AA)
    for x, y in rng.integers(side, size=(rng.choice([0, 0, 6]), 2)):
        cv2.circle(cover, (int(x), int(y)), int(side * rng.uniform(0.02, 0.1)), 0, -1, cv2.LINE_AA)
    layer = np.dstack([skin, cover / np.float32(255)])
    speed = size * spread(rng, 1, 35)
    path, strain, smear = _path(rng, shot, speed), rng.normal(0, 0.04, (2, 2)), 1 + int(speed * rng.uniform(0, 0.4))
    for t, frame in enumerate(shot):
        bend = np.eye(2) + strain * 4 * np.sin((t - len(shot) / 2) / 4)
        corner = np.floor(path(t)).astype(int) - int(0.7 * side)
        matrix = np.column_stack([bend, path(t) - corner - bend @ (side / 2, side / 2)])
        moved = cv2.blur(cv2.warpAffine(layer, matrix, (int(1.4 * side),) * 2), (smear, 1))
        _lay(frame, corner[1], corner[0], moved[..., 3], moved[..., :3])


def rain(rng: Generator, shot: Array, size: float) -> None:
    """Parallel streaks, new on every frame."""
    count, (height, width) = int(spread(rng, 15, 300)), shot.shape[1:3]
    slant, length = np.pi / 2 + rng.normal(0, 0.3), size * spread(rng, 7, 40)
    paint, strength, thickness = np.full(3, rng.uniform(200, 255)), rng.uniform(0.25, 1), rng.choice([1, 1, 2])
    for frame in shot:
        cover = np.zeros((height, width), np.uint8)
        for start in rng.uniform(0, (width, height), (rng.poisson(count), 2)):
            ends = np.stack([start, start + length * rng.uniform(0.7, 1.3) * _heading(slant + rng.normal(0, 0.03))])
            _stroke(cover, ends, thickness * size, int(rng.integers(150, 256)))
        _lay(frame, 0, 0, cv2.GaussianBlur(cover * np.float32(strength / 255), (3, 3), 0.6), paint)


def cartoon(rng: Generator, shot: Array, size: float) -> None:
    """Ink outlines, redrawn a little differently on every frame."""
    radius, boil, thickness = size * spread(rng, 15, 110), size * spread(rng, 0.5, 4), size * spread(rng, 1, 4)
    corners = rng.choice([5, 12, 30])
    rim = (
        radius * rng.uniform(rng.choice([0.6, 1]), 1, (corners, 1)) * _heading(np.arange(corners) * 2 * np.pi / corners)
    )
    drawings = rim + rng.normal(0, boil / 2, (len(shot), corners, 2)) + rng.normal(0, boil, (len(shot), 1, 2))
    path = _path(rng, shot, size * spread(rng, 0.1, 8))
    _perform(rng, shot, lambda t: [(path(t) + drawings[int(t)][[*range(corners), 0]], thickness)], 0)


def flash(rng: Generator, shot: Array, size: float) -> None:
    """Light on one frame, over all of it or a large part, with a soft or a hard edge."""
    frame, (height, width) = shot[rng.integers(len(shot))], shot.shape[1:3]
    cover: Array = np.zeros((height, width), np.float32)
    outline = (
        rng.uniform(0, (width, height)).tolist(),
        (width * spread(rng, 0.17, 1.5) * rng.uniform(1, 1.5, 2)).tolist(),
        0,
    )
    if rng.random() < 0.6:
        cv2.ellipse(cover, outline, 1, -1)
    else:
        cv2.fillConvexPoly(cover, cv2.boxPoints(outline).astype(np.int32), 1)
    edge = 1 + int(size * spread(rng, 0.5, 60))
    cover = cv2.blur(cv2.blur(cover, (edge, edge)), (edge, edge))
    _lay(frame, 0, 0, cover, np.minimum(frame * np.float32(rng.uniform(1, 1.8)) + rng.uniform(10, 110), 255))


Actor = Callable[[Generator, Array, float], None]
CAST: dict[Actor, tuple[float, int]] = {  # the chance that a shot has any, and the most that it has
    cutout: (0.55, 5),
    figure: (0.6, 7),
    wheel: (0.15, 3),
    ball: (0.45, 4),
    sword: (0.25, 3),
    cartoon: (0.1, 4),
    rain: (0.05, 1),
    flash: (0.15, 2),
}


def populate(rng: Generator, shot: Array, size: float) -> None:
    """`size` is 1 for standard definition."""
    for actor, (chance, most) in CAST.items():
        for _ in range(rng.integers(1, most + 1) if rng.random() < chance else 0):
            actor(rng, shot, size)


def _heading(angle: Array | float) -> Array:
    return np.stack([np.cos(angle), np.sin(angle)], -1)


def _path(rng: Generator, shot: Array, speed: float) -> Callable[[float], Array]:
    """A curve that is in the frame halfway through the shot."""
    middle, velocity = rng.uniform(0.05, 0.95, 2) * shot.shape[2:0:-1], speed * _heading(rng.uniform(0, 7))
    pull = rng.normal(0, 0.06 * speed, 2) * rng.choice([0, 1, 1, 2])
    return lambda t: middle + velocity * (t - len(shot) / 2) + pull * (t - len(shot) / 2) ** 2 / 2


def _stroke(cover: Array, points: Array, thickness: float, level: int = 255) -> None:
    fine = np.rint(FINE * points).astype(np.int32)
    cv2.polylines(cover, [fine], False, level, max(1, round(thickness)), cv2.LINE_AA, 4)


def _perform(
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
                _stroke(drawn, run - (box.left, box.top), thickness)
            cover += drawn
        light = cv2.resize(weave + np.linspace(-1, 1, 48, dtype=np.float32) * shading, box.shape[::-1])
        _lay(frame, box.top, box.left, cover / (255 * len(moments)), np.clip(paint + light[..., None], 0, 255))


def _lay(frame: Array, top: int, left: int, cover: Array, paint: Array) -> None:
    whole = Box(top, left, top + cover.shape[0], left + cover.shape[1])
    box = whole.cut_to(Box(0, 0, *frame.shape[:2]))
    if not box.empty:
        under, part = frame[box.slices].astype(np.float32), box.inside(whole)
        over = (paint[part] if paint.ndim == 3 else paint).astype(np.float32)
        frame[box.slices] = under + cover[part][..., None] * (over - under) + 0.5
