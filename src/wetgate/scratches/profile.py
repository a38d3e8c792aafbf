"""Fits a scratch as a semi-transparent layer, G = aF + (1 - a)I, whose opacity is a profile carried down a track.

The fit is on horizontal slopes, with Cauchy weights. A picture's slopes are mostly near zero and now and then
large, so it drops out, where it would bias a fit to the tones. Strength and position vary smoothly down the
frame; the profile and the layer's colour F are the same on every row.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import numpy as np
from numba import njit

from wetgate.kernels import STEADY
from wetgate.repair import Array

SHAPES = 4  # beside the bell: a flat top, near side lobes, far side lobes, and lopsided lobes
LOCAL = 3 + SHAPES + 3  # what one group of rows depends on: strength, crest, log width, the shapes, the colour
GROUPS_PER_KNOT = 3
BENDS = 8  # knots of the crest's track
ROUNDS = 5
EVIDENCE = 0.4  # worth of one slope against an independent one: picture repeats from row to row
STRENGTH_DRIFT = 0.1  # of the strength: its usual change from one knot to the next
RAGGED = 0.12  # opacity: a fainter line drifts as much as one of this strength
LOOSENESS = 10  # extra drift on the first round, so that the fit can find a break before it settles
CREST_DRIFT, CREST_BEND = 1.0, 0.2  # pixels of the sketch: how far the detector's track is usually off, and bent
WIDTH_DOUBT = 0.2  # of the log of the detector's width
SHAPE_DOUBT = np.array([0.15, 0.08, 0.08, 0.05])
COLOUR_DOUBT = 0.12  # of the contrast
MEASURED = 0.2  # of the usual drifts: what is left to a line whose strength and track come from infrared
LAG = 0.7  # deviations of the profile over which a slope is taken
WIDTH_TO_SIGMA = 1 / 2.355


@dataclass(frozen=True)
class Layer:
    """A scratch over groups of rows."""

    strength: Array  # (groups,) the opacity at the crest
    shift: Array  # (groups,) of the crest from where it was said to be
    sigma: float
    shapes: Array  # (SHAPES,)
    colour: Array  # (3,) F; grey film uses the first

    def profile(self, distance: Array) -> Array:
        """At float32 distances from the crest, in pixels."""
        table = _curves(self.shapes)[0]
        places = np.clip(distance * np.float32(_STEPS / self.sigma) + np.float32(len(table) / 2), 0, len(table) - 1)
        return table.astype(np.float32)[places.astype(np.int32)]


_STEPS = 64  # of the tables below, in each deviation
_U = np.arange(-6 * _STEPS, 6 * _STEPS + 1) / _STEPS
_BELL, _NEAR, _FAR = (np.exp(-((np.abs(_U) - place) ** 2) / 2) for place in (0, 2, 3))
_BASIS = np.stack([np.exp(-(_U**4) / 2) - _BELL, _NEAR, _FAR, np.tanh(_U**3 / 8) * _NEAR]) * np.clip(
    6 - np.abs(_U), 0, 1
)
_SLOPES = np.gradient(np.vstack([_BELL, _BASIS]), 1 / _STEPS, axis=1)


def _curves(shapes: Array) -> tuple[Array, Array]:
    """The profile and its slope."""
    return _BELL + shapes @ _BASIS, _SLOPES[0] + shapes @ _SLOPES[1:]


def fit(
    sections: Array,
    crests: Array,
    blurs: Array,
    width: float,
    tones: tuple[float, float],
    step: int,
    known: Array | None = None,
) -> Layer:
    """`sections` (groups, columns, channels) are means over groups of rows; `crests` (groups,) say where in each the
    crest should be, and `blurs` its variance within the group. `tones` are the picture's black and white.

    `known` (groups,) is the strength against its usual, if that was measured. The layer's is then a factor on it."""
    groups, contrast = len(sections), tones[1] - tones[0]
    behind = (sections[:, :2].mean(1) + sections[:, -2:].mean(1)) / 2
    sigma, shapes = width * WIDTH_TO_SIGMA, np.zeros(SHAPES)
    lag = max(1, round(LAG * sigma))
    strength, colour = _first_guess(sections, crests, behind, sigma, tones)
    spread, knots = _spread(groups), _spread(groups).shape[2] - BENDS - (LOCAL - 2)
    freedom = 1.0 if known is None else MEASURED
    if known is not None:
        spread = spread.copy()
        spread[:, 0] *= known[:, None]
    start = np.concatenate([np.full(knots, strength), np.zeros(BENDS), [np.log(sigma)], shapes, colour])
    doubts = np.concatenate(
        [
            np.full(knots, 3.0),
            np.full(BENDS, CREST_DRIFT * step * freedom),
            [WIDTH_DOUBT],
            SHAPE_DOUBT,
            [COLOUR_DOUBT * contrast] * 3,
        ]
    )
    steps, bends = (
        np.diff(np.eye(len(start))[:knots], axis=0),
        np.diff(np.eye(len(start))[knots : knots + BENDS], 2, axis=0),
    )
    fixed = bends.T @ bends / (CREST_BEND * step) ** 2
    guess, flat = start.copy(), spread.reshape(-1, len(start))
    for turn in range(ROUNDS):
        local = spread @ guess
        normal, gradient = _equations(
            sections, behind, crests, blurs, local, *_curves(local[0, 3 : 3 + SHAPES]), _BASIS, lag, 2e-3 * contrast
        )
        drift = freedom * STRENGTH_DRIFT * (1 + LOOSENESS / 4**turn) * max(np.abs(guess[:knots]).mean(), RAGGED)
        smooth = fixed + steps.T @ (steps / (drift * np.hypot(drift, steps @ guess))[:, None])  # a break costs little
        system = EVIDENCE * flat.T @ (normal @ spread).reshape(flat.shape) + smooth + np.diag(doubts**-2)
        move = np.linalg.solve(
            system, EVIDENCE * gradient.ravel() @ flat - smooth @ guess - (guess - start) / doubts**2
        )
        guess += move / max(1, np.abs(move[knots : knots + BENDS]).max() / sigma, abs(move[knots + BENDS]) / 0.3)
    local = _spread(groups) @ guess
    return Layer(np.clip(local[:, 0], 0, 1.2), local[:, 1], float(np.exp(local[0, 2])), local[0, 3:-3], local[0, -3:])


def _first_guess(
    sections: Array, crests: Array, behind: Array, sigma: float, tones: tuple[float, float]
) -> tuple[float, Array]:
    """The least opaque layer, of a colour that film can have, that gives the line its height."""
    rows, middle, side = np.arange(len(sections)), np.rint(crests).astype(int), int(2 * sigma + 1)
    sides = (sections[rows, middle - side] + sections[rows, middle + side]) / 2
    height, tone = np.median(sections[rows, middle] - sides, 0), np.median(behind, 0)
    room = np.maximum(
        np.where(height > 0, max(tones[1], 0.97) - tone, tone - min(tones[0], 0.03)), 0.05 * (tones[1] - tones[0])
    )
    strength = float(np.clip((np.abs(height) / room).max(), 0.01, 1))
    return strength, np.resize(tone + height / strength, 3)


@cache
def _spread(groups: int) -> Array:
    """(groups, LOCAL, unknowns): how each group's own values follow from the unknowns."""
    knots = groups // GROUPS_PER_KNOT + 2
    spread = np.zeros((groups, LOCAL, knots + BENDS + LOCAL - 2))
    for row, (first, count) in enumerate(((0, knots), (knots, BENDS))):
        places = np.linspace(0, count - 1, groups)[:, None]
        spread[:, row, first : first + count] = np.maximum(1 - np.abs(places - np.arange(count)), 0)
    spread[:, 2:, knots + BENDS :] = np.eye(LOCAL - 2)
    return spread


@njit(cache=True, nogil=True, fastmath=STEADY)
def _equations(
    sections: Array,
    behind: Array,
    crests: Array,
    blurs: Array,
    local: Array,
    curve: Array,
    slope: Array,
    basis: Array,
    lag: int,
    calm: float,
) -> tuple[Array, Array]:
    """Each group's weighted normal equations for a Gauss-Newton step in its LOCAL values."""
    groups, columns, channels = sections.shape
    count, geometric = columns - lag, 3 + SHAPES
    normal, gradient = np.zeros((groups, LOCAL, LOCAL)), np.zeros((groups, LOCAL))
    terms, residuals, weights = np.empty((geometric, columns)), np.empty((channels, count)), np.empty(count)
    for g in range(groups):
        strength, own = local[g, 0], np.exp(local[g, 2])
        sigma = np.sqrt(own**2 + blurs[g])
        height = own / sigma
        for x in range(columns):  # the opacity's derivatives; the first, times the strength, is the opacity
            u = (x - crests[g] - local[g, 1]) / sigma
            i = min(max(int(u * _STEPS + len(curve) / 2), 0), len(curve) - 1)
            terms[0, x] = height * curve[i]
            terms[1, x] = -strength * height * slope[i] / sigma
            terms[2, x] = -strength * height * slope[i] * u
            for k in range(SHAPES):
                terms[3 + k, x] = strength * height * basis[k, i]
        for k in range(geometric):
            for x in range(count):
                terms[k, x] = terms[k, x + lag] - terms[k, x]
        weights[:] = 0
        for c in range(channels):
            pull, trend = strength * (local[g, geometric + c] - behind[g, c]), 0.0
            for x in range(count):
                residuals[c, x] = sections[g, x + lag, c] - sections[g, x, c] - pull * terms[0, x]
                trend += residuals[c, x] / count
            for x in range(count):
                residuals[c, x] -= trend / 2
                weights[x] += residuals[c, x] ** 2 / channels
        typical = 0.0
        for x in range(count):
            typical += np.sqrt(weights[x]) / count
        for x in range(count):  # channels share their picture and most of their grain, so together they count as one
            weights[x] = 3 / (2 * (typical**2 + calm**2) + weights[x]) / channels / lag
        for k in range(geometric):
            for j in range(k + 1):
                product = 0.0
                for x in range(count):
                    product += weights[x] * terms[k, x] * terms[j, x]
                for c in range(channels):
                    gap = local[g, geometric + c] - behind[g, c]
                    normal[g, k, j] += gap * gap * product
                    if j == 0:
                        normal[g, geometric + c, k] = gap * strength * product
                    if k == 0:
                        normal[g, geometric + c, geometric + c] = strength * strength * product
            for c in range(channels):
                product = 0.0
                for x in range(count):
                    product += weights[x] * terms[k, x] * residuals[c, x]
                gradient[g, k] += (local[g, geometric + c] - behind[g, c]) * product
                if k == 0:
                    gradient[g, geometric + c] = strength * product
        for k in range(LOCAL):
            for j in range(k):
                normal[g, j, k] = normal[g, k, j]
    return normal, gradient
