"""Rebuilds the source from the output and its record, and checks the result."""

from __future__ import annotations

import re
import shutil
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import mkdtemp

from wetgate.errors import BadInput
from wetgate.media.files import file_checksum, sync
from wetgate.media.outputs import FileOutput, Form
from wetgate.media.reel import StoredFrame, Unreadable, undoing
from wetgate.media.sequence import read_file
from wetgate.pipeline.pool import Progress, WorkerPool
from wetgate.record.folder import Record
from wetgate.record.job import Job
from wetgate.record.ownership import names_in
from wetgate.record.shard import Entry, Shard
from wetgate.settings import EVERY_FRAME

EDITED = "it was edited after wetgate wrote it"
UNRECORDED = "the record lacks it, as `restore` did not finish or a shard is gone"
PARTIAL = "wetgate-partial"  # the folder of what is being written. After a kill, the next `undo` clears it away.

Outcome = tuple[str, str | None]  # a frame's name, and why it is not as the source had it


@dataclass(frozen=True)
class Undone:
    destination: str
    frames: int
    inexact: dict[str, str]  # the frames that do not match the source's checksums, each with the reason


@dataclass(frozen=True)
class _Work:
    record: Record
    job: Job
    recorded: dict[int, tuple[Shard, Entry]]
    destination: Path
    pool: WorkerPool


def undo_record(record: Record, destination: Path, pool: WorkerPool, progress: Progress) -> Undone:
    record.settle()
    job = _undoable(record, destination)
    note = record.video() if job.form.is_video else None
    span = note.frames if note else EVERY_FRAME
    entries = ((shard, entry) for shard in record.shards() for entry in shard.entries() if span.holds(entry.number))
    work = _Work(record, job, {entry.number: (shard, entry) for shard, entry in entries}, destination, pool)
    numbers = sorted(filter(span.holds, work.recorded.keys() | (record.planned() or ())))
    if note:
        lacking, outcomes = [], _video(work, numbers)
    else:
        lacking, outcomes = _lacking(work, numbers), _files(work, _done_before(work))
    inexact, done = {}, 0
    with closing(outcomes):
        for done, (name, problem) in enumerate(outcomes, 1):
            if problem:
                inexact[name] = problem
            progress(done, max(done, len(numbers if note else work.recorded)))
    return Undone(str(destination), done + len(lacking), inexact | dict.fromkeys(lacking, UNRECORDED))


def _lacking(work: _Work, numbers: list[int]) -> list[str]:
    """The frames that the record should hold. Format 1 kept no list of them, but OUT may show some."""
    if work.job.form is not Form.FOLDER or not work.job.format_1:
        return [f"frame {number}" for number in numbers if number not in work.recorded]
    names = {entry.name for _, entry in work.recorded.values()}
    patterns = {re.sub(r"\d+", "#", name) for name in names}
    others = sorted(names_in(work.record.out) - names)
    return [name for name in others if not patterns or re.sub(r"\d+", "#", name) in patterns]


def _undoable(record: Record, destination: Path) -> Job:
    """The record's job, if it can be undone into this destination."""
    job = record.job()
    if job is None:
        raise BadInput(f"{record.out} has no record: {record.path} must lie beside it")
    if job.form is Form.DELIVERY:
        raise BadInput(f"{record.out} is lossy and cannot be undone; only folders, stills and .mkv can")
    if not record.out.exists():
        raise BadInput(f"{record.out} does not exist")
    if job.form.is_video and not record.has_video():
        raise BadInput(f"{record.out} is not the video that its record describes; run `wetgate restore` to finish it")
    if job.form is not Form.FOLDER and destination.suffix.lower() != record.out.suffix.lower():
        raise BadInput(f"{destination} must be a {record.out.suffix} file, as {record.out.name} is")
    resumable = job.form is Form.FOLDER and destination.is_dir()
    taken = resumable and destination.resolve() in (record.out, Path(job.source).resolve()) and names_in(destination)
    if taken or (destination.exists() and not resumable):
        raise _in_the_way(destination)
    return job


def _in_the_way(destination: Path) -> BadInput:
    return BadInput(f"{destination} exists already, with other contents; choose a new name or an empty folder")


def _done_before(work: _Work) -> set[str]:
    """The frames that an earlier `undo` left in the destination. It must hold nothing else."""
    there = names_in(work.destination) - {PARTIAL} if work.destination.is_dir() else set()
    entries = [entry for _, entry in work.recorded.values() if entry.name in there]

    def undone(entry: Entry) -> bool:
        path, restored = work.destination / entry.name, work.record.out / entry.name
        if _is_the_source(path, file_checksum(path), entry, work.job):
            return True
        if restored.exists() and file_checksum(restored) != entry.written:
            return False  # it could never be exact. Rebuilding it shows whether this file came from there.
        raise _in_the_way(work.destination)

    if len(entries) < len(there):
        raise _in_the_way(work.destination)
    return {entry.name for entry, done in zip(entries, work.pool.map(undone, entries), strict=True) if done}


@contextmanager
def _staging(partial: Path) -> Iterator[Path]:
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir(parents=True)
    try:
        yield Path(mkdtemp(dir=partial))  # so that two runs at once cannot publish each other's files
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _partial(work: _Work) -> Path:
    there = work.destination
    return there / PARTIAL if work.job.form is Form.FOLDER else there.with_name(f"{there.name}.{PARTIAL}")


def _files(work: _Work, done: set[str]) -> Generator[Outcome]:
    job = work.job

    def rebuild(item: tuple[Shard, Entry]) -> Outcome:
        shard, entry = item
        name, path = entry.name, job.form.place(work.record.out, entry.name)
        if name in done:
            return name, None
        if entry.written is None or not path.exists():
            return name, entry.problem or "it is missing from the output"
        frame = read_file(path, entry.number, format_1=job.format_1)
        if entry.source is None or not isinstance(frame, StoredFrame) or str(frame.shape) != job.picture:
            rebuilt = output.prepare(Unreadable(entry.number, EDITED, path), name, [])
        else:
            rebuilt = output.prepare(frame, name, undoing(shard.repairs(entry.number)))
        exact = _is_the_source(staging / name, rebuilt.checksum, entry, job)
        place = job.form.place(work.destination, name)
        if place.exists() and file_checksum(place) != rebuilt.checksum:
            raise _in_the_way(work.destination)
        output.publish([name])
        if file_checksum(path) != entry.written:
            return name, EDITED
        return name, None if exact else "it does not match the source's checksum"

    with _staging(_partial(work)) as staging:
        output = FileOutput(work.destination, job.form, staging)
        waiting_for_disk = replace(work.pool, size=2 * work.pool.size)
        yield from waiting_for_disk.map(rebuild, work.recorded.values())


def _is_the_source(path: Path, checksum: bytes | None, entry: Entry, job: Job) -> bool:
    """`checksum` is the file's. The source's is of its samples, in any format but DPX."""
    if checksum == (entry.source or entry.written):
        return True
    frame = read_file(path, entry.number, format_1=job.format_1)
    return isinstance(frame, StoredFrame) and frame.checksum == entry.source


def _video(work: _Work, numbers: list[int]) -> Generator[Outcome]:
    from wetgate.media.video.output import VideoOutput
    from wetgate.media.video.planes import PlanarFrame
    from wetgate.media.video.reel import VideoReel

    out, picture, threads, note = work.record.out, work.job.picture, work.pool.size, work.record.video()
    reel = VideoReel(out, threads=threads, progressive=True, format_1=work.job.format_1)
    if note and work.job.format_1 and len(reel.numbers) == note.frames.last - note.frames.first + 1:
        numbers = list(range(note.frames.first, note.frames.last + 1))
    shape = reel.survey(reel.numbers)
    if len(reel.numbers) != len(numbers) or str(shape) != picture:
        raise BadInput(f"{out} was edited after wetgate wrote it: it is not {len(numbers)} frames of {picture}")
    with _staging(_partial(work)) as staging:
        output = VideoOutput(staging / work.destination.name, reel, reel.numbers, shape, None, threads)
        with closing(output):
            for number, frame in zip(numbers, reel.read(reel.numbers), strict=True):
                problem: str | None = UNRECORDED
                if number in work.recorded:
                    shard, entry = work.recorded[number]
                    if isinstance(frame, PlanarFrame):
                        frame = frame.edited(undoing(shard.repairs(number)))
                    exact = isinstance(frame, PlanarFrame) and frame.checksum == entry.source
                    problem = entry.problem or (None if exact else EDITED)
                output.append(output.prepare(frame, f"{number}", []))
                yield f"frame {number}", problem
            sync(video := output.finish())
            video.replace(work.destination)
