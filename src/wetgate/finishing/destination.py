"""Puts finished frames or a video in place, whole, and never over anything but an earlier `finish` of its own.

Beside OUT is a hidden folder, with a lock, what is being written, and a note of what was.
"""

from __future__ import annotations

import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout

from wetgate.errors import BadInput
from wetgate.media.files import sync, write_atomically
from wetgate.media.outputs import Form
from wetgate.media.reel import Reel
from wetgate.record.folder import Record
from wetgate.record.ownership import names_in, refuse_input_in_output, refuse_unfit_place


class Note(NamedTuple):
    written: list[str]  # the `stamp` of each file
    job: str = ""  # what they were made from, once they are all in place
    summary: dict[str, Any] | None = None


def stamp(path: Path) -> str:
    """Changes when the file does, and not when it is moved."""
    status = path.lstat()
    return f"{status.st_size} {status.st_mtime_ns} {path.name}"


class Destination:
    def __init__(self, path: Path) -> None:
        self._record = Record(path)
        self.out = self._record.out
        self.form = Form.of(self.out)
        self._folder = self.out.parent / f".{self.out.name}.finish"
        self.staging, self._note = self._folder / "partial", self._folder / "note.json"

    def check(self, reel: Reel) -> None:
        out = self.out
        refuse_input_in_output(self._record, reel, "source", reel)
        if master := next((each for each in (out, out.parent) if Record(each).path.exists()), None):
            raise BadInput(f"{master} is a restored master, which finish never writes to; choose another OUT")
        refuse_unfit_place(out)
        if self.form is Form.FOLDER and out.is_file():
            raise BadInput(f"{out} is a file, not a folder; move it, or choose another OUT")
        if not self._read().written:
            self._refuse_other_work(self._there())

    def earlier(self, job: str, names: Iterable[str], overwrite: bool) -> dict[str, Any] | None:
        """The summary of this same job, if OUT holds all of it. Refuses if writing these names would lose anything."""
        note, there = self._read(), self._there()
        ours, coming = set(note.written), {*names, self.out.name}
        self._refuse_other_work(path for path in there if path.name in coming and stamp(path) not in ours)
        kept = ours.intersection(map(stamp, there))
        if overwrite or not kept or not note.job:
            return None
        if note.job != job:
            raise BadInput(
                f"{self.out} was made with other options or from another source; add --overwrite to replace it"
            )
        return note.summary if kept == ours else None

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Keeps other runs out, and gives `staging` a fresh start."""
        self._folder.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            try:
                stack.enter_context(FileLock(self._folder / "lock").acquire(blocking=False))
            except Timeout as error:
                raise BadInput(f"another wetgate is working on {self.out}; wait for it to end") from error
            stack.callback(shutil.rmtree, self.staging, ignore_errors=True)
            shutil.rmtree(self.staging, ignore_errors=True)
            self.staging.mkdir()
            yield

    def publish(self, job: str, summary: dict[str, Any]) -> None:
        """All that is in `staging`. However this is cut short, the note owns to every file that it has put in OUT."""
        staged, earlier = sorted(self.staging.iterdir()), set(self._read().written)
        for path in staged:
            sync(path)
        written, names = [*map(stamp, staged)], {path.name for path in staged}
        self._write(Note([*earlier, *written]))
        for path in self._there():
            if path.name not in names and stamp(path) in earlier:
                path.unlink()
        if self.form is Form.FOLDER:
            self.out.mkdir(exist_ok=True)
        for path in staged:
            path.replace(self.form.place(self.out, path.name))
        self._write(Note(written, job, summary))

    def _there(self) -> list[Path]:
        if self.out.is_dir():
            return [self.out / name for name in sorted(names_in(self.out))]
        return [self.out] * self.out.exists()

    def _refuse_other_work(self, paths: Iterable[Path]) -> None:
        for path in paths:
            raise BadInput(f"{path} exists, and is not as `wetgate finish` wrote it; move it, or choose another OUT")

    def _read(self) -> Note:
        try:
            return Note(**json.loads(self._note.read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            return Note([])

    def _write(self, note: Note) -> None:
        write_atomically(self._note, json.dumps(note._asdict()).encode(), self._folder)
