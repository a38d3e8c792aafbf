"""What the user asked for. The defaults here are the only table of defaults."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from wetgate.array import Array
from wetgate.image.box import Box
from wetgate.kinds import DEFAULT, STRENGTHS, Kind, Method

ALPHA = "alpha"  # as `infrared`: it is in the picture's own files
ARRAY = "array"  # as `infrared` or `mask`: it is given in Python
VERTICAL, HORIZONTAL = TRANSPORTS = "vertical", "horizontal"  # which way the film ran across the frames, as stored


class Span(NamedTuple):
    """Frames `first` to `last`, both included, by the reel's own numbers."""

    first: int
    last: int

    def holds(self, frame: int) -> bool:
        return self.first <= frame <= self.last

    def meets(self, other: Span) -> bool:
        return self.first <= other.last and other.first <= self.last

    def joined(self, other: Span) -> Span:
        return Span(min(self.first, other.first), max(self.last, other.last))

    def cut_to(self, other: Span) -> Span:
        """The part that lies in `other`, which it must meet."""
        return Span(max(self.first, other.first), min(self.last, other.last))

    def without(self, other: Span) -> list[Span]:
        parts = Span(self.first, min(self.last, other.first - 1)), Span(max(self.first, other.last + 1), self.last)
        return [part for part in parts if part.first <= part.last]

    def grown(self, frames: int) -> Span:
        return Span(self.first - frames, self.last + frames)

    def __str__(self) -> str:
        return str(self.first) if self.first == self.last else f"{self.first}-{self.last}"


EVERY_FRAME = Span(0, 2**63 - 1)


@dataclass(frozen=True)
class Tuning:
    """The settings that may differ from frame to frame."""

    only: str | None = None  # the plural of a kind
    strength: float = 1.0
    polarity: Literal["dark", "bright"] | None = None
    largest_dirt: int | None = None  # pixels along a speck's longer side
    scales: Mapping[Kind, float] = field(default_factory=dict)  # of the strength, for one kind, where not 1

    def changed(self, changes: Mapping[str, Any]) -> Tuning:
        """`changes` has the names of fields, and of `STRENGTHS`."""
        scales = {**self.scales, **{kind: changes[key] for key, kind in STRENGTHS.items() if key in changes}}
        fields = {key: value for key, value in changes.items() if key not in STRENGTHS}
        return replace(self, **fields, scales={kind: scale for kind, scale in scales.items() if scale != 1})

    def seeks(self, kind: Kind) -> bool:
        return self.only in (None, kind.traits.plural)

    def strength_for(self, kind: Kind) -> float:
        return self.strength * self.scales.get(kind, 1)


@dataclass(frozen=True)
class Override:
    frames: Span
    changes: Mapping[str, Any]  # for `Tuning.changed`


@dataclass(frozen=True)
class KeepOut:
    """Pixels that must not be changed: a box, or those that a mask over the box marks."""

    box: Box
    frames: Span | None = None  # None is every frame
    mask: Array | None = field(default=None, compare=False)  # bool, covering the box

    def holds(self, rows: Array, columns: Array) -> Array:
        inside = self.box.holds(rows, columns)
        if self.mask is not None:
            inside[inside] = self.mask[rows[inside] - self.box.top, columns[inside] - self.box.left]
        return inside


@dataclass(frozen=True)
class Settings:
    tuning: Tuning = field(default_factory=Tuning)
    methods: Mapping[str, str] = field(default_factory=dict)  # by the keys of `METHODS`, where not the default
    cuts: frozenset[int] = frozenset()  # frames known to start a shot
    overrides: tuple[Override, ...] = ()  # where two hold a frame, the later wins
    keep_out: tuple[KeepOut, ...] = ()
    infrared: str | None = None  # ALPHA, ARRAY or an absolute path
    mask: str | None = None  # ARRAY or an absolute path
    model: str | None = None  # the text of a file from `wetgate teach`
    cell: tuple[int, int] = (1, 1)  # the reel's pixels that share chroma: one kept out keeps out its whole cell
    transport: str = VERTICAL  # one of TRANSPORTS

    def at(self, frame: int) -> Tuning:
        tuning = self.tuning
        for override in self.overrides:
            if override.frames.holds(frame):
                tuning = tuning.changed(override.changes)
        return tuning

    def seeks(self, kind: Kind) -> bool:
        """Whether any frame is to have this kind of damage repaired."""
        ranges = (self.tuning.changed(each.changes) for each in self.overrides)
        return any(each.seeks(kind) for each in (self.tuning, *ranges))

    def method(self, slot: str) -> str:
        return self.methods.get(slot, DEFAULT)

    def detector(self, kind: Kind) -> Method:
        return kind.traits.detectors[self.method(f"{kind}_detector")]

    def remover(self, kind: Kind) -> Method:
        return kind.traits.removers[self.method(f"{kind}_remover")]

    def finder(self, kind: Kind) -> str:
        """What finds this kind of damage. A taught model corrects one finder, and suits no other."""
        return self.method(f"{kind}_detector") + " with infrared" * bool(self.infrared)

    def transposed(self) -> Settings:
        """For the same frames with their rows and columns exchanged, across which the film ran the other way."""
        regions = (
            KeepOut(each.box.transposed, each.frames, None if each.mask is None else each.mask.T)
            for each in self.keep_out
        )
        other = VERTICAL if self.transport == HORIZONTAL else HORIZONTAL
        return replace(self, keep_out=tuple(regions), cell=self.cell[::-1], transport=other)

    def kept_out(self, frame: int, rows: Array, columns: Array) -> Array:
        """Which of these pixels must not be changed on this frame."""
        kept, (tall, wide) = np.zeros(len(rows), bool), self.cell
        for region in self.keep_out:
            if region.frames is None or region.frames.holds(frame):
                for down, across in np.ndindex(tall, wide):
                    kept |= region.holds(rows - rows % tall + down, columns - columns % wide + across)
        return kept
