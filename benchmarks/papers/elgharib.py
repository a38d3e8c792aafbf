"""Elgharib's claims for blotches: the priors and their fusion, opacity, colour, detection, and the order of fusion."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from itertools import permutations

import numpy as np
from material import Case, covered, dirty, options, rates, seconds, table

from wetgate.array import Array
from wetgate.findings.components import in_frame, objects
from wetgate.findings.speck import Remover, Speck
from wetgate.image.repair import Patch
from wetgate.kinds import METHODS
from wetgate.lab.evaluation.metrics import similarity
from wetgate.lab.evaluation.single_method import gain_db, restored, windows_of
from wetgate.papers.elgharib import bbm, btbr_f, sdip
from wetgate.papers.elgharib.speck_estimates import estimates
from wetgate.papers.rank_difference import threshold
from wetgate.timeline.window import TemporalWindow

SHAPE = (576, 720)
DIRT = 0.1  # opacity from which a pixel counts as dirt, in the truth and in a matte
THRESHOLDS = (15, 22.5, 30)  # levels of 255, for SDIp


def alpha_off(window: TemporalWindow, speck: Speck) -> Patch:
    found = estimates(window, speck, opaque=True)
    return found.site.patch(found.fused)


def detected(case: Case, level: float) -> list[Speck]:
    found = objects(sdip.response(case.window), threshold(case.window.proxy, level / 255))
    return [in_frame(speck, case.window) for speck in found]


def matte(window: TemporalWindow, remove: Remover, specks: list[Speck]) -> Array:
    opacity, window = np.zeros(window.frame.box.shape), replace(window, damage=specks)
    for patch in (remove(window, speck) for speck in specks):
        opacity[patch.rows, patch.columns] = patch.opacity
    return opacity


def removers(steady: list[Case], fast: list[Case]) -> None:
    methods = {name: method.load() for name, method in METHODS["dirt_remover"].items() if name != "default"}
    masks = (steady, Case.specks), (fast, Case.specks), (steady, lambda case: detected(case, 15))
    rows = []
    for name, remove in (methods | {"alpha off": alpha_off}).items():
        row = [name]
        for cases, specks_of in masks:
            scores = []
            for case in cases:
                specks = specks_of(case)
                result = restored(case.window, remove, specks)
                scores.append(
                    (similarity(case.truth, result, covered(specks, SHAPE)), gain_db(case.truth, case.damaged, result))
                )
            row.append("{:.3f}, {:.1f} dB".format(*np.mean(scores, 0)))
        taken = [seconds(restored, case.window, remove, case.specks()) for case in steady]
        rows.append([*row, float(np.mean(taken)), max(taken)])
    table(["Remover", "True mask", "True mask, fast motion", "SDIp's mask", "Mean s", "Slowest s"], rows)


def colour(cases: list[Case]) -> None:
    scores = defaultdict(list)
    for case in cases:
        sites, grey = case.opacity > 0, windows_of([case.damaged.mean(2, keepdims=True)])[0]
        for name, window in (("RGB", case.window), ("luma", grey)):
            error = np.abs(matte(window, bbm.remove, case.specks()) - case.opacity)[sites].mean()
            scores[name].append((error, similarity(case.truth, restored(window, bbm.remove, case.specks()), sites)))
    table(["bbm in", "Error in opacity", "SSIM"], ([name, *np.mean(each, 0)] for name, each in scores.items()))


def detection(cases: list[Case]) -> None:
    rows = []
    for level in THRESHOLDS:
        bare = [objects(sdip.response(case.window), threshold(case.window.proxy, level / 255)) for case in cases]
        grown = [detected(case, level) for case in cases]
        flags = []
        for found in (bare, grown):
            flags.append([covered(specks, SHAPE) for specks in found])
            flags.append(
                [matte(case.window, btbr_f.remove, each) >= DIRT for case, each in zip(cases, found, strict=True)]
            )
        rows.append(
            [
                level,
                *("{:.1f}, {:.3f}".format(*rates(each, cases, lambda case: case.opacity >= DIRT)) for each in flags),
            ]
        )
    table(["Threshold", "SDIp", "Its matte", "SDIp with its fringe", "Its matte"], rows)


def orders(cases: list[Case]) -> None:
    scenes = [replace(case.window, damage=case.specks()) for case in cases]
    sites = [estimates(window, speck, pictures=0) for window in scenes for speck in window.damage[::3]]
    pairs = sum(len(each.field.pairs) for each in sites)
    rows = [["Likeliest, unfused", sum(each.field.energy(each.matting) for each in sites) / pairs]]
    for order in (*list(permutations(range(4)))[::5], (3, 2, 1, 0), (0, 1, 2, 3) * 2):
        energy = sum(each.field.energy(each.field.best(each.layer_hypotheses, order)) for each in sites)
        rows.append([" ".join(str(rank + 1) for rank in order), energy / pairs])
    table(["Order", "Energy a pair of pixels"], ([name, f"{energy:.3f}"] for name, energy in rows))


def main() -> None:
    given = options(__doc__)
    steady = dirty(given, SHAPE, 1)
    removers(steady, dirty(given, SHAPE, 1, stride=4))
    colour(steady)
    detection(steady)
    orders(steady)


if __name__ == "__main__":
    main()
