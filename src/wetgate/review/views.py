"""What the page is told, as plain values."""

from __future__ import annotations

from base64 import b64encode
from itertools import pairwise
from typing import Any

import numpy as np

from wetgate.frame import RepairedFrame
from wetgate.kinds import IN_ORDER, Kind
from wetgate.record.decisions import Act
from wetgate.record.rulings import UNDECIDED, VERDICTS, Rulings
from wetgate.repair import Array, Box, Repair, State
from wetgate.review import display
from wetgate.review.desk import Desk
from wetgate.review.display import Grade
from wetgate.settings import Span

BINS = 1000  # of the timeline, at most

Plain = dict[str, Any]


def printable(name: object) -> str:
    """A file's name may hold bytes that are not text."""
    return str(name).encode(errors="backslashreplace").decode()


def job(desk: Desk) -> Plain:
    """Needs no index. Until the timeline comes, the frames are taken to have no gaps."""
    footage = desk.footage
    return {
        "name": printable(desk.record.out.name),
        "picture": footage.job.picture,
        "kinds": {kind: {"colour": kind.traits.colour, "lines": kind.traits.lines} for kind in Kind},
        "width": footage.width,
        "height": footage.height,
        "first": footage.shards[0].span.first,
        "last": footage.shards[-1].span.last,
    }


def timeline(desk: Desk) -> Plain:
    index, rulings = desk.index, desk.rulings()
    numbers, repaired = index.numbers, rulings.repaired(slice(None))
    edges = np.linspace(0, len(numbers), min(BINS, len(numbers)) + 1).astype(int)

    def density(rows: Array) -> list[float]:
        bounds = index.first_row[edges]
        counts = [np.count_nonzero(rows[start:stop]) for start, stop in pairwise(bounds)]
        return np.round(counts / np.diff(edges), 2).tolist()

    starts = np.flatnonzero(index.after_gap)
    return {
        "runs": np.column_stack([numbers[starts], numbers[np.roll(starts, -1) - 1]]).tolist(),
        "step": index.step,
        "shots": numbers[index.breaks & ~index.unreadable].tolist(),
        "unreadable": numbers[index.unreadable].tolist(),
        "signed_off": sorted(rulings.signed_off),
        "repairs": {kind: density(repaired & index.of_kind(kind)) for kind in IN_ORDER},
    }


def progress(desk: Desk) -> Plain:
    rulings = desk.rulings()
    return {
        "tracks": len(desk.index.heads),
        "decided": int(np.count_nonzero(rulings.verdict)),
        "unapplied": desk.unapplied(),
        "written": bool(desk.written()),
        "taught": desk.taught,
    }


def cards(desk: Desk, rows: Array, rulings: Rulings) -> list[Plain]:
    index, whole = desk.index, Box(0, 0, desk.footage.height, desk.footage.width)
    return [
        _described(repair := desk.footage.found(frame)[place], place)
        | _standing(desk, row, rulings)
        | {"crop": display.crop_around(repair, whole), "frame": frame}
        for row, (frame, place) in zip(rows.tolist(), index.named(rows).tolist(), strict=True)
    ]


def _standing(desk: Desk, row: int, rulings: Rulings) -> Plain:
    index, head = desk.index, desk.index.head[row]
    verdict = rulings.verdict[head]
    return {
        "verdict": None if verdict == UNDECIDED else VERDICTS[verdict],
        "near_miss": not index.applied[row],
        "confidence": float(desk.doubts.confidence[head]),
        "track": int(head),
        "frames": [int(index.track_first[row]), int(index.track_last[row])],
    }


def _described(repair: Repair, place: int) -> Plain:
    described = {"place": place, "kind": repair.kind, "box": repair.box, "pixels": len(repair.rows)}
    if repair.kind.traits.lines:
        picks = np.searchsorted(repair.rows, np.linspace(repair.rows[0], repair.rows[-1], 12))
        rows = np.unique(repair.rows[picks]).tolist()
        described["path"] = [[float(repair.columns[repair.rows == row].mean()), row] for row in rows]
    return described | {"repaired": repair.state is State.APPLIED}


def frame(desk: Desk, number: int, grade: Grade, step: int) -> Plain:
    """Its repairs as they now stand, with their pixels."""
    entry = desk.footage.entry(number)
    told = {"name": printable(entry.name), "problem": entry.problem, "repeats": entry.repeats}
    if entry.problem:
        return told | {"repairs": [], "regions": [], "signed_off": False}
    (repairs, marks), source = desk.repairs(number), desk.footage.frame(number)
    found = len(repairs) - len(marks)
    listed = [_described(repair, place) | {"frame": number} for place, repair in enumerate(repairs)]
    regions: list[Plain] = [
        {"box": each.box, "frames": each.frames}
        for each in desk.footage.job.settings.keep_out
        if each.mask is None and (each.frames is None or each.frames.holds(number))
    ]
    for each, mark in zip(listed[found:], marks, strict=True):
        each["mark"] = mark
    told["signed_off"] = False
    if desk.indexed or desk.record.decisions.path.exists():
        rulings = desk.rulings()
        for row, each in enumerate(listed[:found], desk.index.rows(Span(number, number)).start):
            each |= _standing(desk, row, rulings)
        kept_out = (each for each in rulings.drawn_on(number) if each.act is Act.KEEP_OUT)
        regions += [{"box": each.details["box"], "frames": each.frames, "mark": each.id} for each in kept_out]
        told["signed_off"] = number in rulings.signed_off
    for each, repair in zip(listed, repairs, strict=True):
        each["changes"] = b64encode(display.changes(source, repair, grade, step)).decode()
    return told | {"repairs": listed, "regions": regions}


def blink(desk: Desk, number: int, place: int, grade: Grade) -> Array:
    """The picture before, this one, the one after, and this one as `restore` repaired it."""
    desk.rows_of([(number, place)])
    footage, around = desk.footage, desk.index.pictures(number, 1)
    numbers = min(around[0].last, number), number, max(around[-1].first, number)
    (before, here, after), found = map(footage.frame, numbers), footage.found(number)
    crop = display.crop_around(found[place], here.box)
    return display.strip([before, here, after, RepairedFrame(here, found)], crop, grade)
