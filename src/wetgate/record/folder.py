"""The folder `OUT.wetgate`: the job, its shards, and what is being written."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import reduce
from pathlib import Path
from typing import Any

from wetgate.errors import BadInput
from wetgate.media.files import whole, write_whole
from wetgate.record import revisions
from wetgate.record.claims import Claims
from wetgate.record.decisions import Decisions
from wetgate.record.job import FORMAT, Job
from wetgate.record.shard import Entry, Row, Shard, write_shard
from wetgate.settings import EVERY_FRAME, Span

PATIENCE = 0.5  # seconds between looks at a claim that is waited for

_SHARD_NAME = re.compile(r"(\d+)-(\d+)\.sqlite")


class Record:
    def __init__(self, out: Path) -> None:
        self.out = out.resolve()
        self.path = self.out.parent / f"{self.out.name}.wetgate"
        self.claims = Claims(self.path)
        self.staging = self.claims.staging
        self.manifest = self.path / "manifest.md5"
        self.decisions = Decisions(self.path / "decisions.sqlite")
        self._job, self._video, self._shards = self.path / "job.json", self.path / "video.json", self.path / "shards"

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keeps all other runs out."""
        with ExitStack() as stack:
            with self.claiming(stack, EVERY_FRAME):
                pass
            yield

    @contextmanager
    def claiming(self, until: ExitStack, span: Span, *, wait: bool = False) -> Iterator[list[Span]]:
        """Keeps other runs off these frames, and off any shard that holds one, for as long as `until` is open.

        Gives the frames that other runs are working on. None of them starts or ends within the `with` block.
        """
        while True:
            with self.claims.gate():
                claim = reduce(Span.joined, (shard.span for shard in self.found() if shard.span.meets(span)), span)
                others = self.claims.live()
                if not any(claim.meets(other) for other in others):
                    until.callback(self.claims.give_up, self.claims.take(claim))
                    self.staging.mkdir()
                    revisions.settle(self.out, self.path)
                    yield others
                    return
            if not wait:
                raise BadInput(f"another wetgate is working on {self.out}; wait for it to end")
            time.sleep(PATIENCE)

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
        with whole(path, self.staging) as partial:
            write_shard(partial, context, entries, rows)

    def adopt(self, shard: Shard) -> None:
        """Moves in a shard that was made elsewhere on the same file system."""
        shard.path.replace(self._shards / shard.path.name)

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
