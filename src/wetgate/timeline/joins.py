"""What joins two frames that follow each other: a repeat, a cut, or motion."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from wetgate.array import Array
from wetgate.motion.flow import Flow, warp
from wetgate.timeline.proxy import Proxy

REPEAT_NOISE = 0.014  # of the contrast: copies differ only by a codec's noise, of less deviation than this
REPEAT_SPOT = 0.05  # of the contrast: copies have no spot that differs by more,
REPEAT_RINGING = 0.45  # beyond this share of the detail that both show there, where a codec errs most
SHARED_GRAIN = 0.5  # correlation of the finest detail in the calmest blocks: copies keep more, even through a codec
CALM_SHARE = 0.25  # of the blocks
GRAIN_BLOCK = 16  # pixels of the proxy
CUT_SHARE, DETAIL_CHANGE = 0.12, 0.012  # a cut changes the detail over this share of the frame, by this of the contrast
CUT_LIKENESS = 0.55  # correlation of local detail, once aligned, below which the shot has changed


class GrainChange(NamedTuple):
    """How the finest detail differs between two frames."""

    deviation: float  # of the difference, in a typical block, as a share of the contrast
    correlation: float  # in the calmest blocks, where that detail is mostly grain

    @classmethod
    def between(cls, earlier: Proxy, later: Proxy) -> GrainChange:
        lumas = (each.luma[later.area.slices] for each in (earlier, later))
        here, there = (luma - cv2.blur(luma, (3, 3)) for luma in lumas)
        blocks = [max(1, side // GRAIN_BLOCK) for side in here.shape[::-1]]
        energy, change = (
            cv2.resize(each, blocks, interpolation=cv2.INTER_AREA).ravel()
            for each in (here * here + there * there, np.square(here - there))
        )
        live = energy > (1e-5 * later.contrast) ** 2  # clipped tones have no grain to compare
        if not live.any():
            return cls(0.0, 1.0)
        energy, change = energy[live], change[live]
        calm = energy <= np.quantile(energy, CALM_SHARE)
        deviation = float(np.sqrt(np.median(change))) / later.contrast
        return cls(deviation, 1 - float(np.median(change[calm] / energy[calm])))


def repeats(earlier: Proxy, later: Proxy) -> bool:
    """Whether both show the same frame of film, as far as the two alone can tell: the same grain, and the same dirt."""
    change = cv2.subtract(later.luma[::8], earlier.luma[::8])
    if cv2.meanStdDev(change)[1][0, 0] > REPEAT_NOISE * later.contrast:
        return False
    spots = np.abs(cv2.blur(cv2.subtract(later.luma, earlier.luma), (3, 3)))
    details = (cv2.morphologyEx(each.luma, cv2.MORPH_GRADIENT, np.ones((7, 7), np.uint8)) for each in (earlier, later))
    if (spots - REPEAT_RINGING * np.minimum(*details)).max() >= REPEAT_SPOT * later.contrast:
        return False
    return GrainChange.between(earlier, later).correlation > SHARED_GRAIN


def motion(earlier: Proxy, later: Proxy) -> tuple[Flow, Flow] | tuple[None, None]:
    """From the later to the earlier, then the other way. There is none across a cut."""
    onward = Flow.between(earlier.pyramid, later.pyramid)
    if likeness(earlier, later, onward) < CUT_LIKENESS:
        return None, None
    return Flow.between(later.pyramid, earlier.pyramid), onward


def likeness(earlier: Proxy, later: Proxy, flow: Flow) -> float:
    """Correlation of mid-sized detail under a smoothed flow: left rough, it can bend any picture into another."""
    aligned = warp(later.small_thumbnail, flow.smoothed.grid, cv2.INTER_CUBIC)
    here, there = _detail(earlier.small_thumbnail, earlier), _detail(aligned, later)
    if np.mean(np.abs(here - there) > DETAIL_CHANGE) < CUT_SHARE:  # a blank picture is like itself with a blotch on it
        return 1.0
    blank = 0.002**2 * here.size
    return float(
        (np.vdot(here, there) + blank) / np.sqrt((np.vdot(here, here) + blank) * (np.vdot(there, there) + blank))
    )


def _detail(small_thumbnail: Array, proxy: Proxy) -> Array:
    detail = (small_thumbnail - cv2.blur(small_thumbnail, (9, 9))) / proxy.contrast
    grain = 0.25 * proxy.grain / proxy.contrast
    return np.clip(detail - np.clip(detail, -grain, grain), -0.05, 0.05)  # no one bright object decides
