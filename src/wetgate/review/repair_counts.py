"""The repairs that OUT holds, counted once on each frame."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from wetgate.array import Array
from wetgate.kinds import Kind
from wetgate.record.folder import Record
from wetgate.record.index import Index
from wetgate.record.revisions import REVISED


@dataclass(frozen=True)
class RepairCounts:
    repaired: Array  # for each row of the index
    by_hand: dict[Kind, Array]  # for each frame
    on_frames: dict[Kind, Array]  # for each frame, those by hand included

    @classmethod
    def of(cls, record: Record, index: Index) -> RepairCounts:
        repaired, by_hand = np.array(index.applied), {kind: np.zeros(len(index.numbers), int) for kind in Kind}
        for shard in (each for each in record.shards() if each.path.parent.name == REVISED):
            repaired[index.rows(shard.span)] = False
            with shard.opened() as database:
                for kind, counts in by_hand.items():
                    query = "SELECT frame, place FROM repairs WHERE state = 'applied' AND kind = ?"
                    named = np.fromiter(database.execute(query, (kind.value,)), (np.int64, 2))
                    rows = index.rows_of(named)
                    repaired[rows[rows >= 0]] = True
                    np.add.at(counts, np.searchsorted(index.numbers, named[rows < 0, 0]), 1)
        found = {
            kind: np.searchsorted(np.flatnonzero(repaired & index.of_kind(kind)), index.first_row) for kind in Kind
        }
        return cls(repaired, by_hand, {kind: np.diff(found[kind]) + by_hand[kind] for kind in Kind})
