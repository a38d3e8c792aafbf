"""The default fill of a hole: what shows through it, the aligned neighbours, and the frame itself, blended.

Damage is taken as a layer, G = aF + (1 - a)I, as in Elgharib's paper. In place of its optimisation, a small network
gives the opacity and the weight of each source at every pixel. It does many holes in one pass.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from wetgate._compiled.kernels import STEADY, kernel
from wetgate.array import Array
from wetgate.fill.grain import synthesise_grain
from wetgate.fill.grain_samples import GrainSamples
from wetgate.fill.holes import Hole, HoleBatch, batches, middles
from wetgate.fill.sources import sources_of
from wetgate.fill.surround import ORIGIN, UNIT, surround_of
from wetgate.image.frame import brightness
from wetgate.image.repair import Patch
from wetgate.models.networks import batch_size, shipped
from wetgate.timeline.window import TemporalWindow

BATCH = 10_000  # pixels for each call of the network
OPACITY, GRAIN_KEPT = 3, 4  # the network's outputs after red, green and blue. The second is a share of the variance.


def network_fill(window: TemporalWindow, given: Sequence[Hole]) -> list[Patch]:
    """One patch for each hole; none is read as part of another's surround. A still needs no neighbours."""
    order = sorted(range(len(given)), key=lambda at: given[at].box.left)  # so that a batch meets few scratches
    each = batches([given[at] for at in order], window.proxy, batch_size(BATCH))
    reduced = window.proxy.step > 1  # or the proxy tells grain from texture
    usual = GrainSamples.over(window.picture) if reduced else None
    patches = dict(zip(order, (patch for holes in each for patch in _blended(window, holes, usual)), strict=True))
    return [patches[at] for at in range(len(given))]


def _blended(window: TemporalWindow, holes: HoleBatch, usual: GrainSamples | None) -> list[Patch]:
    surround = surround_of(window, holes)
    sources = sources_of(window, holes, surround)
    output = shipped("dirt-fill")(surround.planes, sources, holes.places, *holes.sparse_grid.tables)
    grains = surround.grains
    if usual is not None:
        grains = usual.limit(brightness(surround.smooth[holes.places[middles(holes.bounds)]]), grains)
    values = synthesise_grain(
        grains, holes.sites, holes.rows, holes.columns, window.frame.number, window.frame.channels
    )
    _add_tones(output, surround.scales, holes.sites, values)
    parts = holes.rows, holes.columns, values, output[OPACITY]
    return [Patch(*(each[start:stop] for each in parts)) for start, stop in pairwise(holes.bounds.tolist())]


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def _add_tones(output: Array, scales: Array, sites: Array, grain: Array) -> None:
    """Turns `grain` into the fill: the network's output, as values, with as much of the grain as that lacks."""
    for j in range(len(sites)):
        origin, unit = scales[np.uint32(sites[j]), ORIGIN], scales[np.uint32(sites[j]), UNIT]
        lacking = np.sqrt(max(1 - output[GRAIN_KEPT, j], 0))
        for c in range(grain.shape[1]):
            tone = output[c, j] if grain.shape[1] == 3 else (output[0, j] + output[1, j] + output[2, j]) / 3
            grain[j, c] = tone / unit + origin + lacking * grain[j, c]
