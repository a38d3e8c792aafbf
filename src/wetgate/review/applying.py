"""Brings OUT into line with the decisions, rewriting only the frames that they touch."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import count, groupby
from pathlib import Path

from wetgate.errors import BadInput
from wetgate.image.repair import Repair
from wetgate.media.files import file_checksum
from wetgate.media.outputs import FileOutput, Form, Output, Prepared
from wetgate.media.reel import StoredFrame, Unreadable, applying
from wetgate.pipeline.pool import Progress, WorkerPool
from wetgate.record import revisions
from wetgate.record.decision_state import DecisionState
from wetgate.record.folder import VideoNote
from wetgate.record.manifest import amended
from wetgate.record.ownership import refuse_edited
from wetgate.record.shard import Row, Shard, write_shard
from wetgate.review.revising import revised
from wetgate.review.source_cache import SourceCache
from wetgate.settings import ALPHA, Span


def unapplied(applied: Mapping[int, str], decision_state: DecisionState) -> dict[int, str]:
    """The frames whose decisions are not those that OUT follows, each with the digest of the new ones."""
    digests = dict.fromkeys(applied, "") | decision_state.digests()
    return {number: digest for number, digest in digests.items() if digest != applied.get(number, "")}


def apply(
    source_cache: SourceCache,
    decision_state: DecisionState,
    pool: WorkerPool,
    progress: Progress,
    span: Span | None = None,
) -> int:
    """Also writes whatever OUT lacks, as after `--detect-only`. Returns the number of frames written.

    The record's lock must be held.
    """
    record = source_cache.record
    work = _Work(
        source_cache,
        decision_state,
        pool,
        unapplied(revisions.applied_digests(record.path), decision_state),
        {each.span: each for each in record.shards()},
    )
    return work.video(progress) if source_cache.job.form.is_video else work.files(progress, span)


@dataclass(frozen=True)
class _Work:
    source_cache: SourceCache
    decision_state: DecisionState
    pool: WorkerPool
    changes: dict[int, str]
    current: dict[Span, Shard]  # as OUT follows them

    def files(self, progress: Progress, span: Span | None) -> int:
        record, form = self.source_cache.record, self.source_cache.job.form
        entries = (entry for shard in self.current.values() for entry in shard.entries() if entry.written)
        places = ((entry, form.place(record.out, entry.name)) for entry in entries if not span or span.holds(entry[0]))
        due = [(entry, path) for entry, path in places if entry.number in self.changes or not path.exists()]
        refuse_edited({path: entry.written or b"" for entry, path in due})
        ticks = count(1)
        for _, block in groupby((entry.number for entry, _ in due), self.source_cache.shard):
            frames = self._gathered / revisions.FRAMES
            frames.mkdir(parents=True)
            for _ in self._written(list(block), FileOutput(frames, Form.FOLDER, frames)):
                progress(next(ticks), len(due))
            self._commit(sorted(frames.iterdir()))
        return len(due)

    def video(self, progress: Progress) -> int:
        from wetgate.media.video.output import VideoOutput

        record, reel, note = self.source_cache.record, self.source_cache.reel, self.source_cache.record.video()
        if note is None:
            raise BadInput(f"`restore` did not finish {record.out}; run it again")
        numbers = reel.within(note.frames)
        if record.has_video() and not self.changes.keys() & numbers:
            return 0
        refuse_edited({record.out: note.checksum})
        path, infrared = record.staging / record.out.name, self.source_cache.job.settings.infrared == ALPHA
        output = VideoOutput(path, reel, numbers, reel.survey(numbers), note.fps, self.pool.size, infrared=infrared)
        with closing(output):
            for done, prepared in enumerate(self._written(numbers, output), 1):
                output.append(prepared)
                progress(done, len(numbers))
            output.finish()
        for fault in (each for each in output.damage if each not in note.faults):  # after `--detect-only`
            logging.getLogger("wetgate").warning("wetgate: %s", fault)
        written = VideoNote(file_checksum(path), note.frames, note.fps, faults=output.damage)
        record.note_video(written, self._for_record())
        self._commit([path])
        return len(numbers)

    def _written(self, numbers: Sequence[int], output: Output) -> Iterator[Prepared]:
        """Prepares each frame, and gathers a revised shard for each block in which any has changed."""

        def prepare(frame: StoredFrame | Unreadable) -> tuple[int, list[Repair], Prepared]:
            number = frame.number
            if number in self.changes:
                repairs = revised(self.source_cache, self.decision_state, number).repairs
            else:
                repairs = self._shard(number).repairs(number)
            return number, repairs, output.prepare(frame, self.source_cache.entry(number).name, applying(repairs))

        prepared = self.pool.map(prepare, self.source_cache.read(numbers))
        for shard, block in groupby(prepared, lambda each: self._shard(each[0])):
            changed, written = {}, {entry.number: entry.written for entry in shard.entries()}
            for number, repairs, frame in block:
                # Another version of wetgate, or of a library, may encode the same samples in other bytes.
                if number in self.changes or frame.checksum != written[number]:
                    changed[number] = repairs, frame.checksum
                yield frame
            if changed:
                self._revise(shard, changed)

    def _revise(self, shard: Shard, changed: dict[int, tuple[list[Repair], bytes | None]]) -> None:
        entries, rows = [], []
        for entry in shard.entries():
            repairs, written = changed.get(entry.number) or (shard.repairs(entry.number), entry.written)
            entries.append(entry._replace(written=written))
            rows += [Row.of(*each) for each in enumerate(repairs)]
        path = self._for_record(revisions.REVISED) / shard.path.name
        write_shard(path, shard.context(), entries, rows)
        digests = revisions.digests_of(shard.path) | {n: self.changes[n] for n in changed.keys() & self.changes}
        revisions.note_digests(path, digests)

    def _commit(self, files: list[Path]) -> None:
        record, form = self.source_cache.record, self.source_cache.job.form
        if record.manifest.exists():
            named = {form.place(record.out, path.name).name: path for path in files}
            (self._for_record() / record.manifest.name).write_bytes(amended(record.manifest.read_bytes(), named))
        if form is not Form.FOLDER:
            files[0].replace(self._gathered / revisions.WHOLE)
        revisions.commit(self._gathered, record.out, record.path)

    def _shard(self, number: int) -> Shard:
        return self.current[self.source_cache.shard(number).span]

    @property
    def _gathered(self) -> Path:
        return self.source_cache.record.staging / "gathered"

    def _for_record(self, folder: str = "") -> Path:
        path = self._gathered / revisions.RECORD / folder
        path.mkdir(parents=True, exist_ok=True)
        return path
