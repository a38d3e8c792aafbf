"""Where the chain of a container's chunks is broken: each states its length, so the next must start just there.

FFmpeg passes over such damage, and only logs it.
"""

from __future__ import annotations

import re
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

from wetgate.media.video import matroska
from wetgate.media.video.packets import BITS_REVERSED

GLANCE = 1 << 17  # bytes: more than the longest packet of a program stream, or page of Ogg

_ASF_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_MXF_KEY = bytes.fromhex("060e2b34")
_OGG_PAGE, _OGG_LAST = b"OggS\0", 4


def broken_bytes(path: Path, kind: str) -> list[int]:
    """The rising positions at which a whole chunk should start, and none does."""
    with path.open("rb") as file:
        return list(_CHAINS[kind](file, path.stat().st_size)) if kind in _CHAINS else []


def is_fragmented(file: BinaryIO) -> bool:
    """Of a MOV or MP4 file, whose first index then does not hold all its frames."""
    at = 0
    while (box := _box(file, at)) and box[0] != b"mvex":
        at += 8 if box[0] == b"moov" else box[1]
    return box is not None


def asf_properties(file: BinaryIO) -> bytes:
    """Its File Properties object, from the size on."""
    return read_at(file, 0, GLANCE).partition(_ASF_PROPERTIES)[2]


def mxf_length(data: bytes) -> tuple[int, int]:
    """The width of the length that these bytes start with, and its value."""
    first = int.from_bytes(data[:1])
    return (1, first) if first < 0x80 else (first - 0x7F, int.from_bytes(data[1 : first - 0x7F]))


def read_at(file: BinaryIO, at: int, count: int) -> bytes:
    file.seek(at)
    return file.read(count)


def _walk(file: BinaryIO, end: int, step: Callable[[int], int | None], mark: bytes, lead: int = 0) -> Iterator[int]:
    """`step` gives the bytes to the next chunk. After a break, the chain goes on `lead` bytes before a `mark`."""
    at = 0
    while at < end:
        length = step(at)
        if length and at + length <= end:
            at += length
            continue
        yield at
        at += lead + 1
        while at < end and (found := read_at(file, at, GLANCE + len(mark)).find(mark)) < 0:
            at += GLANCE
        at += found - lead if at < end else 0


def _matroska(file: BinaryIO, size: int) -> Iterator[int]:
    end = min(size, matroska.stated_size(read_at(file, 0, GLANCE)) or size)
    return _walk(file, end, lambda at: matroska.step_over(read_at(file, at, 16)), matroska.CLUSTER)


def _mxf(file: BinaryIO, size: int) -> Iterator[int]:
    def step(at: int) -> int | None:
        head = read_at(file, at, 25)
        return 16 + sum(mxf_length(head[16:])) if head.startswith(_MXF_KEY) else None

    return _walk(file, size, step, _MXF_KEY)


def _ogg(file: BinaryIO, size: int) -> Iterator[int]:
    def page_length(at: int) -> int | None:
        head = read_at(file, at, 27 + 255)
        if not head.startswith(_OGG_PAGE) or len(head) < 27:
            return None
        page = read_at(file, at, 27 + head[26] + sum(head[27 : 27 + head[26]]))
        crc = zlib.crc32((page[:22] + bytes(4) + page[26:]).translate(BITS_REVERSED), 0xFFFFFFFF) ^ 0xFFFFFFFF
        return len(page) if crc.to_bytes(4).translate(BITS_REVERSED) == page[22:26] else None

    start = max(0, size - GLANCE)
    last = start + max(0, read_at(file, start, GLANCE).rfind(_OGG_PAGE))
    length = page_length(last)
    closed = length and read_at(file, last + len(_OGG_PAGE), 1)[0] & _OGG_LAST
    return _walk(file, last + length if length and closed else size + 1, page_length, _OGG_PAGE)


def _asf(file: BinaryIO, size: int) -> Iterator[int]:
    """Its packets are of one length. Each starts with its error correction, or else with two bytes of flags."""
    properties = asf_properties(file)
    count, length = (int.from_bytes(each, "little") for each in (properties[40:48], properties[76:80]))
    first = int.from_bytes(read_at(file, 16, 8), "little") + 50
    for at in range(first, min(size - 1, first + count * length), length or 1):
        head = read_at(file, at, 2)
        if head[0] != 0x82 and head[1] >> 6 != 1:
            yield at


def _fragments(file: BinaryIO, size: int) -> Iterator[int]:
    def step(at: int) -> int | None:
        name, length = _box(file, at) or (b"", None)
        return {b"moof": 8, b"traf": 8, b"mfra": size - at}.get(name, length)

    return _walk(file, size if is_fragmented(file) else 0, step, b"moof", 4)


def _box(file: BinaryIO, at: int) -> tuple[bytes, int] | None:
    """Its name and length. One that states no length reaches the end of the file."""
    left = file.seek(0, 2) - at
    head = read_at(file, at, 16) if left > 0 else b""
    length = int.from_bytes(head[:4])
    length = int.from_bytes(head[8:]) if length == 1 else length or left
    return (head[4:8], length) if length >= 8 and re.fullmatch(rb"[ -~\xa9]{4}", head[4:8]) else None


_CHAINS: dict[str, Callable[[BinaryIO, int], Iterator[int]]] = {
    "matroska": _matroska,
    "mxf": _mxf,
    "ogg": _ogg,
    "asf": _asf,
    "mov": _fragments,
}
