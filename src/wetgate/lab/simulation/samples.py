"""Writes simulated film to disk: the clean frames, the damaged ones, and the true opacity."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from wetgate.array import Array
from wetgate.errors import BadInput
from wetgate.lab.simulation.film import Look
from wetgate.lab.simulation.scanner import Scanner
from wetgate.lab.simulation.simulator import Take, damaged, simulate
from wetgate.media.opening import open_reel
from wetgate.media.paint import paint_of
from wetgate.media.reel import Reel, StoredFrame, Unreadable

SHOT = 24  # frames held at a time; generated film cuts, and scratches end, this often


def generated(count: int, shape: tuple[int, int], grey: bool, seed: int, **damage: Any) -> Iterator[Take]:
    """`damage` is as `simulate` takes it."""
    for first in range(0, count, SHOT):
        rng, length = np.random.default_rng([seed, first]), min(SHOT, count - first)
        yield simulate(rng, count=length, shape=shape, look=Look(grey=grey), **damage)


def laid_over(source: Path, count: int | None, seed: int, **damage: Any) -> Iterator[Take]:
    """Damage over the first `count` frames of a clean reel."""
    reel, rng = open_reel(source), np.random.default_rng(seed)
    reel.survey(reel.numbers[:count])
    stream = (
        np.clip(frame.values(frame.box), 0, 1) for frame in readable_frames(reel, reel.read(reel.numbers[:count]))
    )
    while shot := list(islice(stream, SHOT)):
        yield damaged(rng, np.stack(shot), **damage)


def under_mattes(takes: Iterable[Take], source: Path) -> Iterator[Take]:
    """Elgharib's corruption, G = (1 - a)I, by a reel of real opacity mattes, which is scaled and looped to fit."""
    reel = open_reel(source, progressive=True)
    mattes = chain.from_iterable(readable_frames(each, each.read(each.numbers)) for each in repeat(reel))
    for take in takes:
        size = take.opacity.shape[:0:-1]
        alpha = np.stack([cv2.resize(paint_of(next(mattes)), size, interpolation=cv2.INTER_AREA) for _ in take.clean])
        darkened = np.rint(take.damaged * (1 - alpha[..., None])).astype(np.uint8)
        yield replace(take, damaged=darkened, opacity=take.opacity + alpha * (1 - take.opacity))


def readable_frames(reel: Reel, frames: Iterable[StoredFrame | Unreadable]) -> Iterator[StoredFrame]:
    """Refuses a frame of the reel that could not be read."""
    for frame in frames:
        if isinstance(frame, Unreadable):
            raise BadInput(f"{reel.name(frame.number)} could not be read: {frame.problem}")
        yield frame


def check_vacant(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise BadInput(f"{folder} already holds something; name a new or empty folder")


def write_takes(takes: Iterable[Take], folder: Path, scanner_seed: int | None = None) -> int:
    """As 8-bit PNG sequences in `clean`, `damaged` and `opacity`, numbered from 1. Returns the number of frames.

    With a seed for a scanner, `infrared` too.
    """
    check_vacant(folder)
    number, rng = 0, np.random.default_rng(scanner_seed or 0)
    scanner = Scanner.any(rng)
    for take in takes:
        for pictures in zip(take.clean, take.damaged, np.rint(255 * take.opacity).astype(np.uint8), strict=True):
            number += 1
            for name, picture in zip(("clean", "damaged", "opacity"), pictures, strict=True):
                write_png(folder / name / f"{number:06}.png", picture)
            if scanner_seed is not None:
                scan = scanner.scan(rng, pictures[0] / np.float32(255), pictures[2] / np.float32(255))
                write_png(folder / "infrared" / f"{number:06}.png", np.rint(255 * scan).astype(np.uint8))
    return number


def write_png(path: Path, picture: Array) -> None:
    """Of uint8 or uint16, grey or RGB."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(".png", np.atleast_3d(picture)[..., ::-1])[1].tobytes())
