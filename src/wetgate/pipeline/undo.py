"""Rebuilds the source from the output and its record, and checks the result."""

from __future__ import annotations

from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from wetgate.errors import BadInput
from wetgate.media.files import file_checksum
from wetgate.media.outputs import FileOutput, Form
from wetgate.media.reel import StoredFrame, Unreadable, undoing
from wetgate.media.sequence import read_file
from wetgate.pipeline.crew import Crew, Progress
from wetgate.record.folder import Record
from wetgate.record.job import Job
from wetgate.record.shard import Entry, Shard
from wetgate.settings import EVERY_FRAME, Span

EDITED = "it was edited after wetgate wrote it"

Outcome = tuple[Entry, str | None]  # a frame, and why it is not as the source had it


@dataclass(frozen=True)
class Undone:
    destination: str
    frames: int
    inexact: dict[str, str]  # the frames that do not match the source's checksums, each with the reason


@dataclass(frozen=True)
class _Work:
    record: Record
    job: Job
    frames: list[tuple[Shard, Entry]]
    destination: Path
    crew: Crew


def undo_record(record: Record, destination: Path, crew: Crew, progress: Progress) -> Undone:
    record.settle()
    job = _undoable(record, destination)
    note = record.video() if job.form.is_video else None
    span = Span(*note["frames"]) if note else EVERY_FRAME
    frames = [(shard, entry) for shard in record.shards() for entry in shard.entries() if span.holds(entry.number)]
    work, inexact = _Work(record, job, frames, destination, crew), {}
    home = destination if job.form is Form.FOLDER else destination.parent
    home.mkdir(parents=True, exist_ok=True)
    rebuild = _video if note else _files
    with TemporaryDirectory(prefix=".wetgate-", dir=home) as staging, closing(rebuild(work, Path(staging))) as outcomes:
        for done, (entry, problem) in enumerate(outcomes, 1):
            if problem:
                inexact[f"frame {entry.number}" if note else entry.name] = problem
            progress(done, len(frames))
    return Undone(str(destination), len(frames), inexact)


def _undoable(record: Record, destination: Path) -> Job:
    """The record's job, if it can be undone into this destination."""
    job = record.job()
    if job is None:
        raise BadInput(f"{record.out} has no record: {record.path} must lie beside it")
    if job.form is Form.DELIVERY:
        raise BadInput(f"{record.out} is lossy and cannot be undone; only folders, stills and .mkv can")
    if not record.out.exists() or (job.form.is_video and not record.video()):
        raise BadInput(f"{record.out} does not exist")
    if job.form is not Form.FOLDER and destination.suffix.lower() != record.out.suffix.lower():
        raise BadInput(f"{destination} must be a {record.out.suffix} file, as {record.out.name} is")
    empty_folder = job.form is Form.FOLDER and destination.is_dir() and not any(destination.iterdir())
    if destination.exists() and not empty_folder:
        raise BadInput(f"{destination} exists already; choose a new name or an empty folder")
    return job


def _files(work: _Work, staging: Path) -> Generator[Outcome]:
    job, output = work.job, FileOutput(work.destination, work.job.form, staging)

    def rebuild(item: tuple[Shard, Entry]) -> Outcome:
        shard, entry = item
        path = job.form.place(work.record.out, entry.name)
        if entry.written is None or not path.exists():
            return entry, entry.problem or "it is missing from the output"
        frame = read_file(path, entry.number, format_1=job.format_1)
        if entry.source is None or not isinstance(frame, StoredFrame) or str(frame.shape) != job.picture:
            exact = output.prepare(Unreadable(entry.number, EDITED, path), entry.name, []).checksum == entry.written
        else:
            rebuilt = output.prepare(frame, entry.name, undoing(shard.repairs(entry.number)))
            exact = rebuilt.checksum == entry.source or _checksum_as_read(staging / entry.name, job) == entry.source
        output.publish([entry.name])
        if file_checksum(path) != entry.written:
            return entry, EDITED
        return entry, None if exact else "it does not match the source's checksum"

    yield from replace(work.crew, size=2 * work.crew.size).map(rebuild, work.frames)  # each waits long for the disk


def _checksum_as_read(path: Path, job: Job) -> bytes | None:
    """For a format whose checksum is of its samples, and not of its file."""
    frame = read_file(path, 0, format_1=job.format_1)
    return frame.checksum if isinstance(frame, StoredFrame) else None


def _video(work: _Work, staging: Path) -> Generator[Outcome]:
    from wetgate.media.planes import PlanarFrame
    from wetgate.media.video import VideoReel
    from wetgate.media.video_output import VideoOutput

    out, picture, frames, threads = work.record.out, work.job.picture, work.frames, work.crew.size
    reel = VideoReel(out, threads=threads, progressive=True, format_1=work.job.format_1)
    shape = reel.survey(reel.numbers)
    if len(reel.numbers) != len(frames) or str(shape) != picture:
        raise BadInput(f"{out} was edited after wetgate wrote it: it is not {len(frames)} frames of {picture}")
    with closing(VideoOutput(staging / work.destination.name, reel, reel.numbers, shape, None, threads)) as output:
        for (shard, entry), frame in zip(frames, reel.read(reel.numbers), strict=True):
            if isinstance(frame, PlanarFrame):
                frame = frame.edited(undoing(shard.repairs(entry.number)))
            output.append(output.prepare(frame, entry.name, []))
            exact = isinstance(frame, PlanarFrame) and frame.checksum == entry.source
            yield entry, entry.problem or (None if exact else EDITED)
        output.finish().replace(work.destination)
