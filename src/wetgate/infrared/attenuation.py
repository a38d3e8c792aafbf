"""Turns an infrared scan, whatever its convention, into the share of light that damage stopped at each pixel.

Clear film is taken to pass a smooth field of light, less a ghost of the picture in proportion to its dyes.
Silver stops infrared as dirt does, so on silver film the ghost is the whole picture, and the scan is of no use.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from wetgate.array import Array
from wetgate.fill.push_pull import push_pull
from wetgate.image.box import Box
from wetgate.image.frame import brightness
from wetgate.infrared.register import offset_of

CELLS = 40  # along the longer side, in the field of light
FIT_SIDE = 400  # pixels along the longer side at which the ghost is fitted
OUTLIER = 3.0  # deviations from which a pixel is left out of the fit
ROUNDS = 3
UNEVEN = 0.15  # of the usual level: a cell darker by more is a large blotch, not uneven light
SILVER = 0.45  # share of the light that a ghost may take from white to black; dyes take under a third of that
GHOST_DOUBT = 0.35  # of the ghost's fine detail, which is never subtracted exactly
LEAST_NOISE = 0.002  # of the light: what a noiseless matte is taken to have
RARE = 0.15  # of the scan: the most that bright marks may cover
BLUR = 0.8  # pixels of the proxy: the smoothing under which marks are sought


@dataclass(frozen=True)
class Attenuation:
    """All are (h, w) float32 in the picture's own pixels, as shares of the light through clear film."""

    share: Array  # stopped by damage, with the scan's noise
    soft: Array  # the same, smoothed
    doubt: Array  # the deviation of `soft` where there is no damage
    graded: bool  # False for a scanner's yes-or-no matte


def attenuation_of(scan: Array, picture: Array, area: Box, step: int, contrast: float) -> Attenuation | None:
    """From an (h, w) scan of any size and the picture's (h, w, channels) values. None if the picture shows in it."""
    sample = scan[::2, ::2]
    graded = bool(((sample != scan.min()) & (sample != scan.max())).any())
    if not graded:
        scan = (scan > scan.min()).astype(np.float32)
    if scan.shape != picture.shape[:2]:
        method = cv2.INTER_AREA if len(scan) > len(picture) else cv2.INTER_CUBIC if graded else cv2.INTER_LINEAR
        scan = cv2.resize(scan, picture.shape[1::-1], interpolation=method)
    if _marks_are_bright(scan[area.slices]):
        scan = max(1.0, float(scan.max())) - scan
    shift = np.array([[1, 0, 0], [0, 1, 0]], float)
    shift[:, 2] = offset_of(scan[area.slices], np.ascontiguousarray(brightness(picture)[area.slices]), step)
    flags = (cv2.INTER_CUBIC if graded else cv2.INTER_LINEAR) | cv2.WARP_INVERSE_MAP
    scan = cv2.warpAffine(scan, shift, scan.shape[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)[area.slices]
    seen = cv2.GaussianBlur(picture[area.slices], (0, 0), 0.6).reshape(*area.shape, -1)
    weights, light = _clear_film(scan, seen)
    level = max(float(np.median(scan[::4, ::4])), 1e-6)
    if graded and abs(weights.sum()) * max(contrast, 0.5) > SILVER * level:
        return None
    ghost = cv2.transform(seen, weights[None])
    share, doubt = np.zeros(picture.shape[:2], np.float32), np.ones(picture.shape[:2], np.float32)
    share[area.slices] = 1 - scan / np.maximum(light + ghost, 0.05 * level)
    soft = cv2.GaussianBlur(share, (0, 0), BLUR * step)
    fine = ghost - cv2.GaussianBlur(ghost, (0, 0), 1.5 * step)
    unsure = cv2.blur(np.abs(fine), (2 * step + 1,) * 2) * np.float32(GHOST_DOUBT / level)
    doubt[area.slices] = np.hypot(unsure, np.float32(max(deviation(soft[area.slices][::3, ::3]), LEAST_NOISE)))
    return Attenuation(share, soft, doubt, graded)


def deviation(values: Array) -> float:
    """Of Gaussian noise, whatever outliers lie among it."""
    return 1.4826 * float(np.median(np.abs(values - np.median(values))))


def _marks_are_bright(scan: Array) -> bool:
    """Damage is the rare tone. Raw infrared is lit and its marks dark, so a lit scan needs plain evidence."""
    level = float(np.median(scan[::4, ::4]))
    apart = scan - np.float32(level)
    clear = 4 * deviation(apart[::4, ::4])
    above, below = (float(np.square(tail[tail > clear]).sum()) for tail in (apart, -apart))
    return level < 0.5 and above > (1 if level < 0.1 else 4) * below and bool((apart > clear).mean() < RARE)


def _clear_film(scan: Array, picture: Array) -> tuple[Array, Array]:
    """The ghost's weight for each channel, and the (h, w) field of light, fitted to what is not damage."""
    height, width = scan.shape

    def size(longer: int) -> tuple[int, int]:
        zoom = min(1, longer / max(height, width))
        return max(1, round(width * zoom)), max(1, round(height * zoom))

    small, grid = size(FIT_SIDE), size(min(CELLS, max(2, max(height, width) // 16)))
    both = cv2.GaussianBlur(cv2.resize(np.dstack([scan, picture]), small, interpolation=cv2.INTER_AREA), (0, 0), 0.8)
    lamp = _lamp(cv2.resize(both, grid, interpolation=cv2.INTER_AREA))
    both[..., 0] -= lamp(small)
    cells = cv2.medianBlur(cv2.resize(both[..., 0], grid, interpolation=cv2.INTER_AREA), 5)
    level = float(np.median(scan[::4, ::4]))
    blotted = cells < np.median(cells) - UNEVEN * level
    residual = both[..., 0] - cv2.resize(np.where(blotted, np.median(cells), cells), small)
    for _ in range(ROUNDS):
        limit = OUTLIER * max(deviation(residual[::2, ::2]), LEAST_NOISE * level)
        odd = np.abs(residual - np.median(residual[::2, ::2])) > limit
        clean = 1 - cv2.dilate(odd.view(np.uint8), np.ones((3, 3), np.uint8)).astype(np.float32)
        if not clean.any():
            clean[:] = 1
        filled = cv2.resize(clean, grid, interpolation=cv2.INTER_AREA)
        means = cv2.resize(both * clean[..., None], grid, interpolation=cv2.INTER_AREA)
        fields = push_pull(means / np.maximum(filled, 1e-6)[..., None], np.clip(2 * filled - 0.2, 1e-4 * filled, 1))
        apart = both - cv2.resize(fields, small)
        kept = apart[clean > 0]
        products = (kept.T @ kept).astype(float) / len(kept)
        steadied = products[1:, 1:] + np.eye(picture.shape[2]) * (1e-3 * np.trace(products[1:, 1:]) + 1e-6)
        weights = np.linalg.solve(steadied, products[1:, 0]).astype(np.float32)
        residual = apart[..., 0] - apart[..., 1:] @ weights
    return weights, cv2.resize(fields[..., 0] - fields[..., 1:] @ weights, (width, height)) + lamp((width, height))


def _lamp(cells: Array) -> Callable[[tuple[int, int]], Array]:
    """The fall of light towards the edges, at any (width, height), from cells of the scan and the picture.

    A field of cells alone would level off at the frame's edge, and the corners would pass for damage.
    """

    def powers(length: int) -> Array:
        return np.vander((np.arange(length, dtype=np.float32) + 0.5) / length - 0.5, min(3, *cells.shape[:2]))

    surface = np.kron(powers(cells.shape[0]), powers(cells.shape[1]))
    terms, light = np.hstack([surface, cells[..., 1:].reshape(len(surface), -1)]), cells[..., 0].ravel()
    kept = np.ones(len(light), bool)
    for _ in range(ROUNDS + 1):
        fit = np.linalg.lstsq(terms[kept], light[kept], rcond=1e-4)[0]
        errors = light - terms @ fit
        kept = np.abs(errors - np.median(errors)) <= OUTLIER * deviation(errors)
    bends = fit[: surface.shape[1]].reshape(powers(1).shape[1], -1).astype(np.float32)
    return lambda size: (powers(size[1]) @ bends @ powers(size[0]).T).astype(np.float32)
