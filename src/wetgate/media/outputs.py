"""Where frames go. Nothing appears under its real name until it is whole and has been published."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

from wetgate.errors import BadInput
from wetgate.media import naming
from wetgate.media.files import copy, sync
from wetgate.media.reel import Edit, FileFrame, StoredFrame, Unreadable

_OTHER_SUFFIXES = (".avi", ".mxf", ".webm", ".m4v", ".mpg", ".mpeg", ".ts", ".wmv", ".gif", ".wetgate")


class Form(StrEnum):
    FOLDER = "folder"
    STILL = "still"
    VIDEO = "lossless video"
    DELIVERY = "lossy video"

    @classmethod
    def of(cls, path: Path) -> Form:
        """What a destination's name asks for."""
        suffix = path.suffix.lower()
        if path.is_dir() and suffix != ".wetgate":
            return cls.FOLDER
        if naming.is_jpeg(path.name):
            raise BadInput(f"cannot write {path.name}, as JPEG would change every pixel; name a .png or .tif file")
        if suffix in _OTHER_SUFFIXES or (naming.is_still(path) and naming.is_pattern(path.name)):
            raise BadInput(f"cannot write {path.name}; name a folder, or a .mkv, .mov or .mp4 file")
        if naming.is_still(path):
            return cls.STILL
        return {".mkv": cls.VIDEO, ".mov": cls.DELIVERY, ".mp4": cls.DELIVERY}.get(suffix, cls.FOLDER)

    @property
    def is_video(self) -> bool:
        return self in (Form.VIDEO, Form.DELIVERY)

    def place(self, path: Path, name: str) -> Path:
        """The file that holds a frame of this name, in a destination of this form."""
        return path / name if self is Form.FOLDER else path


class Prepared(NamedTuple):
    checksum: bytes | None  # of the frame's file, if it has one
    picture: Any = None  # for `append`


class Output(ABC):
    left_out: Sequence[str] = ()  # parts of the source that this kind of file cannot hold
    notes: Sequence[str] = ()  # sentences for the summary, on what is written otherwise than it came
    damage: Sequence[str] = ()  # parts of the source, other than frames, that were found to be lost or damaged

    @abstractmethod
    def prepare(self, frame: StoredFrame | Unreadable, name: str, edits: Sequence[Edit]) -> Prepared:
        """The part of writing that any thread may do, in any order."""

    def append(self, prepared: Prepared) -> None:
        """Called in the order of the frames."""
        return

    def publish(self, names: Iterable[str]) -> None:
        """Lets prepared frames appear, if they are files of their own."""
        return

    def finish(self) -> Path | None:
        """The staged file that holds all the frames, if there is one, for the caller to move into place."""
        return None

    def close(self) -> None:
        return


class FileOutput(Output):
    def __init__(self, path: Path, form: Form, staging: Path) -> None:
        self._path, self._form, self._staging = path, form, staging
        if form is Form.FOLDER:
            path.mkdir(exist_ok=True)

    def prepare(self, frame: StoredFrame | Unreadable, name: str, edits: Sequence[Edit]) -> Prepared:
        if isinstance(frame, Unreadable):
            if frame.remains is None:
                return Prepared(copy(frame.path, self._staging / name) if frame.path else None)
            frame = frame.remains
        assert isinstance(frame, FileFrame)
        return Prepared(frame.save(self._staging / name, edits))

    def publish(self, names: Iterable[str]) -> None:
        for name in names:
            sync(self._staging / name)
            (self._staging / name).replace(self._form.place(self._path, name))


class DryRun(Output):
    """Keeps nothing, but gives the checksums that files would have, so that the record is that of a real run."""

    def __init__(self, form: Form, staging: Path) -> None:
        self._files, self._staging = None if form.is_video else FileOutput(staging, form, staging), staging

    def prepare(self, frame: StoredFrame | Unreadable, name: str, edits: Sequence[Edit]) -> Prepared:
        prepared = self._files.prepare(frame, name, edits) if self._files else Prepared(None)
        (self._staging / name).unlink(missing_ok=True)
        return prepared
