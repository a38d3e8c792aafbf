"""The chunks around a PNG file's pixels. OpenImageIO drops some, and tags a file as sRGB even over its profile."""

from __future__ import annotations

import zlib
from collections.abc import Iterator
from pathlib import Path

_SIGNATURE_BYTES = 8
_SIZE_AND_KIND = slice(16, 26)  # of the header chunk, in the file
_HEADER_END = 33
_OF_ONE_KIND = (b"PLTE", b"tRNS", b"bKGD", b"sBIT", b"hIST", b"acTL", b"fcTL", b"fdAT")  # of pixel, and no other


def with_chunks_of(source: bytes, written: bytes) -> bytes:
    """Less those that no longer hold, if the pixels of `written` are of another kind, as when a palette is expanded."""
    stale = () if source[_SIZE_AND_KIND] == written[_SIZE_AND_KIND] else _OF_ONE_KIND
    chunks = [(name, chunk) for name, chunk in _chunks(source) if name not in stale][1:]
    first = next(place for place, (name, _) in enumerate(chunks) if name == b"IDAT")
    before, after = ([chunk for name, chunk in part if name != b"IDAT"] for part in (chunks[:first], chunks[first:]))
    return b"".join([written[:_HEADER_END], *before, *_named(written, b"IDAT"), *after])


def with_only(written: bytes, chunks: bytes, *kept: bytes) -> bytes:
    """Its pixels, with these chunks before them, and of its own only those with these names."""
    return b"".join([written[:_HEADER_END], chunks, *_named(written, *kept, b"IDAT", b"IEND")])


def with_profile(written: bytes, profile: bytes | None) -> bytes:
    """Its pixels, their size and its Exif, with nothing said of colour but this ICC profile."""
    return with_only(written, b"" if profile is None else profile_chunk(profile), b"eXIf", b"pHYs")


def profile_chunk(profile: bytes) -> bytes:
    """Stored, not compressed: libpng takes a very short chunk for a damaged one."""
    return chunk_of(b"iCCP", b"ICC profile\0\0" + zlib.compress(profile, 0))


def is_animated(path: Path) -> bool:
    """An animation states its count of frames before the first one's pixels."""
    with path.open("rb") as file:
        file.seek(_SIGNATURE_BYTES)
        while (head := file.read(8))[4:] not in (b"acTL", b"IDAT", b""):
            file.seek(int.from_bytes(head[:4]) + 4, 1)
        return head[4:] == b"acTL" and int.from_bytes(file.read(4)) > 1


def chunk_of(name: bytes, body: bytes) -> bytes:
    return len(body).to_bytes(4) + name + body + zlib.crc32(name + body).to_bytes(4)


def _named(data: bytes, *names: bytes) -> list[memoryview]:
    return [chunk for name, chunk in _chunks(data) if name in names]


def _chunks(data: bytes) -> Iterator[tuple[bytes, memoryview]]:
    at = _SIGNATURE_BYTES
    while at < len(data):
        end = at + 12 + int.from_bytes(data[at : at + 4])  # its length, name and CRC are 4 bytes each
        yield data[at + 4 : at + 8], memoryview(data)[at:end]
        at = end
