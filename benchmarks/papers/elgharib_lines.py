"""Elgharib's comparison on line scratches: SSIM on the damaged sites, for `btlr` and what it should beat."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace

import numpy as np
from material import covered, options, shots, table
from scratch_methods import COUNT, scratched

from wetgate.dirt import bbm, btbr_s
from wetgate.dirt.speck import Speck
from wetgate.lab.film import Look, exposed
from wetgate.lab.metrics import similarity
from wetgate.lab.trial import gain, restored, scenes_of
from wetgate.scratches import btlr, haindl
from wetgate.scratches.ribbon import CORE, half_width, matte_of

SHAPE = (288, 360)


def main() -> None:
    rng, middle, scores = np.random.default_rng(0), COUNT // 2, defaultdict(list)
    for shot in shots(options(__doc__).footage, COUNT, SHAPE):
        film = exposed(rng, shot, Look())
        damaged, lines = scratched(rng, film)
        whole, true = scenes_of(damaged, middle)[middle], lines[middle]
        ending = scenes_of([film[0], *damaged[1:-1], film[-1]], middle)[middle]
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
                (similarity(film[middle], result, covered(specks, SHAPE)), gain(film[middle], damaged[middle], result))
            )
    rows = ([name, np.mean(each, 0)[0], np.min(each, 0)[0], np.mean(each, 0)[1]] for name, each in scores.items())
    table(["Remover", "Mean SSIM", "Least SSIM", "Gain, dB"], rows)


if __name__ == "__main__":
    main()
