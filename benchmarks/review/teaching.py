"""How many corrections teaching saves, with a scripted operator who answers from the truth.

    python benchmarks/review/teaching.py [--detector NAME]... [--seed N]

The operator takes 200 decisions from the top of the queue on four shots, and presses Teach after each 50. The model
then restores three other shots of the same film. As in Licsár's Table 4, a correction is a false alarm that was
repaired, or real dirt that the detector had found and that was left.
"""

import argparse
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np
from films import FILMS, film

import wetgate
from wetgate.image.repair import Repair, State
from wetgate.kinds import METHODS
from wetgate.lab.simulation.samples import write_png
from wetgate.record.decisions import Act
from wetgate.review.queue import Filter
from wetgate.review.session import MODEL, ReviewSession

ROUNDS, DECISIONS = 4, 50
VISIBLE = 0.1  # opacity
LEAST_SHARE = 0.05  # of a finding that must be visible dirt


def is_dirt(repair: Repair, opacity: np.ndarray) -> bool:
    return (opacity[repair.frame, repair.rows, repair.columns] > VISIBLE).mean() >= LEAST_SHARE


def review(session: ReviewSession, opacity: np.ndarray) -> None:
    for _ in range(ROUNDS):
        rows, _ = session.queue.page(session.decision_state(), Filter(), 0, DECISIONS)
        dirt = np.array(
            [
                is_dirt(session.source_cache.found(frame)[place], opacity)
                for frame, place in session.index.named(rows).tolist()
            ]
        )
        for act, chosen in ((Act.PROMOTE, rows[dirt]), (Act.REJECT, rows[~dirt])):
            if len(chosen):
                session.decide(act, chosen)
        with suppress(wetgate.BadInput):  # too one-sided so far
            session.teach()


def corrections(repairs: list[Repair], candidates: list[Repair], opacity: np.ndarray) -> tuple[int, int]:
    """False alarms, and dirt that was left."""
    applied, repaired = [each for each in repairs if each.state is State.APPLIED], np.zeros(opacity.shape, bool)
    for each in applied:
        repaired[each.frame, each.rows, each.columns] = True
    real = (each for each in candidates if is_dirt(each, opacity))
    left = sum(repaired[each.frame, each.rows, each.columns].mean() < 0.5 for each in real)
    return sum(not is_dirt(each, opacity) for each in applied), int(left)


def trial(name: str, detector: str, seed: int, folder: Path) -> list[tuple[int, int]]:
    """The corrections without the model and with it."""
    options = {"dirt_detector": detector, "only": "dirt", "dirt_remover": "temporal"}  # the fill is not what is scored
    frames, opacity = film(name, range(4), seed)
    for number, frame in enumerate(frames):
        write_png(folder / "scan" / f"{number:04}.png", frame)
    wetgate.restore(folder / "scan", folder / "out", detect_only=True, **options)
    session = ReviewSession(folder / "out")
    review(session, opacity)
    frames, opacity = film(name, range(4, 7), seed)
    runs = [
        [repair for each in wetgate.restore_frames(frames, model=model, **options) for repair in each.repairs]
        for model in (None, session.record.path / MODEL if session.taught else None)
    ]
    return [corrections(run, runs[0], opacity) for run in runs]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--detector", choices=METHODS["dirt_detector"], action="append")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for detector in options.detector or ("srod", "licsar", "licsar-svm", "default"):
        print(f"{detector:14} false + left, before     and after   share")
        totals = np.zeros(2, int)
        for name in FILMS:
            with tempfile.TemporaryDirectory() as folder:
                before, after = trial(name, detector, options.seed, Path(folder))
            totals += sum(before), sum(after)
            counts = "".join(f"{false:11} + {left:3}" for false, left in (before, after))
            print(f"{name:14}{counts}{sum(after) / max(1, sum(before)):8.2f}", flush=True)
        print(f"{'all':14}{totals[0]:17}{totals[1]:17}{totals[1] / totals[0]:8.2f}\n")


if __name__ == "__main__":
    main()
