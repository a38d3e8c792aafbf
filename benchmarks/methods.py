"""Scores and times every method on the judge's cases, on one core, and prints the tables of docs/methods.md."""

from __future__ import annotations

import argparse
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce
from importlib import import_module
from operator import add
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from papers.material import table

import wetgate
from wetgate.array import Array
from wetgate.kinds import METHODS, Kind
from wetgate.lab.evaluation.single_method import restored, true_specks, windows_of
from wetgate.pipeline.repairing import confidence_needed
from wetgate.pipeline.threads import worker_pool
from wetgate.timeline.window import TemporalWindow

Scorer = Callable[[Array, Array, Array], Any]


@dataclass
class Row:
    tallies: list[Any] = field(default_factory=list)  # the judge's
    seconds: float = 0.0
    megapixels: float = 0.0
    true_errors: Array = field(default_factory=lambda: np.zeros(2))  # on the damaged sites, before and after

    def timed(self, pixels: int, work: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        start = time.process_time()
        result = work(*arguments, **options)
        self.seconds += time.process_time() - start
        self.megapixels += pixels / 1e6
        return result

    def cells(self) -> list[str]:
        figures = reduce(add, self.tallies).figures()
        scores = (f"{figures[key]:.1f}" for key in ("touch_ups_%", "gain_dB", "harm_per_frame"))
        return [*scores, f"{figures['grain_kept']:.2f}", f"{1000 * self.seconds / self.megapixels:.0f}"]


Rows = dict[tuple[str, str], Row]


def read(folder: Path) -> Array:
    frames = [np.atleast_3d(cv2.imread(str(path), cv2.IMREAD_UNCHANGED)) for path in sorted(folder.glob("*.png"))]
    return np.ascontiguousarray(np.stack(frames)[..., ::-1])


def spaced(length: int, count: int) -> list[int]:
    return [(2 * each + 1) * length // (2 * count) for each in range(count)]


def loaded(slot: str) -> Iterator[tuple[str, Any]]:
    return ((name, method.load()) for name, method in METHODS[slot].items())


def sure(findings: Sequence[Any]) -> list[Any]:
    return [each for each in findings if each.confidence >= confidence_needed(1)]


def judged(score: Scorer, clean: Array, damaged: Array, window: TemporalWindow, values: Array) -> Any:
    number = window.frame.number
    return score(clean[number, None], damaged[number, None], np.rint(255 * values[None]).astype(np.uint8))


def dirt(rows: Rows, score: Scorer, case: Path, count: int) -> None:
    clean, damaged, opacity = (read(case / name) for name in ("clean", "dirt", "dirt-opacity"))
    scenes, usual = windows_of(damaged), METHODS["dirt_remover"]["default"].load()
    for window in (scenes[place] for place in spaced(len(scenes), count)):
        number, pixels, found = window.frame.number, window.frame.box.area, {}
        for name, detect in loaded("dirt_detector"):
            row = rows["dirt_detector", name]
            found[name] = sure(row.timed(pixels, detect, window))
            row.tallies.append(judged(score, clean, damaged, window, restored(window, usual, found[name])))
        sites = opacity[number, ..., 0] > 0
        truth, true = clean[number][sites].astype(float), true_specks(sites, clean[number], damaged[number])
        for name, remove in loaded("dirt_remover"):
            row = rows["dirt_remover", name]
            made = row.timed(pixels, restored, window, remove, found["default"])
            row.tallies.append(judged(score, clean, damaged, window, made))
            results = damaged[number], 255 * restored(window, remove, true)
            row.true_errors += [np.square(each[sites] - truth).sum() for each in results]


def scratches(rows: Rows, score: Scorer, case: Path, count: int) -> None:
    clean, damaged = (read(case / name) for name in ("clean", "scratch"))
    removers = dict(loaded("scratch_remover"))
    reaches = {name: getattr(remove, "reach", Kind.SCRATCH.traits.reach) for name, remove in removers.items()}
    scenes = {reach: windows_of(damaged, reach) for reach in set(reaches.values())}
    near = scenes[reaches["default"]]
    shots, pixels, found = np.cumsum([window.picture.back is None for window in near]), near[0].frame.box.area, {}
    for name, detector in loaded("scratch_detector"):
        row, seen = rows["scratch_detector", name], {}
        for place in spaced(len(near), count):
            nearby = [int(at) for at in np.flatnonzero(shots == shots[place]) if abs(at - place) <= detector.reach]
            seen |= {at: row.timed(pixels, detector.observe, near[at]) for at in nearby if at not in seen}
            found[name, place] = sure(detector.decide([seen[at] for at in nearby], nearby.index(place)))
            made = restored(near[place], removers["default"], found[name, place])
            row.tallies.append(judged(score, clean, damaged, near[place], made))
    for name, remove in removers.items():
        for place in spaced(len(near), count):
            row, window = rows["scratch_remover", name], scenes[reaches[name]][place]
            made = row.timed(pixels, restored, window, remove, found["default", place])
            row.tallies.append(judged(score, clean, damaged, window, made))


def whole_runs(rows: Rows, score: Scorer, case: Path, count: int) -> None:
    clean, damaged = (read(case / name) for name in ("clean", "both"))
    for name, infrared in (("Defaults", None), ("With `--infrared`", read(case / "both-infrared"))):
        row = rows["run", name]
        made = row.timed(damaged[..., 0].size, wetgate.restore, damaged, infrared=infrared, workers=1)
        row.tallies.append(score(clean, damaged, made))


def report(rows: Rows) -> None:
    heads = ["Touch-ups, %", "Gain, dB", "Harm a frame", "Grain kept", "ms a megapixel"]

    def with_true_mask(row: Row) -> str:
        return f"{10 * np.log10(row.true_errors[0] / row.true_errors[1]):.1f}" if row.true_errors.any() else ""

    methods = [
        [slot.replace("_", " ").capitalize(), f"`{name}`", *rows[slot, name].cells(), with_true_mask(rows[slot, name])]
        for slot in METHODS
        for name in METHODS[slot]
        if (slot, name) in rows
    ]
    if methods:
        table(["Slot", "Method", *heads, "True mask, dB"], methods)
    if runs := [[name, *row.cells()] for (slot, name), row in rows.items() if slot == "run"]:
        table(["Suite `both`", *heads], runs)


def main() -> None:
    parts = {"dirt": dirt, "scratches": scratches, "runs": whole_runs}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("judge", type=Path, help="the folder that holds the judge's score.py")
    parser.add_argument("cases", type=Path, help="the folder that the judge made")
    parser.add_argument("--pictures", type=int, default=5, help="how many of each case to score each method on")
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    given = parser.parse_args()
    sys.path.append(str(given.judge))
    score, rows = import_module("score").score, defaultdict(Row)
    cases = sorted(case for case in given.cases.iterdir() if case.is_dir())
    smallest = min(cases, key=lambda case: sum(path.stat().st_size for path in (case / "clean").iterdir()))
    with worker_pool(1):
        for part in given.parts:
            parts[part](defaultdict(Row), score, smallest, 1)  # loads the compiled kernels, off the clock
            for case in cases:
                parts[part](rows, score, case, given.pictures)
    report(rows)
    print(f"{time.process_time():.0f} s of processor time", file=sys.stderr)


if __name__ == "__main__":
    main()
