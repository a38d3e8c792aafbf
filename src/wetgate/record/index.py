"""Every frame and repair that `restore` found, as columns that can be searched at once. Only a cache of the shards."""

from __future__ import annotations

import json
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields
from itertools import groupby
from pathlib import Path
from tempfile import mkdtemp
from threading import Lock
from typing import Literal

import numpy as np
from xxhash import xxh3_64_hexdigest

from wetgate.array import Array
from wetgate.errors import BadInput
from wetgate.image.box import Box
from wetgate.image.features import squashed
from wetgate.image.frame import Remark
from wetgate.kinds import Kind
from wetgate.lazy import Lazy, once
from wetgate.record.folder import Record
from wetgate.record.shard import Shard
from wetgate.settings import Span

LAYOUT = 3  # changing it has every index rebuilt

_LOADING = Lock()  # NumPy parses a header with `ast`, which before Python 3.11.8 fails if two threads are in it
_FRAMES = np.dtype([("numbers", "i8"), ("starts_shot", "?"), ("repeats", "?"), ("unreadable", "?"), ("remarks", "u4")])
_REPAIRS = np.dtype(
    [
        *[(name, "i8") for name in ("frame", "follows_frame")],
        *[(name, "i4") for name in ("follows_place", "pixels")],
        *[(name, "i2") for name in ("top", "left", "height", "width")],
        ("kind", "i1"),
        ("applied", "?"),
        ("confidence", "f4"),
    ]
)
_KINDS = list(Kind)
_REMARK_BITS = {remark: 1 << place for place, remark in enumerate(Remark)}
_REMARKS = " + ".join(
    f"{bit} * (instr(' ' || remarks || ' ', ' {remark.name} ') > 0)" for remark, bit in _REMARK_BITS.items()
)
_KIND_CODES = " ".join(f"WHEN '{kind}' THEN {code}" for code, kind in enumerate(_KINDS))
_QUERY = f"""SELECT frame, coalesce(follows_frame, -1), coalesce(follows_place, 0), pixels, y, x, height, width,
            CASE kind {_KIND_CODES} END, state = 'applied', confidence FROM repairs ORDER BY frame, place"""


@dataclass(frozen=True)
class Index(Lazy):
    """A *row* is one repair or near miss, in order of frame and place. A track's *head* is its surest row."""

    folder: Path  # where it is kept, with whatever else is derived from it
    # For each frame:
    numbers: Array
    starts_shot: Array
    repeats: Array
    unreadable: Array
    remarks: Array  # a bit for each `Remark`
    first_row: Array  # one longer
    # For each row:
    frame: Array
    pixels: Array
    top: Array
    left: Array
    height: Array
    width: Array
    kind: Array  # its place in `Kind`
    applied: Array
    confidence: Array
    head: Array
    track_first: Array  # frames
    track_last: Array
    features: Array  # (rows, names), `squashed`; NaN where a row lacks one
    names: Array

    @classmethod
    def of(cls, record: Record, shards: Sequence[Shard]) -> Index:
        stamps = [(shard.path.name, (status := shard.path.stat()).st_size, status.st_mtime_ns) for shard in shards]
        folder = record.path / "index" / xxh3_64_hexdigest(ascii((LAYOUT, _KIND_CODES, _REMARKS, stamps)).encode())
        with suppress(OSError, ValueError, EOFError):
            names = (each.name for each in fields(cls)[1:])
            return cls(folder, **{name: _loaded(folder / f"{name}.npy", "r") for name in names})
        columns = _columns(shards)
        with suppress(OSError):  # a record on a read-only disk is indexed each time
            shutil.rmtree(folder.parent, ignore_errors=True)
            folder.parent.mkdir(exist_ok=True)
            partial = Path(mkdtemp(dir=folder.parent))
            for name, column in columns.items():
                np.save(partial / name, column)
            partial.rename(folder)
        return cls(folder, **columns)

    def derived(self, name: str, version: str, compute: Callable[[], Array]) -> Array:
        """An array that is kept with the index, in one version at a time."""
        kept = self.folder / f"{name}-{version}.npy"
        with suppress(OSError, ValueError, EOFError):
            return _loaded(kept)
        array = compute()
        with suppress(OSError):
            for earlier in self.folder.glob(f"{name}-*"):
                earlier.unlink()
            np.save(kept, array)
        return array

    def position(self, number: int) -> int:
        position = int(np.searchsorted(self.numbers, number))
        if position == len(self.numbers) or self.numbers[position] != number:
            raise BadInput(f"the record has no frame {number}")
        return position

    def positions(self, span: Span) -> slice:
        return slice(*np.searchsorted(self.numbers, (span.first, span.last + 1)).tolist())

    def readable(self, span: Span) -> Array:
        """The numbers of those of its frames that could be read."""
        positions = self.positions(span)
        return self.numbers[positions][~self.unreadable[positions]]

    def remarked(self, remark: Remark) -> Array:
        """For each frame, whether it is."""
        return self.remarks & _REMARK_BITS[remark] > 0

    def rows(self, span: Span) -> slice:
        positions = self.positions(span)
        return slice(int(self.first_row[positions.start]), int(self.first_row[positions.stop]))

    def track(self, row: int) -> Array:
        """All the rows of this one's track."""
        rows = self.rows(Span(int(self.track_first[row]), int(self.track_last[row])))
        return rows.start + np.flatnonzero(self.head[rows] == self.head[row])

    def rows_of(self, repairs: Array) -> Array:
        """Of (n, 2) frames and places; -1 for those that the record does not hold."""
        return _rows_of(self.numbers, self.first_row, repairs[:, 0], repairs[:, 1])

    def named(self, rows: Array) -> Array:
        """(n, 2) frames and places."""
        frames = self.frame[rows]
        return np.column_stack([frames, rows - self.first_row[np.searchsorted(self.numbers, frames)]])

    def of_kind(self, kind: Kind) -> Array:
        """For each row, whether it is."""
        return self.kind == _KINDS.index(kind)

    def box(self, row: int) -> Box:
        top, left = int(self.top[row]), int(self.left[row])
        return Box(top, left, top + int(self.height[row]), left + int(self.width[row]))

    def feature(self, name: str, rows: Array) -> Array:
        """As it was recorded; NaN where it was not."""
        if name not in self.names:
            return np.full(len(rows), np.nan, np.float32)
        return np.sinh(self.features[rows, self.names.tolist().index(name)].astype(np.float32))

    @once
    def heads(self) -> Array:
        return np.flatnonzero(self.head == np.arange(len(self.head), dtype=np.int32))

    @once
    def breaks(self) -> Array:
        """For each frame, whether it has no neighbour before it."""
        return self.starts_shot | self.unreadable | self.after_gap

    @once
    def step(self) -> int:
        """From one frame's number to the next, where there is no gap."""
        return int(np.gcd.reduce(np.diff(self.numbers))) or 1

    @once
    def after_gap(self) -> Array:
        """For each frame, whether the record lacks the one before it."""
        return np.diff(self.numbers, prepend=self.numbers[0]) != self.step

    def pictures(self, number: int, reach: int = 0) -> list[Span]:
        """The copies of this frame, among those of up to `reach` pictures of its shot on each side."""
        first = last = self.position(number)
        before = after = reach
        while not self.breaks[first] and (self.repeats[first] or before):
            before, first = before - (not self.repeats[first]), first - 1
        while last + 1 < len(self.numbers) and not self.breaks[last + 1] and (self.repeats[last + 1] or after):
            after, last = after - (not self.repeats[last + 1]), last + 1
        starts = [int(self.numbers[at]) for at in range(first, last + 1) if at == first or not self.repeats[at]]
        ends = [*(start - self.step for start in starts[1:]), int(self.numbers[last])]
        return list(map(Span, starts, ends))


def _loaded(path: Path, mapping: Literal["r"] | None = None) -> Array:
    with _LOADING:
        return np.asarray(np.load(path, mapping))


def _rows_of(numbers: Array, first_row: Array, frames: Array, places: Array) -> Array:
    positions = np.minimum(np.searchsorted(numbers, frames), len(numbers) - 1)
    rows = first_row[positions] + places
    return np.where((numbers[positions] == frames) & (places >= 0) & (rows < first_row[positions + 1]), rows, -1)


def _columns(shards: Sequence[Shard]) -> dict[str, Array]:
    frame_parts, repair_parts, feature_parts = [], [], []
    for shard in shards:
        with shard.opened() as database:
            query = f"SELECT number, starts_shot, repeats, problem IS NOT NULL, {_REMARKS} FROM frames ORDER BY number"
            frame_parts.append(np.fromiter(database.execute(query), _FRAMES))
            repair_parts.append(np.fromiter(database.execute(_QUERY), _REPAIRS))
            lists = {id: json.loads(names) for id, names in database.execute("SELECT id, names FROM feature_names")}
            stored = database.execute("SELECT feature_names, features FROM repairs ORDER BY frame, place").fetchall()
            for id, run in groupby(stored, lambda each: each[0]):
                blobs = [each[1] for each in run]
                values = np.frombuffer(b"".join(blobs), "<f4").reshape(len(blobs), len(lists[id]))
                feature_parts.append((tuple(lists[id]), squashed(values)))
    frames, repairs = np.concatenate(frame_parts), np.concatenate(repair_parts)
    first_row = np.append(np.searchsorted(repairs["frame"], frames["numbers"]), len(repairs))
    columns = {name: table[name].copy() for table in (frames, repairs) for name in table.dtype.names or ()}
    follows = _rows_of(columns["numbers"], first_row, columns.pop("follows_frame"), columns.pop("follows_place"))
    return columns | {"first_row": first_row} | _tracks(columns, follows) | _features(feature_parts, len(repairs))


def _tracks(columns: dict[str, Array], follows: Array) -> dict[str, Array]:
    rows, frame = np.arange(len(follows)), columns["frame"]
    root = np.where((follows >= 0) & (follows < rows), follows, rows)
    while not np.array_equal(further := root[root], root):
        root = further
    merit, best, last = columns["confidence"] + columns["applied"], np.zeros(len(rows), np.float32), frame.copy()
    np.maximum.at(best, root, merit)
    np.maximum.at(last, root, frame)
    head, surest = rows.astype(np.int32), rows[merit == best[root]][::-1]
    head[root[surest]] = surest
    return {"head": head[root], "track_first": frame[root], "track_last": last[root]}


def _features(parts: list[tuple[tuple[str, ...], Array]], count: int) -> dict[str, Array]:
    lists = dict.fromkeys(names for names, _ in parts)
    every = list(dict.fromkeys(name for names in lists for name in names))
    places = {names: np.array([every.index(name) for name in names], int) for names in lists}
    features, row = np.full((count, len(every)), np.nan, np.float16), 0
    for names, values in parts:
        features[row : row + len(values), places[names]] = values
        row += len(values)
    return {"features": features, "names": np.array(every, str)}
