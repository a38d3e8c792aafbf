"""How a frame's samples stand for the values that algorithms work on. Each way is invertible."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from wetgate.array import Array

LINEAR_KNEE = 0.06  # puts mid-grey of a scene-linear picture near 0.5
GENTLE_KNEE = 2.0  # nearly straight up to white, for floats that may be perceptual already
BRIGHTEST = 65504.0  # the largest half float: an infinite sample is read as this

# BT.709's Cb and Cr, less their mean over R, G and B, so that a pixel's brightness is exactly its Y.
_CHROMA = np.array([[0, -0.1873, 1.8556], [1.5748, -0.4681, 0]])
_TO_RGB = np.vstack([np.ones(3), _CHROMA - _CHROMA.mean(1, keepdims=True)]).astype(np.float32)
_FROM_RGB = np.linalg.inv(_TO_RGB)


@dataclass(frozen=True)
class Coding:
    """Grey or RGB in proportion to the samples."""

    dtype: np.dtype
    peak: float  # the sample that stands for a value of 1
    cell: tuple[int, int] = (1, 1)  # rows and columns of pixels that share their chroma

    def values(self, samples: Array) -> Array:
        return np.multiply(samples, np.float32(1 / self.peak), dtype=np.float32)

    def samples(self, values: Array) -> Array:
        return self._held(values * np.float32(self.peak))

    def _held(self, scaled: Array) -> Array:
        """It may overwrite them."""
        if self.dtype.kind != "f":
            np.rint(scaled, out=scaled).clip(0, self.peak, out=scaled)
        return scaled.astype(self.dtype)


@dataclass(frozen=True)
class Toned(Coding):
    """Floats of any range, through a curve that is straight below the knee and logarithmic above. White stays at 1."""

    knee: float = GENTLE_KNEE

    def values(self, samples: Array) -> Array:
        light = samples.astype(np.float32)
        if not np.isfinite(light).all():
            light = np.nan_to_num(light, posinf=BRIGHTEST, neginf=0)
        light *= np.float32(1 / self.knee)
        return np.arcsinh(light, out=light) * np.float32(1 / np.arcsinh(1 / self.knee))

    def samples(self, values: Array) -> Array:
        light = self.knee * np.sinh(values.astype(np.float64) * np.arcsinh(1 / self.knee))
        return np.clip(light, np.finfo(self.dtype).min, np.finfo(self.dtype).max).astype(self.dtype)


@dataclass(frozen=True)
class YCbCr(Coding):
    """Y, Cb and Cr of any matrix and range, seen as something like RGB. Only repaired pixels make the trip back."""

    def values(self, samples: Array) -> Array:
        return (samples - self._grey) @ (_TO_RGB / np.float32(self.peak))

    def samples(self, values: Array) -> Array:
        return self._held(values @ (_FROM_RGB * np.float32(self.peak)) + self._grey)

    @property
    def _grey(self) -> Array:
        return np.array([0, (self.peak + 1) / 2, (self.peak + 1) / 2], np.float32)
