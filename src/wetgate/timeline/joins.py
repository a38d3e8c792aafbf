"""What joins two frames that follow each other: a repeat, a cut, or motion."""

from __future__ import annotations

import cv2
import numpy as np

from wetgate.motion.flow import Flow, warp
from wetgate.repair import Array
from wetgate.timeline.sketch import Sketch

REPEAT_NOISE = 0.014  # of the contrast: copies differ only by a codec's noise, of less deviation than this
REPEAT_SPOT = 0.05  # of the contrast: copies have no spot that differs by more,
REPEAT_RINGING = 0.45  # beyond this share of the detail that both show there, where a codec errs most
CUT_SHARE, DETAIL_CHANGE = 0.12, 0.012  # a cut changes the detail over this share of the frame, by this of the contrast
CUT_LIKENESS = 0.55  # correlation of local detail, once aligned, below which the shot has changed


def repeats(earlier: Sketch, later: Sketch) -> bool:
    """Whether both show the same frame of film: the same grain, and the same dirt."""
    change = cv2.subtract(later.luma[::8], earlier.luma[::8])
    if cv2.meanStdDev(change)[1][0, 0] > REPEAT_NOISE * later.contrast:
        return False
    spots = np.abs(cv2.blur(cv2.subtract(later.luma, earlier.luma), (3, 3)))
    details = (cv2.morphologyEx(each.luma, cv2.MORPH_GRADIENT, np.ones((7, 7), np.uint8)) for each in (earlier, later))
    return bool((spots - REPEAT_RINGING * np.minimum(*details)).max() < REPEAT_SPOT * later.contrast)


def motion(earlier: Sketch, later: Sketch) -> tuple[Flow, Flow] | tuple[None, None]:
    """From the later to the earlier, then the other way. There is none across a cut."""
    onward = Flow.between(earlier.pyramid, later.pyramid)
    if likeness(earlier, later, onward) < CUT_LIKENESS:
        return None, None
    return Flow.between(later.pyramid, earlier.pyramid), onward


def likeness(earlier: Sketch, later: Sketch, flow: Flow) -> float:
    """Correlation of mid-sized detail under a smoothed flow: left rough, it can bend any picture into another."""
    aligned = warp(later.stamp, flow.smoothed.grid, cv2.INTER_CUBIC)
    here, there = _detail(earlier.stamp, earlier), _detail(aligned, later)
    if np.mean(np.abs(here - there) > DETAIL_CHANGE) < CUT_SHARE:  # a blank picture is like itself with a blotch on it
        return 1.0
    blank = 0.002**2 * here.size
    return float(
        (np.vdot(here, there) + blank) / np.sqrt((np.vdot(here, here) + blank) * (np.vdot(there, there) + blank))
    )


def _detail(stamp: Array, sketch: Sketch) -> Array:
    detail = (stamp - cv2.blur(stamp, (9, 9))) / sketch.contrast
    grain = 0.25 * sketch.grain / sketch.contrast
    return np.clip(detail - np.clip(detail, -grain, grain), -0.05, 0.05)  # no one bright object decides
