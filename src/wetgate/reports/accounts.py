"""What a report vouches for: that OUT is what its record describes, and counts that add up."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from wetgate.kinds import Kind
from wetgate.pipeline.pool import WorkerPool
from wetgate.record.decision_state import ACCEPTED, PROMOTED, REJECTED, UNDECIDED
from wetgate.record.ownership import differing, video_differs
from wetgate.review.repair_counts import RepairCounts
from wetgate.review.session import ReviewSession

Tally = dict[str, list[int]]  # for each line of a table, a count for each kind


class Check(NamedTuple):
    """Names of OUT's files."""

    altered: list[str]
    missing: list[str]

    @classmethod
    def of(cls, session: ReviewSession, pool: WorkerPool) -> Check:
        record, form = session.record, session.source_cache.job.form
        if form.is_video:
            return cls([record.out.name] * video_differs(record), [record.out.name] * (not record.has_video()))
        entries = [entry for shard in record.shards() for entry in shard.entries() if entry.written]
        paths = (form.place(record.out, entry.name) for entry in entries)
        altered = [path.name for _, path in differing(record, form, entries, pool.map)]
        return cls(altered, [path.name for path in paths if not path.exists()])


def tallies(session: ReviewSession, counts: RepairCounts) -> tuple[Tally, Tally]:
    """Of what was repaired, and of what was found and left. Each is counted once on each frame, and on one line."""
    index, verdicts, repaired = session.index, session.decision_state().verdicts(slice(None)), counts.repaired
    kinds = [index.of_kind(kind) for kind in Kind]
    wanted = session.decision_state().repaired(slice(None))
    made = {
        "Accepted": repaired & (verdicts == ACCEPTED),
        "Promoted": repaired & (verdicts == PROMOTED),
        "Not reviewed": repaired & (verdicts == UNDECIDED),
    }
    left = {
        "Rejected": verdicts == REJECTED,
        "Kept out": ~repaired & wanted,
        "Too doubtful, and left in review": ~wanted & (verdicts == ACCEPTED),
        "Too doubtful, and not reviewed": ~wanted & (verdicts == UNDECIDED),
    }
    first, second = (
        {line: [int(np.count_nonzero(rows & kind)) for kind in kinds] for line, rows in each.items()}
        for each in (made, left)
    )
    return first | {"By hand": [int(counts.by_hand[kind].sum()) for kind in Kind]}, second
