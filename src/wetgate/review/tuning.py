"""Tries other strengths on a shot, before they are kept."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

from wetgate.image.repair import Repair
from wetgate.kinds import STRENGTHS, Kind
from wetgate.review.session import ReviewSession
from wetgate.settings import Settings, Span

RUN = 4  # frames that are searched together, which share the work on their neighbours
RUNS_HELD = 64

Search = Callable[[ReviewSession, Sequence[int], Settings], Iterable[list[Repair]]]
"""Gives the repairs of each of a run of frames."""


def tuned(session: ReviewSession, shot: Span, strengths: Mapping[Kind, float]) -> Settings:
    """The settings of the shot's first frame, with the whole strength for each kind, and the cuts made in review."""
    settings, starts = session.source_cache.job.at(shot.first), session.decision_state().starts
    tuning = settings.at(shot.first)
    now = {kind: tuning.strength_for(kind) * tuning.seeks(kind) for kind in Kind} | dict(strengths)
    only = tuning.only if all(tuning.seeks(kind) or not now[kind] for kind in Kind) else None
    tuning = tuning.changed({"only": only, "strength": 1.0, **{key: now[kind] for key, kind in STRENGTHS.items()}})
    cuts = frozenset(number for number in {*settings.cuts, *starts} if starts.get(number, True))
    return replace(settings, tuning=tuning, overrides=(), cuts=cuts)


class Preview:
    """Safe to share between threads. One search runs at a time, as it has all the workers."""

    def __init__(self, search: Search) -> None:
        self._search, self._lock = search, threading.Lock()
        self._run = lru_cache(RUNS_HELD)(self._searched)

    def repairs(self, session: ReviewSession, number: int, strengths: Mapping[Kind, float]) -> list[Repair]:
        decision_state, step = session.decision_state(), session.index.step
        shot = decision_state.shot_of(number)
        first = number - (number - shot.first) % (RUN * step)
        run = Span(first, first + (RUN - 1) * step).cut_to(shot)
        with self._lock:
            return self._run(session, shot, run, tuple(sorted(strengths.items())), decision_state.last)[number]

    def _searched(
        self, session: ReviewSession, shot: Span, run: Span, strengths: tuple[tuple[Kind, float], ...], last: int
    ) -> dict[int, list[Repair]]:
        """`last`, the id of the last decision, keeps the cache in step with keep-outs and splits."""
        settings = session.decision_state().with_regions(tuned(session, shot, dict(strengths)), run)
        numbers = session.index.numbers[session.index.positions(run)].tolist()
        return dict(zip(numbers, self._search(session, numbers, settings), strict=True))
