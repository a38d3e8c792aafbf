"""Restores frames of a reel into an output, and records them block by block."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from wetgate.image.repair import Repair
from wetgate.jobs.resuming import context_of
from wetgate.media.outputs import Output, Prepared
from wetgate.media.reel import Reel, StoredFrame, Unreadable, applying, span_of
from wetgate.media.sidecars import Sidecars
from wetgate.pipeline.pool import WorkerPool
from wetgate.pipeline.stages import Result, find_repairs, overlap
from wetgate.record.folder import Record
from wetgate.record.job import Job
from wetgate.record.shard import Entry, Row, Shard
from wetgate.settings import Settings

BLOCK = 16  # frames to a shard, counted from the reel's frame 0


def in_blocks(numbers: Iterable[int]) -> list[list[int]]:
    return [list(block) for _, block in groupby(numbers, lambda number: number // BLOCK)]


def results_of(
    reel: Reel, sidecars: Sidecars, numbers: Sequence[int], settings: Settings, pool: WorkerPool
) -> Iterator[Result | Unreadable]:
    """One for each of a run of numbers. As much of the overlap on either side is read as turns out to matter."""
    unreadable: dict[int, Unreadable] = {}
    span = span_of(numbers)

    def readable() -> Iterator[StoredFrame]:
        for frame in sidecars.read(reel, reel.around(span, overlap(settings)), pool.map):
            if isinstance(frame, Unreadable):
                unreadable[frame.number] = frame
            else:
                yield frame

    results = find_repairs(readable(), settings, pool, span, reel.step)
    result = next(results, None)
    for number in numbers:
        if result and result.frame.number < number:
            result = next(results, None)
        yield result if result and result.frame.number == number else unreadable.pop(number)


class _Done(NamedTuple):
    entry: Entry
    repairs: list[Repair]
    rows: list[Row]  # the repairs, ready to store


@dataclass(frozen=True)
class BlockRunner:
    """Everything that the work on any run of frames needs."""

    reel: Reel
    job: Job
    record: Record
    output: Output
    pool: WorkerPool
    advance: Callable[[], None]  # called as each frame is done
    sidecars: Sidecars = field(default_factory=Sidecars)  # of the job's own settings

    def restore(self, numbers: Sequence[int]) -> None:
        """Finds, writes and records the repairs of a run of the reel's frames, none of them recorded yet.

        A block's frames wait in the staging folder until its shard is on the disk.
        """
        done = self.searched(numbers)

        def finished() -> Iterator[tuple[bytes, list[_Done]]]:
            for block in in_blocks(numbers):
                context = context_of(self.reel, self.sidecars, span_of(block), self.job.settings)
                yield context, [next(done) for _ in block]

        with ThreadPoolExecutor(1) as clerk:  # waiting for the disk holds up no worker
            for _ in WorkerPool(clerk, 2).map(self._commit, finished()):
                pass

    def searched(self, numbers: Sequence[int]) -> Iterator[_Done]:
        """Finds the repairs of a run of frames, each with its own settings, and prepares the frames."""
        for _, group in groupby(numbers, lambda number: id(self.job.at(number))):
            run = list(group)
            settings = self.job.at(run[0])
            sidecars = self.sidecars if settings is self.job.settings else Sidecars.of(settings, self.reel)
            results = results_of(self.reel, sidecars, run, settings, self.pool)
            for prepared, done in self.pool.map(self._prepare, results):
                self.output.append(prepared)
                self.advance()
                yield done

    def replay(self, recorded: Sequence[tuple[int, Shard]]) -> None:
        """Writes frames from the source and their recorded repairs."""

        def prepare(item: tuple[StoredFrame | Unreadable, tuple[int, Shard]]) -> tuple[Prepared, str]:
            frame, (number, shard) = item
            name = self.reel.name(number)
            return self.output.prepare(frame, name, applying(shard.repairs(number))), name

        frames = self.reel.read([number for number, _ in recorded], self.pool.map)
        for prepared, name in self.pool.map(prepare, zip(frames, recorded, strict=True)):
            self.output.append(prepared)
            self.output.publish([name] if prepared.checksum else [])
            self.advance()

    def _prepare(self, result: Result | Unreadable) -> tuple[Prepared, _Done]:
        if isinstance(result, Unreadable):
            name = self.reel.name(result.number)
            prepared = self.output.prepare(result, name, [])
            return prepared, _Done(Entry(result.number, name, None, prepared.checksum, result.problem), [], [])
        frame, name = result.frame, self.reel.name(result.frame.number)
        assert isinstance(frame, StoredFrame)
        prepared = self.output.prepare(frame, name, applying(result.repairs))
        entry = Entry(frame.number, name, frame.checksum, prepared.checksum, None, result.starts_shot, result.repeats)
        entry = entry._replace(sidecars=frame.companions.checksum, remarks=(*frame.companions.remarks, *result.remarks))
        return prepared, _Done(entry, result.repairs, [Row.of(*each) for each in enumerate(result.repairs)])

    def _commit(self, block: tuple[bytes, list[_Done]]) -> None:
        context, frames = block
        self.record.add(context, [each.entry for each in frames], [row for each in frames for row in each.rows])
        self.output.publish(each.entry.name for each in frames if each.entry.written)
