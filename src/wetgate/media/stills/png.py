"""The chunks around a PNG file's pixels. OpenImageIO drops some, and tags a file as sRGB even over its profile."""

from __future__ import annotations

import zlib
from collections.abc import Iterator
from pathlib import Path

_SIGNATURE_BYTES = 8
_SIZE_AND_KIND = slice(16, 26)  # of the header chunk, in the file
_HEADER_END = 33
_PRIMARIES, _CURVES = (1, *range(4, 13), 22), (1, *range(4, 19))  # that H.273 defines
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
    return int.from_bytes(_early_chunk(path, b"acTL")) > 1


def stated_colour(path: Path) -> tuple[int, int] | None:
    """H.273's numbers for its primaries and its curve."""
    body = _early_chunk(path, b"cICP")
    return (body[0], body[1]) if len(body) == 4 and body[0] in _PRIMARIES and body[1] in _CURVES else None


def _early_chunk(path: Path, name: bytes) -> bytes:
    """Its first four bytes, or none if it does not come before the pixels."""
    with path.open("rb") as file:
        file.seek(_SIGNATURE_BYTES)
        while (head := file.read(8))[4:] not in (name, b"IDAT", b""):
            file.seek(int.from_bytes(head[:4]) + 4, 1)
        return file.read(4) if head[4:] == name else b""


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
