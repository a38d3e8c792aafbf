"""A file as FFmpeg is to see it, with a few bytes changed. Nothing is written."""

from __future__ import annotations

import io
from pathlib import Path


class Amended(io.FileIO):
    """It reads as if `data` stood at byte `at`, which may be its end."""

    def __init__(self, path: Path, at: int, data: bytes) -> None:
        super().__init__(path)
        self._at, self._data = at, data

    def seek(self, offset: int, whence: int = 0, /) -> int:
        """FFmpeg tries whatever position a damaged file names, and expects a negative number if there is none."""
        try:
            return super().seek(offset, whence)
        except OSError:
            return -1

    def read(self, size: int | None = -1, /) -> bytes:
        start, found = self.tell(), bytearray(super().read(size))
        first, end = max(start, self._at), self._at + len(self._data)
        end = end if size is None or size < 0 else min(end, start + size)
        if first < end and first <= start + len(found):
            found[first - start : end - start] = self._data[first - self._at : end - self._at]
            self.seek(start + len(found))
        return bytes(found)
