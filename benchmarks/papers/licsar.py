"""Licsár's claims: what the classifiers do to false alarms, what regions do to time, and the ROC by window size."""

from __future__ import annotations

from functools import partial
from itertools import product

import numpy as np
from material import Case, covered, dirty, options, rates, seconds, table

from wetgate.array import Array
from wetgate.findings.components import objects
from wetgate.findings.speck import Speck
from wetgate.lab.licsar import is_dirt
from wetgate.papers.licsar import detector as licsar
from wetgate.papers.licsar import srod
from wetgate.papers.licsar.region_motion import motion_in_regions
from wetgate.papers.rank_difference import rank_difference, threshold

THRESHOLDS = (30, 40, 50, 60)  # levels of 255: the paper's T
LEVELS = (255 * srod.THRESHOLD, *THRESHOLDS)  # with the shipped one


def plain_dirt(case: Case) -> Array:
    """The paper's truth is what an operator kept of a detection at 25 levels, without semi-transparent blotches."""
    return (case.opacity > 0.5) & (np.abs((case.damaged - case.truth).mean(2)) > 25 / 255)


def roc(cases: list[Case], **how: int) -> list[str]:
    points = []
    for level in LEVELS:
        leasts = [threshold(case.window.proxy, level / 255) for case in cases]
        found = (
            objects(srod.response(case.window, least, **how), least) for case, least in zip(cases, leasts, strict=True)
        )
        points.append("{:.1f}, {:.4f}".format(*scored(list(found), cases)))
    return points


def scored(found: list[list[Speck]], cases: list[Case]) -> tuple[float, float]:
    return rates((covered(specks, cases[0].opacity.shape) for specks in found), cases, plain_dirt)


def classification(cases: list[Case]) -> None:
    results: dict[str, list[tuple[float, ...]]] = {"srod": [], "licsar": [], "licsar-svm": []}
    for level in THRESHOLDS:
        found = [srod.flagged_specks(case.window, level / 255) for case in cases]
        described = [licsar.features_of(specks, case.window.proxy) for specks, case in zip(found, cases, strict=True)]
        for name, classify in zip(
            results, (lambda rows: np.ones(len(rows)), licsar.trained().network, licsar.trained().svm), strict=True
        ):
            kept = [
                [speck for speck, chance in zip(specks, classify(rows), strict=True) if chance >= 0.5]
                for specks, rows in zip(found, described, strict=True)
            ]
            wrong = [
                sum(not is_dirt(speck, case.opacity) for speck in specks)
                for specks, case in zip(kept, cases, strict=True)
            ]
            results[name].append((*scored(kept, cases), np.mean(wrong)))
    table(
        ["Detector", "Detected, %", "False alarms, %", "False objects a frame"],
        ([name, *np.mean(each, 0)] for name, each in results.items()),
    )


def times(cases: list[Case]) -> None:
    taken: dict[str, list[float]] = {}
    for window, level in product((case.window for case in cases), THRESHOLDS):
        proxy, least, others = window.proxy, threshold(window.proxy, level / 255), srod.steadied(window)
        regions = np.abs(rank_difference(proxy.luma, others, 0)) > least
        for name, work in {
            "Motion, everywhere": partial(motion_in_regions, proxy.luma, others, regions | True, proxy.grain),
            "Motion, in regions": partial(motion_in_regions, proxy.luma, others, regions, proxy.grain),
            "MC-SROD": partial(srod.response, window, least, everywhere=True),
            "SROD-MC-SROD": partial(srod.response, window, least),
            "licsar": partial(licsar.by_network, window),
            "licsar-svm": partial(licsar.by_svm, window),
        }.items():
            taken.setdefault(name, []).append(seconds(work))
    table(["2048x1556", "Mean s", "Slowest s"], ([name, np.mean(each), max(each)] for name, each in taken.items()))


def main() -> None:
    given = options(__doc__)
    cases = dirty(given, (576, 720), 3)
    classification(cases)
    rows = [[f"{window}x{window}", *roc(cases, block=window)] for window in (3, 5, 7, 9, 11, 13)]
    table(
        ["Window", *(f"T = {level}" for level in LEVELS)],
        [*rows, ["9x9, everywhere", *roc(cases, everywhere=True)]],
    )
    times(dirty(given, (1556, 2048), 1))


if __name__ == "__main__":
    main()
