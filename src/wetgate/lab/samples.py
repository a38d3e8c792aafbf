"""Writes simulated film to disk: the clean frames, the damaged ones, and the true opacity."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from wetgate.errors import BadInput
from wetgate.lab.film import Look
from wetgate.lab.simulator import Take, damaged, simulate
from wetgate.lab.stock import Stock
from wetgate.media.reel import Unreadable
from wetgate.media.sources import open_reel
from wetgate.repair import Array

SHOT = 24  # frames held at a time; generated film cuts, and scratches end, this often


def generated(
    count: int, shape: tuple[int, int], dirt: float, scratches: int, grey: bool, stock: Stock, seed: int
) -> Iterator[Take]:
    for first in range(0, count, SHOT):
        rng, length = np.random.default_rng([seed, first]), min(SHOT, count - first)
        yield simulate(
            rng, count=length, shape=shape, dirt=dirt, scratches=scratches, stock=stock, look=Look(grey=grey)
        )


def laid_over(source: Path, count: int | None, dirt: float, scratches: int, stock: Stock, seed: int) -> Iterator[Take]:
    """Damage over the first `count` frames of a clean reel."""
    reel, rng = open_reel(source), np.random.default_rng(seed)
    reel.survey(reel.numbers[:count])

    def pictures() -> Iterator[Array]:
        for frame in reel.read(reel.numbers[:count]):
            if isinstance(frame, Unreadable):
                raise BadInput(f"{reel.name(frame.number)} could not be read: {frame.problem}")
            yield np.clip(frame.values(frame.box), 0, 1)

    stream = pictures()
    while shot := list(islice(stream, SHOT)):
        yield damaged(rng, np.stack(shot), dirt=dirt, scratches=scratches, stock=stock)


def check_vacant(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise BadInput(f"{folder} already holds something; name a new or empty folder")


def write_takes(takes: Iterable[Take], folder: Path) -> int:
    """As 8-bit PNG sequences in `clean`, `damaged` and `opacity`, numbered from 1. Returns the number of frames."""
    check_vacant(folder)
    number = 0
    for take in takes:
        for pictures in zip(take.clean, take.damaged, np.rint(255 * take.opacity).astype(np.uint8), strict=True):
            number += 1
            for name, picture in zip(("clean", "damaged", "opacity"), pictures, strict=True):
                write_png(folder / name / f"{number:06}.png", picture)
    return number


def write_png(path: Path, picture: Array) -> None:
    """Of uint8 grey or RGB."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(".png", np.atleast_3d(picture)[..., ::-1])[1].tobytes())
