"""The frames that need a look although the queue may show little on them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from wetgate.array import Array
from wetgate.image.frame import Remark
from wetgate.kinds import Kind
from wetgate.media.reel import runs
from wetgate.record.decision_state import REJECTED, UNDECIDED, DecisionState
from wetgate.settings import Span

LARGE, LARGE_LINE = 0.01, 0.02  # shares of the frame. The thinnest scratch covers more than a large speck.
HELD_BACK = 0.2  # of a shot's frames. On any worn film, the odd frame has more near misses than repairs.


class Attention(NamedTuple):
    frames: Span
    why: str
    damage: bool  # something large was seen and left, as opposed to not sought or not read


def attention(decision_state: DecisionState, area: int) -> list[Attention]:
    """In order of frames; none that is signed off. `area` is a frame's, in pixels."""
    index = decision_state.index
    unsigned = ~np.isin(index.numbers, list(decision_state.signed_off))

    def listed(frames: Array, why: str, damage: bool = False) -> list[Attention]:
        spans = runs(index.numbers[frames & unsigned].tolist(), index.step)
        return [Attention(span, why, damage) for span in spans]

    rows = np.flatnonzero(index.pixels >= LARGE * area)
    verdicts, applied = decision_state.verdicts(rows), index.applied[rows]
    left = {
        "was left as too doubtful": (verdicts == UNDECIDED) & ~applied,
        "was rejected": (verdicts == REJECTED) & applied,
    }
    found = listed(index.unreadable, "the frame could not be read")
    for kind in Kind:
        large = index.of_kind(kind)[rows] & (index.pixels[rows] >= LARGE_LINE * area * kind.traits.lines)
        for how, chosen in left.items():
            frames = np.isin(index.numbers, index.frame[rows[large & chosen]])
            found += listed(frames, f"damage over a large area{f' ({kind})' * (kind is not Kind.LARGE)} {how}", True)
    for remark in Remark:
        frames = index.remarked(remark)
        found += listed(
            _in_shots_with_many(decision_state, frames) if remark is Remark.DOUBTFUL else frames, remark.value
        )
    return sorted(found)


def _in_shots_with_many(decision_state: DecisionState, frames: Array) -> Array:
    shots = np.searchsorted([each.last for each in decision_state.shots], decision_state.index.numbers)
    return frames & (np.bincount(shots, frames) >= HELD_BACK * np.bincount(shots))[shots]
