"""The default fill of a hole: what shows through it, the aligned neighbours, and the frame itself, blended.

Damage is taken as a layer, G = aF + (1 - a)I, as in Elgharib's paper. In place of its optimisation, a small network
gives the opacity and the weight of each source at every pixel. It does many holes in one pass.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from wetgate.fill.grain import grain_of
from wetgate.fill.holes import Hole, Holes, batches, middles
from wetgate.fill.sources import sources_of
from wetgate.fill.surround import ORIGIN, UNIT, surround_of
from wetgate.fill.swatches import Swatches
from wetgate.frame import brightness
from wetgate.kernels import STEADY, kernel
from wetgate.models import batch_size, shipped
from wetgate.repair import Array, Patch
from wetgate.timeline.scene import Scene

BATCH = 10_000  # pixels for each call of the network
OPACITY, GRAIN_KEPT = 3, 4  # the network's outputs after red, green and blue. The second is a share of the variance.


def blend(scene: Scene, given: Sequence[Hole], free: Array | None = None) -> list[Patch]:
    """One patch for each hole; none is read as part of another's surround. A still needs no neighbours.

    `free` is as for `holes.listed`.
    """
    order = sorted(range(len(given)), key=lambda at: given[at].box.left)  # so that a batch meets few scratches
    each = batches([given[at] for at in order], scene.sketch, batch_size(BATCH), free)
    usual = Swatches.over(scene.picture) if scene.sketch.step > 1 else None  # or the sketch tells grain from texture
    patches = dict(zip(order, (patch for holes in each for patch in _blended(scene, holes, usual)), strict=True))
    return [patches[at] for at in range(len(given))]


def _blended(scene: Scene, holes: Holes, usual: Swatches | None) -> list[Patch]:
    surround = surround_of(scene, holes)
    sources = sources_of(scene, holes, surround)
    output = shipped("dirt-fill")(surround.planes, sources, holes.places, *holes.lattice.tables)
    grains = surround.grains
    if usual is not None:
        grains = usual.limit(brightness(surround.smooth[holes.places[middles(holes.bounds)]]), grains)
    values = grain_of(grains, holes.sites, holes.rows, holes.columns, scene.frame.number, scene.frame.channels)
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
