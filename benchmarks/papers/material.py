"""What the papers' experiments share: their options, clean shots to damage, a clock and a table."""

from __future__ import annotations

import argparse
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np

from wetgate.array import Array
from wetgate.findings.speck import Speck
from wetgate.lab.evaluation.single_method import true_specks, windows_of
from wetgate.lab.simulation.backdrops import backdrop
from wetgate.lab.simulation.dirt import add_dirt
from wetgate.lab.simulation.film import Look, exposed
from wetgate.lab.simulation.simulator import damage_size
from wetgate.lab.simulation.stock import VIDEOS, Stock
from wetgate.timeline.window import TemporalWindow

GENERATED = 7  # shots, when no footage is given


def options(description: str | None) -> argparse.Namespace:
    cv2.setNumThreads(1)
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--footage", type=Path, help="a folder of clean videos; without it, scenes are generated")
    parser.add_argument("--shapes", type=Path, help="a folder of dirt mattes; without it, dirt is generated")
    return parser.parse_args()


def shots(footage: Path | None, count: int, shape: tuple[int, int]) -> Iterator[Array]:
    """(count, h, w, 3) uint8: the middle of each clip's first frames, scaled to fill `shape`."""
    if footage is None:
        yield from (backdrop(np.random.default_rng(seed), Stock(), count, shape) for seed in range(GENERATED))
        return
    for path in sorted(path for path in footage.iterdir() if path.suffix.lower() in VIDEOS):
        with av.open(str(path)) as video:
            frames = [frame.to_ndarray(format="rgb24") for frame in islice(video.decode(video=0), count)]
        if len(frames) == count:
            zoom = min(frames[0].shape[0] / shape[0], frames[0].shape[1] / shape[1])
            top, left = (round((whole - zoom * side) / 2) for whole, side in zip(frames[0].shape, shape, strict=False))
            middle = np.s_[top : top + round(zoom * shape[0]), left : left + round(zoom * shape[1])]
            yield np.stack([cv2.resize(frame[middle], shape[::-1], interpolation=cv2.INTER_AREA) for frame in frames])


def seconds(work: Callable[..., object], *arguments: object) -> float:
    """Processor time of one call."""
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints Markdown."""
    for row in (heads, ["---"] * len(heads), *rows):
        print("|", " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row), "|")
    print()


class Case(NamedTuple):
    """The middle one of three dirty frames. Pictures are float32 (h, w, channels)."""

    window: TemporalWindow
    truth: Array
    damaged: Array
    opacity: Array  # (h, w)

    @classmethod
    def of(cls, film: Array, damaged: Array, opacity: Array) -> Case | None:
        """None if the timeline does not take the frames for one shot."""
        scenes = windows_of(damaged)
        return cls(scenes[1], film[1], damaged[1], opacity[1]) if len(scenes[0].neighbours) == 2 else None

    def specks(self) -> list[Speck]:
        return true_specks(self.opacity, self.truth, self.damaged)


def dirty(given: argparse.Namespace, shape: tuple[int, int], each: int, stride: int = 1) -> list[Case]:
    """`each` cases from every clip, with about 30 specks a frame. A `stride` of 3 makes all motion thrice as fast."""
    rng, stock, cases = np.random.default_rng(0), Stock.load(None, given.shapes), []
    for shot in shots(given.footage, 3 * stride * each, shape):
        for frames in shot[::stride].reshape(each, 3, *shot.shape[1:]):
            film = exposed(rng, frames, Look())
            damaged = film.copy()
            cases.append(Case.of(film, damaged, add_dirt(rng, stock, damaged, 30, damage_size(shape[1]))))
    return [case for case in cases if case]


def rates(flags: Iterable[Array], cases: Iterable[Case], dirt: Callable[[Case], Array]) -> tuple[float, float]:
    """Per cent of the `dirt` pixels that are flagged, and of the clean ones. Faint fringes count as neither."""
    counts = np.zeros((2, 2))
    for flagged, case in zip(flags, cases, strict=True):
        counts += [(flagged[kind].sum(), kind.sum()) for kind in (dirt(case), case.opacity == 0)]
    return tuple(100 * counts[:, 0] / counts[:, 1])


def covered(specks: Iterable[Speck], shape: tuple[int, int]) -> Array:
    mask = np.zeros(shape, bool)
    for speck in specks:
        mask[speck.box.slices] |= speck.matte
    return mask
