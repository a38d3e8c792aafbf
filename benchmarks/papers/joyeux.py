"""Joyeux's tracking, on one scratch planted along three harmonics for 100 frames; then his removal of it."""

from __future__ import annotations

from itertools import cycle

import numpy as np
from material import options, shots, table

from wetgate.findings.line import Line
from wetgate.lab.evaluation.single_method import gain_db, restored, windows_of, with_line
from wetgate.lab.simulation.film import Look, exposed
from wetgate.papers.joyeux import detector as kalman
from wetgate.papers.joyeux import remover as joyeux

COUNT, SHAPE, LOOP = 100, (576, 720), 10
AMPLITUDES = np.array([6, 2, 1])  # pixels
PERIODS = (25, 50, 100)  # frames
OPACITY = 0.15
GAP = range(50, 52)  # frames on which the scratch does not show


def middle(figures: list[float]) -> float | str:
    return float(np.median(figures)) if figures else "none"


def main() -> None:
    rng, rows = np.random.default_rng(0), []
    for shot, period in zip(shots(options(__doc__).footage, LOOP, SHAPE), cycle(PERIODS)):
        to_and_fro = np.abs((np.arange(COUNT) + LOOP - 1) % (2 * LOOP - 2) - LOOP + 1)
        film = exposed(rng, shot[to_and_fro], Look(grey=True))
        time = np.arange(COUNT)[:, None, None] + np.arange(SHAPE[0])[:, None] / SHAPE[0]
        angles = 2 * np.pi * np.arange(1, 4) * time / period + rng.uniform(0, 2 * np.pi, 3)
        planted = [Line(0, 300 + np.sin(each) @ AMPLITUDES, 3, film.mean() < 0.5) for each in angles]
        damaged = [with_line(film[t], planted[t], 0 if t in GAP else OPACITY) for t in range(COUNT)]
        scenes = windows_of(damaged, 1)
        fields = [kalman.observe(window) for window in scenes]
        gaps, gains, others = [], [], 0
        for t, line in enumerate(planted):
            first = max(0, t - kalman.REACH)
            found = [
                each
                for each in kalman.decide(fields[first : t + kalman.REACH + 1], t - first)
                if each.confidence >= 0.5
            ]
            right = [each for each in found if each.bright == line.bright and each.distance(line) < 3]
            others += len(found) - len(right)
            gaps += [each.distance(line) for each in right[:1]]
            if right and t % 5 == 2:
                gains.append(gain_db(film[t], damaged[t], restored(scenes[t], joyeux.remove, right)))
        middles = [line.centres[SHAPE[0] // 2] for line in planted]
        longest = [
            max((sum(abs(s.position - middles[t]) < 2 for t, s in track.seen.items()) for track in found), default=0)
            for found in (kalman.tracks(fields), kalman.tracks(fields, 1 / (period * kalman.PICTURE_TIME)))
        ]
        before = np.mean(
            [sum(s.line.distance(line) >= 3 for s in f.sightings) for f, line in zip(fields, planted, strict=True)]
        )
        rows.append([period, len(gaps), middle(gaps), *longest, before, others / COUNT, middle(gains)])
    heads = ["Period, frames", "Frames found", "Line's error, px", "Longest track", "Given the frequency"]
    table([*heads, "Other lines a frame", "After tracking", "joyeux: gain, dB"], rows)


if __name__ == "__main__":
    main()
