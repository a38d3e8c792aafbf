"""The repairs for other programs: as a table, as mattes, and as ground truth."""

from __future__ import annotations

import csv
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from wetgate.errors import BadInput
from wetgate.media.reel import FileFrame, StoredFrame, applying
from wetgate.pipeline.crew import Crew
from wetgate.record.rulings import ACCEPTED, PROMOTED, REJECTED, UNDECIDED
from wetgate.record.shard import Shard
from wetgate.repair import Array, Repair, State
from wetgate.review.desk import Desk
from wetgate.review.display import encoded
from wetgate.review.views import printable
from wetgate.settings import Span

MEASURES = ("confidence", "x", "y", "width", "height", "pixels")
COLUMNS = ("frame", "file", "place", "kind", "state", "decision", *MEASURES, "track")
STATES = {State.APPLIED: "repaired", State.NEAR_MISS: "left alone"}
DECISIONS = {UNDECIDED: "", ACCEPTED: "accepted", REJECTED: "rejected", PROMOTED: "promoted"}

_FORMULA_STARTS = tuple("=+-@\t\r\n")


def _rows(desk: Desk) -> Iterator[tuple[Any, ...]]:
    """In the order of `COLUMNS`."""
    index, rulings = desk.index, desk.rulings()
    query = """SELECT place, kind, state, round(confidence, 4), x, y, width, height, pixels
               FROM repairs WHERE frame = ? ORDER BY place"""
    for shard in desk.record.shards():
        with shard.opened() as database:
            for entry in shard.entries():
                rows, name = index.rows(Span(entry.number, entry.number)), printable(entry.name)
                verdicts, tracks = rulings.verdicts(rows).tolist(), index.head[rows].tolist()
                for place, kind, state, *measures in database.execute(query, (entry.number,)):
                    by_hand = place >= len(tracks)
                    decision, track = ("by hand", None) if by_hand else (DECISIONS[verdicts[place]], tracks[place])
                    yield entry.number, name, place, kind, STATES[state], decision, *measures, track


def write_csv(desk: Desk, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(COLUMNS)
        for number, name, *rest in _rows(desk):
            table.writerow([number, "'" * name.lstrip(" ").startswith(_FORMULA_STARTS) + name, *rest])


def write_json(desk: Desk, path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.write("[")
        for count, row in enumerate(_rows(desk)):
            file.write(("," if count else "") + "\n" + json.dumps(dict(zip(COLUMNS, row, strict=True))))
        file.write("\n]\n")


def write_mattes(desk: Desk, folder: Path, crew: Crew) -> None:
    """One for every frame, so that the sequence has no holes."""
    folder.mkdir()
    frames = ((shard, entry.number) for shard in desk.record.shards() for entry in shard.entries())

    def write(frame: tuple[Shard, int]) -> None:
        shard, number = frame
        (folder / f"matte.{number:07}.png").write_bytes(encoded(_matte(desk, shard.repairs(number)), ".png"))

    for _ in crew.map(write, frames):
        pass


def write_truth(desk: Desk, folder: Path, crew: Crew) -> None:
    """The frames that were signed off: `masks` of what was repaired, and `reference` frames as they came out."""
    numbers = sorted(desk.rulings().signed_off)
    if not numbers:
        raise BadInput("no frame has been signed off, so there is no ground truth; press S on a frame in review")
    for name in ("masks", "reference"):
        (folder / name).mkdir(parents=True)

    def write(number: int) -> None:
        repairs, name = desk.repairs(number).repairs, Path(desk.footage.entry(number).name)
        (folder / "masks" / name.with_suffix(".png")).write_bytes(encoded(_matte(desk, repairs), ".png"))
        _save(desk.footage.frame(number), repairs, folder / "reference" / name)

    for _ in crew.map(write, numbers):
        pass


def _save(frame: StoredFrame, repairs: Sequence[Repair], path: Path) -> None:
    if isinstance(frame, FileFrame):
        frame.save(path, applying(repairs))
        return
    from wetgate.media.planes import CAREFUL, PlanarFrame

    assert isinstance(frame, PlanarFrame)
    form = (("gray", "gray16le") if frame.channels == 1 else ("rgb24", "rgb48le"))[frame.coding.kind.itemsize - 1]
    picture = frame.edited(applying(repairs)).picture().reformat(format=form, interpolation=CAREFUL, threads=1)
    path.with_suffix(".png").write_bytes(encoded(picture.to_ndarray(), ".png"))


def _matte(desk: Desk, repairs: Sequence[Repair]) -> Array:
    """White wherever a pixel was repaired, so that OUT laid over the source through it gives OUT."""
    matte = np.zeros((desk.footage.height, desk.footage.width), np.uint8)
    for edit in applying(repairs):
        matte[edit.rows, edit.columns] = 255
    return matte
