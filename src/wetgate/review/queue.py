"""The queue of doubt: every track, the riskiest first."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

from wetgate.array import Array
from wetgate.kinds import Kind
from wetgate.pipeline.features import MOTION
from wetgate.record.decision_state import PROMOTED, REJECTED, UNDECIDED, DecisionState
from wetgate.record.index import Index
from wetgate.settings import Span

LEAST_DOUBT = 0.01  # so that, among sure repairs, the large still come first
MISS_WEIGHT = 0.5  # leaving a speck is a smaller fault than erasing picture
SURELY_WRONG = 0.15  # the doubt of what a model is sure is wrong: an answer to that teaches it little
SURE, DUST = 0.95, 400  # the confidence from which, and the pixels under which, a repair needs no card
FASTEST = 2  # hundredths of the width a frame: faster motion is no riskier


@dataclass(frozen=True)
class Filter:
    show: Literal["doubtful", "undecided", "disputed", "decided", "rejected", "promoted", "all"] = "undecided"
    kind: Kind | Literal["any"] = "any"
    found: Literal["any", "repairs", "near misses"] = "any"
    first: int = 0  # frames
    last: int = 2**62
    least_pixels: int = 0
    most_pixels: int = 2**30
    least_confidence: float = 0
    most_confidence: float = 1
    order: Literal["risk", "size", "frame"] = "risk"


@dataclass(frozen=True)
class ReviewQueue:
    index: Index
    confidence: Array  # for each row: the detector's, or a taught model's
    risk: Array  # for each track: how unsure it is, weighted by its size and by the motion around it

    @classmethod
    def of(cls, index: Index, confidence: Array) -> ReviewQueue:
        def stakes() -> Array:
            motion = np.minimum(np.nan_to_num(index.feature(MOTION, index.heads)), FASTEST)
            return np.sqrt(np.sqrt(index.pixels[index.heads], dtype=np.float32)) * (1 + motion / 2)

        applied, sure = index.applied[index.heads], confidence[index.heads]
        wrong = np.where(applied, 1 - sure, sure)
        doubt = np.minimum(wrong, SURELY_WRONG + (1 - 2 * SURELY_WRONG) * (1 - wrong)) + LEAST_DOUBT
        doubt[~applied] *= MISS_WEIGHT
        return cls(index, confidence, doubt * index.derived("stakes", "1", stakes))

    def matching(self, decision_state: DecisionState, wanted: Filter) -> Array:
        """For each track, whether it passes."""
        index, confidence, verdict = self.index, self.confidence, decision_state.verdict
        passing = {
            "doubtful": lambda: (verdict == UNDECIDED) & ~self._sure_dust(),
            "undecided": lambda: verdict == UNDECIDED,
            "disputed": lambda: (verdict == UNDECIDED) & ((confidence >= 0.5) != index.applied),
            "decided": lambda: verdict != UNDECIDED,
            "rejected": lambda: verdict == REJECTED,
            "promoted": lambda: verdict == PROMOTED,
            "all": lambda: np.ones(len(verdict), bool),
        }[wanted.show]()
        if wanted.kind != "any":
            passing &= index.of_kind(Kind(wanted.kind))
        if wanted.found != "any":
            passing &= index.applied == (wanted.found == "repairs")
        if Span(wanted.first, wanted.last) != Span(Filter.first, Filter.last):
            passing &= (index.track_last >= wanted.first) & (index.track_first <= wanted.last)
        passing &= (index.pixels >= wanted.least_pixels) & (index.pixels <= wanted.most_pixels)
        passing &= (confidence >= wanted.least_confidence) & (confidence <= wanted.most_confidence)
        return passing[index.heads]

    def _sure_dust(self) -> Array:
        index = self.index
        return index.applied & index.of_kind(Kind.DIRT) & (self.confidence >= SURE) & (index.pixels < DUST)

    def rank(self, decision_state: DecisionState, wanted: Filter, head: int, *, past: bool = False) -> int:
        """How many tracks that pass come before this one, or up to it and `past`. It need not pass itself."""
        heads, place = self.index.heads, np.searchsorted(self.index.heads, head)
        if head not in heads[place : place + 1]:
            return 0
        sooner = heads <= head if past else heads < head
        if wanted.order != "frame":
            merit = self._merit(wanted)
            sooner = (merit > merit[place]) | ((merit == merit[place]) & sooner)
        return int(np.count_nonzero(sooner & self.matching(decision_state, wanted)))

    def _merit(self, wanted: Filter) -> Array:
        return self.risk if wanted.order == "risk" else self.index.pixels[self.index.heads]

    def page(self, decision_state: DecisionState, wanted: Filter, skip: int, count: int) -> tuple[Array, int]:
        """The rows that head some of the tracks that pass, and the number of all that do."""
        passing = self.matching(decision_state, wanted)
        rows = self.index.heads[passing]
        if wanted.order != "frame" and len(rows):
            merit = self._merit(wanted)[passing]
            cut = max(0, len(rows) - skip - count)
            leading = np.flatnonzero(merit >= np.partition(merit, cut)[cut])
            return rows[leading[np.argsort(-merit[leading], kind="stable")]][skip : skip + count], len(rows)
        return rows[skip : skip + count], len(rows)
