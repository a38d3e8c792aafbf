"""The default scratch detector: strip projections, a network that classifies each line, and pooling over frames.

As in Joyeux's paper, a scratch is a ridge that holds down the strips and persists along a smooth track. In place
of its rules, a network weighs a line's profile, where it ends, and how it moves against the scene and the gate.
No one of these decides: a scanner's weave moves scratch and picture together.
"""

from __future__ import annotations

import numpy as np

from wetgate.models import shipped
from wetgate.scratches.band import bands
from wetgate.scratches.candidates import RUN_SCORE, candidates
from wetgate.scratches.line import Detector, Line
from wetgate.scratches.pooling import REACH, SUREST, UNSEEN, Sighting, decide
from wetgate.scratches.spanning import spanning
from wetgate.scratches.strips import STRIPS, Strips
from wetgate.scratches.tracing import LINE_ODDS, traces
from wetgate.timeline.scene import Scene

LEAST_ROWS = 48  # of the sketch: in fewer, grain alone makes lines
BORDER = 2.5  # pixels of the sketch: a line this near the side of the picture is the gate's own edge


def observe(scene: Scene) -> Sighting:
    height, step, area, lines = scene.frame.height, scene.sketch.step, scene.picture.area, list[Line]()
    if scene.sketch.shape[0] < LEAST_ROWS:
        return lines, scene.frame.width
    strips = Strips.of(scene)
    tracks, runs = candidates(strips, scene.sketch.shape[0])
    if not len(tracks):
        return lines, scene.frame.width
    output = shipped("scratch")(bands(strips, tracks, runs))
    odds = output[:, LINE_ODDS, 0] + spanning(strips.luma, tracks, runs, scene.sketch.shape[0])
    scores = runs[:, RUN_SCORE].tolist()
    surest = np.argsort(-odds, kind="stable")[: np.count_nonzero(odds > UNSEEN)]
    earlier = bool(scene.neighbours) and scene.neighbours[0].offset < 0
    motion = strips.motions[0] if earlier else np.zeros((STRIPS, 1, 2), np.float32)
    shifts = np.sort(motion[::4, ::2, 0], axis=None)
    common = {"camera_shift": step * float(shifts[len(shifts) // 2]), "step": step}
    heights = np.arange(1 - height, height, 2, dtype=np.float32) / height
    for i, first, last, middle, slope, bow, width, bright, length, across in traces(
        output, surest, tracks, motion
    ).tolist():
        top, bottom = int(first) * height // STRIPS, -(-(int(last) + 1) * height // STRIPS)
        down = heights[top:bottom]
        centres = (step * bow * down + step * slope) * down + ((middle + 0.5) * step - 0.5)
        if area.left + BORDER * step < centres[len(centres) // 2] < area.right - 1 - BORDER * step:
            features = {"odds": min(float(odds[int(i)]), SUREST), "ridge": scores[int(i)], "length": length}
            features |= {"width": step * width, "scene_shift": step * across, **common}
            lines.append(Line(top, centres, step * width, bool(bright), features=features))
    return lines, scene.frame.width


DETECTOR = Detector(observe, decide, REACH)
