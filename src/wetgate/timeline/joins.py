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
    change = cv2.subtract(later.luma[::4], earlier.luma[::4])
    if cv2.meanStdDev(change)[1][0, 0] > REPEAT_NOISE * later.contrast:
        return False
    spots = np.abs(cv2.blur(cv2.subtract(later.luma, earlier.luma), (3, 3)))
    details = (cv2.morphologyEx(each.luma, cv2.MORPH_GRADIENT, np.ones((7, 7), np.uint8)) for each in (earlier, later))
    return bool((spots - REPEAT_RINGING * np.minimum(*details)).max() < REPEAT_SPOT * later.contrast)


def motion(earlier: Sketch, later: Sketch) -> Flow | None:
    """From the earlier to the later, or None across a cut."""
    here, there = _levelled(earlier), _levelled(later)
    flow = Flow.between(here, there)
    return flow if likeness(earlier, later, flow) >= CUT_LIKENESS else None


def likeness(earlier: Sketch, later: Sketch, flow: Flow) -> float:
    """Correlation of mid-sized detail under a smoothed flow: left rough, it can bend any picture into another."""
    aligned = warp(later.thumbnail, flow.smoothed().grid)
    here, there = _detail(earlier.thumbnail, earlier), _detail(aligned, later)
    if np.mean(np.abs(here - there) > DETAIL_CHANGE) < CUT_SHARE:  # a blank picture is like itself with a blotch on it
        return 1.0
    blank = 0.002**2 * here.size
    return float(
        (np.vdot(here, there) + blank) / np.sqrt((np.vdot(here, here) + blank) * (np.vdot(there, there) + blank))
    )


def _detail(thumbnail: Array, sketch: Sketch) -> Array:
    small = cv2.pyrDown(cv2.pyrDown(thumbnail))
    detail = (small - cv2.blur(small, (9, 9))) / sketch.contrast
    grain = 0.25 * sketch.grain / sketch.contrast
    return np.clip(detail - np.clip(detail, -grain, grain), -0.05, 0.05)  # no one bright object decides


def _levelled(sketch: Sketch) -> Array:
    """uint8 with the mean at mid-grey, which takes out most flicker before motion is sought."""
    mean, spread = (float(each[0, 0]) for each in cv2.meanStdDev(sketch.thumbnail))
    reach = max(3.3 * spread, sketch.contrast / 2)
    return cv2.addWeighted(
        sketch.thumbnail, 127 / reach, sketch.thumbnail, 0, 128 - 127 * mean / reach, dtype=cv2.CV_8U
    )
