"""Puts new pixels into a page of a TIFF file, and leaves all else where it lies. OpenImageIO drops private tags.

Nothing may move, as a private tag can hold offsets that only its maker knows of. Plain samples are patched in place.
Any others are encoded by OpenImageIO into a file of their own, whose strips then take the place of the old ones.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import numpy as np

from wetgate.array import Array

_BITS, _COMPRESSION, _PHOTOMETRIC, _FILL_ORDER, _PLANAR = 258, 259, 262, 266, 284
_SUBFILE_TYPE, _SUB_DIRECTORIES = 254, 330
_STRIPS, _TILES = (273, 279), (324, 325)  # their offsets, and their lengths
_LAYOUT = {
    *(_BITS, _COMPRESSION, _PHOTOMETRIC, _FILL_ORDER, _PLANAR, *_STRIPS, *_TILES),
    *(277, 278, 322, 323, 339),  # samples to a pixel, rows to a strip, the size of a tile, the type of a sample
    *(292, 293, 317, 320),  # fax options, the predictor, the palette
    *(347, *range(512, 522), *range(529, 533)),  # JPEG and its YCbCr
}
"""The tags that say how the samples are stored."""

_TYPE_BYTES = {3: 2, 8: 2, 4: 4, 9: 4, 11: 4, 13: 4, 5: 8, 10: 8, 12: 8, 16: 8, 17: 8, 18: 8}  # any other: 1
_LONG = {4: 4, 8: 16}  # the type of an offset of this many bytes
_BIG_TIFF = 43
_YCBCR, _OLD_JPEG, _JPEG = 6, 6, 7  # a photometric interpretation, and two compressions
_PADDING = 4  # bytes between strips that are too few to be any tag's value


class _Entry(NamedTuple):
    tag: int
    type: int
    items: int
    field: bytes  # the value if it fits, and otherwise its offset

    @property
    def size(self) -> int:
        return self.items * _TYPE_BYTES.get(self.type, 1)


class Plain(NamedTuple):
    """Where a page lies in its file, as an array."""

    start: int
    shape: tuple[int, ...]
    kind: np.dtype

    def pixels(self, data: Array) -> Array:
        return np.ndarray(self.shape, self.kind, data, self.start)


class Directory:
    """That of one page, in a file that OpenImageIO has opened."""

    def __init__(self, data: Array, page: int = 0) -> None:
        self.data = data
        self._order: Literal["big", "little"] = "big" if data[0] == ord("M") else "little"
        self._word = word = 8 if self._number(2, 2) == _BIG_TIFF else 4  # bytes of an offset
        self._count_bytes, step, end = 2 if word == 4 else 8, 4 + 2 * word, word
        for _ in range(page + 1):
            self._link, self._at = end, self._number(end, word)  # where its offset is kept, and that offset
            first = self._at + self._count_bytes
            end = first + step * self._number(self._at, self._count_bytes)
        self._entries = [self._entry(at) for at in range(first, min(end, len(data)), step)]
        self._next = self._number(end, word)

    @property
    def hides_the_picture(self) -> bool:
        """Whether it is a preview of one that is cut off, or lies in a sub-directory, where OpenImageIO never looks."""
        reduced = any(kind & 1 for kind in self._numbers(_SUBFILE_TYPE))
        return reduced and (self._next >= len(self.data) or bool(self._numbers(_SUB_DIRECTORIES)))

    @property
    def is_flipped_by_libtiff(self) -> bool:
        """OpenImageIO has it turn YCbCr and old-style JPEG into RGB, which also makes the orientation's flips."""
        compression = self._numbers(_COMPRESSION)
        return compression == [_OLD_JPEG] or (self._numbers(_PHOTOMETRIC) == [_YCBCR] and compression != [_JPEG])

    @property
    def swapped(self) -> bool:
        """Whether its samples are whole words, of several bytes, and not in this machine's order."""
        return self._order != sys.byteorder and self._numbers(_BITS)[:1] in ([16], [32])

    @property
    def white_is_zero(self) -> bool:
        return self._numbers(_PHOTOMETRIC) == [0]

    def plain(self, shape: tuple[int, ...], kind: np.dtype) -> Plain | None:
        """If the page's samples are whole, grey or RGB, and in the order of an array's."""
        (starts, lengths), size = map(self._numbers, _STRIPS), math.prod(shape) * kind.itemsize
        plain = all(self._numbers(tag) in ([], [1]) for tag in (_COMPRESSION, _FILL_ORDER, _PLANAR))
        whole = set(self._numbers(_BITS)) == {8 * kind.itemsize} and self._numbers(_PHOTOMETRIC) in ([0], [1], [2])
        ends = [start + length for start, length in zip(starts, lengths, strict=False)]
        unbroken = ends and starts[1:] == ends[:-1] and starts[0] + size == ends[-1] <= len(self.data)
        return Plain(starts[0], shape, kind.newbyteorder(self._order)) if plain and whole and unbroken else None

    def with_pixels_of(self, written: Directory) -> bytearray:
        """The whole file. The strips of `written` must be in this one's byte order, and have white where it does."""
        offsets, strips = written._strips()
        file = bytearray(self.data.data)
        starts = _refill(file, self._room(), [written.data[strip].data for strip in strips])
        layout = _LAYOUT - {_PHOTOMETRIC} if self.white_is_zero else _LAYOUT
        entries = [entry for entry in self._entries if entry.tag not in layout]
        entries.append(self._new_entry(file, offsets, _LONG[self._word], starts))
        for entry in written._entries:
            if entry.tag in layout - {offsets}:
                entries.append(self._new_entry(file, entry.tag, entry.type, written._numbers(entry.tag)))
        link = slice(self._link, self._link + self._word)
        file[link] = self._bytes(_append(file, self._directory(entries)), self._word)
        return file

    def _strips(self) -> tuple[int, list[slice]]:
        """The tag of their offsets, and where each strip or tile lies."""
        offsets, lengths = _TILES if self._numbers(_TILES[0]) else _STRIPS
        pairs = zip(self._numbers(offsets), self._numbers(lengths), strict=False)
        return offsets, [slice(start, min(start + length, len(self.data))) for start, length in pairs if length]

    def _room(self) -> list[slice]:
        """The runs of bytes that hold only strips. Some writers overstate a strip's length."""
        runs: list[slice] = []
        for strip in sorted(self._strips()[1], key=lambda strip: strip.start):
            joined = runs.pop() if runs and strip.start <= runs[-1].stop + _PADDING else strip
            runs.append(slice(joined.start, max(joined.stop, strip.stop)))
        values = (self._offset(each) for each in self._entries if each.size > self._word)
        kept = [0, self._link, self._at, self._next, *values]
        return [run for run in runs if run.start < run.stop and not any(run.start <= at < run.stop for at in kept)]

    def _directory(self, entries: Sequence[_Entry]) -> bytes:
        parts = [self._bytes(len(entries), self._count_bytes)]
        for tag, kind, items, field in sorted(entries, key=lambda entry: entry.tag):
            parts += [self._bytes(tag, 2), self._bytes(kind, 2), self._bytes(items, self._word), field]
        return b"".join([*parts, self._bytes(self._next, self._word)])

    def _new_entry(self, file: bytearray, tag: int, kind: int, numbers: Sequence[int]) -> _Entry:
        value = b"".join(self._bytes(number, _TYPE_BYTES[kind]) for number in numbers)
        field = value if len(value) <= self._word else self._bytes(_append(file, value), self._word)
        return _Entry(tag, kind, len(numbers), field.ljust(self._word, b"\0"))

    def _entry(self, at: int) -> _Entry:
        field = self.data[at + 4 + self._word :][: self._word].tobytes()
        return _Entry(self._number(at, 2), self._number(at + 2, 2), self._number(at + 4, self._word), field)

    def _numbers(self, tag: int) -> list[int]:
        entry = next((each for each in self._entries if each.tag == tag), None)
        if entry is None:
            return []
        held = entry.field if entry.size <= self._word else self.data[self._offset(entry) :].data
        value, size = held[: entry.size], _TYPE_BYTES.get(entry.type, 1)
        return np.frombuffer(value, np.dtype(f"u{size}").newbyteorder(self._order), len(value) // size).tolist()

    def _offset(self, entry: _Entry) -> int:
        return int.from_bytes(entry.field, self._order)

    def _number(self, at: int, size: int) -> int:
        return int.from_bytes(self.data[at : at + size].data, self._order)

    def _bytes(self, number: int, size: int) -> bytes:
        return number.to_bytes(size, self._order)


def _refill(file: bytearray, room: list[slice], strips: Iterable[memoryview]) -> list[int]:
    """Clears the room, and lays the strips in it. Those that do not fit go at the end. Returns their offsets."""
    if room and room[-1].stop == len(file):
        del file[room.pop().start :]
    for run in room:
        file[run] = bytes(run.stop - run.start)
    starts = []
    for strip in strips:
        while room and room[0].stop - room[0].start < len(strip):
            del room[0]
        if room:
            starts.append(start := room[0].start)
            file[start : start + len(strip)], room[0] = strip, slice(start + len(strip), room[0].stop)
        else:
            starts.append(_append(file, strip))
    return starts


def _append(file: bytearray, value: bytes | memoryview) -> int:
    """At an even offset, as TIFF asks, which it returns."""
    file += bytes(len(file) % 2)
    file += value
    return len(file) - len(value)
