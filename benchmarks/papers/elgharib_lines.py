"""Elgharib's comparison on line scratches: SSIM on the damaged sites, for `btlr` and what it should beat."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace

import numpy as np
from material import covered, options, shots, table
from scratch_methods import COUNT, scratched

from wetgate.findings.rectify import CORE, half_width, matte_of
from wetgate.findings.speck import Speck
from wetgate.lab.evaluation.metrics import similarity
from wetgate.lab.evaluation.single_method import gain_db, restored, windows_of
from wetgate.lab.simulation.film import Look, exposed
from wetgate.papers.elgharib import bbm, btbr_s, btlr
from wetgate.papers.haindl import scratch_remover as haindl

SHAPE = (288, 360)


def main() -> None:
    rng, middle, scores = np.random.default_rng(0), COUNT // 2, defaultdict(list)
    for shot in shots(options(__doc__).footage, COUNT, SHAPE):
        film = exposed(rng, shot, Look())
        damaged, lines = scratched(rng, film)
        whole, true = windows_of(damaged, middle)[middle], lines[middle]
        ending = windows_of([film[0], *damaged[1:-1], film[-1]], middle)[middle]
        brief = [
            replace(line, course={at: each for at, each in line.course.items() if abs(at) < middle}) for line in true
        ]
        specks = [Speck(*matte_of(line, half_width(line, CORE), whole.frame.box), line.bright) for line in true]
        for name, result in {
            "`btlr`, from clean frames": restored(ending, btlr.REMOVER, brief),
            "`btlr`, scratch throughout": restored(whole, btlr.REMOVER, true),
            "`btlr`, alpha off": restored(ending, btlr.Recursion(opaque=True), brief),
            "`btbr-s`": restored(whole, btbr_s.remove, specks),
            "`bbm`": restored(whole, bbm.remove, specks),
            "`haindl`": restored(whole, haindl.remove, true),
        }.items():
            scores[name].append(
                (
                    similarity(film[middle], result, covered(specks, SHAPE)),
                    gain_db(film[middle], damaged[middle], result),
                )
            )
    rows = ([name, np.mean(each, 0)[0], np.min(each, 0)[0], np.mean(each, 0)[1]] for name, each in scores.items())
    table(["Remover", "Mean SSIM", "Least SSIM", "Gain, dB"], rows)


if __name__ == "__main__":
    main()
