"""Samples as a screen shows them: whole frames, the pixels that repairs change, and crops."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from wetgate.array import Array
from wetgate.image.box import Box
from wetgate.image.coding import Coding
from wetgate.image.frame import Frame
from wetgate.image.repair import Repair, State
from wetgate.review.playback import VideoColour

GAMMA = 2.2
LOG_BLACK, LOG_WHITE, LOG_DECADE = 95 / 1023, 685 / 1023, 300 / 1023  # Cineon's
LEVELS, MOST_VALUE = 2**14, 2.0  # of the table for samples that are not plain integers
DIFFERENCE_GAIN = 4
CROP_SIDE = 192  # pixels at most; a larger crop is reduced
PATH_POINTS = 13

_PIXEL = np.dtype([("x", "<u2"), ("y", "<u2"), ("colour", "u1", 3), ("matte", "u1"), ("difference", "u1")])


@dataclass(frozen=True)
class Grade:
    exposure: float = 0.0  # stops
    log: bool = False  # the scan is flat, and is shown as a print would be
    colour: VideoColour | None = None  # the source's

    def shown(self, samples: Array, coding: Coding) -> Array:
        """uint8, of any (..., channels) samples."""
        if not self.colour and type(coding) is Coding and coding.dtype.kind == "u":
            return _table(self, int(coding.peak), 1.0).take(samples, mode="clip")
        values = _rgb(samples, coding.peak, self.colour) if self.colour else coding.values(samples)
        levels = values * np.float32(LEVELS / MOST_VALUE) + np.float32(0.5)
        return _table(self, LEVELS, MOST_VALUE).take(levels.astype(np.int32), mode="clip")


def _rgb(samples: Array, peak: float, colour: VideoColour) -> Array:
    """Values of (..., 1) luma or (..., 3) Y, Cb and Cr, by H.273."""
    (red, blue), level, channels = colour.weights, (peak + 1) / 256, samples.shape[-1]
    green = 1 - red - blue
    zero = np.array([16 * colour.limited, 128, 128]) * level
    span = np.array([219, 224, 224]) * level if colour.limited else np.full(3, peak)
    chroma = 2 * np.array([[0, -blue * (1 - blue) / green, 1 - blue], [1 - red, -red * (1 - red) / green, 0]])
    matrix = (np.vstack([np.ones(3), chroma]) / span[:, None])[:channels, :channels]
    return (samples - zero[:channels].astype(np.float32)) @ matrix.astype(np.float32)


@lru_cache(16)
def _table(grade: Grade, last: int, top: float) -> Array:
    values = np.linspace(0, top, last + 1)
    if grade.log:
        light = 10 ** ((values - LOG_WHITE) / LOG_DECADE) - 10 ** ((LOG_BLACK - LOG_WHITE) / LOG_DECADE)
        light = -np.expm1(-1.3 * 2**grade.exposure * np.maximum(light, 0))  # a shoulder, so that highlights keep detail
    else:
        light = 2**grade.exposure * values**GAMMA
    return np.rint(255 * np.minimum(light, 1) ** (1 / GAMMA)).astype(np.uint8)


def encoded(picture: Array, suffix: str) -> bytes:
    """Of uint8 or uint16 grey or RGB."""
    colour = picture.ndim == 3 and picture.shape[2] == 3
    return cv2.imencode(suffix, cv2.cvtColor(picture, cv2.COLOR_RGB2BGR) if colour else picture)[1].tobytes()


def frame_image(frame: Frame, grade: Grade, step: int = 1) -> Array:
    return grade.shown(frame.samples(frame.box)[::step, ::step], frame.coding)


def changes(frame: Frame, repair: Repair, grade: Grade, step: int = 1) -> bytes:
    """Nine bytes for each of its pixels in `frame_image`: its column and row, its new colour, its matte and its
    change."""
    kept = (repair.rows % step == 0) & (repair.columns % step == 0) & (repair.state is State.APPLIED)
    difference = np.abs(frame.decode(repair.new[kept]) - frame.decode(repair.old[kept])).max(1)
    pixels = np.empty(len(difference), _PIXEL)
    pixels["x"], pixels["y"] = repair.columns[kept] // step, repair.rows[kept] // step
    pixels["colour"], pixels["matte"] = grade.shown(repair.new[kept], frame.coding), repair.matte[kept]
    pixels["difference"] = 255 * np.sqrt(np.minimum(DIFFERENCE_GAIN * difference, 1))
    return pixels.tobytes()


def path_of(line: Repair) -> list[tuple[float, float]]:
    """Some points (x, y) along its middle, from the top down; or from the left, if it runs sideways."""
    sideways = line.box.shape[1] > line.box.shape[0]
    along, across = (line.columns, line.rows) if sideways else (line.rows, line.columns)
    present = np.unique(along)
    picks = np.unique(present[np.linspace(0, len(present) - 1, PATH_POINTS).astype(int)]).tolist()
    points = [(float(across[along == each].mean()), float(each)) for each in picks]
    return [(y, x) for x, y in points] if sideways else points


def crop_around(repair: Repair, frame: Box, aspect: float) -> Box:
    """It shows a speck in its surroundings, or a part of a scratch. It is square in pixels of this `aspect`."""
    box, least = repair.box, max(56, max(frame.shape) // 20)
    side, row, column = (
        max(least, round(2 * max(box.shape[0], box.shape[1] * aspect))),
        (box.top + box.bottom) // 2,
        (box.left + box.right) // 2,
    )
    if repair.kind.traits.lines:
        path = path_of(repair)
        side, (column, row) = 3 * least // 2, map(round, path[len(path) // 2])
    tall = max(1, min(side, frame.shape[0], int(frame.shape[1] * aspect)))
    wide = max(1, min(round(tall / aspect), frame.shape[1]))
    top, left = min(max(0, row - tall // 2), frame.bottom - tall), min(max(0, column - wide // 2), frame.right - wide)
    return Box(top, left, top + tall, left + wide)


def strip(frames: Sequence[Frame | None], box: Box, grade: Grade, longest: int = CROP_SIDE) -> Array:
    """The same part of each frame, side by side, and black for None. One at least is a frame."""
    crops = [_reduced(grade.shown(each.samples(box), each.coding), longest) if each else None for each in frames]
    black = np.zeros_like(next(crop for crop in crops if crop is not None))
    return np.hstack([black if crop is None else crop for crop in crops])


def _reduced(picture: Array, longest: int) -> Array:
    zoom = longest / max(picture.shape[:2])
    return picture if zoom >= 1 else np.atleast_3d(cv2.resize(picture, None, None, zoom, zoom, cv2.INTER_AREA))
