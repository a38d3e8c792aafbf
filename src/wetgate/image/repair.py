"""The values that say what was changed: a remover's patch and the repair that is recorded."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np

from wetgate.array import Array
from wetgate.image.box import Box
from wetgate.kinds import Kind
from wetgate.lazy import Lazy, once


@dataclass(frozen=True)
class Patch:
    """What a remover found under the damage, at n different pixels of one frame, in reading order."""

    rows: Array  # (n,) integers
    columns: Array  # (n,) integers
    values: Array  # (n, channels) float32, as `Frame.values` gives them
    opacity: Array  # (n,) float32: how much of the picture the damage hid, 0 to 1

    @classmethod
    def of(cls, box: Box, matte: Array, values: Array, opacity: Array | None = None) -> Patch:
        """The pixels that `matte` (h, w) marks in `values` (h, w, channels), both covering `box`."""
        rows, columns = np.nonzero(matte)
        hidden = np.ones(len(rows), np.float32) if opacity is None else opacity[rows, columns]
        return cls(rows + box.top, columns + box.left, values[rows, columns], hidden)

    def only(self, wanted: Array) -> Patch:
        """Where the bool `wanted` (n,) is set."""
        parts = self.rows, self.columns, self.values, self.opacity
        return self if wanted.all() else Patch(*(each.compress(wanted, 0) for each in parts))


class State(StrEnum):
    APPLIED = "applied"
    NEAR_MISS = "near miss"  # found, but too doubtful to repair; its `new` equals its `old`


@dataclass(frozen=True)
class Repair(Lazy):
    """One speck or one scratch on one frame, with the exact samples before and after.

    A frame's repairs form a list. They are applied in its order and undone in reverse, so where two
    overlap, the later one's `old` is the earlier one's `new`.
    """

    frame: int  # the reel's own number
    kind: Kind
    rows: Array  # (n,) int32, in reading order
    columns: Array  # (n,) int32
    matte: Array  # (n,) uint8 opacity
    old: Array  # (n, channels), as `Frame.samples` gives them
    new: Array
    confidence: float  # 0 to 1
    state: State = State.APPLIED
    features: Mapping[str, float] = field(default_factory=dict)
    follows: tuple[int, int] | None = None
    """Frame and list position of the same damage on an earlier frame. A chain of these is a track:
    a scratch through its frames, or a speck through the copies of a repeated frame."""

    @once
    def box(self) -> Box:
        return Box.of_sorted(self.rows, self.columns)
