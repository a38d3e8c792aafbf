"""The data term of a scratch's fit, and its Gauss-Newton normal equations for each group of rows.

The residuals are the horizontal gradients of the picture that is recovered by inverting the layer. A picture's
gradients are mostly near zero and now and then large, so under robust weights it drops out, where it would bias a fit
to the tones. Each residual is divided by a variance estimated from those around it. What persists down many rows, as
a post or a rib of cloth does, counts least, since averaging does not remove it.

Arrays end in (columns, groups), and the loops over groups are innermost and kept apart so that each is vectorised.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numba import njit

from wetgate._compiled.kernels import STEADY, kernel
from wetgate.array import Array
from wetgate.scratches.profile import BASIS, SHAPES, STEPS, table_index

STRENGTH, CREST, LOG_WIDTH, SHAPE, COLOUR = 0, 1, 2, 3, 3 + SHAPES  # where each parameter of a group of rows starts
GEOMETRIC, LOCAL = COLOUR, COLOUR + 3  # how many of them give the opacity, and how many there are
GRADIENT = LOCAL  # the row of the normal equations that holds their right-hand side
NOISE_FLOOR = 0.0013  # of the contrast: the least deviation of a residual
NEAR, BESIDE, LASTING, ACROSS = 0.2, 0.24, 0.8, 0.8  # shares in a residual's variance: see `_variances`
MOST_INVERTED = 0.6  # opacity up to which the picture is recovered in full

f32 = np.float32


class Layer(NamedTuple):
    """The present estimate. The first three are for each group of rows, and lengths are in cells."""

    crests: Array
    blurs: Array  # the variance of the crest within the group
    strengths: Array
    sigma: float
    profile: Array  # as `profile.profile_table` gives it
    colour: Array  # in the channels of the cross-sections


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def normal_equations(sections: Array, layer: Layer, contrast: float) -> Array:
    """(LOCAL + 1, LOCAL, groups) for (channels, columns, groups) cross-sections: the lower triangle of J'WJ, and in
    the GRADIENT row the right-hand side.

    A residual's derivative by a GEOMETRIC parameter is (F - I) times an entry of `jacobian`. Only that factor differs
    between channels, so they are summed before the Jacobian is multiplied in.
    """
    (channels, columns, groups), strengths = sections.shape, layer.strengths
    opacity, jacobian = _opacity_and_jacobian(columns, layer)
    normal, picture = np.zeros((LOCAL + 1, LOCAL, groups), f32), np.empty((columns, groups), f32)
    weights, weighted = np.zeros((columns - 1, groups), f32), np.zeros((columns - 1, groups), f32)
    residuals = np.empty_like(weights)
    gap, weight, by_colour = np.empty(groups, f32), np.empty(groups, f32), np.empty(groups, f32)
    for c in range(channels):
        colour = f32(layer.colour[c])
        _invert(sections[c], opacity, colour, picture, residuals)
        variances = _variances(residuals, f32(NOISE_FLOOR * contrast))
        for x in range(columns - 1):
            for g in range(groups):
                gap[g] = colour - (picture[x, g] + picture[x + 1, g]) * f32(0.5)  # F - I
            for g in range(groups):
                weight[g] = gap[g] / variances[x, g]
                weights[x, g] += weight[g] * gap[g]
            for g in range(groups):
                weighted[x, g] += weight[g] * residuals[x, g]
            for g in range(groups):
                by_colour[g] = strengths[g] * jacobian[STRENGTH, x, g]  # the derivative by this channel of F
                weight[g] *= by_colour[g]
            for k in range(GEOMETRIC):
                for g in range(groups):
                    normal[COLOUR + c, k, g] += weight[g] * jacobian[k, x, g]
            for g in range(groups):
                normal[COLOUR + c, COLOUR + c, g] += by_colour[g] * by_colour[g] / variances[x, g]
            for g in range(groups):
                normal[GRADIENT, COLOUR + c, g] += by_colour[g] * residuals[x, g] / variances[x, g]
    for x in range(columns - 1):
        for k in range(GEOMETRIC):
            for g in range(groups):
                normal[GRADIENT, k, g] += weighted[x, g] * jacobian[k, x, g]
            for j in range(k + 1):
                for g in range(groups):
                    normal[k, j, g] += weights[x, g] * jacobian[k, x, g] * jacobian[j, x, g]
    return normal


@njit(fastmath=STEADY, error_model="numpy")
def _invert(seen: Array, opacity: Array, colour: np.float32, picture: Array, residuals: Array) -> None:
    """Fills `picture` with one channel's I, and `residuals` with its gradients. The inversion is exact up to
    MOST_INVERTED; under a more opaque layer it tends to the tone at the sides."""
    columns, groups = seen.shape
    gap = np.empty(groups, f32)
    for g in range(groups):
        gap[g] = colour - (seen[0, g] + seen[columns - 1, g]) * f32(0.5)
    for x in range(columns):
        for g in range(groups):
            detail = seen[x, g] - colour + (f32(1) - opacity[x, g]) * gap[g]
            picture[x, g] = colour - gap[g] + detail * _gain(opacity[x, g])
    for x in range(columns - 1):  # half the trend goes: it is as often one edge as a ramp
        for g in range(groups):
            trend = (picture[columns - 1, g] - picture[0, g]) * f32(0.5 / (columns - 1))
            residuals[x, g] = picture[x + 1, g] - picture[x, g] - trend


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def _opacity_and_jacobian(columns: int, layer: Layer) -> tuple[Array, Array]:
    """The opacity; and its derivatives by the GEOMETRIC parameters, differenced across, times the inversion's gain."""
    crests, blurs, strengths, sigma, profile, _ = layer
    groups = len(crests)
    opacity, jacobian = np.empty((columns, groups), f32), np.empty((GEOMETRIC, columns, groups), f32)
    for g in range(groups):
        per_cell = f32(1 / np.sqrt(sigma**2 + blurs[g]))  # deviations of the blurred profile
        kept = f32(sigma) * per_cell  # of its height, when blurred
        strength = strengths[g] * kept
        for x in range(columns):
            u = (f32(x) - crests[g]) * per_cell
            i = table_index(u)
            here, fall = strength * profile[i], strength * (profile[i - 1] - profile[i + 1]) * f32(STEPS / 2)
            opacity[x, g] = min(here, f32(1))
            jacobian[STRENGTH, x, g] = kept * profile[i]
            jacobian[CREST, x, g] = fall * per_cell
            jacobian[LOG_WIDTH, x, g] = here + kept * kept * (fall * u - here)
            for k in range(SHAPES):
                jacobian[SHAPE + k, x, g] = strength * BASIS[1 + k, i]
    gains = np.empty(groups, f32)
    for x in range(columns - 1):
        for g in range(groups):
            gains[g] = _gain(f32(0.5) * (opacity[x, g] + opacity[x + 1, g]))
        for k in range(GEOMETRIC):
            left, right = jacobian[k, x], jacobian[k, x + 1]
            for g in range(groups):
                left[g] = (right[g] - left[g]) * gains[g]
    return opacity, jacobian


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def _variances(residuals: Array, floor: np.float32) -> Array:
    """From the squares of those NEAR above and below and BESIDE them, the square of what is LASTING down the rows,
    and the typical size of both ACROSS the section."""
    count, groups = residuals.shape
    near, lasting = _smoothed(residuals * residuals, 2), _smoothed(residuals, 4)
    common, common_lasting, variances = np.zeros(groups, f32), np.zeros(groups, f32), np.empty_like(residuals)
    for x in range(count):
        for g in range(groups):
            common[g] += np.sqrt(near[x, g])
            common_lasting[g] += abs(lasting[x, g])
    for g in range(groups):
        common[g] = f32(ACROSS / count**2) * (common[g] ** 2 + common_lasting[g] ** 2) + floor * floor
    for x in range(count):
        left, right = near[max(x - 1, 0)], near[min(x + 1, count - 1)]
        for g in range(groups):
            around = f32(NEAR) * near[x, g] + f32(BESIDE) * (left[g] + right[g])
            variances[x, g] = common[g] + around + f32(LASTING) * lasting[x, g] * lasting[x, g]
    return variances


@kernel(nogil=True, fastmath=STEADY)
def _smoothed(plane: Array, reach: int) -> Array:
    """Down the groups, by three taps whose spacing doubles up to `reach`."""
    groups, gap = plane.shape[1], 1
    while gap <= reach:
        smooth, above = np.empty_like(plane), plane.reshape(-1)
        middle, below, out = above[gap:], above[2 * gap :], smooth.reshape(-1)[gap:]
        for i in range(len(below)):
            out[i] = f32(0.25) * (above[i] + below[i]) + f32(0.5) * middle[i]
        for x in range(len(plane)):  # at the ends, that mixed one column with the next
            for g in range(min(gap, groups)):
                smooth[x, g] = (plane[x, g] + plane[x, min(g + gap, groups - 1)]) / 2
                smooth[x, -1 - g] = (plane[x, -1 - g] + plane[x, max(groups - 1 - g - gap, 0)]) / 2
        plane, gap = smooth, 2 * gap
    return plane


@njit(inline="always")
def _gain(opacity: np.float32) -> np.float32:
    return f32(1) / (f32(1) - min(opacity, f32(MOST_INVERTED)))
