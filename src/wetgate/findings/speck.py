"""What a dirt detector hands to a remover."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from wetgate.array import Array
from wetgate.image.box import Box
from wetgate.image.repair import Patch
from wetgate.timeline.window import TemporalWindow

PAINTED = "painted"  # the feature of a finding that comes from a mask or a hand mark
LASTING = "lasting"  # and of one of those whose dirt stays in the gate


@dataclass(frozen=True)
class Speck:
    """One piece of dirt of any size or shape, in the frame's own pixels."""

    box: Box
    matte: Array  # bool, covering the box: every pixel that the dirt may touch
    bright: bool
    confidence: float = 1.0  # repaired from 0.5 up at the default strength; a near miss below
    features: Mapping[str, float] = field(default_factory=dict)
    opacity: Array | None = None  # float32, covering the box, where the detector knows it
    shared: frozenset[int] = frozenset()  # the offsets of neighbours that have this dirt too


def same_speck(specks: Sequence[Speck], others: Sequence[Speck]) -> dict[int, int]:
    """Pairs specks that stay in place with those of the next picture or the last, by position in each list."""
    pairs: dict[int, int] = {}
    for here, speck in enumerate(specks):
        shared = ((each.box.cut_to(speck.box), at) for at, each in enumerate(others) if at not in pairs.values())
        if overlaps := [(box.area, at) for box, at in shared if not box.empty]:
            pairs[here] = max(overlaps)[1]
    return pairs


Detector = Callable[[TemporalWindow], list[Speck]]
Remover = Callable[[TemporalWindow, Speck], Patch]


@dataclass(frozen=True)
class BatchRemover:
    """A remover that is quicker given many specks at once. It changes only the pixels of their mattes."""

    all: Callable[[TemporalWindow, Sequence[Speck]], list[Patch]]

    def __call__(self, window: TemporalWindow, speck: Speck) -> Patch:
        return self.all(window, [speck])[0]
