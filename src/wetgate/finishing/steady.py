"""Decides how far each picture has strayed from where it should be."""

from __future__ import annotations

from enum import StrEnum
from typing import NamedTuple

import numpy as np

from wetgate.array import Array
from wetgate.finishing.film import Film
from wetgate.finishing.trend import Smoothing, deviation, stretches, unrest

PATH = Smoothing(order=3, period=44, stiffness=30)
SHORT_PATH, SHORT = Smoothing(order=2, period=44, stiffness=15), 12  # pictures: too few to tell weave from a parabola
LEAST_WEAVE = 0.0005, 0.0005, 0.0001  # of the picture's width, as a deviation: across, down, and by turning
STILL = 0.002  # of the width: a camera whose path strays no further than this and its weave stands still
HAND_HELD = 0.0015  # of the width: twice this of unrest, once the film is registered, is all the cameraman's
MOST_TURN = 0.02  # radians
LEFT_BY_EDGE = 0.85  # of the variance of the scene's unrest, each way: an edge that leaves more is not the film's


class Guide(StrEnum):
    """What a reel is steadied by."""

    PERFORATIONS = "perforations"
    EDGE = "frame's edge"
    PICTURE = "picture"


class Steadying(NamedTuple):
    guide: Guide
    film: Array  # (n, 3): the pose of the film in each picture, as far as it shows
    poses: Array  # (n, 3): that is to be undone


def steadying(rows: Array, film: Film) -> Steadying:
    """From the rows that `measuring.measure` gives."""
    width = film.area.shape[1]
    in_pixels = np.array([1, 1, width / 3])  # a turn counts for what it moves a typical point
    shown = np.isfinite(rows["film"][:, 0])
    on_film = _filled(rows["film"], shown) * in_pixels
    steps, bends = rows["step"] * in_pixels, rows["bend"] * in_pixels
    film_steps = np.diff(on_film, axis=0, prepend=on_film[:1])
    film_bends = np.diff(film_steps, axis=0, append=film_steps[-1:])
    guide = (
        Guide.PERFORATIONS if film.perforations else Guide.EDGE if _follows(bends, film_bends, shown) else Guide.PICTURE
    )
    poses = np.zeros_like(on_film)
    if guide is not Guide.PICTURE:
        poses, steps, bends = on_film.copy(), steps - film_steps, bends - film_bends
    # Only a bend that was measured joins a picture to its neighbours.
    bent = np.isfinite(bends[:, 0])
    for part in stretches(np.isfinite(steps[:, 0]) & (bent | np.roll(bent, 1))):
        weave, registered = _weave(steps[part], bends[part], width), shown[part] & (guide is not Guide.PICTURE)
        if registered.any():
            left = np.sqrt(np.square(weave[registered]).sum(1).mean())
            weave[registered] *= np.clip(2 - left / (HAND_HELD * width), 0, 1)
        poses[part] += weave
    if guide is not Guide.PICTURE:
        on_film[~shown] = poses[~shown]
    poses /= in_pixels
    poses[:, 2] = poses[:, 2].clip(-MOST_TURN, MOST_TURN)
    return Steadying(guide, on_film / in_pixels, poses)


def _filled(poses: Array, known: Array) -> Array:
    places = np.arange(len(poses))
    if not known.any():
        return np.zeros(poses.shape)
    return np.column_stack([np.interp(places, places[known], column[known]) for column in poses.T])


def _follows(bends: Array, film_bends: Array, shown: Array) -> bool:
    known = np.isfinite(bends[:, 0]) & shown & np.roll(shown, 1) & np.roll(shown, -1)
    scene, edge = bends[known, :2], film_bends[known, :2]
    return bool((np.square(scene - edge).sum(0) < LEFT_BY_EDGE * np.square(scene).sum(0)).all())


def _weave(steps: Array, bends: Array, width: int) -> Array:
    """Of pictures that were tracked from each to the next. The first step leads into them, and is not used."""
    if len(steps) < 2:
        return np.zeros_like(steps)
    path = np.vstack([np.zeros(3), np.cumsum(steps[1:], axis=0)])
    bends = np.where(np.isfinite(bends[1:-1]), bends[1:-1], np.diff(steps[1:], axis=0))
    noises = np.maximum([deviation(each) for each in bends.T], np.multiply(LEAST_WEAVE, width))
    smoothing = PATH if len(steps) >= SHORT else SHORT_PATH
    weave = np.hstack([unrest(each[:, None], smoothing, noise) for each, noise in zip(bends.T, noises, strict=True)])
    stands_still = np.ptp(path - weave, axis=0).max() < STILL * width + 2 * noises.max()
    return path - np.median(path, axis=0) if stands_still else weave
