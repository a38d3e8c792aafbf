"""Pastes the mean of the two nearest pictures over the dirt, as if it were opaque.

This is the kind of remover that Elgharib argues against (section 2.1), on the same block matching as
`btbr-t`, so that the two can be compared. A still is given to `haindl`.
"""

from __future__ import annotations

import numpy as np

from wetgate.findings.speck import Speck
from wetgate.image.repair import Patch
from wetgate.papers.elgharib.matting import Layers
from wetgate.papers.elgharib.speck_estimates import estimates
from wetgate.papers.haindl import dirt_remover as haindl
from wetgate.timeline.window import TemporalWindow

MIDDLE = 4  # of 3x3 pixels


def remove(window: TemporalWindow, speck: Speck) -> Patch:
    if not window.neighbours:
        return haindl.remove(window, speck)
    found = estimates(window, speck)
    picture = found.compensated[:, :, MIDDLE].mean(1)
    return found.site.patch(Layers(np.ones(len(picture)), picture, np.zeros(len(picture))))
