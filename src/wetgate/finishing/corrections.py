"""Turns what was measured of a reel into what is done to each picture."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from wetgate.array import Array
from wetgate.finishing import balance, crop, flicker
from wetgate.finishing.film import Film
from wetgate.finishing.options import Options
from wetgate.finishing.steady import Guide, steadying
from wetgate.finishing.trend import stretches
from wetgate.image.box import Box
from wetgate.media.reel import Shape


class Corrections(NamedTuple):
    """At the frames' full size. Each array has a row for each picture."""

    guide: Guide | None  # None if it is not steadied
    box: Box
    poses: Array
    flicker: Array
    curves: Array

    @classmethod
    def of(cls, rows: Array, film: Film, shape: Shape, levels: tuple[float, float], options: Options) -> Corrections:
        guide, on_film, poses = steadying(rows, film)
        full_size = np.array([film.step, film.step, 1])
        poses = poses * full_size * options.steady
        if options.crop == "auto":
            box, poses = crop.fitted(film, shape[:2], on_film * full_size, poses if options.steady else None)
        else:
            box = options.crop if isinstance(options.crop, Box) else Box(0, 0, *shape[:2])
        unrest = np.zeros_like(rows["change"])
        for shot in stretches(rows["follows"]) if options.deflicker else ():
            unrest[shot] = flicker.flicker(rows["change"][shot], rows["level"][shot])
        if options.balance:
            curves = balance.curves(rows["tones"], rows["follows"], *levels)
        else:
            curves = np.broadcast_to(balance.unchanged(shape.channels), rows["tones"].shape)
        return cls(guide if options.steady else None, box, poses, unrest, curves)
