"""Each scratch method's time for a 720x576 RGB frame with four scratches, and each remover's gain on the true lines."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace

import numpy as np
from material import options, seconds, shots, table

from wetgate.array import Array
from wetgate.findings.line import Line
from wetgate.kinds import METHODS
from wetgate.lab.evaluation.single_method import gain_db, lines_found, restored, windows_of, with_line
from wetgate.lab.simulation.film import Look, exposed

COUNT, SHAPE = 9, (576, 720)
WIDTHS, DEPTHS = (1.5, 2.5, 3, 4), (0.5, 0.15, 0.35, 0.25)


def scratched(rng: np.random.Generator, film: Array) -> tuple[list[Array], list[list[Line]]]:
    """The frames under four wandering scratches, and each frame's true lines."""
    frames, courses = list(film), []
    for place, (width, depth) in enumerate(zip(WIDTHS, DEPTHS, strict=True)):
        time = np.arange(len(film))[:, None] + np.arange(film.shape[1]) / film.shape[1]
        centres = film.shape[2] * (place + rng.uniform(0.2, 0.8)) / 4 + 4 * np.sin(time / 5 + rng.uniform(0, 7))
        lines = [Line(0, each.astype(np.float32), width, place % 2 == 1) for each in centres]
        frames = [with_line(frame, line, depth) for frame, line in zip(frames, lines, strict=True)]
        courses.append(
            [
                replace(line, course={other - t: each for other, each in enumerate(lines) if other != t})
                for t, line in enumerate(lines)
            ]
        )
    return frames, [list(each) for each in zip(*courses, strict=True)]


def main() -> None:
    rng, middle = np.random.default_rng(0), COUNT // 2
    times, scores = defaultdict(list), defaultdict(list)
    for shot in shots(options(__doc__).footage, COUNT, SHAPE):
        film = exposed(rng, shot, Look())
        damaged, lines = scratched(rng, film)
        scenes, true = windows_of(damaged, middle), lines[middle]
        for name in METHODS["scratch_detector"].keys() - {"default"}:
            found = lines_found(name, scenes[middle : middle + 1] if name == "orientation" else scenes)
            found = found[len(found) // 2]
            right = sum(any(each.distance(line) < 1.5 for each in found) for line in true)
            detector = METHODS["scratch_detector"][name].load()
            seen = [detector.observe(scenes[middle])] * (2 * detector.reach + 1)
            times["detector", name].append(
                seconds(detector.observe, scenes[middle]) + seconds(detector.decide, seen, detector.reach)
            )
            scores["detector", name].append((right, len(found) - right))
        for name in METHODS["scratch_remover"].keys() - {"default"}:
            remove = METHODS["scratch_remover"][name].load()
            scores["remover", name].append(
                gain_db(film[middle], damaged[middle], restored(scenes[middle], remove, true))
            )
            times["remover", name].append(seconds(restored, scenes[middle], remove, true))
    rows = []
    for (slot, name), taken in sorted(times.items()):
        score = np.mean(scores[slot, name], 0)
        said = f"{score:.1f} dB" if slot == "remover" else f"{score[0]:.1f} of 4 found, {score[1]:.1f} other lines"
        rows.append([f"`{name}`", slot, float(np.median(taken)), max(taken), said])
    table(["Method", "Slot", "Median s", "Slowest s", "Result"], rows)


if __name__ == "__main__":
    main()
