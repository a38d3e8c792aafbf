"""Scores a range of strengths on a folder of the judge's cases, and prints the table of docs/results.md."""

from __future__ import annotations

import argparse
import sys
from importlib import import_module
from pathlib import Path

from methods import read
from papers.material import table

import wetgate

STRENGTHS = (0.25, 0.5, 0.7, 1, 1.4, 2, 4)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("judge", type=Path, help="the folder that holds score.py")
    parser.add_argument("cases", type=Path)
    arguments = parser.parse_args()
    sys.path.insert(0, str(arguments.judge))
    judge = import_module("score")

    tallies = {(strength, suite): judge.Tally() for strength in STRENGTHS for suite in ("both", "clean")}
    for case in sorted(arguments.cases.iterdir()):
        films = {suite: read(case / suite) for suite in ("both", "clean")}
        for strength, suite in tallies:
            result = wetgate.restore(films[suite], strength=strength)
            tallies[strength, suite] += judge.score(films["clean"], films[suite], result)
    rows = []
    for strength in STRENGTHS:
        both, clean = (tallies[strength, suite].figures() for suite in ("both", "clean"))
        harm = (f"{clean[key]:.2f}" for key in ("harm_per_frame", "wrecked_per_frame"))
        rows.append([str(strength), f"{both['touch_ups_%']:.1f}", f"{both['gain_dB']:.1f}", *harm])
    table(["Strength", "`both`: touch-ups, %", "Gain, dB", "`clean`: harm a frame", "Wrecked a frame"], rows)


if __name__ == "__main__":
    main()
