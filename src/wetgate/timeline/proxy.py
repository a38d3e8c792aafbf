"""A frame's brightness at the size where it is analysed, with the measures that thresholds are stated in."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from wetgate.array import Array
from wetgate.image.box import Box
from wetgate.image.frame import Frame
from wetgate.motion.block_matching import CELL
from wetgate.motion.flow import SMALLEST_SIDE, pyramid_of
from wetgate.timeline.area import picture_area

PROXY_SIDE = 1400  # pixels: frames are reduced by the least whole factor that brings their longer side within this
HALVED_SIDE = 3600  # but by 2 at most up to this: between 2K and UHD, a scan is most often a 2K picture in its overscan
THUMBNAIL_SIDE = 360
LEAST_GRAIN = 0.0015  # of the contrast: what a grainless picture is taken to have
LEAST_CONTRAST = 20  # grain deviations: what a blank picture is taken to have


@dataclass(frozen=True)
class Proxy:
    luma: Array  # (height // step, width // step) float32, in the frame's values
    step: int
    area: Box  # of `luma`: the picture inside any bars or overscan. The measures below are of that alone.
    thumbnail: Array  # about THUMBNAIL_SIDE across, float32
    small_thumbnail: Array  # the thumbnail with one pixel for each cell of a flow's grid
    pyramid: tuple[Array, ...]  # of the thumbnail, levelled, in which motion is sought
    black: float  # the darkest and brightest values, ignoring the odd pixel
    white: float
    grain: float  # deviation of the finest detail in the calmer parts of `luma`

    @classmethod
    def of(cls, frame: Frame) -> Proxy:
        side = max(frame.width, frame.height)
        step = min(-(-side // PROXY_SIDE), side if side > HALVED_SIDE else 2, frame.width, frame.height)
        luma = np.ascontiguousarray(frame.luma(step))
        thumbnail, area = _thumbnail(luma), picture_area(luma)
        zoom = np.divide(thumbnail.shape, luma.shape)
        inner = Box(*np.floor(zoom * area[:2]).astype(int), *np.ceil(zoom * area[2:]).astype(int))
        tones = np.sort(thumbnail[inner.slices][::4, ::4], axis=None)
        black, white = float(tones[len(tones) // 200]), float(tones[-1 - len(tones) // 200])
        grain = max(_grain(luma[area.slices]), LEAST_GRAIN * (white - black), 1e-6)
        small_thumbnail, pyramid = (
            cv2.pyrDown(cv2.pyrDown(thumbnail)),
            pyramid_of(_levelled(thumbnail, white - black, grain)),
        )
        return cls(luma, step, area, thumbnail, small_thumbnail, pyramid, black, white, grain)

    @property
    def contrast(self) -> float:
        """The range of tones. Measuring in it makes log, negative and full-range scans look alike."""
        return max(self.white - self.black, LEAST_CONTRAST * self.grain)

    @property
    def shape(self) -> tuple[int, int]:
        return self.luma.shape[0], self.luma.shape[1]


def _thumbnail(luma: Array) -> Array:
    while max(luma.shape) >= 1.9 * THUMBNAIL_SIDE and min(luma.shape) > 1:
        luma = cv2.resize(luma, (luma.shape[1] // 2, luma.shape[0] // 2), interpolation=cv2.INTER_LINEAR)
    zoom = min(1, THUMBNAIL_SIDE / max(luma.shape))
    height, width = (max(SMALLEST_SIDE, CELL * round(side * zoom / CELL)) for side in luma.shape)
    return cv2.resize(cv2.GaussianBlur(luma, (3, 3), 0.6), (width, height), interpolation=cv2.INTER_LINEAR)


def _levelled(thumbnail: Array, tones: float, grain: float) -> Array:
    """With a mean of 0 and a range of about 1, which takes out most flicker before motion is sought."""
    mean, spread = (float(each[0, 0]) for each in cv2.meanStdDev(thumbnail))
    gain = 1 / max(5 * spread, 0.75 * tones, LEAST_CONTRAST * grain)
    return cv2.addWeighted(thumbnail, gain, thumbnail, 0, -gain * mean)


def _grain(luma: Array) -> float:
    """From mixed differences two pixels apart, which edges along either axis do not excite.

    Exact zeros are bars and clipped highlights, which would pass for a picture without grain.
    """
    stride = max(1, int(np.sqrt(luma.size / 8000)))
    corner = luma[:-2:stride, :-2:stride] - luma[2::stride, :-2:stride]
    mixed = np.abs(corner - luma[:-2:stride, 2::stride] + luma[2::stride, 2::stride])
    live = mixed[mixed > 1e-6]
    if len(live) < mixed.size / 4 or not len(live):
        return 0.0
    middle = np.median(live)
    return float(np.minimum(live, 2 * middle).mean() / 1.42)  # 1 for Gaussian noise of deviation 1
