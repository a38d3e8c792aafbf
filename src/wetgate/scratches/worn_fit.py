"""Fits a worn scratch, whose strength and place change from row to row, together with any that run close beside it.

Each is a layer G = aF + (1 - a)I, with a(y, x) = strength(y) * profile(x - crest(y)). As in `layer_fit`, the best
layers leave the least horizontal gradient in the picture that they give back, under robust weights. Gauss-Newton steps
are taken in turn for each row's strengths, each row's crests, and the shapes and colours that all rows share. What a
row shows is shrunk towards what the rows around it show, as far as the picture there is busy.

Pictures are (channels, rows, columns), in brightness and two colour differences.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from wetgate.array import Array
from wetgate.scratches.binning import BRIGHTEST, DARKEST, LEAST_GAP, TO_RGB
from wetgate.scratches.worn_profile import COLOUR, HALF_WIDTH, LEFT, RIGHT, SHAPE_STD, profile_tables, read_tables

SHAPE_ROUNDS, ROUNDS = 5, 3  # on a sample of the rows, and then on all of them
SAMPLE, BLOCK = 256, 32  # rows in that sample, and in each of its blocks
SLOW, FAST, BEND = 12, 0.5, 1.2  # rows: over which the strength drifts; it varies; and the crest does
SLOW_STD, FAST_STD, ANY_STD = 0.3, 0.4, 1.8  # of the usual strength: its drift; its most variation; before any is known
FAST_GAIN = 1.8  # times the variation that the rows show: its prior, as a break is far from Gaussian
STRONGEST, DEEPEST = 1.4, 1.0  # of the usual strength: the most that it drifts to, and that a row adds. More is picture
SHIFT_STD, MOST_SHIFT = 0.35, 1.5  # pixels
COLOUR_STD = np.array([0.01, 0.03, 0.03])  # of the contrast
RIDGE_TAIL = 0.3  # of a ridge's height, which adds to its deviation: most lines have none, and some a high one
MOST_STEP, PROBE = 0.5, 0.05  # in a shape's own units
NOISE_FLOOR = 0.005  # of the contrast: the least deviation of a residual
ACROSS, NEAR, LASTING = (
    0.7,
    0.5,
    0.3,
)  # shares in its variance: of its row's, its neighbours', and its mean down the rows
EXPLAINED = 0.7  # of what another strength would take from a row's residuals: this does not count as their noise
MOST_INVERTED = 0.7  # opacity

f32 = np.float32


class Track(NamedTuple):
    crests: Array  # the column on each row
    width: float  # at half its height


@dataclass(frozen=True)
class _Layers:
    """Each array has the layers along its first axis."""

    crests: Array  # (layers, rows), as they were given
    shifts: Array  # from those
    strengths: Array
    shapes: Array  # (layers, COLOUR + channels)


def fit_worn(values: Array, tracks: Sequence[Track], black: float, white: float) -> tuple[Array, Array]:
    """The opacity of the first track's layer over (rows, columns, channels) values, and the sum of a(G - F) for it."""
    to_rgb = TO_RGB[: values.shape[2], : values.shape[2]].astype(f32)
    seen = np.ascontiguousarray((values @ np.linalg.inv(to_rgb).T).transpose(2, 0, 1))
    every = np.arange(len(values))
    rows = every[every // BLOCK % max(1, round(len(values) / SAMPLE)) == 0]
    fit, crests = _Fit(seen[:, rows], black, white), np.array([each.crests for each in tracks], f32)
    layers = first = fit.first(crests[:, rows], np.array([each.width for each in tracks], f32), to_rgb)
    for _ in range(SHAPE_ROUNDS):
        layers = fit.improved(layers, first.shapes)
    shifts, strengths = (
        np.array([np.interp(every, rows, _smoothed(each, SLOW)) for each in part], f32)
        if len(rows) < len(every)
        else part
        for part in (layers.shifts, layers.strengths)
    )
    fit, layers = _Fit(seen, black, white), _Layers(crests, shifts, strengths, layers.shapes)
    for _ in range(ROUNDS):
        layers = fit.improved(layers)
    opacity, excess = fit.laid(layers)
    return opacity[0], excess[0].transpose(1, 2, 0) @ to_rgb.T


class _Fit:
    def __init__(self, seen: Array, black: float, white: float) -> None:
        self._seen, self._contrast, self._ends = seen, white - black, (min(black, DARKEST), max(white, BRIGHTEST))
        self._columns = np.arange(seen.shape[2], dtype=f32)
        self._opposite = np.eye(len(seen), dtype=f32)[0, :, None, None] * f32(
            sum(self._ends)
        )  # less F, a ridge's colour

    def first(self, crests: Array, widths: Array, to_rgb: Array) -> _Layers:
        """Even bells, each the least opaque layer that would give its line the height that it has."""
        shapes = np.zeros((len(widths), COLOUR + len(self._seen)))
        shapes[:, HALF_WIDTH] = np.log(widths / 2)
        layers = _Layers(crests, np.zeros_like(crests), np.ones_like(crests), shapes)
        bells, gradients = np.diff(self._sections(layers)[:, 0]), np.diff(self._seen)
        busy = np.array([cv2.blur(each * each, (5, 9)) for each in gradients])
        weights = 1 / np.sqrt(busy + f32(2 * NOISE_FLOOR * self._contrast) ** 2)
        systems = np.einsum("ayx,byx,cyx->cab", bells, bells, weights) + 1e-6 * np.eye(len(widths))
        heights = np.linalg.solve(systems, np.einsum("ayx,cyx->ca", bells, weights * gradients)[..., None])[..., 0].T
        beside = np.average(np.median(self._seen, 2), 1, weights[0].mean(1))
        rise, tone = heights @ to_rgb.T, to_rgb @ beside
        room = np.maximum(np.where(rise > 0, self._ends[1] - tone, tone - self._ends[0]), LEAST_GAP * self._contrast)
        opacities = (np.abs(rise) / room).max(1, keepdims=True).clip(1e-3, 1)
        shapes[:, COLOUR:] = beside + heights / opacities
        return replace(layers, strengths=layers.strengths * opacities.astype(f32))

    def laid(self, layers: _Layers) -> tuple[Array, Array]:
        """For each layer, the opacity, and a(G - F)."""
        groove, ridges = (layers.strengths[:, None, :, None] * self._sections(layers)).swapaxes(0, 1)
        colours, opacity = layers.shapes[:, COLOUR:, None, None].astype(f32), groove + ridges
        paint = groove[:, None] * colours + ridges[:, None] * (self._opposite - colours)
        return opacity, opacity[:, None] * self._seen - paint

    def improved(self, layers: _Layers, prior: Array | None = None) -> _Layers:
        """By one step. The shapes change only if they have a `prior`."""
        opacity, excess = self.laid(layers)
        through = np.maximum(1 - opacity.sum(0), f32(1 - MOST_INVERTED))
        picture = self._seen + excess.sum(0) / through
        residuals = np.diff(picture) * _between(through)
        behind = _between(np.array([cv2.blur(each, (3, 1)) for each in picture]))
        slopes = self._slopes(self._sections(layers), layers.shapes, behind)
        levels = np.maximum(layers.strengths.mean(1), 0.02)
        free, _ = _row_steps(slopes, f32(1 / self._contrast**2), residuals, np.full_like(levels, 1e-4))
        weights = self._weights(residuals - EXPLAINED * np.einsum("kcyx,ky->cyx", slopes, free))

        steps, sure = _row_steps(slopes, weights, residuals, (ANY_STD * levels) ** -2)
        strengths = np.array([*map(_strengths, layers.strengths + steps, sure, levels)])
        residuals -= np.einsum("kcyx,ky->cyx", slopes, strengths - layers.strengths)

        sideways = self._sections(layers, 0.25) - self._sections(layers, -0.25)
        moves = self._slopes(sideways, layers.shapes, behind) * (2 * strengths[:, None, :, None])
        weighted = moves * weights
        sure, pull = np.einsum("kcyx,kcyx->ky", weighted, moves), np.einsum("kcyx,cyx->ky", weighted, residuals)
        shifts = np.array([*map(_shifts, sure * layers.shifts + pull, sure)])
        residuals -= np.einsum("kcyx,ky->cyx", moves, shifts - layers.shifts)

        layers = replace(layers, strengths=strengths, shifts=shifts)
        if prior is None:
            return layers
        shapes = [self._shape(layers, k, prior[k], behind, weights, residuals) for k in range(len(prior))]
        return replace(layers, shapes=np.array(shapes))

    def _shape(self, layers: _Layers, k: int, prior: Array, behind: Array, weights: Array, residuals: Array) -> Array:
        """One layer's, with what a change in each row's strength would make up for left out of its derivatives."""
        shape, strengths = layers.shapes[k], layers.strengths[k]
        probes = shape + PROBE * np.eye(len(shape) + 1, len(shape), -1)
        away = self._columns - (layers.crests[k] + layers.shifts[k])[:, None]
        slopes = self._slopes(read_tables(profile_tables(probes, len(self._columns)), away), probes, behind)
        own, jacobian = slopes[0], (slopes[1:] - slopes[0]) * (strengths[:, None] / PROBE)
        sure = np.einsum("cyx,cyx->y", own * weights, own) + 1 / (FAST_STD * max(strengths.mean(), 0.02)) ** 2
        jacobian -= own * (np.einsum("ncyx,cyx->ny", jacobian, own * weights) / sure)[:, None, :, None]
        deviations = np.r_[SHAPE_STD, self._contrast * COLOUR_STD][: len(shape)]
        deviations[[LEFT, RIGHT]] += RIDGE_TAIL * np.abs(shape[[LEFT, RIGHT]])
        flat, stiffness = jacobian.reshape(len(shape), -1), deviations**-2
        weighted = flat * weights.ravel()
        step = np.linalg.solve(
            weighted @ flat.T + np.diag(stiffness), weighted @ residuals.ravel() - stiffness * (shape - prior)
        )
        return shape + step / max(1, np.abs(step).max() / MOST_STEP)

    def _sections(self, layers: _Layers, moved: float = 0) -> Array:
        """(layers, 2, rows, columns): the groove and the ridges, at full strength."""
        away = self._columns - (layers.crests + layers.shifts + f32(moved))[..., None]
        return np.array([*map(read_tables, profile_tables(layers.shapes, len(self._columns)), away)])

    def _slopes(self, sections: Array, shapes: Array, behind: Array) -> Array:
        """(layers, channels, rows, columns - 1): the gradients that each would add, at full strength."""
        slopes, colours = np.diff(sections), shapes[:, COLOUR:, None, None].astype(f32)
        return slopes[:, :1] * (colours - behind) + slopes[:, 1:] * (self._opposite - colours - behind)

    def _weights(self, residuals: Array) -> Array:
        near = np.array([cv2.GaussianBlur(each * each, (3, 9), 0) for each in residuals])
        lasting = np.array([cv2.blur(each, (1, 15)) for each in residuals])
        variances = ACROSS * np.square(np.sqrt(near).mean(2, keepdims=True)) + NEAR * near + LASTING * lasting**2
        return 1 / (variances + f32(NOISE_FLOOR * self._contrast) ** 2)


def _between(planes: Array) -> Array:
    return (planes[..., 1:] + planes[..., :-1]) / 2


def _row_steps(slopes: Array, weights: Array | f32, residuals: Array, stiffness: Array) -> tuple[Array, Array]:
    """(layers, rows): the change in each strength that its row shows, and its precision. Each layer's `stiffness` holds
    it only while the others are solved for."""
    weighted = slopes * weights
    system = np.einsum("acyx,bcyx->yab", weighted, slopes) + np.diag(stiffness).astype(f32)
    covariance = 1 / system if len(slopes) == 1 else np.linalg.inv(system)
    steps = np.einsum("yab,by->ay", covariance, np.einsum("kcyx,cyx->ky", weighted, residuals))
    held = 1 / np.einsum("yaa->ay", covariance)
    sure = np.maximum(held - stiffness[:, None], f32(1e-3))
    return steps * held / sure, sure


def _smoothed(each_row: Array, rows: float) -> Array:
    return cv2.GaussianBlur(each_row.astype(f32)[None], (0, 1), rows)[0]


def _shrunk(weighted: Array, sure: Array, rows: float, deviation: float) -> Array:
    """The local mean of values that are given times their precisions, under a prior of this deviation about zero."""
    return _smoothed(weighted, rows) / (_smoothed(sure, rows) + f32(1 / (rows * deviation**2)))


def _strengths(shown: Array, sure: Array, level: float) -> Array:
    say = np.minimum(sure, np.sort(sure)[len(sure) * 7 // 10])
    mean = (shown @ say) / say.sum()
    slow = mean + _shrunk(sure * (shown - mean), sure, SLOW, SLOW_STD * level)
    usual = max(np.sort(slow)[len(slow) * 9 // 10], 1e-3)
    slow = np.minimum(slow, STRONGEST * usual)
    deviation = np.clip(np.sqrt(np.square((shown - slow) * say).sum() / (say @ say)), 1e-3, FAST_STD * usual)
    fast = _shrunk(sure * (shown - slow), sure, FAST, FAST_GAIN * deviation)
    return np.clip(slow + np.minimum(fast, DEEPEST * usual), 0, 1).astype(f32)


def _shifts(weighted: Array, sure: Array) -> Array:
    slow = _shrunk(weighted, sure, 4 * SLOW, SHIFT_STD)
    return np.clip(slow + _shrunk(weighted - sure * slow, sure, BEND, SHIFT_STD), -MOST_SHIFT, MOST_SHIFT)
