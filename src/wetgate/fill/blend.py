"""The default fill of a hole: what shows through it, the aligned neighbours, and the frame itself, blended.

Damage is taken as a layer, G = aF + (1 - a)I, as in Elgharib's paper. In place of its optimisation, a small network
gives the opacity and the weight of each source at every pixel, in one pass.
"""

from __future__ import annotations

import numpy as np

from wetgate.fill.grain import grain_like
from wetgate.fill.tile import tile_around
from wetgate.frame import brightness
from wetgate.models import shipped
from wetgate.repair import Array, Box, Patch
from wetgate.timeline.scene import Scene


def blend(scene: Scene, box: Box, matte: Array, bright: bool, opacity: Array | None = None) -> Patch:
    """For the bool `matte`, and the `opacity` if known, which both cover `box`. A still needs no neighbours."""
    tile = tile_around(scene, box, matte, bright, opacity)
    rows, columns = np.nonzero(tile.hole)
    said = shipped("dirt-fill")(tile.planes[None])[0][:, rows, columns].T
    tones = said[:, :3] if scene.frame.channels == 3 else brightness(said[:, :3])[:, None]
    rows, columns = rows + tile.box.top, columns + tile.box.left
    others = tile.borrowed[: scene.sketch.step == 1]  # a large scan's finest detail is all grain
    grain = grain_like(tile.seen, ~tile.hole, rows, columns, scene.frame.number, others)
    values = tones / np.float32(tile.unit) + np.float32(tile.origin) + np.sqrt(np.maximum(1 - said[:, 4:], 0)) * grain
    return Patch(rows, columns, values, said[:, 3])
