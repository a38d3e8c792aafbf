"""Turns the network's output for each strip of a candidate into a line: its extent, track, width and polarity."""

from __future__ import annotations

import numpy as np

from wetgate._compiled.kernels import STEADY, kernel
from wetgate.array import Array
from wetgate.scratches.projection import CELL, STRIPS

PRESENT = 0.6  # probability from which a strip is taken to be scratched
LEAST_STRIPS = 6
OUTLIER_SCALE = 0.4  # pixels of the proxy: a crest this far from the curve counts half
STIFFNESS = 0.3  # strips' worth of evidence that a line is straight
SAME, SHARED = 0.5, 0.6  # two lines are one within this share of a width, over this share of the doubtful one's strips
TRACE = CANDIDATE, FIRST, LAST, MIDDLE, SLOPE, BOW, WIDTH, BRIGHT, LENGTH, ACROSS = tuple(range(10))
LINE_ODDS, STRIP_ODDS, CREST_OFFSET, LOG_WIDTH, BRIGHTNESS = range(5)  # the network's outputs for each strip


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def decode_lines(output: Array, order: Array, tracks: Array, motion: Array) -> Array:
    """A row of TRACE for each candidate in `order` that is a line, and no duplicate of one before it.

    The track is a parabola in the proxy's columns, over heights from -1 to 1. ACROSS is the scene's motion there.
    """
    found, curves, count = np.zeros((len(order), len(TRACE))), np.empty((len(order), STRIPS)), 0
    heights, probabilities = (2 * np.arange(STRIPS) + 1) / STRIPS - 1, np.empty(STRIPS)
    for i in order:
        first, last, shown, width, bright, across = STRIPS, 0, 0, 0.0, 0.0, 0.0
        for s in range(STRIPS):
            probabilities[s] = 1 / (1 + np.exp(-max(output[i, STRIP_ODDS, s], -20)))
            if probabilities[s] > PRESENT:
                first, last, shown = min(first, s), s, shown + 1
                width, bright = width + output[i, LOG_WIDTH, s], bright + output[i, BRIGHTNESS, s]
                across += motion[s, min(max(int(tracks[i, s]) // CELL, 0), motion.shape[1] - 1), 0]
        if shown < LEAST_STRIPS:
            continue
        trace, curve = found[count], curves[count]
        for iteration in range(2):
            n = h1 = h2 = h3 = h4 = x0 = x1 = x2 = 0.0
            for s in range(first, last + 1):
                h, x = heights[s], tracks[i, s] + output[i, CREST_OFFSET, s]
                w = probabilities[s] ** 2 / (1 + ((x - curve[s]) / OUTLIER_SCALE) ** 2 if iteration else 1)
                n, h1, h2, h3, h4 = n + w, h1 + w * h, h2 + w * h**2, h3 + w * h**3, h4 + w * h**4
                x0, x1, x2 = x0 + w * x, x1 + w * x * h, x2 + w * x * h**2
            a, b, c = h2 - h1 * h1 / n, h3 - h1 * h2 / n, h4 - h2 * h2 / n + STIFFNESS
            p, q = x1 - x0 * h1 / n, x2 - x0 * h2 / n
            trace[SLOPE], trace[BOW] = (p * c - q * b) / (a * c - b * b), (q * a - p * b) / (a * c - b * b)
            trace[MIDDLE] = (x0 - trace[SLOPE] * h1 - trace[BOW] * h2) / n
            for s in range(STRIPS):
                curve[s] = trace[MIDDLE] + heights[s] * (trace[SLOPE] + heights[s] * trace[BOW])
        trace[CANDIDATE], trace[FIRST], trace[LAST], trace[WIDTH] = i, first, last, np.exp(width / shown)
        trace[BRIGHT], trace[LENGTH], trace[ACROSS] = bright > 0, shown / STRIPS, across / shown
        covered = 0
        for other in range(count):
            near, limit = 0, max(SAME * found[other, WIDTH], 1)
            for s in range(max(first, int(found[other, FIRST])), min(last, int(found[other, LAST])) + 1):
                near += abs(curves[other, s] - curve[s]) < limit
            covered = max(covered, near)
        count += int(covered < SHARED * (last + 1 - first))
    return found[:count]
