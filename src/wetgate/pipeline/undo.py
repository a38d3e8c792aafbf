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
from wetgate.settings import Span

EDITED = "it was edited after wetgate wrote it"

Outcome = tuple[Entry, str | None]  # a frame, and why it is not as the source had it


@dataclass(frozen=True)
class Undone:
    destination: str
    frames: int
    inexact: dict[str, str]  # the frames that do not match the source's checksums, each with the reason


def undo_record(record: Record, destination: Path, crew: Crew, progress: Progress) -> Undone:
    record.settle()
    job = record.job()
    if job is None:
        raise BadInput(f"{record.out} has no record: {record.path} must lie beside it")
    if job.form is Form.DELIVERY:
        raise BadInput(f"{record.out} is lossy and cannot be undone; only folders, stills and .mkv can")
    if not record.out.exists() or (job.form.is_video and not record.video()):
        raise BadInput(f"{record.out} does not exist")
    if job.form is not Form.FOLDER and destination.suffix.lower() != record.out.suffix.lower():
        raise BadInput(f"{destination} must be a {record.out.suffix} file, as {record.out.name} is")
    if destination.exists() and not (
        job.form is Form.FOLDER and destination.is_dir() and not any(destination.iterdir())
    ):
        raise BadInput(f"{destination} exists already; choose a new name or an empty folder")
    note = record.video() if job.form.is_video else None
    frames = [(shard, entry) for shard in record.shards() for entry in shard.entries()]
    frames = [each for each in frames if note is None or Span(*note["frames"]).holds(each[1].number)]
    home = destination if job.form is Form.FOLDER else destination.parent
    home.mkdir(parents=True, exist_ok=True)
    inexact = {}
    with TemporaryDirectory(prefix=".wetgate-", dir=home) as staging:
        rebuild = _video if note else _files
        with closing(rebuild(record, job, frames, destination, Path(staging), crew)) as outcomes:
            for done, (entry, problem) in enumerate(outcomes, 1):
                if problem:
                    inexact[f"frame {entry.number}" if note else entry.name] = problem
                progress(done, len(frames))
    return Undone(str(destination), len(frames), inexact)


def _files(
    record: Record, job: Job, frames: list[tuple[Shard, Entry]], destination: Path, staging: Path, crew: Crew
) -> Generator[Outcome]:
    output = FileOutput(destination, job.form, staging)

    def rebuild(item: tuple[Shard, Entry]) -> Outcome:
        shard, entry = item
        path = job.form.place(record.out, entry.name)
        if entry.written is None or not path.exists():
            return entry, entry.problem or "it is missing from the output"
        frame = read_file(path, entry.number)
        if entry.source is None or not isinstance(frame, StoredFrame) or str(frame.shape) != job.picture:
            exact = output.prepare(Unreadable(entry.number, EDITED, path), entry.name, []).checksum == entry.written
        else:
            rebuilt = output.prepare(frame, entry.name, undoing(shard.repairs(entry.number)))
            exact = rebuilt.checksum == entry.source or _checksum_as_read(staging / entry.name) == entry.source
        output.publish([entry.name])
        if file_checksum(path) != entry.written:
            return entry, EDITED
        return entry, None if exact else "it does not match the source's checksum"

    yield from replace(crew, size=2 * crew.size).map(rebuild, frames)  # half of each one's time is the disk's


def _checksum_as_read(path: Path) -> bytes | None:
    """For a format whose checksum is of its samples, and not of its file."""
    frame = read_file(path, 0)
    return frame.checksum if isinstance(frame, StoredFrame) else None


def _video(
    record: Record, job: Job, frames: list[tuple[Shard, Entry]], destination: Path, staging: Path, crew: Crew
) -> Generator[Outcome]:
    from wetgate.media.planes import PlanarFrame
    from wetgate.media.video import VideoReel
    from wetgate.media.video_output import VideoOutput

    reel = VideoReel(record.out, threads=crew.size, progressive=True)
    shape = reel.survey(reel.numbers)
    if len(reel.numbers) != len(frames) or str(shape) != job.picture:
        raise BadInput(
            f"{record.out} was edited after wetgate wrote it: it is not {len(frames)} frames of {job.picture}"
        )
    with closing(VideoOutput(staging / destination.name, reel, reel.numbers, shape, None, crew.size)) as output:
        for (shard, entry), frame in zip(frames, reel.read(reel.numbers), strict=True):
            if isinstance(frame, PlanarFrame):
                frame = frame.edited(undoing(shard.repairs(entry.number)))
            output.append(output.prepare(frame, entry.name, []))
            exact = isinstance(frame, PlanarFrame) and frame.checksum == entry.source
            yield entry, entry.problem or (None if exact else EDITED)
        output.finish().replace(destination)
