"""A reel with a file for each frame. A still is a reel of one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from importlib import import_module
from pathlib import Path
from types import ModuleType

from wetgate.errors import BadInput
from wetgate.frame import Mapper
from wetgate.media.naming import DPX_SUFFIXES, Names
from wetgate.media.reel import Reel, Shape, StoredFrame, Unreadable


class FileReel(Reel):
    def __init__(
        self,
        folder: Path,
        names: Names,
        ignored: Sequence[str] = (),
        *,
        as_planes: bool = False,
        format_1: bool = False,
    ) -> None:
        self._as_planes, self._format_1 = as_planes, format_1
        self.path, self.numbers, self.ignored, self._names = folder, sorted(names), ignored, names

    def name(self, number: int) -> str:
        return self._names[number]

    def file(self, number: int) -> Path:
        return self.path / self._names[number]

    def survey(self, numbers: Sequence[int]) -> Shape:
        first: tuple[Shape, str] | None = None
        problem = None
        for path in map(self.file, numbers):
            try:
                shape = _format(path).shape_of(path)
            except (BadInput, OSError) as error:
                problem = problem or f"{path} cannot be read: {_reason(error)}"
                continue
            first = first or (shape, path.name)
            if shape != first[0]:
                raise BadInput(f"the frames differ: {first[1]} is {first[0]}, but {path.name} is {shape}")
        if first is None:
            raise BadInput(f"{problem}{'; nor can any other frame' * (len(numbers) > 1)}")
        return first[0]

    def read(self, numbers: Sequence[int], each: Mapper = map) -> Iterator[StoredFrame | Unreadable]:
        return each(self._frame, numbers)

    def _frame(self, number: int) -> StoredFrame | Unreadable:
        frame = read_file(self.file(number), number, format_1=self._format_1)
        if isinstance(frame, Unreadable) or not self._as_planes:
            return frame
        from wetgate.media.planes import PlanarFrame

        return PlanarFrame.of(frame)


def read_file(path: Path, number: int, *, format_1: bool = False) -> StoredFrame | Unreadable:
    """Damaged contents make a frame unreadable. A failing disk or share is a fault, and is raised."""
    try:
        return _format(path).read(path, number)
    except BadInput as error:
        return Unreadable(number, str(error), path)
    except (PermissionError, FileNotFoundError) as error:
        return Unreadable(number, _reason(error))


def _format(path: Path) -> ModuleType:
    """OpenImageIO is slow to import, and a DPX reel never needs it."""
    return import_module("wetgate.media.dpx" if path.suffix.lower() in DPX_SUFFIXES else "wetgate.media.image")


def _reason(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error)
