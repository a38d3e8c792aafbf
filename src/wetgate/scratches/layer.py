"""Fits a scratch as a semi-transparent layer, G = aF + (1 - a)I, whose opacity is a profile carried down a track.

Strength and position vary down the frame; the profile and the layer's colour F are the same on every row. The
unknowns are the strength at each knot less its level, then the shared ones that the slices below name.
"""

from __future__ import annotations

import numpy as np
from numba import njit

from wetgate.kernels import STEADY, kernel
from wetgate.repair import Array
from wetgate.scratches.misfit import LOCAL, equations
from wetgate.scratches.profile import SHAPE_DOUBT, SHAPES, entry, tabulated
from wetgate.scratches.sections import BRIGHTEST, DARKEST, TO_RGB, first_guess, sections_of
from wetgate.scratches.unevenness import USUAL_LENGTH, likeliest, precision

GROUPS, KNOTS = 200, 64  # in the frame's height
CELL = 0.8  # deviations of the profile, across a cell of the sections
ROUNDS = 4
UNEVEN = 0.13  # of the level: the usual variation in strength
FIRST_UNEVEN = 0.2  # what the first round allows, so that it can find a break
FAINT = 0.05  # opacity: a fainter line varies as much as one of this level
MEASURED = 0.2  # of the usual doubts: what is left to a line whose strength and track come from infrared
CREST_DOUBT = np.array([1, 1, 0.15, 0.03, 0.02, 0.015])  # pixels of the sketch, in each Chebyshev term of the track
WIDTH_DOUBT = 0.2  # of the log of the detector's width
TONE_DOUBT, TINT_DOUBT = 0.03, 0.02  # of the contrast, for a black or white layer
ODD_SHAPE, ODD_COLOUR = 0.8, 0.4  # of an oddity that the line has shown: the doubt that it adds
SHORTENING, LENGTHENING = 3.0, 15.0  # log likelihood lost by moving the detector's end by the frame's height
ENDING = 2.0  # and by ending within the frame at all

BENDS = len(CREST_DOUBT)
LEVEL, BEND, WIDTH, SHAPE, COLOUR = 0, 1, 1 + BENDS, 2 + BENDS, 2 + BENDS + SHAPES  # places among the shared unknowns
SHARED = COLOUR + 3
SOURCES = np.array([0, 0, 0, *[1] * BENDS, *range(2, LOCAL)])  # the local value that two knots, then each shared, move


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def fit(
    values: Array,
    crests: Array,
    said: Array,
    measured: bool,
    sigma: float,
    black: float,
    white: float,
    step: int,
    top: int,
    height: int,
) -> tuple[Array, Array]:
    """The opacity (rows, columns) over a ribbon's values, and the layer's RGB.

    `crests` and `said` are for each row: the crest's column, and the strength against its usual, which is 0 beyond the
    line's ends. Unless that was `measured`, the ends are sought anew. The ribbon starts at row `top`
    of a frame of this `height`, whose sketch has this `step`.
    """
    tall, wide = max(1, round(height / GROUPS)), max(1, round(CELL * sigma))
    sections, contrast, freedom = sections_of(values, tall, wide), white - black, MEASURED if measured else 1.0
    groups, knots = sections.shape[2], max(2, KNOTS * len(values) // height + 1)
    places, blurs, shares = _grouped(crests, said, tall, wide)
    shown = np.flatnonzero(shares)
    first, stop = shown[0], shown[-1] + 1
    level, colour = first_guess(sections, places, first, stop, sigma / wide, black, white)
    guess, usual, doubts = np.zeros(knots + SHARED), np.zeros(SHARED), np.ones(SHARED)
    uneven, shared = guess[:knots], guess[knots:]
    shared[LEVEL] = usual[LEVEL] = level
    shared[WIDTH] = usual[WIDTH] = np.log(sigma / wide)
    shared[COLOUR], shared[COLOUR + 1], shared[COLOUR + 2], usual[COLOUR] = colour[0], colour[1], colour[2], colour[0]
    darkest, brightest = min(black, DARKEST), max(white, BRIGHTEST)
    greyness = min(abs(colour[0] - darkest), abs(colour[0] - brightest))
    headroom = brightest - white if 2 * colour[0] > black + white else black - darkest
    below, spread = _spread(groups, knots)
    edges = top == 0, top + len(values) == height
    strengths, moved, full = np.empty_like(places), np.empty_like(places), np.empty_like(places)
    prior, start, end = precision(knots, freedom * FIRST_UNEVEN * np.hypot(level, FAINT), USUAL_LENGTH), 0.0, 0.0
    for turn in range(ROUNDS):
        for g in range(groups):
            full[g] = shared[LEVEL] + spread[g, 0] * uneven[below[g]] + spread[g, 1] * uneven[below[g] + 1]
            strengths[g], moved[g] = full[g] * shares[g], places[g] + _shift(spread[g], shared)
        table = tabulated(shared[SHAPE:])
        normal = equations(sections, moved, blurs, strengths, np.exp(shared[WIDTH]), table, shared[COLOUR:], contrast)
        system, gradient = _gathered(normal, shares, below, spread, knots)
        if 0 < turn < ROUNDS - 1:
            prior = likeliest(system, gradient, uneven, freedom * UNEVEN * np.hypot(shared[LEVEL], FAINT))
        if turn and not measured:
            start, end = _ends(normal, strengths, full, shared[LEVEL], first, stop, edges)
            for g in range(groups):
                shares[g] = start <= g + 0.5 < end

        slack = 1 + 2 / 2**turn  # so that an oddity can show itself
        for k in range(BENDS):
            doubts[BEND + k] = np.hypot(slack * freedom * CREST_DOUBT[k] * step / wide, ODD_SHAPE * shared[BEND + k])
        for k in range(SHAPES):
            doubts[SHAPE + k] = np.hypot(slack * SHAPE_DOUBT[k], ODD_SHAPE * shared[SHAPE + k])
        tint, oddity = np.hypot(shared[-1], shared[-2]), np.hypot(headroom, shared[COLOUR] - usual[COLOUR])
        doubts[COLOUR] = np.hypot(TONE_DOUBT * contrast, ODD_COLOUR * np.hypot(0.6 * oddity, greyness))
        doubts[COLOUR + 1] = doubts[COLOUR + 2] = np.hypot(TINT_DOUBT * contrast, ODD_COLOUR * tint)
        doubts[WIDTH] = WIDTH_DOUBT
        move = _step(system, gradient, guess, prior, usual, doubts)
        stride = 0.0
        for k in range(BENDS):
            stride += abs(move[knots + BEND + k]) * wide / (1.5 * sigma)
        stride = max(1.0, stride, abs(move[knots + WIDTH]) / 0.3)  # the linear model holds no further
        for k in range(len(guess)):
            guess[k] += move[k] / stride

    opacity: Array = np.zeros(values.shape[:2], np.float32)
    table = tabulated(shared[SHAPE:])
    narrowness = np.float32(1 / (wide * np.exp(shared[WIDTH])))
    for y in range(len(values)):
        along, share = (
            (y + 0.5) / (groups * tall) * (knots - 1),
            said[y] if measured else start <= (y + 0.5) / tall < end,
        )
        k = int(along)
        strength = np.float32(share * max(shared[LEVEL] + uneven[k] + (along - k) * (uneven[k + 1] - uneven[k]), 0))
        crest = np.float32(crests[y] + wide * _shift(spread[y // tall], shared))
        for x in range(opacity.shape[1]):
            opacity[y, x] = min(strength * table[entry((np.float32(x) - crest) * narrowness)], np.float32(1))
    rgb = np.empty(3, np.float32)
    for c in range(3):
        rgb[c] = shared[COLOUR] + TO_RGB[c, 1] * shared[COLOUR + 1] + TO_RGB[c, 2] * shared[COLOUR + 2]
    return opacity, rgb


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def _grouped(crests: Array, said: Array, tall: int, wide: int) -> tuple[Array, Array, Array]:
    """For each group, in cells: the crest's place and its variance; and the mean of what was said of the strength."""
    places = np.empty(-(-len(crests) // tall), np.float32)
    blurs, shares = np.empty_like(places), np.empty_like(places)
    for g in range(len(places)):
        count, mean, square, share = min(tall, len(crests) - g * tall), 0.0, 0.0, 0.0
        for y in range(g * tall, g * tall + count):
            mean, square, share = mean + crests[y], square + float(crests[y]) ** 2, share + said[y]
        places[g], shares[g] = (mean / count + 0.5) / wide - 0.5, share / count
        blurs[g] = (max(square / count - (mean / count) ** 2, 0) + (wide**2 - 1) / 12) / wide**2
    return places, blurs, shares


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def _spread(groups: int, knots: int) -> tuple[Array, Array]:
    """For each group: the knot before it, and how much that knot, the next and each shared unknown move its values."""
    below, spread = np.empty(groups, np.int64), np.ones((groups, 2 + SHARED))
    for g in range(groups):
        along = (g + 0.5) / groups
        below[g], terms = int(along * (knots - 1)), spread[g, 2 + BEND :]
        spread[g, 1] = along * (knots - 1) - below[g]
        spread[g, 0], terms[1] = 1 - spread[g, 1], 2 * along - 1
        for k in range(2, BENDS):
            terms[k] = 2 * terms[1] * terms[k - 1] - terms[k - 2]
    return below, spread


@njit(inline="always")
def _shift(spread: Array, shared: Array) -> float:
    shift = 0.0
    for k in range(BEND, BEND + BENDS):
        shift += spread[2 + k] * shared[k]
    return shift


@kernel(nogil=True, fastmath=STEADY)
def _gathered(normal: Array, shares: Array, below: Array, spread: Array, knots: int) -> tuple[Array, Array]:
    """The groups' equations as one lower triangle over all the unknowns, and its gradient."""
    system, gradient = np.zeros((knots + SHARED, knots + SHARED)), np.zeros(knots + SHARED)
    places, amounts = np.arange(knots - 2, knots + SHARED).astype(np.uint32), np.empty(2 + SHARED)
    for g in range(len(shares)):
        if shares[g]:
            places[0], places[1] = below[g], below[g] + 1
            for i in range(2 + SHARED):
                amounts[i] = spread[g, i] * (shares[g] if i <= 2 + LEVEL else 1)
                gradient[places[i]] += amounts[i] * normal[LOCAL, SOURCES[i], g]
                for j in range(i + 1):
                    system[places[i], places[j]] += amounts[i] * amounts[j] * normal[SOURCES[i], SOURCES[j], g]
    return system, gradient


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def _step(system: Array, gradient: Array, guess: Array, prior: Array, usual: Array, doubts: Array) -> Array:
    """Adds the priors and solves, in place. The elimination skips zeros, which most of the knots' entries are."""
    count, knots = len(guess), prior.shape[1]
    for k in range(knots):
        for d in range(min(3, knots - k)):
            system[k + d, k] += prior[d, k]
            gradient[k] -= prior[d, k] * guess[k + d]
            gradient[k + d] -= prior[d, k] * guess[k] * (d > 0)
    for k in range(SHARED):
        system[knots + k, knots + k] += 1 / doubts[k] ** 2
        gradient[knots + k] -= (guess[knots + k] - usual[k]) / doubts[k] ** 2
    live = np.empty(count, np.uint32)
    for k in range(count):
        found = 0
        for i in range(k + 1, count):
            if system[i, k]:
                share, live[found], found = system[i, k] / system[k, k], i, found + 1
                gradient[i] -= share * gradient[k]
                for j in range(found):
                    system[i, live[j]] -= share * system[live[j], k]
    for k in range(count - 1, -1, -1):
        for i in range(k + 1, count):
            gradient[k] -= system[i, k] * gradient[i]
        gradient[k] /= system[k, k]
    return gradient


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def _ends(
    normal: Array, strengths: Array, full: Array, level: float, first: int, stop: int, edges: tuple[bool, bool]
) -> tuple[float, float]:
    """A scratch starts at once, which a smooth strength cannot show. Where it starts and stops, in groups.

    `edges` say whether the groups reach the frame's top and its bottom.
    """
    groups = len(full)
    shown, gains, ends = np.empty(groups), np.empty(groups), np.empty(2)
    for side, said in enumerate((first, groups - stop)):
        for i in range(groups):
            g = groups - 1 - i if side else i
            whole = max(full[g], 0.7 * level, 1e-6)
            shown[i] = (strengths[g] + normal[LOCAL, 0, g] / (normal[0, 0, g] + 1e-9)) / whole
            gains[i] = normal[0, 0, g] * whole**2 * (shown[i] - 0.5)
        least, lost, best = np.inf, 0.0, 0
        for i in range(said + (stop - first) // 3 + 1):
            cost = (
                lost
                + max(SHORTENING * (i - said), LENGTHENING * (said - i)) / GROUPS
                + ENDING * (i > 0 and edges[side])
            )
            if cost < least:
                least, best = cost, i
            lost += gains[i]
        ends[side] = best + 1 - min(max(shown[best - 1], 0), 1) - min(max(shown[best], 0), 1) if best else 0
    return ends[0], groups - ends[1]
