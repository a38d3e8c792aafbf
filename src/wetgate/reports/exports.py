"""The repairs for other programs: as a table, as mattes, and as ground truth."""

from __future__ import annotations

import csv
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from wetgate.array import Array
from wetgate.errors import BadInput
from wetgate.image.repair import Repair, State
from wetgate.media.reel import FileFrame, StoredFrame, applying
from wetgate.pipeline.pool import WorkerPool
from wetgate.record.decision_state import ACCEPTED, PROMOTED, REJECTED, UNDECIDED
from wetgate.record.shard import Shard
from wetgate.review.display import encoded
from wetgate.review.session import ReviewSession
from wetgate.review.views import printable
from wetgate.settings import Span

MEASURES = ("confidence", "x", "y", "width", "height", "pixels")
COLUMNS = ("frame", "file", "place", "kind", "state", "decision", *MEASURES, "track")
STATES = {State.APPLIED: "repaired", State.NEAR_MISS: "left alone"}
DECISIONS = {UNDECIDED: "", ACCEPTED: "accepted", REJECTED: "rejected", PROMOTED: "promoted"}

_FORMULA_STARTS = tuple("=+-@\t\r\n")


def _rows(session: ReviewSession) -> Iterator[tuple[Any, ...]]:
    """In the order of `COLUMNS`."""
    index, decision_state = session.index, session.decision_state()
    query = """SELECT place, kind, state, round(confidence, 4), x, y, width, height, pixels
               FROM repairs WHERE frame = ? ORDER BY place"""
    for shard in session.record.shards():
        with shard.opened() as database:
            for entry in shard.entries():
                rows, name = index.rows(Span(entry.number, entry.number)), printable(entry.name)
                verdicts, tracks = decision_state.verdicts(rows).tolist(), index.head[rows].tolist()
                for place, kind, state, *measures in database.execute(query, (entry.number,)):
                    by_hand = place >= len(tracks)
                    decision, track = ("by hand", None) if by_hand else (DECISIONS[verdicts[place]], tracks[place])
                    yield entry.number, name, place, kind, STATES[state], decision, *measures, track


def write_csv(session: ReviewSession, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(COLUMNS)
        for number, name, *rest in _rows(session):
            table.writerow([number, "'" * name.lstrip(" ").startswith(_FORMULA_STARTS) + name, *rest])


def write_json(session: ReviewSession, path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.write("[")
        for count, row in enumerate(_rows(session)):
            file.write(("," if count else "") + "\n" + json.dumps(dict(zip(COLUMNS, row, strict=True))))
        file.write("\n]\n")


def write_mattes(session: ReviewSession, folder: Path, pool: WorkerPool) -> None:
    """One for every frame, so that the sequence has no holes."""
    folder.mkdir()
    frames = ((shard, entry.number) for shard in session.record.shards() for entry in shard.entries())

    def write(frame: tuple[Shard, int]) -> None:
        shard, number = frame
        (folder / f"matte.{number:07}.png").write_bytes(encoded(_matte(session, shard.repairs(number)), ".png"))

    for _ in pool.map(write, frames):
        pass


def write_truth(session: ReviewSession, folder: Path, pool: WorkerPool) -> None:
    """The frames that were signed off: `masks` of what was repaired, and `reference` frames as they came out."""
    numbers = sorted(session.decision_state().signed_off)
    if not numbers:
        raise BadInput("no frame has been signed off, so there is no ground truth; press S on a frame in review")
    for name in ("masks", "reference"):
        (folder / name).mkdir(parents=True)

    def write(number: int) -> None:
        repairs, name = session.repairs(number).repairs, Path(session.source_cache.entry(number).name)
        (folder / "masks" / name.with_suffix(".png")).write_bytes(encoded(_matte(session, repairs), ".png"))
        _save(session.source_cache.frame(number), repairs, folder / "reference" / name)

    for _ in pool.map(write, numbers):
        pass


def _save(frame: StoredFrame, repairs: Sequence[Repair], path: Path) -> None:
    if isinstance(frame, FileFrame):
        frame.save(path, applying(repairs))
        return
    from wetgate.media.video.planes import CAREFUL, PlanarFrame

    assert isinstance(frame, PlanarFrame)
    form = (("gray", "gray16le") if frame.channels == 1 else ("rgb24", "rgb48le"))[frame.coding.dtype.itemsize - 1]
    picture = frame.edited(applying(repairs)).picture().reformat(format=form, interpolation=CAREFUL, threads=1)
    path.with_suffix(".png").write_bytes(encoded(picture.to_ndarray(), ".png"))


def _matte(session: ReviewSession, repairs: Sequence[Repair]) -> Array:
    """White wherever a pixel was repaired, so that OUT laid over the source through it gives OUT."""
    matte = np.zeros((session.source_cache.height, session.source_cache.width), np.uint8)
    for edit in applying(repairs):
        matte[edit.rows, edit.columns] = 255
    return matte
