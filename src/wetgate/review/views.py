"""What the page is told, as plain values."""

from __future__ import annotations

from base64 import b64encode
from itertools import pairwise
from typing import Any

import numpy as np

from wetgate.array import Array
from wetgate.image.frame import RepairedFrame
from wetgate.image.repair import Repair, State
from wetgate.kinds import IN_ORDER, Kind
from wetgate.media.reel import runs
from wetgate.record.decision_state import UNDECIDED, VERDICTS, DecisionState
from wetgate.record.decisions import Act, Decision
from wetgate.review import display
from wetgate.review.attention import attention
from wetgate.review.display import Grade
from wetgate.review.revising import Revised
from wetgate.review.session import ReviewSession
from wetgate.settings import Span

BINS = 1000  # of the timeline, at most

Plain = dict[str, Any]


def printable(name: object) -> str:
    """A file's name may hold bytes that are not text."""
    return str(name).encode(errors="backslashreplace").decode()


def job(session: ReviewSession) -> Plain:
    """Needs no index. Until the timeline comes, the frames are taken to have no gaps."""
    source_cache = session.source_cache
    return {
        "name": printable(session.record.out.name),
        "picture": source_cache.job.picture,
        "kinds": {
            kind: {"colour": kind.traits.colour, "lines": kind.traits.lines, "plural": kind.traits.plural}
            for kind in Kind
        },
        "width": source_cache.width,
        "height": source_cache.height,
        "aspect": float(source_cache.presentation.aspect),
        "edition": session.edition,
        "first": source_cache.shards[0].span.first,
        "last": source_cache.shards[-1].span.last,
    }


def timeline(session: ReviewSession) -> Plain:
    index, decision_state, source_cache = session.index, session.decision_state(), session.source_cache
    numbers, repaired = index.numbers, decision_state.repaired(slice(None))
    edges = np.linspace(0, len(numbers), min(BINS, len(numbers)) + 1).astype(int)

    def density(rows: Array) -> list[float]:
        bounds = index.first_row[edges]
        counts = [np.count_nonzero(rows[start:stop]) for start, stop in pairwise(bounds)]
        return np.round(counts / np.diff(edges), 2).tolist()

    starts = np.flatnonzero(index.after_gap)
    return {
        "runs": np.column_stack([numbers[starts], numbers[np.roll(starts, -1) - 1]]).tolist(),
        "step": index.step,
        "shots": [shot.first for shot in decision_state.shots],
        "attention": [each._asdict() for each in attention(decision_state, source_cache.height * source_cache.width)],
        "unreadable": numbers[index.unreadable].tolist(),
        "signed_off": sorted(decision_state.signed_off),
        "repairs": {kind: density(repaired & index.of_kind(kind)) for kind in IN_ORDER},
    }


def progress(session: ReviewSession) -> Plain:
    decision_state = session.decision_state()
    return {
        "tracks": len(session.index.heads),
        "decided": int(np.count_nonzero(decision_state.verdict)),
        "unapplied": session.unapplied(),
        "missing": session.missing(),
        "frames": len(session.index.numbers),
        "taught": session.taught,
    }


def decision(session: ReviewSession, made: Decision) -> Plain:
    """With the first track that it names, the runs of frames that it leaves alone, and those it takes picture from."""
    rows = session.index.rows_of(np.array(made.details.get("repairs", [])[:1], np.int64).reshape(-1, 2))
    tracks = session.index.head[rows[rows >= 0]].tolist()
    absent = runs(made.details.get("absent", ()), session.index.step)
    lenders = sorted(number for _, number in made.details.get("neighbours", ()))
    told = {"act": made.act, "frames": made.frames, "id": made.id, "track": next(iter(tracks), None)}
    return told | {"absent": absent, "lenders": lenders}


def cards(session: ReviewSession, rows: Array, decision_state: DecisionState) -> list[Plain]:
    index = session.index

    def card(row: int, number: int, place: int) -> Plain:
        repair, (before, after) = session.source_cache.found(number)[place], _neighbours(session, number)
        frame_decisions = decision_state.on(number)
        remade = place in frame_decisions.promoted or any(map(repair.box.meets, frame_decisions.keep_out))
        state = session.repairs(number).repairs[place].state if remade else None
        track = index.track(row)
        return {
            **_described(repair, place),
            **_standing(session, row, decision_state),
            "repaired": state is State.APPLIED if remade else bool(decision_state.repaired(np.array([row]))[0]),
            "length": len(track),
            "repaired_on": int(decision_state.repaired(track).sum()),
            "neighbours": [before is not None, after is not None],
            "crop": session.source_cache.crop_around(repair),
            "frame": number,
        }

    return [card(row, *named) for row, named in zip(rows.tolist(), index.named(rows).tolist(), strict=True)]


def _neighbours(session: ReviewSession, number: int) -> tuple[int | None, int | None]:
    """The nearest frames of the pictures before and after, if its shot has them."""
    before, *_, after = 2 * session.index.pictures(number, 1)
    return None if before.holds(number) else before.last, None if after.holds(number) else after.first


def _standing(session: ReviewSession, row: int, decision_state: DecisionState) -> Plain:
    index, head = session.index, session.index.head[row]
    verdict = decision_state.verdict[head]
    return {
        "verdict": None if verdict == UNDECIDED else VERDICTS[verdict],
        "near_miss": not index.applied[row],
        "confidence": float(session.queue.confidence[head]),
        "track": int(head),
        "frames": [int(index.track_first[row]), int(index.track_last[row])],
    }


def _described(repair: Repair, place: int) -> Plain:
    described = {"place": place, "kind": repair.kind, "box": repair.box, "pixels": len(repair.rows)}
    if repair.kind.traits.lines:
        described["path"] = display.path_of(repair)
    return described | {"repaired": repair.state is State.APPLIED}


def frame(session: ReviewSession, number: int, grade: Grade, step: int, trial: list[Repair] | None = None) -> Plain:
    """Its repairs as they now stand, or those of a `trial` of other settings, with their pixels."""
    entry = session.source_cache.entry(number)
    told = {"name": printable(entry.name), "problem": entry.problem, "repeats": entry.repeats, "signed_off": False}
    told["timecode"] = session.source_cache.presentation.timecode(number)
    if entry.problem:
        return told | {"repairs": [], "regions": []}
    frame_decisions, source = session.frame_decisions(number), session.source_cache.frame(number)
    revised = session.repairs(number, frame_decisions) if trial is None else Revised(trial, [])
    repairs, found = revised.repairs, len(revised.repairs) - len(revised.marks)
    listed = [_described(repair, place) | {"frame": number} for place, repair in enumerate(repairs)]
    regions: list[Plain] = [
        {"box": each.box, "frames": each.frames}
        for each in session.source_cache.job.at(number).keep_out
        if each.mask is None and (each.frames is None or each.frames.holds(number))
    ]
    for each, mark in zip(listed[found:], revised.marks, strict=True):
        each["mark"] = frame_decisions.marks[mark].id
    if trial is None and (session.indexed or session.record.decisions.path.exists()):
        decision_state = session.decision_state()
        for row, each in enumerate(listed[:found], session.index.rows(Span(number, number)).start):
            each |= _standing(session, row, decision_state)
        kept_out = (each for each in decision_state.drawn_on(number) if each.act is Act.KEEP_OUT)
        regions += [{**each.details, "frames": each.frames, "mark": each.id} for each in kept_out]
        told["signed_off"] = number in decision_state.signed_off
    for each, repair in zip(listed, repairs, strict=True):
        each["changes"] = b64encode(display.changes(source, repair, grade, step)).decode()
    return told | {"repairs": listed, "regions": regions}


def blink(session: ReviewSession, number: int, place: int, grade: Grade) -> Array:
    """The picture before, this one, the one after, and this one repaired. Black stands for one that the shot lacks."""
    session.rows_of([(number, place)])
    source_cache, promoted = session.source_cache, place in session.frame_decisions(number).promoted
    before, after = (None if each is None else source_cache.frame(each) for each in _neighbours(session, number))
    here, found = source_cache.frame(number), source_cache.found(number)
    repaired = RepairedFrame(here, session.repairs(number).repairs if promoted else found)
    return display.strip([before, here, after, repaired], source_cache.crop_around(found[place]), grade)
