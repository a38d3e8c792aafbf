"""Flags pixels that differ from both motion-compensated neighbours by more than a threshold, in the same direction.

This is the spike detection index with polarity, as Elgharib uses it to start his removers (sections 2.4 and 4.3).

Departures:
- It runs on the timeline's proxies, with their flow and flicker. At a shot's ends the two nearest
  pictures both lie on one side.
- The threshold has `srod`'s floor. Flagged pixels become specks as they do there, with the same cap on their number.
"""

from __future__ import annotations

import numpy as np

from wetgate.array import Array
from wetgate.findings.components import in_frame, objects
from wetgate.findings.speck import Speck
from wetgate.papers.rank_difference import in_view, rank_difference, threshold
from wetgate.timeline.window import TemporalWindow

THRESHOLD = 22.5 / 255  # of the contrast: the highest of the paper's


def response(window: TemporalWindow) -> Array:
    """Signed, over the proxy. With under two neighbours there is no telling which picture has the dirt."""
    if len(window.neighbours) < 2:
        return np.zeros_like(window.proxy.luma)
    others = [each.aligned_luma() for each in window.neighbours[:2]]
    return rank_difference(window.proxy.luma, others, 0) * in_view(window)


def detect(window: TemporalWindow) -> list[Speck]:
    return [in_frame(speck, window) for speck in objects(response(window), threshold(window.proxy, THRESHOLD))]
