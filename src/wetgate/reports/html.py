"""One self-contained HTML file that says what was done to a reel."""

from __future__ import annotations

import heapq
import json
from base64 import b64encode
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, StrictUndefined

from wetgate.array import Array
from wetgate.image.frame import RepairedFrame
from wetgate.kinds import Kind
from wetgate.record.decision_state import ACCEPTED, PROMOTED, REJECTED, UNDECIDED
from wetgate.record.decisions import Act
from wetgate.record.shard import Shard
from wetgate.review import display
from wetgate.review.session import ReviewSession
from wetgate.review.views import printable

SHOWN = {kind: 4 if kind.traits.lines else 12 for kind in Kind}  # of the largest repairs
BARS = 240
MOST_LISTED = 50
LABELS = {"only": "Dirt or scratches", "polarity": "Dark or bright", "range": "Exceptions"}

_Large = tuple[int, int, int, Shard]  # pixels, frame, place


def write_report(session: ReviewSession, path: Path, grade: display.Grade) -> None:
    index, decision_state, job = session.index, session.decision_state(), session.source_cache.job
    counts, pixels, largest = _survey(session)
    unreadable = [
        session.source_cache.entry(number) for number in index.numbers[index.unreadable][:MOST_LISTED].tolist()
    ]
    verdicts, drawn = (
        Counter(decision_state.verdict[index.heads].tolist()),
        [each.act for each in decision_state.drawn.values()],
    )
    facts = {
        "name": session.record.out.name,
        "source": Path(job.source).name,
        "job": job,
        "written": session.written(),
        "numbers": index.numbers,
        "lacking": len((session.record.planned() or set()).difference(index.numbers.tolist())),
        "shots": int((index.breaks & ~index.unreadable).sum()),
        "repeats": int(index.repeats.sum()),
        "unreadable": unreadable,
        "unreadable_count": int(index.unreadable.sum()),
        "totals": {kind: int(each.sum()) for kind, each in counts.items()},
        "share": 100 * pixels / (len(index.numbers) * session.source_cache.height * session.source_cache.width),
        "charts": {kind: _bars(each) for kind, each in counts.items() if each.any()},
        "settings": _settings(json.loads(job.as_json())["settings"]),
        "review": {
            "Accepted": verdicts[ACCEPTED],
            "Rejected": verdicts[REJECTED],
            "Promoted": verdicts[PROMOTED],
            "Not reviewed": verdicts[UNDECIDED],
            "Repairs by hand": len(drawn) - drawn.count(Act.KEEP_OUT),
            "Regions kept out": drawn.count(Act.KEEP_OUT),
            "Frames signed off": len(decision_state.signed_off),
        },
        "largest": [_pictured(session, each, grade) for each in largest],
    }
    templates = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    templates.filters["count"] = "{:,}".format
    page = templates.from_string(Path(__file__).with_name("template.html").read_text("utf-8")).render(facts)
    path.write_text(printable(page), "utf-8")


def _survey(session: ReviewSession) -> tuple[dict[Kind, Array], int, list[_Large]]:
    """Repairs on each frame, all their pixels, and the largest: no two of one track."""
    index, total = session.index, 0
    counts = {kind: np.zeros(len(index.numbers), int) for kind in Kind}
    largest: dict[Kind, dict[Any, _Large]] = {kind: {} for kind in Kind}
    for shard in session.record.shards():
        with shard.opened() as database:
            for kind, tracks in largest.items():
                query = "SELECT pixels, frame, place FROM repairs WHERE state = 'applied' AND kind = ?"
                found = np.fromiter(database.execute(query, (kind.value,)), (np.int64, 3))
                np.add.at(counts[kind], np.searchsorted(index.numbers, found[:, 1]), 1)
                total += int(found[:, 0].sum())
                least = min(each[0] for each in tracks.values()) if len(tracks) == SHOWN[kind] else 0
                found = found[found[:, 0] > least]
                for (pixels, frame, place), row in zip(found.tolist(), index.rows_of(found[:, 1:]), strict=True):
                    track = int(index.head[row]) if row >= 0 else (frame, place)
                    if pixels > tracks.get(track, (0,))[0]:
                        tracks[track] = pixels, frame, place, shard
                largest[kind] = dict(heapq.nlargest(SHOWN[kind], tracks.items(), key=lambda each: each[1][0]))
    return counts, total, [each for tracks in largest.values() for each in tracks.values()]


def _bars(counts: Array) -> list[float]:
    return [round(float(part.mean()), 2) for part in np.array_split(counts, min(BARS, len(counts)))]


def _pictured(session: ReviewSession, large: _Large, grade: display.Grade) -> dict[str, Any]:
    pixels, number, place, shard = large
    frame, repairs = session.source_cache.frame(number), shard.repairs(number)
    pair = display.strip([frame, RepairedFrame(frame, repairs)], display.crop_around(repairs[place], frame.box), grade)
    before, after = (b64encode(display.encoded(each, ".png")).decode() for each in np.hsplit(pair, 2))
    return {"frame": number, "pixels": pixels, "repair": repairs[place], "before": before, "after": after}


def _settings(plain: dict[str, Any]) -> dict[str, str]:
    """Those of `job.json` that were set, in words."""

    def region(each: dict[str, Any]) -> str:
        top, left, bottom, right = each["box"]
        where = "a mask" if each["mask"] else f"{left},{top},{right - left},{bottom - top}"
        return where + (" on frames {}-{}".format(*each["frames"]) if each["frames"] else "")

    def changed(each: dict[str, Any]) -> str:
        changes = (f"{key} {'both' if value is None else value}" for key, value in each.items() if key != "frames")
        return "frames {}-{}: ".format(*each["frames"]) + ", ".join(changes)

    worded = {key: plain[key] or "both" for key in ("only", "polarity")} | {
        **{key: plain[key] and Path(plain[key]).name for key in ("infrared", "mask")},
        "cuts": ", ".join(map(str, plain["cuts"])),
        "range": "; ".join(map(changed, plain["range"])),
        "keep_out": "; ".join(map(region, plain["keep_out"])),
        "model": "taught by review" if plain.get("model") else None,
        "cell": None,
    }
    shown = ((key, str(value)) for key, value in (plain | worded).items() if isinstance(value, str | int | float))
    return {LABELS.get(key, key.replace("_", " ").capitalize()): text for key, text in shown if text}
