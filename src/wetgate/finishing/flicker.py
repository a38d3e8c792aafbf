"""Measures how each colour's brightness changes from picture to picture, and parts the flicker from the light.

The logarithm of a colour `v` changes by `surface(x, y) + curve * (v - 1/2) + lift / v`: a gain that varies smoothly
over the picture, as in van Roosmalen's model, with terms for the highlights and the shadows. A *change* is those
coefficients, (TERMS, channels). It is fitted to aligned cells, robustly, so that what moves is left out.
"""

from __future__ import annotations

from functools import cache

import cv2
import numpy as np
from scipy.ndimage import median_filter

from wetgate.array import Array
from wetgate.finishing.trend import NORMAL_SPREAD, Smoothing, deviation, stretches, unrest

DEGREE = 6  # of the surface
POWERS = [(x, total - x) for total in range(DEGREE + 1) for x in range(total + 1)]
CURVE, LIFT, TERMS = len(POWERS), len(POWERS) + 1, len(POWERS) + 2
DARKEST = 0.02  # a value below this has no logarithm worth taking
CLIPPED = 0.97  # of white: anything brighter may have been clipped, and then does not flicker
NOISE = 0.0008  # in the value of a cell, at least
SLIP = 0.06  # of a cell: how far two may be out of line
SPREADS = np.array([1, *(0.03 / sum(powers) for powers in POWERS[1:]), 0.02, 0.003])  # what each is expected to be
CELLS_TO_A_SAMPLE = 6  # the errors of cells side by side are alike

SMOOTHING = Smoothing(order=2, period=56, stiffness=80)
FLICKER = 0.01, 0.07  # the least and the most that the logarithm's deviation is taken to be
PULSE = 25  # pictures: the slowest flicker that counts in that
FLASH = 0.42  # any change of more is the scene's, as lightning is
LAMP, LAMP_DEVIATIONS = 0.08, 3  # and so is one of more than both of these, if it lasts
LONGEST_FLASH = 8  # pictures: fewer than this beside such a change are left as they are
STEADY_LIGHT = 1.5  # deviations: a trend that varies less is only the chance drift of the flicker
MOST_DEVIATIONS = 5  # of a correction


def change(earlier: Array, later: Array, white: float) -> tuple[Array, float]:
    """Between aligned (h, w, channels) cells, NaN where unseen; and the typical misfit, as a share of the contrast."""
    channels = later.shape[2]
    seen = np.isfinite(earlier).all(2).ravel()
    if seen.sum() < 2 * TERMS:
        return np.zeros((TERMS, channels)), 0.0
    brightness = later.mean(2)
    steepness = np.hypot(*np.gradient(brightness)).ravel()[seen]
    before, after = (np.maximum(each.reshape(-1, channels)[seen].T, DARKEST) for each in (earlier, later))
    tones = np.sqrt(before * after)
    terms = np.empty((*tones.shape, TERMS), np.float32)
    terms[..., :CURVE], terms[..., CURVE], terms[..., LIFT] = surfaces(*brightness.shape)[seen], tones - 0.5, 1 / tones
    terms *= tones[..., None]  # noise is about the same at any tone, and not in proportion to it
    wanted = np.log(after / before) * tones
    usable = (np.maximum(before, after) < CLIPPED * white) & (np.minimum(before, after) > DARKEST)
    found = np.zeros((channels, TERMS, 1), np.float32)
    found[:, 0, 0] = np.median(wanted / tones, 1)
    for _ in range(5):
        errors = np.abs(wanted - (terms @ found)[..., 0]).mean(0)
        noise = np.square(max(NOISE, 2.5 * np.quantile(errors, 0.3))) + np.square(SLIP * steepness)
        weights = usable / (CELLS_TO_A_SAMPLE * noise * np.square(1 + np.square(errors) / (4 * noise)))
        weighted = terms.swapaxes(1, 2) * weights[:, None].astype(np.float32)
        found = np.linalg.solve(weighted @ terms + np.diag(SPREADS**-2), weighted @ wanted[..., None])
        found = found.astype(np.float32)
    return found[..., 0].T, float(np.median(errors) / max(brightness.std(), DARKEST))


@cache
def surfaces(height: int, width: int) -> Array:
    """(height * width, len(POWERS)): Legendre's polynomials at the middle of each cell."""
    down, across = (np.polynomial.legendre.legvander((2 * np.arange(n) + 1) / n - 1, DEGREE) for n in (height, width))
    return np.stack([np.outer(down[:, y], across[:, x]).ravel() for x, y in POWERS], 1)


def flicker(changes: Array, levels: Array) -> Array:
    """(n, TERMS, channels): what to take out of each picture of a shot, from the changes that lead to each.

    `levels` (n,) are those changes over the whole picture, in the logarithm.
    """
    quick, series = deviation(np.diff(levels[1:])), np.cumsum(levels)
    slow = NORMAL_SPREAD * np.median(np.abs(series - median_filter(series, PULSE, mode="nearest")))
    noise, found = np.clip(max(quick, slow), *FLICKER), np.zeros(changes.shape, np.float32)
    lasting = np.abs(np.diff(median_filter(series, 2 * LONGEST_FLASH + 1, mode="nearest"), prepend=series[0]))
    fading = np.abs(median_filter(levels, LONGEST_FLASH + 1, mode="mirror"))
    lamps = np.minimum(np.abs(levels), lasting) - fading > max(LAMP, LAMP_DEVIATIONS * noise)
    for part in stretches(~lamps & (np.abs(levels) < FLASH)):
        whole = part == slice(0, len(levels))
        if part.stop - part.start >= (3 if whole else LONGEST_FLASH):
            steps = np.column_stack([levels[part], changes[part].reshape(part.stop - part.start, -1)])[1:]
            rest = unrest(np.diff(steps, axis=0).astype(float), SMOOTHING, noise)
            trend = series[part] - rest[:, 0]
            if np.ptp(trend) < STEADY_LIGHT * noise:
                rest[:, 1 : 1 + changes.shape[2]] += (trend - trend.mean())[:, None]  # in each colour's overall gain
            rest /= np.maximum(1, np.abs(rest[:, :1]) / (MOST_DEVIATIONS * noise))
            found[part] = rest[:, 1:].reshape(found[part].shape)
    return found


def level(change: Array, cells: Array) -> float:
    """What a change does to the logarithm of the mean of these cells."""
    tones = np.maximum(cells.reshape(-1, cells.shape[2]), DARKEST)
    logarithms = surfaces(*cells.shape[:2]) @ change[:CURVE] + change[CURVE] * (tones - 0.5) + change[LIFT] / tones
    return float((logarithms * tones).sum() / tones.sum())


def gains(flicker: Array, height: int, width: int) -> Array:
    """(height, width, channels) float32, that undo its surface."""
    return cv2.exp(-surfaces(height, width) @ flicker[:CURVE]).reshape(height, width, -1).astype(np.float32)
