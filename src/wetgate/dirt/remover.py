"""The default dirt remover: `fill.network` over the specks' mattes.

What is marked by hand or by infrared may be of any kind, so a large mark, or one on dirt that stays in the gate, is
filled as that kind is.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from wetgate.fill.holes import Hole
from wetgate.fill.large_holes import large_fill, surround_box
from wetgate.fill.lasting_holes import lasting_fill
from wetgate.fill.network import network_fill
from wetgate.findings.speck import LASTING, PAINTED, BatchRemover, Speck
from wetgate.image.repair import Patch
from wetgate.timeline.window import TemporalWindow

LARGE = 0.09  # of the frame's longer side: the side of a square with the area of a large hole


@BatchRemover
def remove(window: TemporalWindow, specks: Sequence[Speck]) -> list[Patch]:
    holes = [Hole(each.box, each.matte, each.bright, each.opacity) for each in specks]
    patches = {
        at: lasting_fill(window, holes[at], painted=True) for at, each in enumerate(specks) if LASTING in each.features
    }
    rest, least = (
        {at: hole for at, hole in enumerate(holes) if at not in patches},
        (LARGE * max(window.frame.box.shape)) ** 2,
    )
    large = [hole for at, hole in rest.items() if _is_marked(specks[at]) and np.count_nonzero(hole.matte) > least]
    if large and window.neighbours:
        around = surround_box(window.frame.box, large)  # where it would mislead the network too
        near = [at for at, hole in rest.items() if hole.box.meets(around)]
        patches |= zip(near, large_fill(window, [rest.pop(at) for at in near]), strict=True)
    if rest:
        patches |= zip(rest, network_fill(window, [*rest.values()]), strict=True)
    return [patches[at] for at in range(len(specks))]


def _is_marked(speck: Speck) -> bool:
    return PAINTED in speck.features or speck.opacity is not None
