"""One SQLite file for a span of frames. It is written once, whole, and never changed, so it needs no locking."""

from __future__ import annotations

import json
import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePath
from typing import Any, NamedTuple
from urllib.parse import quote

import numpy as np
from zstandard import ZstdError

from wetgate.errors import BadInput
from wetgate.image.box import Box
from wetgate.image.features import Features
from wetgate.image.frame import Remark
from wetgate.image.repair import Repair, State
from wetgate.kinds import Kind
from wetgate.record.packing import pack, unpack
from wetgate.settings import Span

_HASTE = "PRAGMA page_size = 8192; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
_SCHEMA = """
CREATE TABLE shard (context BLOB NOT NULL);
CREATE TABLE frames (
    number INTEGER PRIMARY KEY, name BLOB NOT NULL, source BLOB, written BLOB, problem TEXT,
    starts_shot INTEGER NOT NULL, repeats INTEGER NOT NULL, sidecars BLOB, remarks TEXT NOT NULL);
CREATE TABLE feature_names (id INTEGER PRIMARY KEY, names TEXT NOT NULL);
CREATE TABLE repairs (
    frame INTEGER NOT NULL, place INTEGER NOT NULL, kind TEXT NOT NULL, state TEXT NOT NULL, confidence REAL NOT NULL,
    y INTEGER NOT NULL, x INTEGER NOT NULL, height INTEGER NOT NULL, width INTEGER NOT NULL, pixels INTEGER NOT NULL,
    follows_frame INTEGER, follows_place INTEGER, sample_type TEXT NOT NULL,
    features BLOB NOT NULL, samples BLOB NOT NULL, feature_names INTEGER NOT NULL, PRIMARY KEY (frame, place));
"""


class Entry(NamedTuple):
    """What the record knows of a frame, apart from its repairs."""

    number: int
    name: str  # of its file
    source: bytes | None  # `StoredFrame.checksum` before the repairs; None if it could not be read
    written: bytes | None  # checksum of the file in OUT; None if it has no file of its own
    problem: str | None = None  # why it could not be read
    starts_shot: bool = False
    repeats: bool = False
    sidecars: bytes | None = b""  # `Companions.checksum`
    remarks: tuple[Remark, ...] = ()


class Row(NamedTuple):
    """A repair, ready to store."""

    columns: tuple[Any, ...]
    feature_names: tuple[str, ...]

    @classmethod
    def of(cls, place: int, repair: Repair) -> Row:
        box, follows = repair.box, map(int, repair.follows) if repair.follows else (None, None)
        what = int(repair.frame), place, repair.kind.value, repair.state.value, float(repair.confidence)
        where = box.top, box.left, *box.shape, len(repair.rows)
        features = Features.of(repair.features)
        stored = _type_name(repair.old.dtype), features.packed, pack(repair)
        return cls((*what, *where, *follows, *stored), features.names)


@cache
def _type_name(kind: np.dtype) -> str:
    """NumPy spells it out anew each time."""
    return kind.name


def write_shard(path: Path, context: bytes, entries: Sequence[Entry], rows: Sequence[Row]) -> None:
    """To a new file, which nothing else opens until it is whole and has been moved."""
    names = {each: place for place, each in enumerate(dict.fromkeys(row.feature_names for row in rows))}
    with _created(path) as database:
        database.execute("INSERT INTO shard VALUES (?)", (context,))
        database.executemany("INSERT INTO frames VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", map(_entry_columns, entries))
        database.executemany("INSERT INTO feature_names VALUES (?, ?)", enumerate(map(json.dumps, names)))
        repairs = ((*row.columns, names[row.feature_names]) for row in rows)
        database.executemany("INSERT INTO repairs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", repairs)


def sqlite_uri(absolute: PurePath) -> str:
    """SQLite takes no host, so a Windows share is part of the path: file:////nas/film."""
    path = quote(os.fsencode(absolute.as_posix()), safe="/:")
    return f"file://{path}" if path.startswith("/") else f"file:///{path}"


@contextmanager
def _created(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(f"{sqlite_uri(path.absolute())}?nolock=1", uri=True)) as database:
            database.executescript(f"{_HASTE} BEGIN; {_SCHEMA}")
            yield database
            database.commit()
    except sqlite3.OperationalError as error:
        raise OSError(f"{path} could not be written ({error})") from error


@dataclass(frozen=True)
class Shard:
    path: Path
    span: Span

    def context(self) -> bytes:
        """A digest of the names, sizes and times of the files that its repairs were found from."""
        with self.opened() as database:
            return database.execute("SELECT context FROM shard").fetchone()[0]

    def entries(self) -> list[Entry]:
        with self.opened() as database:
            entries = [_entry(*row) for row in database.execute("SELECT * FROM frames ORDER BY number")]
            if any(entry.name in ("", "..") or Path(entry.name).name != entry.name for entry in entries):
                raise ValueError("a frame's name leads out of its folder")
            return entries

    def counts(self, span: Span) -> dict[tuple[Kind, State], int]:
        with self.opened() as database:
            query = "SELECT kind, state, count(*) FROM repairs WHERE frame BETWEEN ? AND ? GROUP BY kind, state"
            return {(Kind(kind), State(state)): count for kind, state, count in database.execute(query, span)}

    def repairs(self, frame: int) -> list[Repair]:
        """In the order of applying."""
        query = """SELECT kind, state, confidence, y, x, height, width, pixels, follows_frame, follows_place,
                   sample_type, features, samples, names FROM repairs
                   JOIN feature_names ON id = repairs.feature_names WHERE frame = ? ORDER BY place"""
        with self.opened() as database:
            return [_repair(frame, *row) for row in database.execute(query, (frame,))]

    @contextmanager
    def opened(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(
                sqlite3.connect(f"{sqlite_uri(self.path.absolute())}?mode=ro&immutable=1", uri=True)
            ) as database:
                yield database
        except (sqlite3.DatabaseError, ZstdError, ValueError, KeyError) as error:
            way_out = f"remove it and frames {self.span} to redo them"
            raise BadInput(f"{self.path} is damaged ({error}); {way_out}") from error


def _entry_columns(entry: Entry) -> tuple[Any, ...]:
    return entry.number, os.fsencode(entry.name), *entry[2:-1], " ".join(each.name for each in entry.remarks)


def _entry(number: int, name: bytes, *stored: Any) -> Entry:
    source, written, problem, starts, repeats, sidecars, remarks = stored
    said = tuple(Remark[each] for each in remarks.split())
    return Entry(number, os.fsdecode(name), source, written, problem, bool(starts), bool(repeats), sidecars, said)


@cache
def _names(listed: str) -> tuple[str, ...]:
    return tuple(json.loads(listed))


def _repair(frame: int, kind: str, state: str, confidence: float, *stored: Any) -> Repair:
    y, x, height, width, pixels, follows_frame, follows_place, sample_type, features, samples, names = stored
    return Repair(
        frame,
        Kind(kind),
        *unpack(samples, Box(y, x, y + height, x + width), pixels, np.dtype(sample_type)),
        confidence,
        State(state),
        Features(_names(names), features),
        None if follows_frame is None else (follows_frame, follows_place),
    )
