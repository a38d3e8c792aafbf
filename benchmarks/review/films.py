"""Simulated films with motion or dirt of kinds that the default networks were never trained on."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from wetgate.lab.simulation.actors import populate
from wetgate.lab.simulation.backdrops import backdrop
from wetgate.lab.simulation.film import Look, exposed
from wetgate.lab.simulation.simulator import Take, damaged
from wetgate.lab.simulation.stock import Stock

SHAPE = (300, 400)
SHOT = 8  # frames; each shot has another set and other actors
SPECKS = 10  # on a frame


def _spots(rng: Generator, shot: np.ndarray, count: int, draw: Callable[[np.ndarray, np.ndarray], object], blur: float):
    """The cover of things that are somewhere new on every frame."""
    for frame in shot:
        cover = np.zeros(SHAPE, np.uint8)
        for point in rng.uniform(0, SHAPE[::-1], (rng.poisson(count), 2)).astype(int):
            draw(cover, point)
        yield frame, cv2.GaussianBlur(cover / np.float32(255), (0, 0), blur)[..., None]


def _paint(spots, colour) -> None:
    for frame, cover in spots:
        frame[:] = frame + cover * (np.float32(colour) - frame)


def snow(rng: Generator, shot: np.ndarray) -> None:
    """Flakes out of focus, too quick to follow."""
    _paint(_spots(rng, shot, 25, lambda cover, at: cv2.circle(cover, at, rng.integers(3, 6), 220, -1), 2), 245)


def sparks(rng: Generator, shot: np.ndarray) -> None:
    def spark(cover: np.ndarray, at: np.ndarray) -> None:
        cv2.line(cover, at, at + rng.integers(-6, 7, 2), 255, 2)

    _paint(_spots(rng, shot, 25, spark, 0.7), (255, 190, 90))


def water(rng: Generator, shot: np.ndarray) -> None:
    """Ripples, with glints of the sun."""
    grid = np.dstack(np.meshgrid(*(np.arange(side, dtype=np.float32) for side in SHAPE[::-1])))
    for frame in shot:
        ripples = cv2.resize(
            rng.normal(0, 2, (40, 16, 2)).astype(np.float32), SHAPE[::-1], interpolation=cv2.INTER_CUBIC
        )
        frame[:] = cv2.remap(frame, grid + ripples, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)

    def glint(cover: np.ndarray, at: np.ndarray) -> None:
        cv2.ellipse(cover, at, (int(rng.integers(3, 9)), 1), 0, 0, 360, 255, -1)

    _paint(_spots(rng, shot, 20, glint, 0.8), 255)


def leaves(rng: Generator, shot: np.ndarray) -> None:
    """Foliage in a gale: each leaf is in one of many places on each frame."""
    stems, greens = rng.uniform(0, SHAPE[::-1], (70, 2)), rng.uniform((30, 70, 10), (110, 170, 60), (70, 3))
    for frame in shot:
        for stem, green in zip(stems + rng.normal(0, 6, stems.shape), greens, strict=True):
            cv2.ellipse(frame, stem.astype(int), (6, 3), rng.uniform(0, 180), 0, 360, green.tolist(), -1, cv2.LINE_AA)


def drying_marks(rng: Generator, take: Take) -> None:
    """Dirt that is faint brown rings."""

    def ring(cover: np.ndarray, at: np.ndarray) -> None:
        cv2.circle(cover, at, rng.integers(4, 11), int(rng.integers(110, 220)), 2)

    for (frame, cover), opacity in zip(_spots(rng, take.damaged, 8, ring, 1.2), take.opacity, strict=True):
        _paint([(frame, cover)], (110, 70, 30))
        np.maximum(opacity, cover[..., 0], out=opacity)


def _nothing(rng: Generator, given: object) -> None:
    return


FILMS = {  # what moves in the picture, and what more lies on the film
    "snow": (snow, _nothing),
    "sparks": (sparks, _nothing),
    "water": (water, _nothing),
    "leaves": (leaves, _nothing),
    "drying marks": (_nothing, drying_marks),
    "as trained": (_nothing, _nothing),
}


def film(name: str, shots: range, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Its damaged frames and their true opacity."""
    (motion, dirt), takes = FILMS[name], []
    for number in shots:
        rng = np.random.default_rng([seed, list(FILMS).index(name), number])
        shot = np.ascontiguousarray(backdrop(rng, Stock(), SHOT, SHAPE))
        populate(rng, shot, 0.75)
        motion(rng, shot)
        takes.append(damaged(rng, exposed(rng, shot, Look()), dirt=SPECKS, scratches=0))
        dirt(rng, takes[-1])
    return np.concatenate([take.damaged for take in takes]), np.concatenate([take.opacity for take in takes])
