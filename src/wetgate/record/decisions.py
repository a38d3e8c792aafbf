"""The operator's decisions: a log in `decisions.sqlite`, each one on the disk before it is acknowledged."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

from wetgate.errors import BadInput
from wetgate.settings import Span

FORMAT = 1

_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS decisions (
    id INTEGER PRIMARY KEY AUTOINCREMENT, made TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
    undone INTEGER NOT NULL DEFAULT 0, act TEXT NOT NULL, first INTEGER NOT NULL, last INTEGER NOT NULL,
    details TEXT NOT NULL);
CREATE INDEX IF NOT EXISTS standing ON decisions (undone, id);
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class Act(StrEnum):
    ACCEPT = "accept"  # wetgate was right: a repair stays, and a near miss is left alone
    REJECT = "reject"  # it is picture
    PROMOTE = "promote"  # it is damage
    REOPEN = "reopen"  # undecided again
    SIGN_OFF = "sign off"  # the whole frame was looked at; what was undecided on it is accepted
    CLICK = "click"
    BRUSH = "brush"
    LINE = "line"
    GATE = "gate"  # dirt that stays there
    REBUILD = "rebuild"  # an area, from the nearest neighbours
    REVEAL = "reveal"  # or from one that was chosen
    KEEP_OUT = "keep out"
    ERASE = "erase"  # a mark by hand, or a region to keep out of
    SPLIT = "split"  # a shot starts on this frame
    JOIN = "join"  # none does


@dataclass(frozen=True)
class Decision:
    act: Act
    frames: Span  # all that it bears on
    details: dict[str, Any] = field(default_factory=dict)  # `docs/review.md` lists them
    id: int = 0


@dataclass(frozen=True)
class Decisions:
    """Any number of threads and processes may share the log. Reading it creates nothing."""

    path: Path

    def add(self, decision: Decision) -> int:
        """Returns its id. What had been undone can no longer be redone."""
        row = _stored(decision)
        with self._opened(writing=True) as database:
            database.execute("DELETE FROM decisions WHERE undone = 1")
            added = database.execute("INSERT INTO decisions (act, first, last, details) VALUES (?, ?, ?, ?)", row)
            return added.lastrowid or 0

    def undo(self) -> Decision | None:
        return self._turn("SELECT max(id) FROM decisions WHERE undone = 0")

    def redo(self) -> Decision | None:
        return self._turn("SELECT min(id) FROM decisions WHERE undone = 1")

    def _turn(self, which: str) -> Decision | None:
        with self._opened(writing=True) as database:
            query = f"UPDATE decisions SET undone = 1 - undone WHERE id = ({which}) RETURNING {_COLUMNS}"
            return next(iter(_decisions(database.execute(query))), None)

    def tally(self, up_to: int = 2**62) -> tuple[int, int, int]:
        """The count and the last id of those that stand, which tell any two states apart; and the count undone."""
        with self._opened() as database:
            return database.execute(
                """SELECT count(*), coalesce(max(id), 0), (SELECT count(*) FROM decisions WHERE undone = 1)
                   FROM decisions WHERE undone = 0 AND id <= ?""",
                (up_to,),
            ).fetchone()

    def standing(self, after: int = 0) -> list[Decision]:
        """In the order of their making."""
        with self._opened() as database:
            query = f"SELECT {_COLUMNS} FROM decisions WHERE undone = 0 AND id > ? ORDER BY id"
            return _decisions(database.execute(query, (after,)))

    def bearing_on(self, spans: Sequence[Span]) -> list[int]:
        return [each.id for each in self.standing() if any(span.meets(each.frames) for span in spans)]

    def discard(self, ids: Iterable[int]) -> None:
        """With all that were undone, since the repairs that they name are about to go."""
        with self._opened(writing=True) as database:
            database.execute("DELETE FROM decisions WHERE undone = 1")
            database.executemany("DELETE FROM decisions WHERE id = ?", ((each,) for each in ids))

    def copy_to(self, path: Path, amended: Callable[[Decision], Decision | None]) -> None:
        """Writes a log of those that stand, each as amended, or left out for None."""
        copy = Decisions(path)
        with self._opened() as database, closing(sqlite3.connect(path)) as target:
            database.backup(target)
        changes = [(each.id, new) for each in copy.standing() if (new := amended(each)) != each]
        copy.discard(id for id, new in changes if not new)
        with copy._opened(writing=True) as database:
            query = "UPDATE decisions SET act = ?, first = ?, last = ?, details = ? WHERE id = ?"
            database.executemany(query, ((*_stored(new), id) for id, new in changes if new))

    @contextmanager
    def _opened(self, writing: bool = False) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path if writing or self.path.exists() else ":memory:", 30)) as database:
                (version,) = database.execute("PRAGMA user_version").fetchone()
                if version > FORMAT:
                    raise BadInput(f"{self.path} was made by a newer wetgate; upgrade to open it")
                if not version:
                    database.executescript(_SCHEMA)
                with database:
                    yield database
        except sqlite3.OperationalError as error:
            raise OSError(None, str(error), str(self.path)) from error
        except (sqlite3.DatabaseError, json.JSONDecodeError) as error:
            raise BadInput(f"{self.path} is damaged ({error}); put back a copy of it") from error


_COLUMNS = "act, first, last, details, id"


def _stored(decision: Decision) -> tuple[Any, ...]:
    return decision.act.value, *map(int, decision.frames), json.dumps(decision.details, separators=(",", ":"))


def _decisions(rows: Iterable[Any]) -> list[Decision]:
    return [Decision(Act(act), Span(first, last), json.loads(details), id) for act, first, last, details, id in rows]
