"""The parts of a Matroska file that PyAV does not reach: its lengths, and the picture's aspect when it is written.

The track's name is written with `ROOM` after it, and those bytes are then given to the aspect, so nothing moves.
"""

from __future__ import annotations

import zlib
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

_SEGMENT, _TRACKS, _TRACK, _NAME, _VIDEO, _CRC = map(bytes.fromhex, ("18538067", "1654ae6b", "ae", "536e", "e0", "bf"))
_WIDTH, _HEIGHT, _UNIT = map(bytes.fromhex, ("54b0", "54ba", "54b2"))
_UNIT_IS_RATIO = b"\x03"
_HEAD_BYTES = 1 << 20

CLUSTER = bytes.fromhex("1f43b675")
_PARENTS = (_SEGMENT, CLUSTER, b"\xa0")  # the last is a BlockGroup
_BLOCKS = (b"\xa3", b"\xa1")
_OTHERS = {  # all else that may stand anywhere, or in a segment, a cluster or a group
    bytes.fromhex(name)
    for names in (
        "1a45dfa3 ec bf",
        "114d9b74 1549a966 1654ae6b 1c53bb6b 1941a469 1043a770 1254c367",
        "e7 5854 a7 ab af",
        "a2 75a1 9b fa fb fd a4 75a2 8e c8",
    )
    for name in names.split()
}

ROOM = " " * 14  # a width and a height: each an id of 2 bytes, a size of 1 and a number of 4


def set_aspect(path: Path, aspect: Fraction) -> None:
    """Of the whole picture, on the first track."""
    with path.open("r+b") as file:
        head = file.read(_HEAD_BYTES)
        segment = next(body for name, _, body in _elements(head) if name == _SEGMENT)
        tracks = next(body for name, _, body in _elements(segment) if name == _TRACKS)
        track = next(body for name, _, body in _elements(tracks) if name == _TRACK)
        changed = tracks.replace(track, b"".join(_with_aspect(track, aspect)), 1)
        if changed.startswith(_CRC):
            changed = changed[:2] + zlib.crc32(changed[6:]).to_bytes(4, "little") + changed[6:]
        file.seek(head.index(tracks))
        file.write(changed)


def stated_size(head: bytes) -> int | None:
    """Of the file that starts with these bytes. One that was written as a stream states none."""
    at = head.find(_SEGMENT) + len(_SEGMENT)
    if not len(_SEGMENT) <= at < len(head):
        return None
    width, size = _size(head, at)
    return None if size == (1 << 7 * width) - 1 else at + width + size


def step_over(head: bytes) -> int | None:
    """The bytes from this element to the next, which may be its child. None if it is no element."""
    name = head[: 9 - head[0].bit_length()] if head else b""
    if len(head) <= len(name) or not head[len(name)]:
        return None
    width, size = _size(head, len(name))
    body = len(name) + width
    if name in _PARENTS:
        return body
    has_track = name in _BLOCKS and any(head[body : body + 1])
    return body + size if size >= 0 and (has_track or name in _OTHERS) else None


def _with_aspect(track: bytes, aspect: Fraction) -> Iterator[bytes]:
    for name, width, body in _elements(track):
        if name == _NAME:
            body = body.removesuffix(ROOM.encode())
        elif name == _VIDEO:
            kept = (_element(*each[:2], _UNIT_IS_RATIO if each[0] == _UNIT else each[2]) for each in _elements(body))
            sides = zip((_WIDTH, _HEIGHT), aspect.as_integer_ratio(), strict=True)
            body = b"".join([*kept, *(_element(side, 1, number.to_bytes(4)) for side, number in sides)])
        yield _element(name, width, body)


def _elements(data: bytes) -> Iterator[tuple[bytes, int, bytes]]:
    """Each EBML element's id, the width of its size field, and its body."""
    at = 0
    while at < len(data):
        size_at = at + 9 - data[at].bit_length()
        width, size = _size(data, size_at)
        end = size_at + width + size
        yield data[at:size_at], width, data[size_at + width : end]
        at = end


def _size(data: bytes, at: int) -> tuple[int, int]:
    """The width of a size field, and its value."""
    width = 9 - data[at].bit_length()
    return width, int.from_bytes(data[at : at + width]) - (1 << 7 * width)


def _element(name: bytes, width: int, body: bytes) -> bytes:
    return name + (len(body) + (1 << 7 * width)).to_bytes(width) + body
