"""Real picture that looks like large damage, or like dirt in the gate. Most is drawn on a uint8 RGB shot in place."""

from __future__ import annotations

import string

import cv2
import numpy as np
from numpy.random import Generator

from wetgate.array import Array
from wetgate.lab.simulation.actors import Actor, baton, cartoon, cutout, figure
from wetgate.lab.simulation.distributions import clouds, colour, spread
from wetgate.lab.simulation.drawing import flight, heading, lay, perform, rooted, somewhere, stroke
from wetgate.lab.simulation.film import shifted
from wetgate.lab.simulation.storms import gunfire, lightning
from wetgate.lab.simulation.weather import flash, smoke


def passer(rng: Generator, shot: Array, size: float) -> None:
    """A person, a post or a wing, so close to the lens that it is blurred and is gone in a frame or a few."""
    shape, width = shot.shape[1:3], shot.shape[2]
    speed, halves = width * spread(rng, 0.06, 1.2), width * spread(rng, 0.03, 0.3) * np.array([spread(rng, 1, 6), 1])
    down, across = np.ogrid[: shape[0], :width]
    lobes, level = rng.uniform(0.03, 0.25) * clouds(rng, shape, 7), shape[0] * rng.uniform(0.2, 1)
    tones = colour(rng) ** 2 * (1 + rng.uniform(0, 0.3) * clouds(rng, shape, 9)[..., None])
    smear, soft = 1 + int(min(speed * rng.uniform(0.12, 0.5), width / 4)), 1 + int(size * spread(rng, 1, 14))
    start, direction = len(shot) / 2 + rng.uniform(-1, 1), rng.choice([-1, 1])
    for t, frame in enumerate(shot):
        moved = round(direction * speed * (t - start))
        if abs(moved) < width / 2 + 2 * halves[1]:
            inside = np.hypot((down - level) / halves[0], (across - width / 2 - moved) / halves[1])
            cover = (inside + np.roll(lobes, moved, 1) < 1).astype(np.float32)
            lay(frame, 0, 0, cv2.blur(cv2.blur(cover, (smear, 1)), (soft, soft)), 255 * np.roll(tones, moved, 1))


def looming(rng: Generator, shot: Array, size: float) -> None:
    """People, things and smoke, several times their usual size."""
    actors = figure, figure, cutout, cutout, smoke
    actors[rng.integers(len(actors))](rng, shot, size * spread(rng, 1.3, 3.5))


def caption(rng: Generator, film: Array, size: float) -> None:
    """A title, a logo or a running time code, on float32 film: printed in, or added by the transfer and so steady."""
    letters = [*string.ascii_letters, *string.digits, *" .,:'-" * 3]
    words, running = "".join(rng.choice(letters, int(spread(rng, 2, 30)))), rng.random() < 0.25
    font, scale = int(rng.choice([0, 2, 3, 4, 6, 7])), size * spread(rng, 0.3, 1.8)
    corner = (somewhere(rng, film) * (0.9, 1)).astype(int).tolist()
    weight, blur, depth = max(1, round(scale * spread(rng, 1, 3))), rng.uniform(0.3, 1.1), min(1, rng.uniform(0.3, 1.6))
    paint, edged = abs((rng.random() < 0.6) - rng.uniform(0, 0.15)), rng.random() < 0.3
    emblem = np.add(corner, scale * rng.normal((-20, -8), 9, (rng.integers(2, 7), 2))) if rng.random() < 0.3 else None
    weave = rng.choice([0, spread(rng, 0.1, 1)])
    for t, frame in enumerate(film):
        cover: Array = np.zeros(frame.shape[:2], np.uint8)
        cv2.putText(cover, f"10:07:31:{t + 6:02}" if running else words, corner, font, scale, 255, weight, cv2.LINE_AA)
        if emblem is not None:
            stroke(cover, emblem, 2 * weight)
        cover = cv2.GaussianBlur(shifted(cover, *rng.normal(0, weave, 2)), (0, 0), blur)
        for layer, tone in [(cv2.dilate(cover, np.ones((3, 3))), 1 - paint)] * edged + [(cover, paint)]:
            covered = np.nonzero(layer)
            frame[covered] += depth / 255 * layer[covered][:, None] * (tone - frame[covered])


def followed(rng: Generator, shot: Array, size: float) -> None:
    """What the camera follows or rides on, with its eyes, buttons and rivets: it too keeps its place in the frame."""
    body, path = size * spread(rng, 12, 120), flight(rng, shot, size * spread(rng, 0.02, 1))
    limbs, studs = rng.normal(0, body / 2, (3, 2)), rng.normal(0, body / 4, (rng.integers(1, 7), 2, 2)) * [[1], [0.1]]
    perform(rng, shot, lambda t: [(path(t) + np.vstack([limbs, (0, 0)]), body)], 0, textured=True)
    thickness = body * spread(rng, 0.03, 0.15)
    perform(rng, shot, lambda t: [(path(t) + np.cumsum(each, 0), thickness) for each in studs], 0)


def stalks(rng: Generator, shot: Array, size: float) -> None:
    """Grass and twigs that sway at the frame's edge, or an aerial or rigging that is straight."""
    (root, angle), count, along = rooted(rng, shot), int(spread(rng, 1, 14)), np.linspace(0, 1, 10)
    roots = root + np.outer(rng.normal(0, 40 * size, count), heading(angle + np.pi / 2))
    turns = angle + rng.normal(0, 0.35, (count, 1)) + rng.normal(0, 0.4, (count, 1)) * along * (count > 2)
    steps, thickness = size * spread(rng, 3, 20) * rng.uniform(0.5, 1.3, (count, 1, 1)), size * spread(rng, 1, 4)
    sway, pace, phases = spread(rng, 0.01, 0.2), spread(rng, 0.1, 0.6), rng.uniform(0, 7, (count, 1))

    def strokes(t: float) -> list[tuple[Array, float]]:
        runs = roots[:, None] + np.cumsum(steps * heading(turns + sway * np.sin(pace * t + phases)), 1) - steps
        return [(run, thickness) for run in runs]

    perform(rng, shot, strokes, 0)


def boiling(rng: Generator, shot: Array, size: float) -> None:
    """A drawing that is held, and trembles as it is traced anew."""
    cartoon(rng, shot, size, 0.02)


LIKE_LARGE: dict[Actor, tuple[float, int]] = {
    passer: (0.25, 2),
    looming: (0.4, 3),
    baton: (0.25, 2),
    flash: (0.25, 2),
    gunfire: (0.03, 1),
    lightning: (0.04, 1),
}
LIKE_GATE: dict[Actor, tuple[float, int]] = {
    followed: (0.35, 3),
    stalks: (0.25, 2),
    boiling: (0.2, 3),
    passer: (0.15, 2),
}
