"""What a scratch detector hands to a remover."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from wetgate.array import Array
from wetgate.findings.line_matching import COLUMNS, descriptor_of, gap_between, match_lines
from wetgate.image.box import Box
from wetgate.image.repair import Patch
from wetgate.lazy import Lazy, once
from wetgate.timeline.window import TemporalWindow

WANDER = 0.012  # of the frame's width: the most that a scratch moves from one picture to the next


@dataclass(frozen=True)
class Line(Lazy):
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

    @once
    def box(self) -> Box:
        """Around its crest."""
        return Box(self.top, int(self.centres.min()), self.bottom, int(self.centres.max()) + 1)

    @once
    def outline(self) -> Array:
        return descriptor_of(self.top, self.centres, self.width, self.bright)

    def distance(self, other: Line) -> float:
        """The mean gap in pixels; infinite if they share no rows."""
        return gap_between(self.outline, other.outline)[0]

    def shift(self, other: Line) -> float:
        """How far the other lies to the right, on the rows that both cover."""
        return gap_between(self.outline, other.outline)[1]


def same_scratch(lines: Sequence[Line], others: Sequence[Line], frame_width: int) -> dict[int, int]:
    """Pairs the lines of one picture with those of the next or the last, by position in each list, likest first."""
    return paired(lines, others, 0, max(3.0, WANDER * frame_width))


def paired(lines: Sequence[Line], others: Sequence[Line], shift: float, limit: float) -> dict[int, int]:
    """Each line with one of the others that lies `shift` pixels to its right, give or take `limit`."""
    if not lines or not others:
        return {}
    mine, theirs = (np.array([line.outline for line in each]) for each in (lines, others))
    mine[:, COLUMNS:] += shift
    return {here: there for here, there in enumerate(match_lines(mine, theirs, limit).tolist()) if there >= 0}


@dataclass(frozen=True)
class Detector:
    """Finds lasting damage in two steps, so that time can be used without holding frames."""

    observe: Callable[[TemporalWindow], Any]
    """Whatever one picture shows. It should be small, and keep no reference to the window."""
    decide: Callable[[Sequence[Any], int], list[Any]]
    """What is on one picture, from the observations of its shot within `reach` and its place among them."""
    reach: int = 0


Remover = Callable[[TemporalWindow, Line], Patch]
