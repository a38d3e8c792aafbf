"""The folder `OUT.wetgate`: the job, its shards, and what is being written."""

from __future__ import annotations

import json
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

from filelock import FileLock, Timeout

from wetgate.errors import BadInput
from wetgate.media.files import write_whole
from wetgate.record import revisions
from wetgate.record.decisions import Decisions
from wetgate.record.job import FORMAT, Job
from wetgate.record.shard import Entry, Row, Shard, shard_bytes
from wetgate.settings import Span

_SHARD_NAME = re.compile(r"(\d+)-(\d+)\.sqlite")


class Record:
    def __init__(self, out: Path) -> None:
        self.out = out.resolve()
        self.path = self.out.parent / f"{self.out.name}.wetgate"
        self.staging = self.path / "partial" / uuid4().hex  # no straggler of another run can write here
        self.manifest = self.path / "manifest.md5"
        self.decisions = Decisions(self.path / "decisions.sqlite")
        self._job, self._video, self._shards = self.path / "job.json", self.path / "video.json", self.path / "shards"

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keeps other runs out. The system lets go of the lock however the process ends."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.path / "lock").acquire(blocking=False)
        except Timeout as error:
            raise BadInput(f"another wetgate is working on {self.out}; wait for it to end") from error
        with lock:
            revisions.settle(self.out, self.path)
            shutil.rmtree(self.staging.parent, ignore_errors=True)
            self.staging.mkdir(parents=True)
            try:
                yield
            finally:
                shutil.rmtree(self.staging.parent, ignore_errors=True)

    def settle(self) -> None:
        """Finishes applying decisions, if that was cut short."""
        if (self.path / revisions.PENDING).exists():
            with self.held():
                pass

    def job(self) -> Job | None:
        if not self._job.exists():
            return None
        try:
            plain = json.loads(self._job.read_bytes())
            job = Job.from_json(plain) if plain["format"] <= FORMAT else None
        except (ValueError, KeyError, TypeError) as error:
            raise BadInput(f"{self._job} is damaged ({error!r})") from error
        if job is None:
            raise BadInput(f"{self.path} was made by a newer wetgate ({plain.get('version')}); upgrade to open it")
        return job

    def begin(self, job: Job) -> None:
        self._shards.mkdir(exist_ok=True)
        write_whole(self._job, job.as_json().encode(), self.staging)

    def shards(self) -> list[Shard]:
        """As OUT follows them: where review has changed a block, its revised shard."""
        revised = {path.name: path for path in (self.path / revisions.REVISED).glob("*.sqlite")}
        return [Shard(revised.get(shard.path.name, shard.path), shard.span) for shard in self.found()]

    def found(self) -> list[Shard]:
        """As `restore` made them, in the order of their frames. No two hold the same frame."""
        named = ((path, _SHARD_NAME.fullmatch(path.name)) for path in self._shards.glob("*.sqlite"))
        shards = (Shard(path, Span(int(match[1]), int(match[2]))) for path, match in named if match)
        return sorted(shards, key=lambda shard: shard.span)

    def add(self, context: bytes, entries: Sequence[Entry], rows: Sequence[Row]) -> None:
        path = self._shards / f"{entries[0].number:07}-{entries[-1].number:07}.sqlite"
        write_whole(path, shard_bytes(context, entries, rows), self.staging)

    def remove(self, shard: Shard) -> None:
        revised = self.path / revisions.REVISED / shard.path.name
        for path in (revised, revised.with_suffix(".json"), self._shards / shard.path.name):
            path.unlink(missing_ok=True)

    def video(self) -> dict[str, Any] | None:
        """For an OUT that is a video: its `checksum`, its `frames` and its `fps`."""
        try:
            return json.loads(self._video.read_bytes()) if self._video.exists() else None
        except ValueError as error:
            raise BadInput(f"{self._video} is damaged ({error})") from error

    def note_video(self, checksum: bytes, frames: Span, fps: str | None, folder: Path | None = None) -> None:
        note = {"checksum": checksum.hex(), "frames": frames, "fps": fps}
        write_whole((folder or self.path) / self._video.name, json.dumps(note).encode(), self.staging)
