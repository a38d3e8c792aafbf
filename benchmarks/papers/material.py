"""What the papers' experiments share: their options, clean shots to damage, a clock and a table."""

from __future__ import annotations

import argparse
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np

from wetgate.lab.backdrops import backdrop
from wetgate.lab.stock import VIDEOS, Stock
from wetgate.repair import Array

GENERATED = 7  # shots, when no footage is given


def options(description: str | None) -> argparse.Namespace:
    cv2.setNumThreads(1)
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--footage", type=Path, help="a folder of clean videos; without it, scenes are generated")
    parser.add_argument("--shapes", type=Path, help="a folder of dirt mattes; without it, dirt is generated")
    return parser.parse_args()


def shots(footage: Path | None, count: int, shape: tuple[int, int], skip: int = 0) -> Iterator[Array]:
    """(count, h, w, 3) uint8: the middle of each clip's frames from `skip` on, scaled to fill `shape`."""
    if footage is None:
        yield from (backdrop(np.random.default_rng(seed), Stock(), count, shape) for seed in range(GENERATED))
        return
    for path in sorted(path for path in footage.iterdir() if path.suffix.lower() in VIDEOS):
        with av.open(str(path)) as video:
            frames = [frame.to_ndarray(format="rgb24") for frame in islice(video.decode(video=0), skip, skip + count)]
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
