"""One self-contained HTML file that says what was done to a reel."""

from __future__ import annotations

import heapq
import logging
from base64 import b64encode
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, StrictUndefined

from wetgate.array import Array
from wetgate.image.frame import RepairedFrame
from wetgate.kinds import Kind
from wetgate.pipeline.pool import WorkerPool
from wetgate.record.decisions import Act
from wetgate.record.job import plain_settings
from wetgate.record.shard import Shard
from wetgate.reports.accounts import Check, tallies
from wetgate.review import display
from wetgate.review.repair_counts import RepairCounts
from wetgate.review.session import ReviewSession
from wetgate.review.shots import shots
from wetgate.review.views import printable

SHOWN = {kind: 2 if kind.traits.lines or kind is Kind.GATE else 6 for kind in Kind}  # of the largest repairs
REMAINING = 6  # frames with large damage left, that are pictured
PICTURE_SIDE = 448  # pixels at most
BARS = 240
MOST_LISTED = 50
LABELS = {"only": "Kinds of damage", "polarity": "Dark or bright", "range": "Exceptions"}
UNSET = {"only": "all", "polarity": "both"}

_Large = tuple[int, int, int, Shard]  # pixels, frame, place


def write_report(
    session: ReviewSession, path: Path, grade: display.Grade, pool: WorkerPool, operator: str, notes: str
) -> None:
    index, decision_state, job = session.index, session.decision_state(), session.source_cache.job
    counts, (pixels, largest), listed = RepairCounts.of(session.record, index), _survey(session), shots(session)
    check, needs = Check.of(session, pool), [need for shot in listed for need in shot.attention]
    if check.altered or (check.missing and session.record.out.exists()):
        logging.getLogger("wetgate").warning(
            "wetgate: %s is not as its record has it, and the report says so: %s, for one",
            session.record.out,
            [*check.altered, *check.missing][0],
        )
    unreadable = [
        session.source_cache.entry(number) for number in index.numbers[index.unreadable][:MOST_LISTED].tolist()
    ]
    facts = {
        "name": session.record.out.name,
        "source": Path(job.source).name,
        "job": job,
        "date": date.today(),
        "operator": operator,
        "notes": notes,
        "check": check,
        "written": session.record.out.exists(),
        "presentation": session.source_cache.presentation,
        "width": session.source_cache.width,
        "height": session.source_cache.height,
        "most_listed": MOST_LISTED,
        "numbers": index.numbers,
        "lacking": len((session.record.planned() or set()).difference(index.numbers.tolist())),
        "shots": listed,
        "repeats": int(index.repeats.sum()),
        "unreadable": unreadable,
        "unreadable_count": int(index.unreadable.sum()),
        "totals": {kind: int(each.sum()) for kind, each in counts.on_frames.items()},
        "share": 100 * pixels / (len(index.numbers) * session.source_cache.height * session.source_cache.width),
        "charts": {kind: _bars(each) for kind, each in counts.on_frames.items() if each.any()},
        "settings": _settings(plain_settings(job.settings)),
        "tallies": tallies(session, counts),
        "regions": sum(each.act is Act.KEEP_OUT for each in decision_state.drawn.values()),
        "signed_off": len(decision_state.signed_off),
        "needs": needs,
        "remaining": [
            _whole(session, need["frames"].first, grade)
            for need in [each for each in needs if each["damage"]][:REMAINING]
        ],
        "largest": [_pictured(session, each, grade) for each in largest],
    }
    templates = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    templates.filters["count"] = "{:,}".format
    page = templates.from_string(Path(__file__).with_name("template.html").read_text("utf-8")).render(facts)
    path.write_text(printable(page), "utf-8")


def _survey(session: ReviewSession) -> tuple[int, list[_Large]]:
    """The pixels of all the repairs, and the largest repairs: no two of one track."""
    index, total = session.index, 0
    largest: dict[Kind, dict[Any, _Large]] = {kind: {} for kind in Kind}
    for shard in session.record.shards():
        with shard.opened() as database:
            for kind, tracks in largest.items():
                query = "SELECT pixels, frame, place FROM repairs WHERE state = 'applied' AND kind = ?"
                found = np.fromiter(database.execute(query, (kind.value,)), (np.int64, 3))
                total += int(found[:, 0].sum())
                least = min(each[0] for each in tracks.values()) if len(tracks) == SHOWN[kind] else 0
                found = found[found[:, 0] > least]
                for (pixels, frame, place), row in zip(found.tolist(), index.rows_of(found[:, 1:]), strict=True):
                    track = int(index.head[row]) if row >= 0 else (frame, place)
                    if pixels > tracks.get(track, (0,))[0]:
                        tracks[track] = pixels, frame, place, shard
                largest[kind] = dict(heapq.nlargest(SHOWN[kind], tracks.items(), key=lambda each: each[1][0]))
    return total, [each for tracks in largest.values() for each in tracks.values()]


def _bars(counts: Array) -> list[float]:
    return [round(float(part.mean()), 2) for part in np.array_split(counts, min(BARS, len(counts)))]


def _pictured(session: ReviewSession, large: _Large, grade: display.Grade) -> dict[str, Any]:
    pixels, number, place, shard = large
    frame, repairs = session.source_cache.frame(number), shard.repairs(number)
    crop = session.source_cache.crop_around(repairs[place])
    before, after = map(
        _embedded, np.hsplit(display.strip([frame, RepairedFrame(frame, repairs)], crop, grade, PICTURE_SIDE), 2)
    )
    return {"frame": number, "pixels": pixels, "repair": repairs[place], "crop": crop, "before": before, "after": after}


def _whole(session: ReviewSession, number: int, grade: display.Grade) -> dict[str, Any]:
    frame = session.mended(number)
    return {"frame": number, "picture": _embedded(display.strip([frame], frame.box, grade, PICTURE_SIDE))}


def _embedded(picture: Array) -> str:
    return f"data:image/png;base64,{b64encode(display.encoded(picture, '.png')).decode()}"


def _settings(plain: dict[str, Any]) -> dict[str, str]:
    """Those of `job.json` that were set, in words."""

    def region(each: dict[str, Any]) -> str:
        top, left, bottom, right = each["box"]
        where = "a mask" if each["mask"] else f"{left},{top},{right - left},{bottom - top}"
        return where + (" on frames {}-{}".format(*each["frames"]) if each["frames"] else "")

    def changed(each: dict[str, Any]) -> str:
        changes = (
            f"{key} {UNSET.get(key, 'any') if value is None else value}"
            for key, value in each.items()
            if key != "frames"
        )
        return "frames {}-{}: ".format(*each["frames"]) + ", ".join(changes)

    worded = {key: plain[key] or word for key, word in UNSET.items()} | {
        **{key: plain[key] and Path(plain[key]).name for key in ("infrared", "mask")},
        "cuts": ", ".join(map(str, plain["cuts"])),
        "range": "; ".join(map(changed, plain["range"])),
        "keep_out": "; ".join(map(region, plain["keep_out"])),
        "model": "taught by review" if plain.get("model") else None,
        "cell": None,
    }
    shown = ((key, str(value)) for key, value in (plain | worded).items() if isinstance(value, str | int | float))
    return {LABELS.get(key, key.replace("_", " ").capitalize()): text for key, text in shown if text}
