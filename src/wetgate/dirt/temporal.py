"""Pastes the mean of the two nearest pictures over the dirt, as if it were opaque.

This is the kind of remover that Elgharib argues against (section 2.1), on the same block matching as
`btbr-t`, so that the two can be compared. A still is given to `haindl`.
"""

from __future__ import annotations

import numpy as np

from wetgate.dirt import haindl
from wetgate.dirt.estimates import estimates
from wetgate.dirt.speck import Speck
from wetgate.fill.matting import Layers
from wetgate.repair import Patch
from wetgate.timeline.scene import Scene

MIDDLE = 4  # of 3x3 pixels


def remove(scene: Scene, speck: Speck) -> Patch:
    if not scene.neighbours:
        return haindl.remove(scene, speck)
    found = estimates(scene, speck)
    picture = found.compensated[:, :, MIDDLE].mean(1)
    return found.site.patch(Layers(np.ones(len(picture)), picture, np.zeros(len(picture))))
