"""What the decisions that stand come to, for each track and each frame."""

from __future__ import annotations

import json
from dataclasses import dataclass, field, replace
from functools import reduce
from math import inf
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_64_hexdigest

from wetgate.array import Array
from wetgate.image.box import Box
from wetgate.lazy import Lazy, once
from wetgate.record.decisions import Act, Decision, Decisions
from wetgate.record.index import Index
from wetgate.settings import KeepOut, Settings, Span

VERDICTS = (Act.REOPEN, Act.ACCEPT, Act.REJECT, Act.PROMOTE)  # by their codes in `DecisionState.verdict`
UNDECIDED, ACCEPTED, REJECTED, PROMOTED = range(4)


class FrameDecisions(NamedTuple):
    """How one frame is to differ from what `restore` found."""

    rejected: tuple[int, ...] = ()  # places
    promoted: tuple[int, ...] = ()
    marks: tuple[Decision, ...] = ()  # repairs by hand
    keep_out: tuple[Box, ...] = ()
    lenders: tuple[tuple[int, FrameDecisions], ...] = ()  # the frames that its marks take picture from, by number

    @property
    def digest(self) -> str:
        """Empty if the frame stays as it was found."""
        marks = [(each.act, each.frames, each.details) for each in self.marks]
        plain = self.rejected, self.promoted, marks, self.keep_out, *(each.digest for _, each in self.lenders)
        return xxh3_64_hexdigest(json.dumps(plain).encode()) if any(self) else ""


@dataclass(frozen=True)
class DecisionState(Lazy):
    index: Index
    verdict: Array  # for each row that heads a track
    seen: Array  # likewise: whether it was looked at, and not decided wholesale
    drawn: dict[int, Decision] = field(default_factory=dict)  # marks and keep-out regions, by id
    signed_off: frozenset[int] = frozenset()
    starts: dict[int, bool] = field(default_factory=dict)  # where shots were split, or joined
    count: int = 0
    last: int = 0  # id
    known: dict[int, str] = field(default_factory=dict)  # digests so far: a keep-out region may touch a whole reel

    @classmethod
    def of(cls, index: Index, decisions: Decisions) -> DecisionState:
        rows = len(index.head)
        return cls(index, np.zeros(rows, np.uint8), np.zeros(rows, bool)).after(decisions.standing())

    def refreshed(self, decisions: Decisions) -> DecisionState:
        """With whatever any tab or process has decided since."""
        later = decisions.standing(self.last)
        if decisions.tally(self.last)[:2] != (self.count, self.last):
            return self.of(self.index, decisions)
        return self.after(later)

    def after(self, later: list[Decision]) -> DecisionState:
        if not later:
            return self
        verdict, seen, drawn, signed_off = self.verdict.copy(), self.seen.copy(), dict(self.drawn), set(self.signed_off)
        starts = dict(self.starts)
        for each in later:
            if "repairs" in each.details:
                rows = self.index.rows_of(np.array(each.details["repairs"], np.int64).reshape(-1, 2))
                heads = self.index.head[rows[rows >= 0]]
                verdict[heads] = ACCEPTED if each.act is Act.SIGN_OFF else VERDICTS.index(each.act)
                seen[heads] = each.details["seen"] and each.act is not Act.REOPEN
                signed_off.update(each.details.get("signed_off", ()))
                signed_off.difference_update(each.details.get("withdrawn", ()))
            elif each.act in (Act.SPLIT, Act.JOIN):
                starts[each.frames.first] = each.act is Act.SPLIT
            elif each.act is Act.ERASE:
                drawn.pop(each.details["decision"], None)
            else:
                drawn[each.id] = each
        touched = reduce(Span.joined, (each.frames for each in later))
        known = {number: digest for number, digest in self.known.copy().items() if not touched.holds(number)}
        tally = self.count + len(later), later[-1].id
        return DecisionState(self.index, verdict, seen, drawn, frozenset(signed_off), starts, *tally, known)

    def verdicts(self, rows: slice | Array) -> Array:
        return self.verdict[self.index.head[rows]]

    def repaired(self, rows: slice | Array) -> Array:
        verdicts = self.verdicts(rows)
        return (verdicts == PROMOTED) | (self.index.applied[rows] & (verdicts != REJECTED))

    def on(self, number: int, before: float = inf) -> FrameDecisions:
        """Of the marks that take picture from other frames, only those made `before` the decision with that id.

        A frame lends itself as it was until then, so that two can be mended from each other.
        """
        rows = self.index.rows(Span(number, number))
        repaired, applied = self.repaired(rows), self.index.applied[rows]
        drawn = [each for each in self.drawn_on(number) if each.id < before or "neighbours" not in each.details]
        marks = tuple(each for each in drawn if each.act is not Act.KEEP_OUT)
        lent = {other: each.id for each in marks for _, other in each.details.get("neighbours", ())}
        regions = [Box(*each.details["box"]) for each in drawn if each.act is Act.KEEP_OUT]
        return FrameDecisions(
            tuple(np.flatnonzero(applied & ~repaired).tolist()),
            tuple(np.flatnonzero(repaired & ~applied).tolist()),
            marks,
            tuple(box for box in regions if marks or self._under(box, rows).any()),
            tuple((other, self.on(other, until)) for other, until in lent.items()),
        )

    def drawn_on(self, number: int) -> list[Decision]:
        drawn, firsts, lasts = self._drawn_spans
        spanning = (drawn[place] for place in np.flatnonzero((firsts <= number) & (number <= lasts)))
        return [each for each in spanning if number not in each.details.get("absent", ())]

    def with_regions(self, settings: Settings, span: Span) -> Settings:
        """With the keep-out regions that were drawn on any of these frames."""
        drawn = (each for each in self.drawn.values() if each.act is Act.KEEP_OUT and each.frames.meets(span))
        regions = (KeepOut(Box(*each.details["box"]), each.frames) for each in drawn)
        return replace(settings, keep_out=(*settings.keep_out, *regions))

    @once
    def shots(self) -> list[Span]:
        """As they were found, and then split or joined. A frame that cannot be read is in the shot before it."""
        index = self.index
        starts = index.breaks & ~index.unreadable
        decided = np.isin(index.numbers, list(self.starts))
        starts[decided] = [self.starts[number] for number in index.numbers[decided].tolist()]
        firsts = np.append(0, np.flatnonzero(starts[1:]) + 1)
        return list(map(Span, index.numbers[firsts].tolist(), index.numbers[np.roll(firsts, -1) - 1].tolist()))

    def shot_of(self, number: int) -> Span:
        self.index.position(number)
        return next(shot for shot in self.shots if shot.holds(number))

    @once
    def _drawn_spans(self) -> tuple[list[Decision], Array, Array]:
        drawn = list(self.drawn.values())
        firsts, lasts = np.array([each.frames for each in drawn], np.int64).reshape(-1, 2).T
        return drawn, firsts, lasts

    @once
    def _overruled(self) -> Array:
        """The frames on which a repair is rejected, or a near miss promoted."""
        decided = np.flatnonzero((self.verdict >= REJECTED)[self.index.head])
        return np.unique(self.index.frame[decided[self.repaired(decided) != self.index.applied[decided]]])

    @once
    def _marked(self) -> Array:
        """The frames that have a mark by hand."""
        marks = (each for each in self.drawn.values() if each.act is not Act.KEEP_OUT)
        parts = (np.setdiff1d(self.index.readable(each.frames), each.details.get("absent", ())) for each in marks)
        return np.unique(np.concatenate([self.index.numbers[:0], *parts]))

    @once
    def changed(self) -> Array:
        """The frames that are to differ from what was found."""
        parts = [self._overruled, self._marked]
        for each in self.drawn.values():
            if each.act is Act.KEEP_OUT:
                rows = self.index.rows(each.frames)
                parts.append(self.index.frame[rows][self._under(Box(*each.details["box"]), rows)])
        return np.unique(np.concatenate(parts))

    def digests(self) -> dict[int, str]:
        """Of the frames that are `changed`. A mark may span a reel, so those in a row with the same ones share one."""
        drawn, firsts, lasts = self._drawn_spans
        absent = np.array([number for each in drawn for number in each.details.get("absent", ())], np.int64)
        edges = np.unique(np.concatenate([firsts, lasts + 1, absent, absent + 1]))
        alike = np.setdiff1d(self._marked, self._overruled)
        _, heads, runs = np.unique(np.searchsorted(edges, alike, "right"), return_index=True, return_inverse=True)
        shared = np.array([self._digest(number) for number in alike[heads].tolist()], object)
        own = {number: self._digest(number) for number in np.setdiff1d(self.changed, alike).tolist()}
        return own | dict(zip(alike.tolist(), shared[runs], strict=True))

    def _digest(self, number: int) -> str:
        if number in self.known:
            return self.known[number]
        frame_decisions = self.on(number)
        if frame_decisions.lenders:  # a decision on another frame would outdate it
            return frame_decisions.digest
        return self.known.setdefault(number, frame_decisions.digest)

    def _under(self, box: Box, rows: slice) -> Array:
        top, left = self.index.top[rows], self.index.left[rows]
        down = (top < box.bottom) & (top + self.index.height[rows] > box.top)
        return down & (left < box.right) & (left + self.index.width[rows] > box.left) & self.repaired(rows)
