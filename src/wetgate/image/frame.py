"""One frame, as every algorithm sees it, whatever file or array it came from."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np

from wetgate.array import Array
from wetgate.image.box import Box
from wetgate.image.coding import Coding
from wetgate.image.luma import block_means
from wetgate.image.overlay import Overlay
from wetgate.image.repair import Patch, Repair, State
from wetgate.image.squares import pixels_of
from wetgate.lazy import Lazy, once

STRIP_ROWS = 32  # reduced at a time, which keeps a strip in the processor's cache


class Remark(StrEnum):
    """Why a frame was restored without what was given to guide it, or may have kept its dirt."""

    SILVER = "the picture shows in the infrared, as on silver black-and-white film, so the infrared was not used"
    INFRARED_UNREADABLE = "the infrared could not be read"
    MASK_UNREADABLE = "the mask could not be read"
    SHORT_SHOT = "no dirt could be sought, as that takes three pictures in a row with no cut, gap or unreadable frame"
    HELD = "no dirt could be sought, as one picture is held, with the same dirt on each frame"
    DOUBTFUL = (
        "much was left that could be either dirt or picture, such as rain or snow; the review shows the likeliest"
    )

    @property
    def unsearched(self) -> bool:
        return self in (Remark.SHORT_SHOT, Remark.HELD, Remark.DOUBTFUL)


class Companions(NamedTuple):
    """What came with a frame, from other files or arrays."""

    infrared: Frame | None = None
    mask: Frame | None = None
    checksum: bytes | None = b""  # of both; None if either could not be read
    remarks: tuple[Remark, ...] = ()


Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]
"""`map`, or an ordered parallel stand-in for it."""


class Frame(ABC):
    """Read-only access to a frame's picture channels, safe to share between threads.

    *Samples* are what the file holds, exactly. *Values* are float32 grey or RGB from 0 to 1. Both have
    1 or 3 channels: alpha and other extra channels never reach an algorithm.
    """

    number: int
    height: int
    width: int
    channels: int
    coding: Coding
    companions = Companions()  # set by whatever reads the frame, before it is shared

    @abstractmethod
    def samples(self, box: Box) -> Array:
        """(h, w, channels) of a box inside the frame."""

    @abstractmethod
    def samples_at(self, rows: Array, columns: Array) -> Array:
        """(n, channels) of n pixels inside the frame."""

    def samples_in(self, tops: Array, lefts: Array, side: int) -> Array:
        """(n, side, side, channels) of n squares with int32 corners. Beyond the frame its edge is repeated."""
        samples = self.samples_at(*pixels_of(tops, lefts, side, self.height, self.width))
        return samples.reshape(len(tops), side, side, self.channels)

    @property
    def box(self) -> Box:
        return Box(0, 0, self.height, self.width)

    @property
    def peak(self) -> float:
        return self.coding.peak

    def fourth_channel(self) -> Array | None:
        """(height, width) samples of the first channel after the picture's: alpha, or a scanner's infrared."""
        return None

    def infrared(self) -> Array | None:
        """(height, width) samples of where a scanner would have put infrared in the frame's own file."""
        return self.fourth_channel()

    def decode(self, samples: Array) -> Array:
        """Values of any (..., channels) samples."""
        return self.coding.values(samples)

    def encode(self, patches: Sequence[Patch]) -> tuple[Sequence[Patch], Array]:
        """The patches as this frame can hold them, and the (n, channels) samples of them all in turn."""
        if self.coding.cell == (1, 1):
            return patches, self.coding.samples(np.concatenate([each.values for each in patches]))
        held, samples = zip(*map(self._in_whole_cells, patches), strict=True)
        return held, np.concatenate(samples)

    def _in_whole_cells(self, patch: Patch) -> tuple[Patch, Array]:
        """Pixels that share chroma change together. Those that the patch left out keep their luma."""
        (tall, wide), width = self.coding.cell, self.width
        rows, columns = patch.rows.astype(np.intp), patch.columns.astype(np.intp)
        corners = np.unique((rows - rows % tall) * width + columns - columns % wide)
        cell_rows = np.minimum(corners[:, None, None] // width + np.arange(tall)[:, None], self.height - 1)
        cell_columns = np.minimum(corners[:, None, None] % width + np.arange(wide), width - 1)
        pixels, first = np.unique(cell_rows * width + cell_columns, return_index=True)
        cells, given = first // (tall * wide), np.searchsorted(pixels, rows * width + columns)
        rows, columns = np.divmod(pixels, width)
        whole, opacity = self.samples_at(rows, columns), np.zeros(len(pixels), np.float32)
        whole[given], opacity[given] = self.coding.samples(patch.values), patch.opacity
        for chroma in (1, 2):
            whole[:, chroma] = np.rint(np.bincount(cells, whole[:, chroma]) / np.bincount(cells))[cells]
        return Patch(rows, columns, self.decode(whole), opacity), whole

    def values(self, box: Box) -> Array:
        """(h, w, channels) of any box that meets the frame; beyond the frame its edge is repeated."""
        part = box.cut_to(self.box)
        return box.against(part).crop(self.decode(self.samples(part)))

    def values_at(self, rows: Array, columns: Array) -> Array:
        return self.decode(self.samples_at(rows, columns))

    def values_in(self, tops: Array, lefts: Array, side: int) -> Array:
        return self.decode(self.samples_in(tops, lefts, side))

    def luma(self, step: int) -> Array:
        """(height // step, width // step) float32: the mean over the channels of each square of pixels."""
        height, rows = self.height // step * step, STRIP_ROWS * step
        strips = (self.samples(Box(top, 0, min(top + rows, height), self.width)) for top in range(0, height, rows))
        if type(self.coding) is Coding and self.coding.dtype.kind == "u":
            return np.concatenate([block_means(strip, step, self.peak) for strip in strips])
        return np.concatenate([block_means(self.decode(strip), step, 1) for strip in strips])


def brightness(values: Array) -> Array:
    """The mean over the last axis. Film damage favours no channel, so neither does this."""
    return values[..., 0] if values.shape[-1] == 1 else (values[..., 0] + values[..., 1] + values[..., 2]) / 3


class ArrayFrame(Frame):
    """A frame held as an (h, w, 1 or 3) array of unsigned integers or floats."""

    def __init__(self, number: int, array: Array, peak: float | None = None, *, coding: Coding | None = None) -> None:
        self.number, self.array = number, array
        self.height, self.width, self.channels = array.shape
        peak = peak or (1.0 if array.dtype.kind == "f" else np.iinfo(array.dtype).max)
        self.coding = coding or Coding(array.dtype, peak)

    def samples(self, box: Box) -> Array:
        return self.array[box.slices]

    def samples_at(self, rows: Array, columns: Array) -> Array:
        if not self.array.flags.c_contiguous:
            return self.array[rows, columns]
        return self.array.reshape(-1, self.channels).take(rows * self.width + columns, 0)  # several times faster


class RepairedFrame(Frame, Lazy):
    """Another frame as it would be after some repairs, without copying it."""

    def __init__(self, under: Frame, repairs: Sequence[Repair]) -> None:
        self.under = under
        self.number, self.height, self.width = under.number, under.height, under.width
        self.channels, self.coding = under.channels, under.coding
        self._repairs = [repair for repair in repairs if repair.state is State.APPLIED]

    @once
    def _overlay(self) -> Overlay:
        return Overlay.of(self._repairs, self.height, self.width)

    def _repaired(self, samples: Array, tops: Array, lefts: Array) -> Array:
        return self._overlay.on(samples, tops, lefts) if self._repairs else samples

    def samples(self, box: Box) -> Array:
        samples = self.under.samples(box)
        if not any(repair.box.meets(box) for repair in self._repairs):
            return samples
        return self._repaired(samples[None].copy(), np.array([box.top]), np.array([box.left]))[0]

    def samples_at(self, rows: Array, columns: Array) -> Array:
        samples = self.under.samples_at(rows, columns)
        return self._repaired(samples.reshape(-1, 1, 1, self.channels), rows, columns).reshape(samples.shape)

    def samples_in(self, tops: Array, lefts: Array, side: int) -> Array:
        return self._repaired(self.under.samples_in(tops, lefts, side), tops, lefts)

    def fourth_channel(self) -> Array | None:
        return self.under.fourth_channel()
