"""Whether a video file is cut short, by the lengths written in it. FFmpeg reads such a file as if it had just ended."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

import av
from av.container import InputContainer

from wetgate.media.video import matroska
from wetgate.media.video.amended import Amended
from wetgate.media.video.chunks import GLANCE, asf_properties, broken_bytes, is_fragmented, mxf_length, read_at
from wetgate.media.video.packets import demuxed

_UNKNOWN = 0xFFFFFFFF  # the length of an AVI that was written to a pipe
_DV_FRAMES = (120_000, 144_000)  # bytes, at 60 and 50 fields a second; the higher rates take multiples
_NUT_INDEX = bytes.fromhex("4e58dd672f23e64e")
_MXF_HEADER = bytes.fromhex("060e2b34020501010d0102010102")
_START, _PACK, _PROGRAM_END = b"\0\0\1", b"\0\0\1\xba", b"\0\0\1\xb9"


class Condition(NamedTuple):
    """What a file's own structure shows."""

    cut: bool
    broken: list[int]  # the bytes at which its chain of chunks breaks
    fragmented: bool


def condition_of(path: Path, container: InputContainer) -> Condition:
    kind = format_of(container)
    with path.open("rb") as file:
        fragmented = kind == "mov" and is_fragmented(file)
    broken = [] if kind == "mxf" else broken_bytes(path, kind)  # its chunks are so many that they wait for a reason
    return Condition(_is_truncated(path, container), broken, fragmented)


def _is_truncated(path: Path, container: InputContainer) -> bool:
    kind, size = format_of(container), path.stat().st_size
    if kind == "mov":
        lasts = (entries[len(entries) - 1] for each in container.streams if len(entries := each.index_entries))
        return any(last.pos + last.size > size for last in lasts)
    with path.open("rb") as file:
        if kind == "nut":
            return not _has_nut_index(file, size) and _packet_bytes(path, size, b"\0") > _packet_bytes(path, size, b"")
        return kind in _TESTS and _TESTS[kind](file, size)


def format_of(container: InputContainer) -> str:
    return container.format.name.partition(",")[0]


def _has_nut_index(file: BinaryIO, size: int) -> bool:
    length = int.from_bytes(_tail(file, size)[-12:-4])
    return length <= size and read_at(file, size - length, 8) == _NUT_INDEX


def _packet_bytes(path: Path, size: int, more: bytes) -> int:
    """With these bytes after the file. A packet that was cut takes them in."""
    with suppress(av.FFmpegError), Amended(path, size, more) as file, av.open(file, "r", "nut") as container:
        return sum(each.size for each in demuxed(container, list(container.streams)) if (each.pos or 0) <= size)
    return 0


def _tail(file: BinaryIO, size: int) -> bytes:
    file.seek(max(0, size - GLANCE))
    return file.read()


def _matroska(file: BinaryIO, size: int) -> bool:
    return (matroska.stated_size(file.read(GLANCE)) or 0) > size


def _avi(file: BinaryIO, size: int) -> bool:
    end = 0
    while (head := file.read(8)).startswith(b"RIFF"):
        if (length := int.from_bytes(head[4:], "little")) == _UNKNOWN:
            return False
        end = file.seek(end + 8 + length)
    return end > size


def _asf(file: BinaryIO, size: int) -> bool:
    return int.from_bytes(asf_properties(file)[24:32], "little") > size


def _mxf(file: BinaryIO, size: int) -> bool:
    """Its header says where its footer is."""
    pack = file.read(GLANCE).partition(_MXF_HEADER)[2][2:]
    body, _ = mxf_length(pack)
    return int.from_bytes(pack[body + 24 : body + 32]) >= size


def _dv(file: BinaryIO, size: int) -> bool:
    return all(size % frame for frame in _DV_FRAMES)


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
    "mxf": _mxf,
    "dv": _dv,
    "flv": _flv,
    "mpegts": _transport_stream,
    "mpeg": _program_stream,
}
