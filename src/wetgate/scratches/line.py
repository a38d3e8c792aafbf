"""What a scratch detector hands to a remover."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from wetgate.repair import Array, Box, Patch
from wetgate.timeline.scene import Scene

WANDER = 0.012  # of the frame's width: the most that a scratch moves from one picture to the next


@dataclass(frozen=True)
class Line:
    """One scratch on one frame, in the frame's own pixels."""

    top: int
    centres: Array  # float32: the sub-pixel column on each row from `top` down
    width: float  # of the core, at half its height
    bright: bool
    confidence: float = 1.0  # repaired from 0.5 up at the default strength; a near miss below
    features: Mapping[str, float] = field(default_factory=dict)
    course: Mapping[int, Line] = field(default_factory=dict)  # the same scratch on nearby pictures, by offset
    strength: Array | None = None  # float32, on each row against the usual, where infrared has measured it

    @property
    def bottom(self) -> int:
        return self.top + len(self.centres)

    @cached_property
    def box(self) -> Box:
        """Around its crest."""
        return Box(self.top, int(self.centres.min()), self.bottom, int(self.centres.max()) + 1)

    def gaps(self, other: Line) -> Array:
        """How far the other lies to the right, on a sample of the rows that both cover."""
        top, bottom = max(self.top, other.top), min(self.bottom, other.bottom)
        mine, theirs = (line.centres[top - line.top : max(top, bottom) - line.top : 16] for line in (self, other))
        return theirs - mine

    def distance(self, other: Line) -> float:
        """The mean gap in pixels; infinite if they share no rows."""
        gaps = self.gaps(other)
        return float(np.abs(gaps).sum()) / len(gaps) if len(gaps) else np.inf


def same_scratch(lines: Sequence[Line], others: Sequence[Line], frame_width: int) -> dict[int, int]:
    """Pairs the lines of one picture with those of the next or the last, by position in each list, nearest first."""
    limit = max(3, WANDER * frame_width)
    reached = [line.box.grown(int(limit) + 1) for line in lines]
    gaps = sorted(
        (line.distance(other), here, there)
        for here, line in enumerate(lines)
        for there, other in enumerate(others)
        if line.bright == other.bright and reached[here].meets(other.box)
    )
    pairs: dict[int, int] = {}
    for gap, here, there in gaps:
        if gap <= limit and here not in pairs and there not in pairs.values():
            pairs[here] = there
    return pairs


@dataclass(frozen=True)
class Detector:
    """Finds scratches in two steps, so that time can be used without holding frames."""

    observe: Callable[[Scene], Any]
    """Whatever one picture shows. It should be small, and keep no reference to the scene."""
    decide: Callable[[Sequence[Any], int], list[Line]]
    """The lines on one picture, from the observations of its shot within `reach` and its place among them."""
    reach: int = 0


Remover = Callable[[Scene, Line], Patch]
