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
            shutil.rmtree(self.staging.parent, ignore_errors=True)
            self.staging.mkdir(parents=True)
            try:
                yield
            finally:
                shutil.rmtree(self.staging.parent, ignore_errors=True)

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
        """In the order of their frames. No two hold the same frame."""
        named = ((path, _SHARD_NAME.fullmatch(path.name)) for path in self._shards.glob("*.sqlite"))
        shards = (Shard(path, Span(int(match[1]), int(match[2]))) for path, match in named if match)
        return sorted(shards, key=lambda shard: shard.span)

    def add(self, context: bytes, entries: Sequence[Entry], rows: Sequence[Row]) -> None:
        path = self._shards / f"{entries[0].number:07}-{entries[-1].number:07}.sqlite"
        write_whole(path, shard_bytes(context, entries, rows), self.staging)

    def video(self) -> dict[str, Any] | None:
        """For an OUT that is a video: its `checksum`, its `frames` and its `fps`."""
        try:
            return json.loads(self._video.read_bytes()) if self._video.exists() else None
        except ValueError as error:
            raise BadInput(f"{self._video} is damaged ({error})") from error

    def note_video(self, checksum: bytes, frames: Span, fps: str | None) -> None:
        note = {"checksum": checksum.hex(), "frames": frames, "fps": fps}
        write_whole(self._video, json.dumps(note).encode(), self.staging)
