"""Fits a scratch as a semi-transparent layer, G = aF + (1 - a)I, to the pixels along it.

The opacity is a(y, x) = strength(y) * profile((x - crest(y)) / width), and the layer's colour F is the same on every
row. The fit is the MAP estimate of the unknowns, which minimises

    sum of (dI/dx)² / variance  +  v'Qv  +  sum of ((shared - mean) / deviation)²

The first term, from `normal_equations`, says that the right layer leaves no trace of the line in the recovered picture
I. The second is the smoothness prior of `strength_prior` on v, the strength at each knot less its level. The third
holds a Gaussian prior on each unknown that all rows share: the level, a Chebyshev correction to the detector's track,
the log width, the profile's shape, and F. The unknowns form one vector: v, then the shared ones.

It is solved by a few Gauss-Newton steps, on means over groups of rows. Between steps the variances and Q are estimated
anew, the line's ends are searched for, and each deviation grows with its unknown's distance from the mean, which
gives the priors heavy tails.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numba import njit

from wetgate._compiled.kernels import STEADY, kernel
from wetgate.array import Array
from wetgate.scratches.binning import BRIGHTEST, DARKEST, TO_RGB, binned, initial_layer
from wetgate.scratches.normal_equations import CREST, GRADIENT, LOCAL, LOG_WIDTH, STRENGTH, Layer, normal_equations
from wetgate.scratches.profile import SHAPE_STD, SHAPES, profile_table, table_index
from wetgate.scratches.strength_prior import USUAL_LENGTH, estimate_precision, precision

GROUPS, KNOTS = 200, 64  # in the frame's height
CELL = 0.8  # deviations of the profile, across a cell of the cross-sections
ITERATIONS = 4
VARIATION_STD = 0.13  # of the level: the usual variation in strength
FIRST_VARIATION_STD = 0.2  # what the first iteration allows, so that it can find a break
FAINT = 0.05  # opacity: a fainter line varies as much as one of this level
MEASURED_SCALE = 0.2  # of the usual deviations: what is left to a line whose strength and track come from infrared
TRACK_STD = np.array([1, 1, 0.15, 0.03, 0.02, 0.015])  # pixels of the proxy, in each Chebyshev term of the track
WIDTH_STD = 0.2  # of the log of the detector's width
LUMA_STD, CHROMA_STD = 0.03, 0.02  # of the contrast, for a black or white layer
SHAPE_TAIL, COLOUR_TAIL = 0.8, 0.4  # of an unknown's distance from its prior mean: what that adds to its deviation
MOST_TRACK_STEP, MOST_WIDTH_STEP = 1.5, 0.3  # deviations of the profile; log width. The linear model holds no further.
SHORTENING, LENGTHENING = 3.0, 15.0  # log likelihood lost by moving the detector's end by the frame's height
ENDING = 2.0  # and by ending within the frame at all

TRACK_TERMS = len(TRACK_STD)
# Where each of the shared unknowns starts. The colour is a luma and two colour differences.
LEVEL, TRACK, WIDTH, SHAPE, COLOUR = 0, 1, 1 + TRACK_TERMS, 2 + TRACK_TERMS, 2 + TRACK_TERMS + SHAPES
SHARED = COLOUR + 3
# The parameter of a group of rows that each of its two knots, and then each shared unknown, acts on.
PARAMETER_OF = np.array([*[STRENGTH] * 3, *[CREST] * TRACK_TERMS, *range(LOG_WIDTH, LOCAL)])


class Detection(NamedTuple):
    """What is known of the line beforehand, on each row of the pixels that are fitted."""

    top: int  # the frame's row that is their first
    crests: Array  # the crest's column in them
    strengths: Array  # against the line's usual strength; 0 beyond its ends
    measured: bool  # whether the strengths come from infrared. If not, the ends are searched for.
    sigma: float  # of the profile, in pixels


class FrameScale(NamedTuple):
    """The sizes and tones that the priors are stated in."""

    height: int
    step: int  # pixels of the frame in one of its proxy
    black: float
    white: float


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def fit_layer(values: Array, line: Detection, frame: FrameScale) -> tuple[Array, Array]:
    """The opacity (rows, columns) over the (rows, columns, channels) values along a line, and the layer's RGB."""
    tall, wide = max(1, round(frame.height / GROUPS)), max(1, round(CELL * line.sigma))  # a cell, in pixels
    sections = binned(values, tall, wide)
    groups, knots = sections.shape[2], max(2, KNOTS * len(values) // frame.height + 1)
    crests, blurs, presence = _grouped(line.crests, line.strengths, tall, wide)
    knot_before, basis = _basis(groups, knots)
    present = np.flatnonzero(presence)
    first, stop = present[0], present[-1] + 1
    at_edges = line.top == 0, line.top + len(values) == frame.height

    level, colour = initial_layer(sections, crests, first, stop, line.sigma / wide, frame.black, frame.white)
    unknowns, means = np.zeros(knots + SHARED), np.zeros(SHARED)
    variation, shared = unknowns[:knots], unknowns[knots:]
    shared[LEVEL] = means[LEVEL] = level
    shared[WIDTH] = means[WIDTH] = np.log(line.sigma / wide)
    shared[COLOUR], shared[COLOUR + 1], shared[COLOUR + 2], means[COLOUR] = colour[0], colour[1], colour[2], colour[0]
    freedom, start, end = MEASURED_SCALE if line.measured else 1.0, 0.0, 0.0
    smoothness = precision(knots, freedom * FIRST_VARIATION_STD * np.hypot(level, FAINT), USUAL_LENGTH)

    unbroken, strengths, track = np.empty_like(crests), np.empty_like(crests), np.empty_like(crests)
    for iteration in range(ITERATIONS):
        for g in range(groups):
            k = knot_before[g]
            unbroken[g] = shared[LEVEL] + basis[g, 0] * variation[k] + basis[g, 1] * variation[k + 1]
            strengths[g], track[g] = unbroken[g] * presence[g], crests[g] + _track_shift(basis[g], shared)
        layer = Layer(track, blurs, strengths, np.exp(shared[WIDTH]), profile_table(shared[SHAPE:]), shared[COLOUR:])
        normal = normal_equations(sections, layer, frame.white - frame.black)
        system, gradient = _assembled(normal, presence, knot_before, basis, knots)
        if 0 < iteration < ITERATIONS - 1:
            size = freedom * VARIATION_STD * np.hypot(shared[LEVEL], FAINT)
            smoothness = estimate_precision(system, gradient, variation, size)
        if iteration and not line.measured:
            start, end = _ends(normal, strengths, unbroken, shared[LEVEL], first, stop, at_edges)
            for g in range(groups):
                presence[g] = start <= g + 0.5 < end
        deviations = _deviations(shared, means, iteration, freedom, frame, wide)
        _add_priors(system, gradient, unknowns, smoothness, means, deviations)
        update = _solved(system, gradient)
        damping = _damping(update[knots:], line.sigma, wide)
        for k in range(len(unknowns)):
            unknowns[k] += update[k] / damping
    return _opacity(values.shape[1], line, variation, shared, basis, (start, end), (tall, wide)), _rgb(shared[COLOUR:])


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def _grouped(crests: Array, strengths: Array, tall: int, wide: int) -> tuple[Array, Array, Array]:
    """For each group of rows: the crest's mean and its variance, in cells; and the mean of the strengths."""
    places = np.empty(-(-len(crests) // tall), np.float32)
    blurs, presence = np.empty_like(places), np.empty_like(places)
    for g in range(len(places)):
        count, total, square, strength = min(tall, len(crests) - g * tall), 0.0, 0.0, 0.0
        for y in range(g * tall, g * tall + count):
            total, square, strength = total + crests[y], square + float(crests[y]) ** 2, strength + strengths[y]
        places[g], presence[g] = (total / count + 0.5) / wide - 0.5, strength / count
        blurs[g] = (max(square / count - (total / count) ** 2, 0) + (wide**2 - 1) / 12) / wide**2
    return places, blurs, presence


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def _basis(groups: int, knots: int) -> tuple[Array, Array]:
    """For each group: the knot before it, and the weights in it of that knot, the next, and each shared unknown."""
    knot_before, basis = np.empty(groups, np.int64), np.ones((groups, 2 + SHARED))
    for g in range(groups):
        along = (g + 0.5) / groups
        knot_before[g], chebyshev = int(along * (knots - 1)), basis[g, 2 + TRACK :]
        basis[g, 1] = along * (knots - 1) - knot_before[g]
        basis[g, 0], chebyshev[1] = 1 - basis[g, 1], 2 * along - 1
        for k in range(2, TRACK_TERMS):
            chebyshev[k] = 2 * chebyshev[1] * chebyshev[k - 1] - chebyshev[k - 2]
    return knot_before, basis


@njit(inline="always")
def _track_shift(weights: Array, shared: Array) -> float:
    """In cells, for a group with this row of the basis."""
    shift = 0.0
    for k in range(TRACK, TRACK + TRACK_TERMS):
        shift += weights[2 + k] * shared[k]
    return shift


@kernel(nogil=True, fastmath=STEADY)
def _assembled(normal: Array, presence: Array, knot_before: Array, basis: Array, knots: int) -> tuple[Array, Array]:
    """The groups' normal equations as one lower triangle over all the unknowns, and its right-hand side."""
    system, gradient = np.zeros((knots + SHARED, knots + SHARED)), np.zeros(knots + SHARED)
    places, weights = np.arange(knots - 2, knots + SHARED).astype(np.uint32), np.empty(2 + SHARED)
    for g in range(len(presence)):
        if presence[g]:
            places[0], places[1] = knot_before[g], knot_before[g] + 1
            for i in range(2 + SHARED):
                weights[i] = basis[g, i] * (presence[g] if i <= 2 + LEVEL else 1)
                gradient[places[i]] += weights[i] * normal[GRADIENT, PARAMETER_OF[i], g]
                for j in range(i + 1):
                    curvature = normal[PARAMETER_OF[i], PARAMETER_OF[j], g]
                    system[places[i], places[j]] += weights[i] * weights[j] * curvature
    return system, gradient


@njit(fastmath=STEADY, error_model="numpy")
def _deviations(shared: Array, means: Array, iteration: int, freedom: float, frame: FrameScale, wide: int) -> Array:
    """Of each shared unknown's prior. Early iterations are looser, so that an unusual track or shape can show."""
    deviations, looser = np.ones(SHARED), 1 + 2 / 2**iteration
    deviations[WIDTH] = WIDTH_STD
    for k in range(TRACK_TERMS):
        usual = looser * freedom * TRACK_STD[k] * frame.step / wide
        deviations[TRACK + k] = np.hypot(usual, SHAPE_TAIL * shared[TRACK + k])
    for k in range(SHAPES):
        deviations[SHAPE + k] = np.hypot(looser * SHAPE_STD[k], SHAPE_TAIL * shared[SHAPE + k])
    # The luma is less sure if it was guessed to be grey, or if the picture stops short of film's own black or white.
    black, white, luma = frame.black, frame.white, means[COLOUR]
    darkest, brightest, contrast = min(black, DARKEST), max(white, BRIGHTEST), white - black
    greyness = min(abs(luma - darkest), abs(luma - brightest))
    headroom = brightest - white if 2 * luma > black + white else black - darkest
    departure, chroma = np.hypot(headroom, shared[COLOUR] - luma), np.hypot(shared[COLOUR + 2], shared[COLOUR + 1])
    deviations[COLOUR] = np.hypot(LUMA_STD * contrast, COLOUR_TAIL * np.hypot(0.6 * departure, greyness))
    deviations[COLOUR + 1] = deviations[COLOUR + 2] = np.hypot(CHROMA_STD * contrast, COLOUR_TAIL * chroma)
    return deviations


@njit(fastmath=STEADY, error_model="numpy")
def _add_priors(
    system: Array, gradient: Array, unknowns: Array, smoothness: Array, means: Array, deviations: Array
) -> None:
    """The objective's second and third terms. `smoothness` is Q, in bands."""
    knots = smoothness.shape[1]
    for k in range(knots):
        for d in range(min(3, knots - k)):
            system[k + d, k] += smoothness[d, k]
            gradient[k] -= smoothness[d, k] * unknowns[k + d]
            gradient[k + d] -= smoothness[d, k] * unknowns[k] * (d > 0)
    for k in range(SHARED):
        system[knots + k, knots + k] += 1 / deviations[k] ** 2
        gradient[knots + k] -= (unknowns[knots + k] - means[k]) / deviations[k] ** 2


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def _solved(system: Array, rhs: Array) -> Array:
    """Gaussian elimination of a symmetric lower triangle, in place. It skips zeros, as most of the knots' are."""
    count = len(rhs)
    nonzero = np.empty(count, np.uint32)
    for k in range(count):
        found = 0
        for i in range(k + 1, count):
            if system[i, k]:
                factor, nonzero[found], found = system[i, k] / system[k, k], i, found + 1
                rhs[i] -= factor * rhs[k]
                for j in range(found):
                    system[i, nonzero[j]] -= factor * system[nonzero[j], k]
    for k in range(count - 1, -1, -1):
        for i in range(k + 1, count):
            rhs[k] -= system[i, k] * rhs[i]
        rhs[k] /= system[k, k]
    return rhs


@njit(fastmath=STEADY, error_model="numpy")
def _damping(update: Array, sigma: float, wide: int) -> float:
    """What to divide a step by, given its shared part, to keep it within the trust region."""
    track_step = 0.0
    for k in range(TRACK_TERMS):
        track_step += abs(update[TRACK + k]) * wide / (MOST_TRACK_STEP * sigma)
    return max(1.0, track_step, abs(update[WIDTH]) / MOST_WIDTH_STEP)


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def _ends(
    normal: Array, strengths: Array, unbroken: Array, level: float, first: int, stop: int, at_edges: tuple[bool, bool]
) -> tuple[float, float]:
    """Where the scratch starts and stops, in groups. It does so abruptly, which a smooth strength cannot show.

    `unbroken` is the strength as if it had no ends, and the detector's are `first` and `stop`. `at_edges` say whether
    the groups reach the frame's top and its bottom.
    """
    groups = len(unbroken)
    shown, gains, ends = np.empty(groups), np.empty(groups), np.empty(2)
    for side, detected in enumerate((first, groups - stop)):
        for i in range(groups):  # the share of its strength that each group shows, and the gain in counting it in
            g = groups - 1 - i if side else i
            expected, curvature = max(unbroken[g], 0.7 * level, 1e-6), normal[STRENGTH, STRENGTH, g]
            shown[i] = (strengths[g] + normal[GRADIENT, STRENGTH, g] / (curvature + 1e-9)) / expected
            gains[i] = curvature * expected**2 * (shown[i] - 0.5)
        least, lost, best = np.inf, 0.0, 0
        for i in range(detected + (stop - first) // 3 + 1):
            moving = max(SHORTENING * (i - detected), LENGTHENING * (detected - i)) / GROUPS
            cost = lost + moving + ENDING * (i > 0 and at_edges[side])
            if cost < least:
                least, best = cost, i
            lost += gains[i]
        ends[side] = best + 1 - min(max(shown[best - 1], 0), 1) - min(max(shown[best], 0), 1) if best else 0
    return ends[0], groups - ends[1]


@njit(fastmath=STEADY, error_model="numpy")
def _opacity(
    columns: int,
    line: Detection,
    variation: Array,
    shared: Array,
    basis: Array,
    ends: tuple[float, float],
    cell: tuple[int, int],
) -> Array:
    """The fitted model, at every pixel."""
    (start, end), (tall, wide), profile = ends, cell, profile_table(shared[SHAPE:])
    opacity: Array = np.zeros((len(line.crests), columns), np.float32)
    per_pixel = np.float32(1 / (wide * np.exp(shared[WIDTH])))  # deviations of the profile
    for y in range(len(opacity)):
        along = (y + 0.5) / (len(basis) * tall) * (len(variation) - 1)
        k = int(along)
        unbroken = shared[LEVEL] + variation[k] + (along - k) * (variation[k + 1] - variation[k])
        presence = line.strengths[y] if line.measured else start <= (y + 0.5) / tall < end
        strength = np.float32(presence * max(unbroken, 0))
        crest = np.float32(line.crests[y] + wide * _track_shift(basis[y // tall], shared))
        for x in range(columns):
            opacity[y, x] = min(strength * profile[table_index((np.float32(x) - crest) * per_pixel)], np.float32(1))
    return opacity


@njit(fastmath=STEADY)
def _rgb(colour: Array) -> Array:
    rgb = np.empty(3, np.float32)
    for c in range(3):
        rgb[c] = colour[0] + TO_RGB[c, 1] * colour[1] + TO_RGB[c, 2] * colour[2]
    return rgb
