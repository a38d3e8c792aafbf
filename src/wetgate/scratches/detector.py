"""The default scratch detector: strip projections, a network that classifies each line, and pooling over frames.

As in Joyeux's paper, a scratch is a ridge that holds down the strips and persists along a smooth track. In place
of its rules, a network weighs a line's profile, where it ends, and how it moves against the scene and the gate.
No one of these decides: a scanner's weave moves scratch and picture together.
"""

from __future__ import annotations

import numpy as np

from wetgate.findings.line import Detector, Line
from wetgate.models.networks import shipped
from wetgate.scratches.full_height_prior import full_height_odds
from wetgate.scratches.network_input import network_input
from wetgate.scratches.network_output import LINE_ODDS, decode_lines
from wetgate.scratches.projection import STRIPS, Strips
from wetgate.scratches.proposals import RUN_SCORE, propose_lines
from wetgate.scratches.tracking import MISSED_ODDS, MOST_ODDS, REACH, Detections, decide
from wetgate.timeline.window import TemporalWindow

LEAST_ROWS = 48  # of the proxy: in fewer, grain alone makes lines
BORDER = 2.5  # pixels of the proxy: a line this near the side of the picture is the gate's own edge


def observe(window: TemporalWindow) -> Detections:
    height, step, area, lines = window.frame.height, window.proxy.step, window.picture.area, list[Line]()
    if window.proxy.shape[0] < LEAST_ROWS:
        return lines, window.frame.width
    strips = Strips.of(window)
    tracks, runs = propose_lines(strips, window.proxy.shape[0])
    if not len(tracks):
        return lines, window.frame.width
    output = shipped("scratch")(network_input(strips, tracks, runs))
    prior = full_height_odds(strips.luma, tracks, runs, window.proxy.shape[0])
    odds = output[:, LINE_ODDS, 0] + prior
    scores = runs[:, RUN_SCORE].tolist()
    surest = np.argsort(-odds, kind="stable")[: np.count_nonzero(odds > MISSED_ODDS)]
    earlier = bool(window.neighbours) and window.neighbours[0].offset < 0
    motion = strips.motions[0] if earlier else np.zeros((STRIPS, 1, 2), np.float32)
    shifts = np.sort(motion[::4, ::2, 0], axis=None)
    common = {"camera_shift": step * float(shifts[len(shifts) // 2]), "step": step}
    heights = np.arange(1 - height, height, 2, dtype=np.float32) / height
    for i, first, last, middle, slope, bow, width, bright, length, across in decode_lines(
        output, surest, tracks, motion
    ).tolist():
        top, bottom = int(first) * height // STRIPS, -(-(int(last) + 1) * height // STRIPS)
        down = heights[top:bottom]
        centres = (step * bow * down + step * slope) * down + ((middle + 0.5) * step - 0.5)
        if area.left + BORDER * step < centres[len(centres) // 2] < area.right - 1 - BORDER * step:
            features = {"odds": min(float(odds[int(i)]), MOST_ODDS), "ridge": scores[int(i)], "length": length}
            features |= {"width": step * width, "scene_shift": step * across, "prior": float(prior[int(i)]), **common}
            lines.append(Line(top, centres, step * width, bool(bright), features=features))
    return lines, window.frame.width


DETECTOR = Detector(observe, decide, REACH)
