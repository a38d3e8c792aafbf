"""Haindl and Šimberová's table 1: mean absolute error of their method and three simple ones, in 8-bit levels."""

from __future__ import annotations

import cv2
import numpy as np
from material import options, shots, table

from wetgate.array import Array
from wetgate.lab.evaluation.single_method import windows_of
from wetgate.papers.haindl.prediction import margin, predict_band, predict_hole

SHAPE = (576, 720)


def local_mean(picture: Array, known: Array, side: int) -> tuple[Array, Array]:
    """The mean of the known pixels in each square, and their number."""
    total, count = (cv2.boxFilter(each, -1, (side, side), normalize=False) for each in (picture * known, known))
    return total / np.maximum(count, 0.5), np.rint(count)


def method_a(picture: Array, hole: Array, width: int) -> Array:
    return local_mean(picture, np.float32(1) - hole, width + 2 + (1 - width % 2))[0]


def method_b(picture: Array, hole: Array) -> Array:
    """Pixels with four known neighbours first, then those with three."""
    picture, hole = picture.copy(), hole.copy()
    while hole.any():
        mean, count = local_mean(picture, np.float32(1) - hole, 3)
        ready = hole & (count >= min(4, count[hole].max()))
        picture[ready], hole = mean[ready], hole & ~ready
    return picture


def method_c(picture: Array, hole: Array) -> Array:
    columns = np.arange(picture.shape[1])
    return np.stack([np.interp(columns, columns[~gap], row[~gap]) for row, gap in zip(picture, hole, strict=True)])


def errors(picture: Array, width: int, isolated: bool) -> list[float]:
    hole, grain = np.zeros(SHAPE, bool), windows_of([picture[..., None]])[0].proxy.grain
    lefts = range(30, SHAPE[1] - 30, 30)
    for left in lefts:
        hole[np.s_[16:-1:16] if isolated else np.s_[:], left : left + width] = True
    damaged = np.where(hole, 0, picture)
    if isolated:
        ours = predict_hole(damaged[..., None], hole, grain)[..., 0]
    else:
        ours = damaged.copy()
        for left in lefts:
            strip = damaged[:, left - margin(width) : left + width + margin(width), None]
            ours[:, left : left + width] = predict_band(strip, width, grain)[..., 0]
    results = method_a(damaged, hole, width), method_b(damaged, hole), method_c(damaged, hole), ours
    return [255 * float(np.abs(result - picture)[hole].mean()) for result in results]


def main() -> None:
    stills = [shot[0].mean(2, dtype=np.float32) / 255 for shot in shots(options(__doc__).footage, 1, SHAPE)]
    cases = {"1 wide": (1, False), "3 wide": (3, False), "5 wide": (5, False), "isolated pixels": (1, True)}
    rows = []
    for name, case in cases.items():
        each = np.array([errors(still, *case) for still in stills])
        rows.append([name, *each.mean(0), f"{(each.argmin(1) == 3).sum()} of {len(each)}"])
    table(["Hole", "A", "B", "C", "D or D*", "D is best in"], rows)


if __name__ == "__main__":
    main()
