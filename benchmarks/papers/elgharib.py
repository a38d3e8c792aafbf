"""Elgharib's claims for blotches: the priors and their fusion, opacity, colour, detection, and the order of fusion."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from itertools import permutations

import numpy as np
from material import Case, covered, dirty, options, rates, seconds, table

from wetgate.dirt import bbm, btbr_f, sdip
from wetgate.dirt.estimates import estimates
from wetgate.dirt.objects import in_frame, objects
from wetgate.dirt.ranks import threshold
from wetgate.dirt.speck import Remover, Speck
from wetgate.kinds import METHODS
from wetgate.lab.metrics import similarity
from wetgate.lab.trial import gain, restored, scenes_of
from wetgate.repair import Array, Patch
from wetgate.timeline.scene import Scene

SHAPE = (576, 720)
DIRT = 0.1  # opacity from which a pixel counts as dirt, in the truth and in a matte
THRESHOLDS = (15, 22.5, 30)  # levels of 255, for SDIp


def alpha_off(scene: Scene, speck: Speck) -> Patch:
    found = estimates(scene, speck, opaque=True)
    return found.site.patch(found.fused)


def detected(case: Case, level: float) -> list[Speck]:
    found = objects(sdip.response(case.scene), threshold(case.scene.sketch, level / 255))
    return [in_frame(speck, case.scene) for speck in found]


def matte(scene: Scene, remove: Remover, specks: list[Speck]) -> Array:
    opacity, scene = np.zeros(scene.frame.box.shape), replace(scene, damage=specks)
    for patch in (remove(scene, speck) for speck in specks):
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
                result = restored(case.scene, remove, specks)
                scores.append(
                    (similarity(case.truth, result, covered(specks, SHAPE)), gain(case.truth, case.damaged, result))
                )
            row.append("{:.3f}, {:.1f} dB".format(*np.mean(scores, 0)))
        taken = [seconds(restored, case.scene, remove, case.specks()) for case in steady]
        rows.append([*row, float(np.mean(taken)), max(taken)])
    table(["Remover", "True mask", "True mask, fast motion", "SDIp's mask", "Mean s", "Slowest s"], rows)


def colour(cases: list[Case]) -> None:
    scores = defaultdict(list)
    for case in cases:
        sites, grey = case.opacity > 0, scenes_of([case.damaged.mean(2, keepdims=True)])[0]
        for name, scene in (("RGB", case.scene), ("luma", grey)):
            error = np.abs(matte(scene, bbm.remove, case.specks()) - case.opacity)[sites].mean()
            scores[name].append((error, similarity(case.truth, restored(scene, bbm.remove, case.specks()), sites)))
    table(["bbm in", "Error in opacity", "SSIM"], ([name, *np.mean(each, 0)] for name, each in scores.items()))


def detection(cases: list[Case]) -> None:
    rows = []
    for level in THRESHOLDS:
        bare = [objects(sdip.response(case.scene), threshold(case.scene.sketch, level / 255)) for case in cases]
        grown = [detected(case, level) for case in cases]
        flags = []
        for found in (bare, grown):
            flags.append([covered(specks, SHAPE) for specks in found])
            flags.append(
                [matte(case.scene, btbr_f.remove, each) >= DIRT for case, each in zip(cases, found, strict=True)]
            )
        rows.append(
            [
                level,
                *("{:.1f}, {:.3f}".format(*rates(each, cases, lambda case: case.opacity >= DIRT)) for each in flags),
            ]
        )
    table(["Threshold", "SDIp", "Its matte", "SDIp with its fringe", "Its matte"], rows)


def orders(cases: list[Case]) -> None:
    scenes = [replace(case.scene, damage=case.specks()) for case in cases]
    sites = [estimates(scene, speck, pictures=0) for scene in scenes for speck in scene.damage[::3]]
    pairs = sum(len(each.field.pairs) for each in sites)
    rows = [["Likeliest, unfused", sum(each.field.energy(each.matting) for each in sites) / pairs]]
    for order in (*list(permutations(range(4)))[::5], (3, 2, 1, 0), (0, 1, 2, 3) * 2):
        energy = sum(each.field.energy(each.field.best(each.candidates, order)) for each in sites)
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
