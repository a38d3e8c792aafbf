"""Whether a video file is cut short, by the lengths written in it. FFmpeg reads such a file as if it had just ended."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from av.container import InputContainer

from wetgate.media.video import matroska

_GLANCE = 1 << 17  # bytes: more than the longest packet of a program stream
_ASF_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_START, _PACK, _PROGRAM_END = b"\0\0\1", b"\0\0\1\xba", b"\0\0\1\xb9"


def is_truncated(path: Path, container: InputContainer) -> bool:
    kind, size = format_of(container), path.stat().st_size
    if kind == "mov":
        lasts = (entries[len(entries) - 1] for each in container.streams if len(entries := each.index_entries))
        return any(last.pos + last.size > size for last in lasts)
    with path.open("rb") as file:
        return kind in _TESTS and _TESTS[kind](file, size)


def format_of(container: InputContainer) -> str:
    return container.format.name.partition(",")[0]


def _tail(file: BinaryIO, size: int) -> bytes:
    file.seek(max(0, size - _GLANCE))
    return file.read()


def _matroska(file: BinaryIO, size: int) -> bool:
    return (matroska.stated_size(file.read(_GLANCE)) or 0) > size


def _avi(file: BinaryIO, size: int) -> bool:
    end = 0
    while (head := file.read(8)).startswith(b"RIFF"):
        end = file.seek(end + 8 + int.from_bytes(head[4:], "little"))
    return end > size


def _asf(file: BinaryIO, size: int) -> bool:
    properties = file.read(_GLANCE).partition(_ASF_PROPERTIES)[2]
    return int.from_bytes(properties[24:32], "little") > size


def _flv(file: BinaryIO, size: int) -> bool:
    """Each tag is followed by its length."""
    length = int.from_bytes(_tail(file, size)[-4:])
    file.seek(max(0, size - 4 - length))
    return int.from_bytes(file.read(4)[1:]) + 11 != length


def _transport_stream(file: BinaryIO, size: int) -> bool:
    tail = _tail(file, size)
    return not any(tail[-last::-length][:2] == b"GG" for last, length in ((188, 188), (188, 192), (204, 204)))


def _program_stream(file: BinaryIO, size: int) -> bool:
    tail = _tail(file, size)
    if (at := tail.rfind(_PACK)) < 0:
        return False
    pack = tail[at : at + 14].ljust(14)
    at += 14 + (pack[13] & 7) if pack[4] >> 6 == 1 else 12  # MPEG-2's header, or MPEG-1's
    while tail.startswith(_START, at) and not tail.startswith(_PROGRAM_END, at):
        at += 6 + int.from_bytes(tail[at + 4 : at + 6])
    return at > len(tail)


_TESTS: dict[str, Callable[[BinaryIO, int], bool]] = {
    "matroska": _matroska,
    "avi": _avi,
    "asf": _asf,
    "flv": _flv,
    "mpegts": _transport_stream,
    "mpeg": _program_stream,
}
