"""A reel with a file for each frame. A still is a reel of one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from importlib import import_module
from pathlib import Path
from types import ModuleType

from wetgate.errors import BadInput
from wetgate.image.frame import Mapper
from wetgate.media.naming import DPX_SUFFIXES, TIFF_SUFFIXES, Names, is_jpeg
from wetgate.media.reel import Playback, Reel, Shape, StoredFrame, Unreadable

MOST_PICTURES = 2  # in a still: its own, and its infrared. More are the frames of a clip.


class FileReel(Reel):
    def __init__(
        self,
        folder: Path,
        names: Names,
        ignored: Sequence[str] = (),
        *,
        as_planes: bool = False,
        format_1: bool = False,
        still_suffix: str = "",
    ) -> None:
        self._as_planes, self._format_1 = as_planes, format_1
        self.path, self.numbers, self.ignored, self._names = folder, sorted(names), ignored, names
        if format_1:  # whose videos held a frame across every number that is missing
            self.step = 1
        self._jpeg_suffix = still_suffix if still_suffix.lower() in TIFF_SUFFIXES else ".png"
        if not as_planes and is_jpeg(next(iter(names.values()), "")):
            self.notes = [f"JPEG is written as {self._jpeg_suffix}, losslessly, so that it is not compressed again."]

    def name(self, number: int) -> str:
        name = self._names[number]
        return name.rpartition(".")[0] + self._jpeg_suffix if is_jpeg(name) else name

    def file(self, number: int) -> Path:
        return self.path / self._names[number]

    def survey(self, numbers: Sequence[int]) -> Shape:
        first: tuple[Shape, str] | None = None
        problem, note = None, None
        for path in map(self.file, numbers):
            try:
                shape, _, pictures = _format(path).header_of(path, self._format_1)
            except (BadInput, OSError) as error:
                problem = problem or f"{path} cannot be read: {_reason(error)}"
                continue
            if pictures > MOST_PICTURES and len(self.numbers) == 1 and path.suffix.lower() in TIFF_SUFFIXES:
                raise BadInput(f"{path} is a stack of {pictures} frames; save each frame as a file")
            if pictures > 1 and not note:
                note = f"Of the {pictures} pictures in a file such as {path.name}, only the main one is restored."
            first = first or (shape, path.name)
            if shape != first[0]:
                raise BadInput(f"the frames differ: {first[1]} is {first[0]}, but {path.name} is {shape}")
        if first is None:
            raise BadInput(f"{problem}{'; nor can any other frame' * (len(numbers) > 1)}")
        if note and note not in self.notes:
            self.notes = [*self.notes, note]
        return first[0]

    def playback(self, number: int) -> Playback:
        """A frame that cannot be read says nothing here, and is named when it is read."""
        path = self.file(number)
        try:
            return Playback() if self._format_1 else _format(path).header_of(path).playback
        except (BadInput, PermissionError, FileNotFoundError):
            return Playback()

    def read(self, numbers: Sequence[int], each: Mapper = map) -> Iterator[StoredFrame | Unreadable]:
        return each(self._frame, numbers)

    def read_as_stored(self, numbers: Sequence[int], each: Mapper = map) -> Iterator[StoredFrame | Unreadable]:
        return each(self._stored, numbers)

    def _stored(self, number: int) -> StoredFrame | Unreadable:
        return read_file(self.file(number), number, format_1=self._format_1)

    def _frame(self, number: int) -> StoredFrame | Unreadable:
        frame = self._stored(number)
        if isinstance(frame, Unreadable) or not self._as_planes:
            return frame
        from wetgate.media.video.planes import PlanarFrame

        return PlanarFrame.of(frame)


def read_file(path: Path, number: int, *, format_1: bool = False) -> StoredFrame | Unreadable:
    """Damaged contents make a frame unreadable. A failing disk or share is a fault, and is raised."""
    try:
        return _format(path).read(path, number, format_1)
    except BadInput as error:
        return Unreadable(number, str(error), path)
    except (PermissionError, FileNotFoundError) as error:
        return Unreadable(number, _reason(error))


def _format(path: Path) -> ModuleType:
    """OpenImageIO is slow to import, and a DPX reel never needs it."""
    name = (
        "dpx.frame" if path.suffix.lower() in DPX_SUFFIXES else "stills.jpeg" if is_jpeg(path.name) else "stills.frame"
    )
    return import_module(f"wetgate.media.{name}")


def _reason(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error)
