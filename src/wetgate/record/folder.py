"""The folder `OUT.wetgate`: the job, its shards, and what is being written."""

from __future__ import annotations

import json
import re
import time
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import reduce
from pathlib import Path
from typing import NamedTuple

from wetgate.errors import BadInput
from wetgate.media.files import write_atomically, written_atomically
from wetgate.media.reel import runs, step_of
from wetgate.record import revisions
from wetgate.record.claims import Claims
from wetgate.record.decisions import Decisions
from wetgate.record.job import FORMAT, Job
from wetgate.record.shard import Entry, Row, Shard, write_shard
from wetgate.settings import EVERY_FRAME, Span

PATIENCE = 0.5  # seconds between looks at a claim that is waited for

_SHARD_NAME = re.compile(r"(\d+)-(\d+)\.sqlite")


class VideoNote(NamedTuple):
    """What the record knows of an OUT that is a video."""

    checksum: bytes  # of the file that is there
    frames: Span
    fps: str | None
    outdated: bool = False  # the file is an earlier run's, and stays until the one that the record describes is whole
    faults: Sequence[str] = ()  # sentences on the damage to its sound that writing it found


class Record:
    def __init__(self, out: Path) -> None:
        self.out = out.resolve()
        self.path = self.out.parent / f"{self.out.name}.wetgate"
        self.claims = Claims(self.path)
        self.staging = self.claims.staging
        self.manifest = self.path / "manifest.md5"
        self.decisions = Decisions(self.path / "decisions.sqlite")
        self._job, self._video, self._shards = self.path / "job.json", self.path / "video.json", self.path / "shards"
        self._planned = self.path / "planned.json"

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
        way_out = "put back a copy of it, or restore the source to another OUT"
        if not self._job.exists():
            if self.found() and not self._job.exists():  # a run beside this one writes its job before any shard
                raise BadInput(f"{self.path} has lost its job.json; {way_out}")
            return None
        with _parsing(self._job, way_out):
            plain = json.loads(self._job.read_bytes())
            if plain["format"] <= FORMAT:
                return Job.from_json(plain)
        raise BadInput(f"{self.path} was made by a newer wetgate ({plain.get('version')}); upgrade to open it")

    def planned(self) -> set[int] | None:
        """The frames that runs have set out to restore, done or not. Format 1 does not say."""
        if not self._planned.exists():
            return None
        with _parsing(self._planned, "remove it, and run `wetgate restore` again"):
            listed = json.loads(self._planned.read_bytes())
            return {number for first, last, step in listed for number in range(first, last + 1, step)}

    def plan(self, numbers: Iterable[int], instead_of: Span) -> None:
        """Only while claiming, so that no other run does the same."""
        earlier = set() if instead_of == EVERY_FRAME else self.planned() or set()
        planned = sorted({number for number in earlier if not instead_of.holds(number)}.union(numbers))
        step = step_of(planned)
        write_atomically(
            self._planned, json.dumps([(*run, step) for run in runs(planned, step)]).encode(), self.staging
        )

    def begin(self, job: Job) -> None:
        self._shards.mkdir(exist_ok=True)
        write_atomically(self._job, job.as_json().encode(), self.staging)

    def note_job(self, job: Job, folder: Path) -> None:
        """In a folder that is to be moved into the record."""
        write_atomically(folder / self._job.name, job.as_json().encode(), self.staging)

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
        with written_atomically(path, self.staging) as partial:
            write_shard(partial, context, entries, rows)

    def adopt(self, shard: Shard) -> None:
        """Moves in a shard that was made elsewhere on the same file system."""
        shard.path.replace(self._shards / shard.path.name)

    def remove(self, shard: Shard) -> None:
        revised = self.path / revisions.REVISED / shard.path.name
        for path in (revised, revised.with_suffix(".json"), self._shards / shard.path.name):
            path.unlink(missing_ok=True)

    def video(self) -> VideoNote | None:
        if not self._video.exists():
            return None
        with _parsing(self._video, "remove it and the video, and run `wetgate restore` again to encode it anew"):
            plain = json.loads(self._video.read_bytes())
            checksum, frames = bytes.fromhex(plain["checksum"]), Span(*plain["frames"])
            return VideoNote(checksum, frames, plain["fps"], plain.get("outdated", False), plain.get("faults", ()))

    def note_video(self, note: VideoNote, folder: Path | None = None) -> None:
        plain = note._asdict() | {"checksum": note.checksum.hex()}
        write_atomically((folder or self.path) / self._video.name, json.dumps(plain).encode(), self.staging)

    def has_video(self) -> bool:
        """Whether OUT is the finished video that this record describes."""
        note = self.video()
        return note is not None and not note.outdated and self.out.exists() and self.out.stat().st_size > 0


@contextmanager
def _parsing(path: Path, way_out: str) -> Iterator[None]:
    try:
        yield
    except json.JSONDecodeError as error:
        cause = f"it is not JSON from line {error.lineno}" if error.doc.strip("\0 \n") else "it is empty"
        raise BadInput(f"{path} is damaged: {cause}; {way_out}") from error
    except KeyError as error:
        raise BadInput(f"{path} is damaged: it lacks {error}; {way_out}") from error
    except (ValueError, TypeError, AttributeError, zlib.error) as error:
        raise BadInput(f"{path} is damaged: it holds a wrong value ({error}); {way_out}") from error
