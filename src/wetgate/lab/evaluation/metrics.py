"""Measures a restored frame against the truth. Pictures are float32 (h, w, channels) from 0 to 1."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

import cv2
import numpy as np

from wetgate.array import Array
from wetgate.image.frame import brightness

DAMAGED = 0.1  # opacity from which a pixel should be found
FRINGE = 4  # pixels round any damage in which a change is neither a find nor a false alarm
CHANGED = 0.5 / 255  # of white: a smaller difference is rounding
LEAST_ROOM = 0.05  # of white, between a picture and the dirt over it, for opacity to be read from a change
SEEN = 10 / 255  # of white: an error that an operator sees, once grain is smoothed away
FOUND = 0.5  # share of an object's pixels that must be changed for it to count as found
THRESHOLDS = np.array([CHANGED, *(np.array([1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128]) + 0.5) / 255])

LABELS = {
    "frames": "Frames",
    "detection_%": "Damaged pixels changed, %",
    "false_alarms_%": "Clean pixels changed, %",
    "objects_found_%": "Damaged objects found, %",
    "false_objects_per_frame": "False objects a frame",
    "corrections_per_frame": "Corrections a frame",
    "opacity_error": "Mean opacity error",
    "psnr_before_dB": "PSNR on the damage before, dB",
    "psnr_dB": "PSNR on the damage, dB",
    "ssim_before": "SSIM on the damage before",
    "ssim": "SSIM on the damage",
}


def similarity(truth: Array, result: Array, sites: Array) -> float:
    """Mean SSIM of the brightness over the sites that (h, w) marks, as Elgharib measures it."""
    x, y = brightness(truth), brightness(result)
    mx, my, xx, yy, xy = (cv2.GaussianBlur(each, (11, 11), 1.5)[sites] for each in (x, y, x * x, y * y, x * y))
    light = (2 * mx * my + 0.01**2) / (mx**2 + my**2 + 0.01**2)
    return float(np.mean(light * (2 * (xy - mx * my) + 0.03**2) / (xx - mx**2 + yy - my**2 + 0.03**2)))


def opacity_between(damaged: Array, under: Array) -> Array:
    """(h, w): the opacity of the black or white layer that would turn `under` into `damaged`."""
    seen, tone = brightness(damaged), brightness(under)
    return np.minimum(np.abs(seen - tone) / np.maximum(np.where(seen > tone, 1 - tone, tone), LEAST_ROOM), 1)


@dataclass
class Score:
    """Sums over any number of frames."""

    frames: int = 0
    pixels: Array = field(default_factory=lambda: np.zeros(2))  # damaged, and clean
    changed: Array = field(default_factory=lambda: np.zeros((2, len(THRESHOLDS))))  # of those, beyond each threshold
    objects: int = 0
    missed: int = 0
    false_objects: int = 0
    graded: int = 0  # damaged pixels whose opacity is known
    opacity_error: float = 0.0
    compared: int = 0  # damaged pixels whose clean value is known
    squared_error: Array = field(default_factory=lambda: np.zeros(2))  # before and after
    similarity: Array = field(default_factory=lambda: np.zeros(2))

    def add(
        self, damaged: Array, result: Array, opacity: Array, clean: Array | None = None, known: Array | None = None
    ) -> None:
        """`opacity` is (h, w), or bool if only the place is known. `known` marks where `clean` can be trusted."""
        sites, change = opacity > DAMAGED, np.abs(result - damaged).max(2)
        near = cv2.dilate((opacity > 0).view(np.uint8), np.ones((2 * FRINGE + 1,) * 2, np.uint8)) > 0
        self.frames += 1
        for kind, where in enumerate((sites, ~near)):
            changes = np.sort(change[where & (change > CHANGED)])
            self.pixels[kind] += where.sum()
            self.changed[kind] += len(changes) - np.searchsorted(changes, THRESHOLDS, "right")
        shares = _shares(sites, change > CHANGED)
        self.objects, self.missed = self.objects + len(shares), self.missed + int((shares < FOUND).sum())
        seen = np.abs(np.atleast_3d(cv2.GaussianBlur(result - damaged, (0, 0), 1))).max(2) > SEEN
        self.false_objects += int((_shares(seen, near) == 0).sum())
        if opacity.dtype != bool:
            self.graded += int(sites.sum())
            self.opacity_error += float(np.abs(opacity_between(damaged, result) - opacity)[sites].sum())
        if clean is not None and (sites := sites if known is None else sites & known).any():
            self.compared += int(sites.sum())
            self.squared_error += [np.square(each[sites] - clean[sites]).mean(1).sum() for each in (damaged, result)]
            self.similarity += [similarity(clean, each, sites) * sites.sum() for each in (damaged, result)]

    def roc(self) -> list[tuple[float, float]]:
        """Per cent of false alarms and of detection, as ever smaller changes count as a find."""
        found, false = 100 * self.changed / np.maximum(self.pixels, 1)[:, None]
        return [(round(x, 5), round(y, 3)) for x, y in zip(false[::-1].tolist(), found[::-1].tolist(), strict=True)]

    def figures(self) -> dict[str, float | None]:
        """By the keys of `LABELS`. None is what the truth given cannot tell."""

        def ratio(part: float, whole: float) -> float | None:
            return round(float(part / whole), 4) if whole else None

        def psnr(error: float) -> float | None:
            return round(float(-10 * np.log10(max(error / self.compared, 1e-10))), 2) if self.compared else None

        values = (
            self.frames,
            *(ratio(100 * part, whole) for part, whole in zip(self.changed[:, 0], self.pixels, strict=True)),
            ratio(100 * (self.objects - self.missed), self.objects),
            ratio(self.false_objects, self.frames),
            ratio(self.missed + self.false_objects, self.frames),
            ratio(self.opacity_error, self.graded),
            *map(psnr, self.squared_error),
            *(ratio(each, self.compared) for each in self.similarity),
        )
        return dict(zip(LABELS, values, strict=True))

    def table(self) -> Iterator[str]:
        width = max(map(len, LABELS.values()))
        return (f"{LABELS[key]:{width}}  {value:g}" for key, value in self.figures().items() if value is not None)


def _shares(objects: Array, marked: Array) -> Array:
    """For each connected part of `objects`, the share of it that is `marked`."""
    count, labels = cv2.connectedComponents(objects.view(np.uint8))
    return np.bincount(labels[objects], marked[objects], count)[1:] / np.bincount(labels[objects], None, count)[1:]
