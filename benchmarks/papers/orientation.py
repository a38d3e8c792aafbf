"""The gradient-orientation paper's table 1: false and missed lines in ten 256x256 crops with one line each."""

from __future__ import annotations

from itertools import product

import numpy as np
from material import options, shots, table

from wetgate.findings.line import Line
from wetgate.lab.evaluation.single_method import gain_db, lines_found, restored, windows_of
from wetgate.papers.orientation import remover as sinc

SIDE = 256
DECAY, SHAPE = 0.85, 1.0  # the paper does not say which it used


def main() -> None:
    rng = np.random.default_rng(0)
    clips = [shot.mean(3, keepdims=True) for shot in shots(options(__doc__).footage, 10, (576, 720))]
    rows = []
    for width, noise, amplitude in product((4, 8), (2, 4), (20, 40)):
        faults, gains = np.zeros((len(clips), 2), int), []
        for clip, frame in ((clip, frame) for clip, frames in enumerate(clips) for frame in frames):
            top, left = rng.integers(np.array(frame.shape[:2]) - SIDE)
            still = frame[top : top + SIDE, left : left + SIDE]
            lean = np.tan(np.radians(rng.uniform(0, 15))) * np.arange(SIDE)
            line = Line(0, rng.uniform(0, SIDE - lean[-1]) + lean, width, True)
            scratch = sinc.profile(np.arange(SIDE) - line.centres[:, None], width, DECAY, SHAPE)[..., None]
            truth = np.clip(still + rng.normal(0, noise, still.shape), 0, 255) / 255
            damaged = np.clip(truth + amplitude / 255 * scratch / scratch.max(), 0, 1).astype(np.float32)
            scenes = windows_of([damaged])
            found = lines_found("orientation", scenes)[0]
            right = [each for each in found if each.bright and each.distance(line) < 2]
            faults[clip] += len(found) - len(right), not right
            if right:
                gains.append(gain_db(truth, damaged, restored(scenes[0], sinc.remove, right)))
        said = [f"{np.median(each):.0f} ({each.min()} to {each.max()})" for each in faults.T]
        rows.append([width, noise, amplitude, *said, np.median(gains)])
    table(["w", "sigma", "A", "False: median clip (range)", "Missed", "sinc: median gain, dB"], rows)


if __name__ == "__main__":
    main()
