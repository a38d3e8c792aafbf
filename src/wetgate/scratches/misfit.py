"""How far a layer is from explaining a line: the slopes that are left across the picture once it is inverted.

A picture's slopes are mostly near zero and now and then large, so under the right weights it drops out, where it
would bias a fit to the tones. Each slope counts by how calm the picture around it is. What holds down many rows, as a
post or a rib of cloth does, counts least, since averaging does not remove it.
"""

from __future__ import annotations

import numpy as np
from numba import njit

from wetgate.kernels import STEADY, kernel
from wetgate.repair import Array
from wetgate.scratches.profile import BASIS, SHAPES, STEPS, entry

GEOMETRIC = 3 + SHAPES  # strength, crest, log width and the shapes
LOCAL = GEOMETRIC + 3  # and the colour: all that one group of rows depends on
CALM = 0.0013  # of the contrast: no slope is trusted further
NEAR, BESIDE, LASTING, ACROSS = 0.2, 0.24, 0.8, 0.8  # shares in a slope's variance: see `_variances`
SHEER = 0.6  # opacity up to which the picture is recovered in full

f32 = np.float32


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def equations(
    sections: Array,
    crests: Array,
    blurs: Array,
    strengths: Array,
    sigma: float,
    table: Array,
    colour: Array,
    span: float,
) -> Array:
    """(LOCAL + 1, LOCAL, groups): each group's normal equations for a Gauss-Newton step, as a lower triangle over the
    gradient. `blurs` is the variance of the crest within a group, and `span` the picture's contrast."""
    channels, columns, groups = sections.shape
    opacity, terms = _terms(columns, crests, blurs, strengths, sigma, table)
    normal, picture = np.zeros((LOCAL + 1, LOCAL, groups), f32), np.empty((columns, groups), f32)
    weights, pulls = np.zeros((columns - 1, groups), f32), np.zeros((columns - 1, groups), f32)
    slopes, gap, weight, tint = np.empty_like(weights), np.empty_like(crests), np.empty_like(crests), crests.copy()
    for c in range(channels):
        seen, layer = sections[c], f32(colour[c])
        for g in range(groups):
            gap[g] = layer - (seen[0, g] + seen[columns - 1, g]) * f32(0.5)
        for x in range(columns):  # exact for a sheer layer; under an opaque one it tends to the tone at the sides
            for g in range(groups):
                detail = seen[x, g] - layer + (f32(1) - opacity[x, g]) * gap[g]
                picture[x, g] = layer - gap[g] + detail * _gain(opacity[x, g])
        for x in range(columns - 1):  # half the trend goes: it is as often one edge as a ramp
            for g in range(groups):
                trend = (picture[columns - 1, g] - picture[0, g]) * f32(0.5 / (columns - 1))
                slopes[x, g] = picture[x + 1, g] - picture[x, g] - trend
        variances = _variances(slopes, f32(CALM * span))
        for x in range(columns - 1):
            for g in range(groups):
                gap[g] = layer - (picture[x, g] + picture[x + 1, g]) * f32(0.5)
            for g in range(groups):
                weight[g] = gap[g] / variances[x, g]
                weights[x, g] += weight[g] * gap[g]
            for g in range(groups):
                pulls[x, g] += weight[g] * slopes[x, g]
            for g in range(groups):
                tint[g] = strengths[g] * terms[0, x, g]
                weight[g] *= tint[g]
            for k in range(GEOMETRIC):
                for g in range(groups):
                    normal[GEOMETRIC + c, k, g] += weight[g] * terms[k, x, g]
            for g in range(groups):
                normal[GEOMETRIC + c, GEOMETRIC + c, g] += tint[g] * tint[g] / variances[x, g]
            for g in range(groups):
                normal[LOCAL, GEOMETRIC + c, g] += tint[g] * slopes[x, g] / variances[x, g]
    for x in range(columns - 1):
        for k in range(GEOMETRIC):
            for g in range(groups):
                normal[LOCAL, k, g] += pulls[x, g] * terms[k, x, g]
            for j in range(k + 1):
                for g in range(groups):
                    normal[k, j, g] += weights[x, g] * terms[k, x, g] * terms[j, x, g]
    return normal


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def _terms(
    columns: int, crests: Array, blurs: Array, strengths: Array, sigma: float, table: Array
) -> tuple[Array, Array]:
    """The opacity, and the slopes across it of its derivatives by the GEOMETRIC values."""
    groups = len(crests)
    opacity, terms = np.empty((columns, groups), f32), np.empty((GEOMETRIC, columns, groups), f32)
    for g in range(groups):
        narrowness = f32(1 / np.sqrt(sigma**2 + blurs[g]))
        kept = f32(sigma) * narrowness  # of its height, when blurred
        strength = strengths[g] * kept
        for x in range(columns):
            u = (f32(x) - crests[g]) * narrowness
            i = entry(u)
            here, fall = strength * table[i], strength * (table[i - 1] - table[i + 1]) * f32(STEPS / 2)
            opacity[x, g], terms[0, x, g], terms[1, x, g] = min(here, f32(1)), kept * table[i], fall * narrowness
            terms[2, x, g] = here + kept * kept * (fall * u - here)
            for k in range(SHAPES):
                terms[3 + k, x, g] = strength * BASIS[1 + k, i]
    gains = np.empty(groups, f32)
    for x in range(columns - 1):
        for g in range(groups):
            gains[g] = _gain(f32(0.5) * (opacity[x, g] + opacity[x + 1, g]))
        for k in range(GEOMETRIC):
            here, there = terms[k, x], terms[k, x + 1]
            for g in range(groups):
                here[g] = (there[g] - here[g]) * gains[g]
    return opacity, terms


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def _variances(slopes: Array, calm: np.float32) -> Array:
    """From the squares of those NEAR above and below and BESIDE them, the square of what is LASTING down the rows,
    and the typical size of both ACROSS the section."""
    count, groups = slopes.shape
    near, lasting = _smoothed(slopes * slopes, 2), _smoothed(slopes, 4)
    common, common_lasting, variances = np.zeros(groups, f32), np.zeros(groups, f32), np.empty_like(slopes)
    for x in range(count):
        for g in range(groups):
            common[g] += np.sqrt(near[x, g])
            common_lasting[g] += abs(lasting[x, g])
    for g in range(groups):
        common[g] = f32(ACROSS / count**2) * (common[g] ** 2 + common_lasting[g] ** 2) + calm * calm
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
    return f32(1) / (f32(1) - min(opacity, f32(SHEER)))
