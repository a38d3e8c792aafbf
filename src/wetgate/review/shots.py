"""The reel shot by shot: what made each, what it holds, and what is still to do on it."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from wetgate.errors import BadInput
from wetgate.kinds import STRENGTHS, Kind
from wetgate.record.decision_state import UNDECIDED
from wetgate.record.job import plain_settings
from wetgate.review.attention import attention
from wetgate.review.repair_counts import RepairCounts
from wetgate.review.session import ReviewSession
from wetgate.settings import Settings, Span

_USUAL = plain_settings(Settings())
_UNTOLD = ("cuts", "range", "cell")


@dataclass(frozen=True)
class Shot:
    shot: int  # counted from 1
    frames: Span
    count: int  # of frames
    timecode: tuple[str, str] | None  # of its first and last frames; None if the source is not there
    settings: list[dict[str, Any]]  # for each part of it with the same ones: `frames`, the strengths, and any unusual
    repairs: dict[Kind, int]  # in OUT, counted once on each frame
    undecided: int  # cards of the queue
    attention: list[dict[str, Any]]  # `frames`, `why`, and whether `damage` was seen
    locked: bool

    @property
    def settings_in_words(self) -> str:
        def worded(part: dict[str, Any]) -> str:
            where = f"{part['frames']}: " * (len(self.settings) > 1)
            return where + (", ".join(f"{key} {value}" for key, value in unusual(part).items()) or "defaults")

        return "; ".join(["locked"] * self.locked + list(map(worded, self.settings)))


def shots(session: ReviewSession) -> list[Shot]:
    index, decision_state, source_cache = session.index, session.decision_state(), session.source_cache
    counts = RepairCounts.of(session.record, index).on_frames
    needs = attention(decision_state, source_cache.height * source_cache.width)
    need_firsts, need_lasts = np.array([each.frames for each in needs], np.int64).reshape(-1, 2).T
    undecided = index.heads[decision_state.verdict[index.heads] == UNDECIDED]
    begun, ended = np.sort(index.track_first[undecided]), np.sort(index.track_last[undecided])
    stretches = source_cache.job.stretches(decision_state.shots[0].joined(decision_state.shots[-1]))
    locks, timecode = [each.frames for each in decision_state.drawn.values() if each.details.get("lock")], None
    with suppress(BadInput):
        timecode = source_cache.presentation.timecode

    def described(number: int, span: Span) -> Shot:
        positions = index.positions(span)
        needed = (needs[at] for at in np.flatnonzero((need_firsts <= span.last) & (span.first <= need_lasts)))
        return Shot(
            number,
            span,
            positions.stop - positions.start,
            (timecode(span.first), timecode(span.last)) if timecode else None,
            [{"frames": part.cut_to(span), **_told(plain)} for part, plain in stretches if part.meets(span)],
            {kind: int(each[positions].sum()) for kind, each in counts.items()},
            int(np.searchsorted(begun, span.last, "right") - np.searchsorted(ended, span.first)),
            [each._replace(frames=each.frames.cut_to(span))._asdict() for each in needed],
            any(each.meets(span) for each in locks),
        )

    return [described(number, span) for number, span in enumerate(decision_state.shots, 1)]


def unusual(told: dict[str, Any]) -> dict[str, str]:
    """Those of a shot's settings that are not the defaults, as options spell them."""
    return {
        key.replace("_", "-"): f"{value:g}" if isinstance(value, float) else str(value)
        for key, value in told.items()
        if key != "frames" and value != _USUAL[key]
    }


def _told(plain: dict[str, Any]) -> dict[str, Any]:
    """Files go by their names alone, and a model or a region by a word."""
    always = ("strength", *STRENGTHS)
    told = {
        key: value for key, value in plain.items() if key in always or (value != _USUAL[key] and key not in _UNTOLD)
    }
    told |= {key: Path(told[key]).name for key in ("infrared", "mask") if key in told}
    return told | {key: word for key, word in (("model", "taught"), ("keep_out", "set")) if key in told}
