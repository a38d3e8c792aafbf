"""Keeps a PNG file's own chunks around new pixels. OpenImageIO drops some, and tags an untagged file as sRGB."""

from __future__ import annotations

from collections.abc import Iterator

_SIGNATURE_BYTES = 8
_SIZE_AND_KIND = slice(16, 26)  # of the header chunk, in the file
_HEADER_END = 33


def with_chunks_of(source: bytes, written: bytes) -> bytes:
    """`written` as it is, if its pixels are of another kind, as when a palette was expanded."""
    if source[_SIZE_AND_KIND] != written[_SIZE_AND_KIND]:
        return written
    chunks = list(_chunks(source))[1:]
    first = next(place for place, (name, _) in enumerate(chunks) if name == b"IDAT")
    before, after = ([chunk for name, chunk in part if name != b"IDAT"] for part in (chunks[:first], chunks[first:]))
    pixels = [chunk for name, chunk in _chunks(written) if name == b"IDAT"]
    return b"".join([written[:_HEADER_END], *before, *pixels, *after])


def _chunks(data: bytes) -> Iterator[tuple[bytes, memoryview]]:
    at = _SIGNATURE_BYTES
    while at < len(data):
        end = at + 12 + int.from_bytes(data[at : at + 4])  # its length, name and CRC are 4 bytes each
        yield data[at + 4 : at + 8], memoryview(data)[at:end]
        at = end
