"""Trains the two classifiers of the `licsar` detectors on simulated dirt, and stores them as plain numbers.

python -m wetgate.lab.licsar src/wetgate/models/licsar.json --footage CLIPS --shapes MATTES
"""

from __future__ import annotations

import argparse
import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from wetgate.array import Array
from wetgate.findings.speck import Speck
from wetgate.lab.evaluation.single_method import windows_of
from wetgate.lab.simulation.film import Look
from wetgate.lab.simulation.simulator import scanned, simulate
from wetgate.lab.simulation.stock import Stock
from wetgate.papers.licsar.detector import features_of
from wetgate.papers.licsar.srod import flagged_specks
from wetgate.papers.licsar.training import afresh

SAMPLES = 1000  # of each class, at most
MOST_FROM_A_SHOT = 20  # of each class, so that one failed motion does not fill the set
DIRT_OPACITY = 0.08  # mean true opacity over an object, from which it is dirt
SHAPE = (360, 480)


def is_dirt(speck: Speck, opacity: Array) -> bool:
    """`opacity` is the truth, at the same size as the speck."""
    return bool(opacity[speck.box.slices][speck.matte].mean() >= DIRT_OPACITY)


def examples(rng: np.random.Generator, stock: Stock, shots: int) -> Iterator[tuple[Array, bool]]:
    """The features of what `srod` finds on simulated shots, and whether each is dirt."""
    for _ in range(shots):
        take = scanned(rng, simulate(rng, count=3, shape=SHAPE, dirt=15, scratches=0, stock=stock, look=Look.any(rng)))
        for window in windows_of(take.damaged)[1:2]:
            specks = flagged_specks(window)
            labels = np.array([is_dirt(speck, take.opacity[window.frame.number]) for speck in specks], bool)
            chosen = _balanced(rng, labels, MOST_FROM_A_SHOT)
            yield from zip(features_of(specks, window.proxy)[chosen], labels[chosen], strict=True)


def _balanced(rng: np.random.Generator, labels: Array, most: int) -> Array:
    return np.concatenate([rng.permutation(np.flatnonzero(labels == kind))[:most] for kind in (False, True)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--footage", type=Path, help="a folder of clean videos")
    parser.add_argument("--shapes", type=Path, help="a folder of dirt mattes")
    parser.add_argument("--shots", type=int, default=300)
    options, rng = parser.parse_args(), np.random.default_rng(0)
    found = examples(rng, Stock.load(options.footage, options.shapes), options.shots)
    features, labels = map(np.array, zip(*found, strict=True))
    chosen = _balanced(rng, labels, min(SAMPLES, labels.sum(), (~labels).sum()))
    network, svm = afresh(features[chosen], labels[chosen])
    options.model.write_text(json.dumps(network.plain() | svm.plain(), separators=(",", ":")) + "\n")
    print(f"Trained on {len(chosen)} of {len(labels)} objects, of which {labels.sum()} were dirt.")


if __name__ == "__main__":
    main()
