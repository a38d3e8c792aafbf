"""Real picture that looks like dirt: things small, thin, fast or brief. Each is drawn on a uint8 RGB shot in place."""

from __future__ import annotations

from collections.abc import Callable, Mapping

import cv2
import numpy as np
from numpy.random import Generator

from wetgate.array import Array
from wetgate.lab.simulation.distributions import clouds, spread
from wetgate.lab.simulation.drawing import Stroke, flight, heading, lay, perform, somewhere, sprinkle
from wetgate.lab.simulation.storms import blizzard, drizzle, gunfire, hail, lightning
from wetgate.lab.simulation.weather import flash, lamps, rain, smoke, snow, sparks, splash, water


def ball(rng: Generator, shot: Array, size: float) -> None:
    """In flight, at up to five diameters a frame, or at up to twenty and smeared by the shutter."""
    diameter = size * spread(rng, 3, 30)
    if rng.random() < 0.75:
        path = flight(rng, shot, diameter * rng.uniform(0.4, 5))
        perform(rng, shot, lambda t: [(np.stack([path(t)] * 2), diameter)])
    else:
        diameter, smear = size * spread(rng, 3, 9), rng.uniform(0.06, 0.2)
        path = flight(rng, shot, diameter * rng.uniform(5, 20))
        perform(rng, shot, lambda t: [(np.stack([path(t), path(t + smear)]), diameter)], smear)


def bouncer(rng: Generator, shot: Array, size: float) -> None:
    """A small, fast ball that bounces, is struck back, or stops dead in a hand."""
    diameter, site, moment = size * spread(rng, 3, 16), somewhere(rng, shot), len(shot) * rng.uniform(0.2, 0.8)
    speed, angle = diameter * spread(rng, 0.7, 6), rng.uniform(0, 7)
    incoming = speed * heading(angle)
    outgoing = speed * rng.choice([0, 0.6, 0.8, 1.2]) * heading(angle + np.pi + rng.uniform(-2, 2))
    gravity = np.array([0, speed * rng.uniform(0, 0.15)])

    def strokes(t: float) -> list[Stroke]:
        velocity, time = (incoming if t < moment else outgoing), t - moment
        centre = site + velocity * time + gravity * time**2 / 2 * velocity.any()
        return [(np.stack([centre] * 2), diameter)]

    perform(rng, shot, strokes, rng.uniform(0, min(0.5, 2 * diameter / speed)))


def flock(rng: Generator, shot: Array, size: float) -> None:
    """Birds, moths or tumbling leaves: each keeps to its course, and has another outline on every frame."""
    count, span = int(spread(rng, 1, 12)), size * spread(rng, 5, 30)
    leader, places = flight(rng, shot, span * spread(rng, 0.15, 1.5)), rng.normal(0, 3 * span, (count, 2))
    drifts, phases = rng.normal(0, 0.1 * span, (count, 2)), rng.uniform(0, 7, count)
    beat, bank, thickness = spread(rng, 0.6, 2.6), rng.normal(0, 0.4), span * rng.uniform(0.06, 0.2)

    def strokes(t: float) -> list[Stroke]:
        bodies, lift = leader(t) + places + drifts * (t - len(shot) / 2), np.sin(beat * t + phases)
        tips = [bodies + span / 2 * heading(bank + angle) for angle in (lift, np.pi - lift)]
        wings = [(run, thickness) for run in np.stack([tips[0], bodies, tips[1]], 1)]
        return [(np.stack([body] * 2), 1.8 * thickness) for body in bodies] + wings

    perform(rng, shot, strokes, rng.choice([0, 0, 0.25]))


def gliders(rng: Generator, shot: Array, size: float) -> None:
    """Birds or insects far off: specks that creep, and change a little from frame to frame."""
    count, extent = int(spread(rng, 4, 50)), np.array(shot.shape[2:0:-1])
    spans, places = size**0.5 * spread(rng, 3, 12) * rng.uniform(0.5, 1.5, count), rng.uniform(0, extent, (count, 2))
    velocities = size * spread(rng, 0.3, 4) * (rng.normal(0, 1, 2) + rng.normal(0, 0.7, (count, 2)))
    beat, banks, phases = spread(rng, 0.1, 1.8), rng.normal(0, 0.7, count), rng.uniform(0, 7, count)
    paint = np.full(3, rng.uniform(10, 80) if rng.random() < 0.85 else 245)
    opacity, blur = rng.uniform(0.5, 1.3, count), rng.uniform(0.5, 1.1)
    for t, frame in enumerate(shot):
        bodies, lift = places + velocities * t, np.sin(beat * t + phases)
        tips = [bodies + spans[:, None] / 2 * heading(banks + angle) for angle in (lift, np.pi - lift)]
        sprinkle(frame, np.stack([tips[0], bodies, tips[1]], 1), spans / 4.5, opacity, paint, blur)


def sword(rng: Generator, shot: Array, size: float) -> None:
    """A thin blade, racket or whip, swung about a moving hand."""
    hand = flight(rng, shot, size * spread(rng, 0.3, 8))
    length, thickness = size * spread(rng, 25, 160), spread(rng, 1, 4)
    angle, swing, pace = rng.uniform(0, 7), spread(rng, 0.3, 2), spread(rng, 0.1, 0.6)

    def blade(t: float) -> list[Stroke]:
        return [(np.stack([hand(t), hand(t) + length * heading(angle + swing * np.sin(pace * t))]), size * thickness)]

    perform(rng, shot, blade)


def baton(rng: Generator, shot: Array, size: float) -> None:
    """A stick, a rope or a vane, whirled so fast that it lies far from where it lay on the frame before."""
    hand, grip = flight(rng, shot, size * spread(rng, 0.05, 4)), rng.choice([0, 0, rng.uniform(0, 1)])
    length, thickness = size * spread(rng, 40, 190), size * spread(rng, 1.5, 5)
    angle, spin = rng.uniform(0, 7), rng.choice([-1, 1]) * spread(rng, 0.12, 0.8)

    def stick(t: float) -> list[Stroke]:
        return [(hand(t) + length * np.outer([-grip, 1], heading(angle + spin * t)), thickness)]

    perform(rng, shot, stick, rng.choice([0, 0, rng.uniform(0, 0.2)]))


def figure(rng: Generator, shot: Array, size: float) -> None:
    """A body with swinging limbs, and hands and feet of another colour: a walker, a horse, a juggler."""
    height = size * spread(rng, 15, 220)
    body, pace = flight(rng, shot, height * spread(rng, 0.01, 0.2)), spread(rng, 0.25, 1.1)
    phases, reach = rng.uniform(0, 7, (4, 2)), rng.uniform(0.3, 1.2, 4)
    tips = np.stack([np.zeros((4, 2)), height * rng.normal(0, 0.05, (4, 2))], 1)
    thick = height * rng.uniform(0.04, 0.08)

    def limbs(t: float) -> list[Array]:
        roots = body(t) + height * np.array([[0, 0], [0, 0], [0, -0.3], [0, -0.3]])
        turns = np.pi / 2 + np.cumsum(reach[:, None] * np.sin(pace * t + phases), 1)
        bends = np.cumsum(0.22 * height * heading(turns), 1)
        return list(roots[:, None] + np.concatenate([np.zeros((4, 1, 2)), bends], 1))

    def clothes(t: float) -> list[Stroke]:
        trunk = np.stack([body(t), body(t) - (0, 0.3 * height)])
        return [(trunk, 0.2 * height)] + [(limb, 0.06 * height) for limb in limbs(t)]

    def skin(t: float) -> list[Stroke]:
        head = np.stack([body(t) - (0, 0.46 * height)] * 2)
        return [(head, 0.14 * height)] + [(limb[-1] + tip, thick) for limb, tip in zip(limbs(t), tips, strict=True)]

    shutter = rng.uniform(0, 0.5)
    perform(rng, shot, clothes, shutter, textured=True)
    perform(rng, shot, skin, shutter)


def wheel(rng: Generator, shot: Array, size: float) -> None:
    radius, spokes, spin = size * spread(rng, 10, 70), rng.integers(3, 14), spread(rng, 0.03, 0.6)
    hub, thickness = flight(rng, shot, radius * spin * rng.uniform(0, 0.6)), radius * rng.uniform(0.03, 0.1)

    def strokes(t: float) -> list[Stroke]:
        ends = hub(t) + radius * heading(spin * t + np.arange(spokes) * 2 * np.pi / spokes)
        rim = hub(t) + radius * heading(np.linspace(0, 2 * np.pi, 24))
        return [(rim, 1.5 * thickness)] + [(np.stack([hub(t), end]), thickness) for end in ends]

    perform(rng, shot, strokes)


def cutout(rng: Generator, shot: Array, size: float) -> None:
    """A piece of the backdrop that moves, turns and stretches in front of it, sometimes with holes to see through."""
    side = int(min(size * spread(rng, 24, 260), *shot.shape[1:3]))
    top, left = (rng.integers(limit - side + 1) for limit in shot.shape[1:3])
    skin = np.clip(shot[0, top : top + side, left : left + side] * rng.uniform(0.4, 1.3), 0, 255).astype(np.float32)
    if rng.random() < 0.3:
        skin = np.clip(skin.mean((0, 1)) * (1 + spread(rng, 0.1, 0.6) * _weave(rng, side, size))[..., None], 0, 255)
    cover = np.zeros((side, side), np.uint8)
    rim = side / 2 + side / 2 * rng.uniform(0.25, 1, (9, 1)) * heading(np.sort(rng.uniform(0, 2 * np.pi, 9)))
    cv2.fillPoly(cover, [rim.astype(np.int32)], 255, cv2.LINE_AA)
    for x, y in rng.integers(side, size=(rng.choice([0, 0, 6]), 2)):
        cv2.circle(cover, (int(x), int(y)), int(side * rng.uniform(0.02, 0.1)), 0, -1, cv2.LINE_AA)
    layer = np.dstack([skin, cover / np.float32(255)])
    speed = size * spread(rng, 1, 35)
    path, strain, smear = flight(rng, shot, speed), rng.normal(0, 0.04, (2, 2)), 1 + int(speed * rng.uniform(0, 0.4))
    for t, frame in enumerate(shot):
        bend = np.eye(2) + strain * 4 * np.sin((t - len(shot) / 2) / 4)
        corner = np.floor(path(t)).astype(int) - int(0.7 * side)
        matrix = np.column_stack([bend, path(t) - corner - bend @ (side / 2, side / 2)])
        moved = cv2.blur(cv2.warpAffine(layer, matrix, (int(1.4 * side),) * 2), (smear, 1))
        lay(frame, corner[1], corner[0], moved[..., 3], moved[..., :3])


def _weave(rng: Generator, side: int, size: float) -> Array:
    """Knitting, checks or wicker, from -1 to 1: a pattern that repeats, and so matches itself in the wrong place."""
    places, period = np.indices((side, side)).transpose(1, 2, 0), size * spread(rng, 3, 12)
    bends = [places @ heading(rng.uniform(0, 7)) + period / 3 * clouds(rng, (side, side), 6) for _ in range(2)]
    waves = np.sin(2 * np.pi * bends[0] / period) + np.sin(2 * np.pi * bends[1] / (period * rng.uniform(0.6, 1.6)))
    return np.tanh(waves * rng.uniform(0.4, 2)).astype(np.float32)


def cartoon(rng: Generator, shot: Array, size: float, pace: float = 1) -> None:
    """Ink outlines, redrawn a little differently on every frame."""
    radius, boil, thickness = size * spread(rng, 15, 110), size * spread(rng, 0.5, 4), size * spread(rng, 1, 4)
    corners = rng.choice([5, 12, 30])
    reach = radius * rng.uniform(rng.choice([0.6, 1]), 1, (corners, 1))
    rim = reach * heading(np.arange(corners) * 2 * np.pi / corners)
    drawings = rim + rng.normal(0, boil / 2, (len(shot), corners, 2)) + rng.normal(0, boil, (len(shot), 1, 2))
    path = flight(rng, shot, pace * size * spread(rng, 0.1, 8))
    perform(rng, shot, lambda t: [(path(t) + drawings[int(t)][[*range(corners), 0]], thickness)], 0)


Actor = Callable[[Generator, Array, float], None]
CAST: dict[Actor, tuple[float, int]] = {  # the chance that a shot has any, and the most that it has
    cutout: (0.55, 5),
    figure: (0.6, 7),
    wheel: (0.15, 3),
    ball: (0.45, 4),
    sword: (0.25, 3),
    cartoon: (0.1, 4),
    bouncer: (0.2, 3),
    flock: (0.12, 2),
    gliders: (0.08, 1),
    lamps: (0.08, 2),
    smoke: (0.08, 2),
    sparks: (0.06, 2),
    splash: (0.06, 2),
    water: (0.06, 1),
    snow: (0.06, 1),
    rain: (0.05, 1),
    flash: (0.15, 2),
}
ROUGH: dict[Actor, tuple[float, int]] = {  # what joins the cast of a rough shot
    baton: (0.2, 2),
    rain: (0.05, 1),
    snow: (0.05, 1),
    blizzard: (0.08, 1),
    hail: (0.05, 1),
    drizzle: (0.08, 1),
    lightning: (0.09, 1),
    gunfire: (0.08, 2),
}
ALOFT: dict[Actor, tuple[float, int]] = {  # the cast of a shot of the sky
    gliders: (0.7, 2),
    flock: (0.3, 2),
    ball: (0.2, 2),
    cutout: (0.15, 2),
    smoke: (0.1, 2),
    lightning: (0.35, 2),
    flash: (0.25, 3),
    blizzard: (0.05, 1),
}


def populate(rng: Generator, shot: Array, size: float, cast: Mapping[Actor, tuple[float, int]] = CAST) -> None:
    """`size` is 1 for standard definition."""
    for actor, (chance, most) in cast.items():
        if rng.random() < chance:
            for _ in range(rng.integers(1, most + 1)):
                actor(rng, shot, size)
