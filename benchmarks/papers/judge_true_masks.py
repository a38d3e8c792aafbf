"""Each dirt remover on the judge's `dirt` cases, given the true mask: the fall in squared error on the damage."""

from __future__ import annotations

import argparse
from pathlib import Path

import cv2
import numpy as np
from material import table

from wetgate.lab.trial import restored, scenes_of, true_specks
from wetgate.methods import METHODS
from wetgate.repair import Array


def read(folder: Path) -> list[Array]:
    return [np.atleast_3d(cv2.imread(str(path), cv2.IMREAD_UNCHANGED)) for path in sorted(folder.glob("*.png"))]


def main() -> None:
    cv2.setNumThreads(1)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path, help="the folder that the judge made")
    parser.add_argument("--every", type=int, default=3, help="score one picture in so many")
    parser.add_argument("--removers", nargs="+", default=list(METHODS["dirt_remover"]))
    given = parser.parse_args()
    cases = sorted(given.cases.iterdir())
    errors = np.zeros((1 + len(given.removers), len(cases)))
    for place, case in enumerate(cases):
        clean, damaged, opacity = (read(case / name) for name in ("clean", "dirt", "dirt-opacity"))
        for scene in scenes_of(damaged)[:: given.every]:
            t = scene.frame.number
            sites, specks = opacity[t][..., 0] > 0, true_specks(opacity[t][..., 0], clean[t], damaged[t])
            results = (255 * restored(scene, METHODS["dirt_remover"][name].load(), specks) for name in given.removers)
            errors[:, place] += [
                np.square(each[sites] - clean[t][sites].astype(float)).sum() for each in (damaged[t], *results)
            ]
    errors = np.column_stack([errors.sum(1), errors])
    gains = 10 * np.log10(errors[0] / errors[1:])
    rows = ([f"`{name}`", *(f"{each:.1f}" for each in row)] for name, row in zip(given.removers, gains, strict=True))
    table(["Remover", "All, dB", *(case.name for case in cases)], rows)


if __name__ == "__main__":
    main()
