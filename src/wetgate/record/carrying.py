"""Carries the operator's decisions over to frames that are searched again, where repairs have new places."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wetgate.image.repair import Repair, State
from wetgate.record.decision_state import ACCEPTED, PROMOTED, UNDECIDED, DecisionState
from wetgate.record.decisions import Decision
from wetgate.settings import Span

SAME_DAMAGE = 0.3  # share of the smaller of two repairs that the other covers


def shared_pixels(one: Repair, other: Repair) -> int:
    if not one.box.meets(other.box):
        return 0
    both = one.box.cut_to(other.box)  # either may cover the frame
    parts = ((each, slice(*np.searchsorted(each.rows, (both.top, both.bottom)))) for each in (one, other))
    return int(np.isin(*(each.rows[part].astype(np.int64) << 16 | each.columns[part] for each, part in parts)).sum())


def left_alone(repair: Repair) -> Repair:
    return replace(repair, state=State.NEAR_MISS, new=repair.old)


class Carrier:
    """Is shown each frame of `span`, before and after, and then amends the decisions.

    Tracks end at the edges of the span, so a decision on one that crossed an edge names each of its parts.
    """

    def __init__(self, decision_state: DecisionState, span: Span, *, discarding: bool) -> None:
        self._state, self._span, self._discarding = decision_state, span, discarding
        self._successors: dict[int, list[list[int]]] = defaultdict(list)  # by the head of an old track

    def carried(self, number: int, old: Sequence[Repair], new: Sequence[Repair]) -> list[Repair]:
        """The new repairs and, as near misses, whatever was rejected or promoted and is not among them.

        An acceptance passes only to a repair in the same state: it agreed with wetgate, which has changed its mind.
        """
        repairs, rows = list(new), self._state.index.rows(Span(number, number))
        for repair, head, verdict in zip(old, self._state.index.head[rows], self._state.verdicts(rows), strict=True):
            if verdict == UNDECIDED or self._discarding:
                continue
            places = [place for place, each in enumerate(new) if _same_damage(repair, each)]
            if verdict == ACCEPTED:
                places = [place for place in places if new[place].state is repair.state]
            elif verdict == PROMOTED:
                places = [place for place in places if not _far_larger_near_miss(new[place], repair)]
            if not places and verdict != ACCEPTED:
                places = [len(repairs)]
                repairs.append(replace(left_alone(repair), follows=None))
            self._successors[int(head)] += [[number, place] for place in places]
        return repairs

    def amended(self, decision: Decision) -> Decision | None:
        """None if nothing is left of it. The frames of the span are no longer signed off."""
        if "repairs" not in decision.details or not decision.frames.meets(self._span):
            return decision
        index, span, details = self._state.index, self._span, dict(decision.details)
        rows = index.rows_of(np.array(details["repairs"], np.int64).reshape(-1, 2))
        rows = rows[rows >= 0]
        within = (index.track_first[rows] <= span.last) & (index.track_last[rows] >= span.first)
        repairs = index.named(rows[~within]).tolist()
        for row in rows[within]:
            track = index.track(row)
            for part in (track[index.frame[track] < span.first], track[index.frame[track] > span.last]):
                repairs += index.named(part[:1]).tolist()
            repairs += self._successors[int(index.head[row])]
        sign_offs = [key for key in ("signed_off", "withdrawn") if key in details]
        details |= {key: [number for number in details[key] if not span.holds(number)] for key in sign_offs}
        if not repairs and not any(map(details.get, sign_offs)):
            return None
        return replace(decision, frames=decision.frames.joined(span), details=details | {"repairs": repairs})


def _same_damage(one: Repair, other: Repair) -> bool:
    return one.kind is other.kind and shared_pixels(one, other) >= SAME_DAMAGE * min(len(one.rows), len(other.rows))


def _far_larger_near_miss(new: Repair, old: Repair) -> bool:
    """Promoting it would repair picture that the operator never looked at."""
    return new.state is State.NEAR_MISS and SAME_DAMAGE * len(new.rows) > len(old.rows)
