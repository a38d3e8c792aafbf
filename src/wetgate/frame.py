"""One frame, as every algorithm sees it, whatever file or array it came from."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence

import cv2
import numpy as np

from wetgate.repair import Array, Box, Patch, Repair, State


class Frame(ABC):
    """Read-only access to a frame's picture channels, safe to share between threads.

    *Samples* are what the file holds, exactly. *Values* are float32 grey or RGB from 0 to 1. Both have
    1 or 3 channels: alpha and other extra channels never reach an algorithm.
    """

    number: int
    height: int
    width: int
    channels: int
    peak: float  # the sample that stands for a value of 1

    @abstractmethod
    def samples(self, box: Box) -> Array:
        """(h, w, channels) of a box inside the frame."""

    @abstractmethod
    def samples_at(self, rows: Array, columns: Array) -> Array:
        """(n, channels) of n pixels inside the frame."""

    @property
    def box(self) -> Box:
        return Box(0, 0, self.height, self.width)

    def decode(self, samples: Array) -> Array:
        """Values of any (..., channels) samples."""
        return np.multiply(samples, np.float32(1 / self.peak), dtype=np.float32)

    def encode(self, patch: Patch) -> tuple[Patch, Array]:
        """The patch as this frame can hold it, and its (n, channels) samples."""
        kind = self.samples(Box(0, 0, 1, 1)).dtype
        scaled = patch.values * np.float32(self.peak)
        return patch, (scaled if kind.kind == "f" else np.clip(np.rint(scaled), 0, self.peak)).astype(kind)

    def values(self, box: Box) -> Array:
        """(h, w, channels) of any box that meets the frame; beyond the frame its edge is repeated."""
        part = box.cut_to(self.box)
        values = self.decode(self.samples(part))
        if part == box:
            return values
        beyond = part.top - box.top, box.bottom - part.bottom, part.left - box.left, box.right - part.right
        return cv2.copyMakeBorder(values, *beyond, cv2.BORDER_REPLICATE).reshape(*box.shape, self.channels)

    def values_at(self, rows: Array, columns: Array) -> Array:
        return self.decode(self.samples_at(rows, columns))

    def luma(self, step: int) -> Array:
        """(height // step, width // step) float32: the mean over the channels of each square of pixels."""
        height, width = self.height // step, self.width // step
        grey = brightness(self.values(Box(0, 0, height * step, width * step)))
        return grey if step == 1 else cv2.resize(grey, (width, height), interpolation=cv2.INTER_AREA)


def brightness(values: Array) -> Array:
    """The mean over the last axis. Film damage favours no channel, so neither does this."""
    return values[..., 0] if values.shape[-1] == 1 else (values[..., 0] + values[..., 1] + values[..., 2]) / 3


class ArrayFrame(Frame):
    """A frame held as an (h, w, 1 or 3) array of unsigned integers or floats."""

    def __init__(self, number: int, array: Array, peak: float | None = None) -> None:
        self.number, self.array = number, array
        self.height, self.width, self.channels = array.shape
        self.peak = peak or (1.0 if array.dtype.kind == "f" else np.iinfo(array.dtype).max)

    def samples(self, box: Box) -> Array:
        return self.array[box.slices]

    def samples_at(self, rows: Array, columns: Array) -> Array:
        return self.array[rows, columns]


class RepairedFrame(Frame):
    """Another frame as it would be after some repairs, without copying it."""

    def __init__(self, under: Frame, repairs: Sequence[Repair]) -> None:
        self.under = under
        self.number, self.height, self.width = under.number, under.height, under.width
        self.channels, self.peak = under.channels, under.peak
        self._repairs = [(repair.box, repair) for repair in repairs if repair.state is State.APPLIED]

    def after(self, repair: Repair) -> RepairedFrame:
        """With one more repair."""
        frame = RepairedFrame(self.under, [repair])
        frame._repairs[:0] = self._repairs
        return frame

    def samples(self, box: Box) -> Array:
        samples = self.under.samples(box)
        for repair in self._meeting(box):
            start, stop = np.searchsorted(repair.rows, (box.top, box.bottom))
            rows, columns = repair.rows[start:stop], repair.columns[start:stop]
            inside = box.holds(rows, columns)
            samples = samples.copy()
            samples[rows[inside] - box.top, columns[inside] - box.left] = repair.new[start:stop][inside]
        return samples

    def samples_at(self, rows: Array, columns: Array) -> Array:
        samples = self.under.samples_at(rows, columns)
        for repair in self._meeting(Box.around(rows, columns)) if len(rows) else ():
            known, wanted = repair.rows * self.width + repair.columns, rows * self.width + columns
            places = np.minimum(np.searchsorted(known, wanted), len(known) - 1)
            found = known[places] == wanted
            samples[found] = repair.new[places[found]]
        return samples

    def decode(self, samples: Array) -> Array:
        return self.under.decode(samples)

    def encode(self, patch: Patch) -> tuple[Patch, Array]:
        return self.under.encode(patch)

    def _meeting(self, box: Box) -> list[Repair]:
        return [repair for extent, repair in self._repairs if not extent.cut_to(box).empty]
