"""What every source of frames offers, and the frames that it gives."""

from __future__ import annotations

from abc import ABC, abstractmethod
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from itertools import groupby, pairwise
from math import gcd
from pathlib import Path
from typing import NamedTuple

from xxhash import xxh3_64

from wetgate.array import Array
from wetgate.errors import BadInput
from wetgate.image.coding import Coding, YCbCr
from wetgate.image.frame import Frame, Mapper
from wetgate.image.repair import Repair, State
from wetgate.lazy import Lazy, once
from wetgate.settings import Span

LONGEST_SIDE = 16384


class Edit(NamedTuple):
    """Samples to put in place of others."""

    rows: Array
    columns: Array
    samples: Array


def applying(repairs: Sequence[Repair]) -> list[Edit]:
    return [Edit(each.rows, each.columns, each.new) for each in repairs if each.state is State.APPLIED]


def undoing(repairs: Sequence[Repair]) -> list[Edit]:
    return [Edit(each.rows, each.columns, each.old) for each in reversed(repairs) if each.state is State.APPLIED]


class Shape(NamedTuple):
    """What all the frames of a reel have in common."""

    height: int
    width: int
    channels: int
    coding: Coding

    def __str__(self) -> str:
        kind, peak = self.coding.dtype, self.coding.peak
        depth = f"{8 * kind.itemsize}-bit float" if kind.kind == "f" else f"{int(peak).bit_length()}-bit"
        return f"{self.width}x{self.height} {depth} {'grey' if self.channels == 1 else 'colour'}"


def check_size(height: int, width: int) -> None:
    if not (0 < height <= LONGEST_SIDE and 0 < width <= LONGEST_SIDE):
        raise BadInput(f"it claims to be {width}x{height}; a side must be 1 to {LONGEST_SIDE} pixels")


class StoredFrame(Frame, Lazy):
    """A frame from a file."""

    @abstractmethod
    def _promised(self) -> Iterable[Array]:
        """All that `undo` must give back, as contiguous arrays: a DPX file's bytes, another format's samples."""

    @once
    def checksum(self) -> bytes:
        digest = xxh3_64()
        for part in self._promised():
            digest.update(part.data)
        return digest.digest()

    @property
    def shape(self) -> Shape:
        return Shape(self.height, self.width, self.channels, self.coding)


class FileFrame(StoredFrame):
    """One that can be a file of its own."""

    @abstractmethod
    def save(self, path: Path, edits: Sequence[Edit]) -> bytes:
        """Writes it, edited. Returns the checksum of the file's bytes."""

    @abstractmethod
    def save_with(self, path: Path, samples: Array) -> None:
        """Writes a file like its own, that holds these (h, w, channels) samples, of any size, and no other picture."""


@dataclass(frozen=True)
class Unreadable:
    number: int
    problem: str
    path: Path | None = None  # the file to copy in its place
    remains: StoredFrame | None = None  # or what a decoder made of it


class Playback(NamedTuple):
    """How a sequence's headers say that it is to be shown. None is whatever they leave unsaid."""

    rate: Fraction | None = None  # frames a second
    timecode: str | None = None  # HH:MM:SS:FF, with a semicolon before FF for drop-frame counting
    aspect: Fraction | None = None  # a pixel's width over its height
    colour: tuple[int, int] | None = None  # H.273's numbers for the primaries and the curve


class Reel(ABC, Lazy):
    path: Path
    numbers: Sequence[int]  # rising
    ignored: Sequence[str] = ()  # what lies beside its frames, and will not be in the output
    upright: bool = True  # whether its frames are turned as a player would turn them
    notes: Sequence[str] = ()  # sentences for the summary, on what was changed in reading it
    damage: Sequence[str] = ()  # what it has lost that is no one frame, such as an end of unknown length

    @abstractmethod
    def name(self, number: int) -> str:
        """Of the frame's file, in a folder of frames."""

    @abstractmethod
    def file(self, number: int) -> Path:
        """That holds the frame."""

    @abstractmethod
    def survey(self, numbers: Sequence[int]) -> Shape:
        """Refuses frames that differ in shape, or of which none can be read, without reading them whole."""

    @abstractmethod
    def read(self, numbers: Sequence[int], each: Mapper = map) -> Iterator[StoredFrame | Unreadable]:
        """One for each of some rising numbers. `each` is `map`, or an ordered parallel stand-in for it."""

    def read_as_stored(self, numbers: Sequence[int], each: Mapper = map) -> Iterator[StoredFrame | Unreadable]:
        """As `read`, but files are not turned into planes for a video."""
        return self.read(numbers, each)

    def has_video_levels(self, shape: Shape) -> bool:
        """Whether black and white are 16 and 235 of 255 in its frames, which have this shape."""
        return type(shape.coding) is YCbCr

    def playback(self, number: int) -> Playback:
        """By the header of this frame's file."""
        return Playback()

    @once
    def step(self) -> int:
        """From one frame's number to the next, where there is no gap. Some scanners count in twos, or in tens."""
        return step_of(self.numbers)

    def around(self, span: Span, frames: int) -> Sequence[int]:
        """Those of a span, and up to this many more on each side."""
        return self.within(span.grown(frames * self.step))

    def within(self, span: Span | None) -> Sequence[int]:
        if span is None:
            return self.numbers
        return self.numbers[bisect_left(self.numbers, span.first) : bisect_right(self.numbers, span.last)]


def span_of(numbers: Sequence[int]) -> Span:
    """Of rising numbers."""
    return Span(numbers[0], numbers[-1])


def step_of(numbers: Iterable[int]) -> int:
    return reduce(gcd, (after - before for before, after in pairwise(numbers)), 0) or 1


def runs(numbers: Iterable[int], step: int = 1) -> list[Span]:
    """Of rising numbers."""
    grouped = (list(run) for _, run in groupby(enumerate(numbers), lambda each: each[1] - step * each[0]))
    return [Span(run[0][1], run[-1][1]) for run in grouped]


def gaps(numbers: Iterable[int], step: int = 1) -> list[Span]:
    return [Span(before + step, after - step) for before, after in pairwise(numbers) if after > before + step]
