"""One record under review: all that the page can ask or do, apart from HTTP."""

from __future__ import annotations

import os
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from xxhash import xxh3_64_hexdigest

from wetgate.array import Array
from wetgate.errors import BadInput
from wetgate.image.box import Box
from wetgate.media.files import write_atomically
from wetgate.media.outputs import Form
from wetgate.pipeline.pool import WorkerPool
from wetgate.record.decision_state import UNDECIDED, DecisionState, FrameDecisions
from wetgate.record.decisions import Act, Decision
from wetgate.record.folder import Record
from wetgate.record.index import Index
from wetgate.record.revisions import PENDING, REVISED, digests_of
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
REVISIONS_HELD = 200  # frames


class ReviewSession:
    """Safe to share between threads. The index opens in the background, and whatever needs it waits."""

    def __init__(self, out: Path, source: Path | None = None) -> None:
        self.record = Record(out)
        self.record.settle()
        self.source_cache = SourceCache(self.record, source)
        self._stamps = {shard: _modified(shard.path) for shard in self.source_cache.shards}
        self._folder = self.source_cache.shards[0].path.parent
        self._folder_stamp = _modified(self._folder)
        self._lock = threading.Lock()
        self._decision_state: DecisionState | None = None
        self._revised: dict[tuple[int, str], Revised] = {}
        self._unapplied = lru_cache(1)(self._count_unapplied)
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

    def repairs(self, number: int) -> Revised:
        """As the frame is, or will be when the decisions are applied."""
        frame_decisions = self.frame_decisions(number)
        if not any(frame_decisions):
            return Revised(self.source_cache.found(number), [])
        key = number, frame_decisions.digest
        known = self._revised.get(key) or self._applied(number, frame_decisions)
        result = known or revised(self.source_cache, self.decision_state(), number)
        self._revised = dict([*self._revised.items(), (key, result)][-REVISIONS_HELD:])
        return result

    def _applied(self, number: int, frame_decisions: FrameDecisions) -> Revised | None:
        """What OUT holds, if it follows these decisions. Another version of wetgate would not make just the same
        anew."""
        found = self.source_cache.shard(number)
        shard = Shard(self.record.path / REVISED / found.path.name, found.span)
        if digests_of(shard.path).get(number) != frame_decisions.digest or (self.record.path / PENDING).exists():
            return None
        repairs, marks = shard.repairs(number), [mark.id for mark in frame_decisions.marks]
        by_hand = len(repairs) - len(self.source_cache.found(number))
        if by_hand == len(marks):
            return Revised(repairs, marks)
        # Some marks came to nothing, and the record does not say which.
        made = revised(self.source_cache, self.decision_state(), number).marks
        return Revised(repairs, made) if by_hand == len(made) else None

    def decide(self, act: Act, rows: Array, seen: bool = True, **details: Any) -> Decision:
        """On the tracks of these rows. Only what was `seen` teaches."""
        index, frames = self.index, details.get("signed_off", [])
        if not len(rows) and not frames:
            raise BadInput("there is nothing to decide")
        ends = np.concatenate([index.track_first[rows], index.track_last[rows], np.array(frames, np.int64)])
        details |= {"repairs": index.named(rows).tolist(), "seen": seen}
        return self._saved(Decision(act, Span(int(ends.min()), int(ends.max())), details), index.frame[rows])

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

    def mark(self, act: Act, frames: Span, points: Sequence[tuple[float, float]], radius: float) -> Decision:
        return self._saved(Decision(act, self._with_copies(frames), {"points": points, "radius": radius}))

    def keep_out(self, frames: Span, box: Box) -> Decision:
        box = box.cut_to(Box(0, 0, self.source_cache.height, self.source_cache.width))
        if box.empty:
            raise BadInput("that region lies outside the frame")
        return self._saved(Decision(Act.KEEP_OUT, self._with_copies(frames), {"box": box}))

    def erase(self, decision: int) -> Decision:
        drawn = self.decision_state().drawn.get(decision)
        if drawn is None:
            raise BadInput("that has been erased already")
        return self._saved(Decision(Act.ERASE, drawn.frames, {"decision": decision}))

    def _with_copies(self, frames: Span) -> Span:
        first, last = (self.index.pictures(number)[0] for number in frames)
        return first.joined(last)

    def _saved(self, decision: Decision, numbers: Any = ()) -> Decision:
        for shard in {self.source_cache.shard(int(number)) for number in {*np.unique(numbers), *decision.frames}}:
            if _modified(shard.path) != self._stamps[shard]:
                raise BadInput("`restore` has redone these frames; reload the page")
        return Decision(decision.act, decision.frames, decision.details, self.record.decisions.add(decision))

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

    def _count_unapplied(self, *state: Any) -> int:
        changes, note = unapplied(self.source_cache, self.decision_state()), self.record.video()
        return sum(not note or note.frames.holds(number) for number in changes)

    def written(self) -> bool:
        """False after `--detect-only`, until it is applied."""
        out = self.record.out
        if self.source_cache.job.form.is_video:
            return self.record.has_video()
        if self.source_cache.job.form is not Form.FOLDER or not out.exists():
            return out.exists()
        return len(os.listdir(out)) >= (~self.index.unreadable).sum()  # noqa: PTH208

    def apply(self, pool: WorkerPool, progress: Progress) -> int:
        with self.record.held():
            if self.outdated():
                raise BadInput(f"`restore` has changed {self.record.path} since it was opened; open it again")
            return apply(self.source_cache, self.decision_state(), pool, progress)


def _modified(path: Path) -> int | None:
    return path.stat().st_mtime_ns if path.exists() else None
