"""One record under review: all that the page can ask or do, apart from HTTP."""

from __future__ import annotations

import os
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from xxhash import xxh3_64_hexdigest

from wetgate.array import Array
from wetgate.errors import BadInput
from wetgate.image.box import Box
from wetgate.image.frame import Frame, RepairedFrame
from wetgate.media.files import write_atomically
from wetgate.media.outputs import Form
from wetgate.pipeline.pool import WorkerPool
from wetgate.record.decision_state import UNDECIDED, VERDICTS, DecisionState, FrameDecisions
from wetgate.record.decisions import Act, Decision
from wetgate.record.folder import Record
from wetgate.record.index import Index
from wetgate.record.revisions import PENDING, REVISED, applied_digests, digests_of
from wetgate.record.shard import Shard
from wetgate.review.applying import Progress, apply, unapplied
from wetgate.review.queue import ReviewQueue
from wetgate.review.revising import Revised, revised
from wetgate.review.source_cache import SourceCache
from wetgate.settings import Span
from wetgate.teaching.model import model_from, model_text

if TYPE_CHECKING:
    from wetgate.teaching.training import Effect

MODEL = "taught.json"  # in the record
REVISIONS_HELD, PIXELS_HELD = 200, 30_000_000  # frames; and of their repairs, which may cover them whole


class ReviewSession:
    """Safe to share between threads. The index opens in the background, and whatever needs it waits."""

    def __init__(self, out: Path, source: Path | None = None) -> None:
        self.record = Record(out)
        self.record.settle()
        self.source_cache = SourceCache(self.record, source)
        self._stamps = {shard: _modified(shard.path) for shard in self.source_cache.shards}
        self._folder = self.source_cache.shards[0].path.parent
        self._folder_stamp = _modified(self._folder)
        self.edition = xxh3_64_hexdigest(ascii(list(self._stamps.values())).encode())  # changes if frames are redone
        self._lock, self._deciding = threading.Lock(), threading.Lock()
        self._decision_state: DecisionState | None = None
        self._revised: dict[tuple[int, str], Revised] = {}
        self._unapplied = lru_cache(1)(self._count_unapplied)
        self._followed = lru_cache(1)(lambda stamp: applied_digests(self.record.path))
        self._missing = lru_cache(1)(self._count_missing)
        opener = ThreadPoolExecutor(1)
        self._index = opener.submit(Index.of, self.record, self.source_cache.shards)
        self._queue = opener.submit(self._ranked)
        opener.shutdown(wait=False)

    @property
    def index(self) -> Index:
        return self._index.result()

    @property
    def queue(self) -> ReviewQueue:
        return self._queue.result()

    @property
    def indexed(self) -> bool:
        return self._queue.done()

    def outdated(self) -> bool:
        """Whether `restore` has added or redone blocks since it was opened."""
        if self._folder_stamp == _modified(self._folder):
            return False
        return {shard: _modified(shard.path) for shard in self.record.found()} != self._stamps

    def redone(self) -> bool:
        """Whether any block that it opened has been replaced. A run that only adds blocks changes no repair's place."""
        return self.outdated() and any(_modified(shard.path) != stamp for shard, stamp in self._stamps.items())

    def decision_state(self) -> DecisionState:
        index, decisions = self.index, self.record.decisions
        with self._lock:
            self._decision_state = (
                self._decision_state.refreshed(decisions)
                if self._decision_state
                else DecisionState.of(index, decisions)
            )
            return self._decision_state

    def frame_decisions(self, number: int) -> FrameDecisions:
        """Before any decision, this does not wait for the index."""
        return self.decision_state().on(number) if self.record.decisions.path.exists() else FrameDecisions()

    def repairs(self, number: int, frame_decisions: FrameDecisions | None = None) -> Revised:
        """As the frame is, or will be when the decisions are applied: those that stand, unless others are given."""
        frame_decisions = frame_decisions or self.frame_decisions(number)
        if not any(frame_decisions):
            return Revised(self.source_cache.found(number), [])
        key = number, frame_decisions.digest
        known = self._revised.get(key) or self._applied(number, frame_decisions)
        result = known or revised(self.source_cache, self.decision_state(), number, frame_decisions)
        latest = [*(self._revised | {key: result}).items()][-REVISIONS_HELD:]
        pixels = np.cumsum([each.pixels for _, each in reversed(latest)])
        self._revised = dict(latest[-max(1, int(np.count_nonzero(pixels <= PIXELS_HELD))) :])
        return result

    def mended(self, number: int) -> Frame:
        return RepairedFrame(self.source_cache.frame(number), self.repairs(number).repairs)

    def _applied(self, number: int, frame_decisions: FrameDecisions) -> Revised | None:
        """What OUT holds, if it follows these decisions. Another version of wetgate would not make just the same
        anew."""
        found = self.source_cache.shard(number)
        shard = Shard(self.record.path / REVISED / found.path.name, found.span)
        if digests_of(shard.path).get(number) != frame_decisions.digest or (self.record.path / PENDING).exists():
            return None
        repairs, marks = shard.repairs(number), list(range(len(frame_decisions.marks)))
        by_hand = len(repairs) - len(self.source_cache.found(number))
        if by_hand == len(marks):
            return Revised(repairs, marks)
        # Some marks came to nothing, and the record does not say which.
        made = revised(self.source_cache, self.decision_state(), number, frame_decisions).marks
        return Revised(repairs, made) if by_hand == len(made) else None

    def decide(self, act: Act, rows: Array, seen: bool = True, **details: Any) -> Decision:
        """On the tracks of these rows. Only what was `seen` teaches."""
        index, frames = self.index, details.get("signed_off") or details.get("withdrawn", [])
        if not len(rows) and not frames:
            raise BadInput("there is nothing to decide")
        ends = np.concatenate([index.track_first[rows], index.track_last[rows], np.array(frames, np.int64)])
        details |= {"repairs": index.named(rows).tolist(), "seen": seen}
        return self._saved(Decision(act, Span(int(ends.min()), int(ends.max())), details), index.frame[rows])

    def decide_as_seen(self, act: Act, rows: Array, was: Sequence[Act]) -> tuple[Decision | None, int]:
        """Leaves alone any track whose verdict is no longer what the page showed, and returns their number too."""
        with self._deciding:
            decision_state = self.decision_state()
            unchanged = rows[decision_state.verdicts(rows) == [VERDICTS.index(each) for each in was]]
            if act is Act.PROMOTE and any(self._kept_out(decision_state, row) for row in unchanged):
                raise BadInput("that lies where nothing may change, so it was not promoted; erase the keep-out first")
            stale = len(rows) - len(unchanged)
            return None if stale and not len(unchanged) else self.decide(act, unchanged), stale

    def _kept_out(self, decision_state: DecisionState, row: int) -> bool:
        ((number, place),) = self.index.named(np.array([row])).tolist()
        repair = self.source_cache.found(number)[place]
        settings = decision_state.with_regions(self.source_cache.job.at(number), Span(number, number))
        return bool(settings.kept_out(number, repair.rows, repair.columns).all())

    def rows_of(self, repairs: Sequence[tuple[int, int]]) -> Array:
        rows = self.index.rows_of(np.array(repairs, np.int64).reshape(-1, 2))
        if (rows < 0).any():
            raise BadInput("the record has no such repair")
        return rows

    def sign_off(self, number: int) -> Decision:
        self.source_cache.frame(number)
        rows = self.index.rows(Span(number, number))
        undecided = rows.start + np.flatnonzero(self.decision_state().verdicts(rows) == UNDECIDED)
        return self.decide(Act.SIGN_OFF, undecided, signed_off=[number])

    def withdraw_sign_off(self, number: int) -> Decision:
        """What it accepted is undecided again, unless it has been decided since."""
        if number not in self.decision_state().signed_off:
            raise BadInput(f"frame {number} is not signed off")
        standing = self.record.decisions.standing()
        place = max(at for at, each in enumerate(standing) if number in each.details.get("signed_off", ()))
        accepted, *later = (self.index.head[self.rows_of(each.details.get("repairs", []))] for each in standing[place:])
        rows = accepted[~np.isin(accepted, np.concatenate([accepted[:0], *later]))]
        return self.decide(Act.REOPEN, rows, withdrawn=[number])

    def mark(
        self, act: Act, frames: Span, points: Sequence[tuple[float, float]], radius: float, **details: Any
    ) -> Decision:
        return self._saved(Decision(act, self.with_copies(frames), {"points": points, "radius": radius, **details}))

    def keep_out(self, frames: Span, box: Box) -> Decision:
        box = box.cut_to(Box(0, 0, self.source_cache.height, self.source_cache.width))
        if box.empty:
            raise BadInput("that region lies outside the frame")
        return self._saved(Decision(Act.KEEP_OUT, self.with_copies(frames), {"box": box}))

    def lock(self, number: int, locked: bool) -> Decision:
        """A locked shot is kept out of, whole. Unlocking it leaves the other shots of an old lock as they are."""
        decision_state = self.decision_state()
        shot, whole = decision_state.shot_of(number), Box(0, 0, self.source_cache.height, self.source_cache.width)
        lock = Decision(Act.KEEP_OUT, shot, {"box": whole, "lock": True})
        if locked:
            return self._saved(lock)
        locks = [each for each in decision_state.drawn.values() if "lock" in each.details and each.frames.meets(shot)]
        if not locks:
            raise BadInput("that shot is not locked")
        for part in (part for each in locks for part in each.frames.without(shot)):
            self._saved(replace(lock, frames=part))
        return [self.erase(each.id) for each in locks][-1]

    def cut(self, number: int, starts: bool) -> Decision:
        """Splits a shot at this frame, or joins the shot that starts on it to the one before."""
        position = self.index.position(number)
        if not position or starts == (self.decision_state().shot_of(number).first == number):
            raise BadInput(f"frame {number} starts {'a shot already' if starts else 'no shot that has one before it'}")
        return self._saved(Decision(Act.SPLIT if starts else Act.JOIN, Span(number, number)))

    def erase(self, decision: int) -> Decision:
        drawn = self.decision_state().drawn.get(decision)
        if drawn is None:
            raise BadInput("that has been erased already")
        return self._saved(Decision(Act.ERASE, drawn.frames, {"decision": decision}))

    def with_copies(self, frames: Span) -> Span:
        first, last = (self.index.pictures(number)[0] for number in frames)
        return first.joined(last)

    def _saved(self, decision: Decision, numbers: Any = ()) -> Decision:
        for shard in {self.source_cache.shard(int(number)) for number in {*np.unique(numbers), *decision.frames}}:
            if _modified(shard.path) != self._stamps[shard]:
                raise BadInput("`restore` has redone these frames; reload the page")
        return replace(decision, id=self.record.decisions.add(decision))

    def teach(self) -> list[Effect]:
        """Keeps the model in the record, and ranks by it from now on."""
        from wetgate.teaching.training import teach  # SciPy's optimiser would hold up the page's opening

        model, effects = teach([(self.source_cache.job, self.decision_state())])
        with self._lock:
            write_atomically(self.record.path / MODEL, model_text(model).encode(), self.record.path)
        with ThreadPoolExecutor(1) as ranker:
            self._queue = ranker.submit(self._ranked)
        return effects

    @property
    def taught(self) -> bool:
        return (self.record.path / MODEL).exists()

    def _ranked(self) -> ReviewQueue:
        index = self.index
        if not self.taught:
            return ReviewQueue.of(index, index.confidence)
        from wetgate.teaching.training import rescored

        text = (self.record.path / MODEL).read_bytes()
        try:
            model = model_from(text.decode(errors="replace"))
        except BadInput as error:
            raise BadInput(f"{self.record.path / MODEL}: {error}") from error
        return ReviewQueue.of(index, index.derived("taught", xxh3_64_hexdigest(text), lambda: rescored(index, model)))

    def unapplied(self) -> int:
        """How many frames of OUT do not follow the decisions."""
        decision_state = self.decision_state()
        return self._unapplied(decision_state.count, decision_state.last, _modified(self.record.path / REVISED))

    def _count_unapplied(self, count: int, last: int, stamp: int | None) -> int:
        changes, note = unapplied(self._followed(stamp), self.decision_state()), self.record.video()
        return sum(not note or note.frames.holds(number) for number in changes)

    def missing(self) -> int:
        """How many frames OUT lacks: all of them after `--detect-only`, until it is applied."""
        form, out = self.source_cache.job.form, self.record.out
        if form is Form.FOLDER and out.is_dir():
            return self._missing(_modified(out))
        return 0 if (self.record.has_video() if form.is_video else out.exists()) else len(self.index.numbers)

    def _count_missing(self, stamp: int) -> int:
        def names() -> Array:
            return np.array(
                [each.name for shard in self.source_cache.shards for each in shard.entries() if each.written]
            )

        return len(set(self.index.derived("names", "1", names).tolist()).difference(os.listdir(self.record.out)))  # noqa: PTH208

    def apply(self, pool: WorkerPool, progress: Progress) -> int:
        with self.record.held():
            if self.outdated():
                raise BadInput(f"`restore` has changed {self.record.path} since it was opened; open it again")
            return apply(self.source_cache, self.decision_state(), pool, progress)


def learnt(effects: Sequence[Effect]) -> bool:
    """Whether the model does any better than the detectors."""
    return any(each.wrong_after is not None and each.wrong_after < each.wrong_before for each in effects)


def _modified(path: Path) -> int | None:
    return path.stat().st_mtime_ns if path.exists() else None
