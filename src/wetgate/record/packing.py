"""A repair's pixels as compact bytes. This is part of the record's format: what it wrote must always be read."""

from __future__ import annotations

import threading

import numpy as np
import zstandard

from wetgate.repair import Array, Box, Repair

_threads = threading.local()  # making a compressor costs more than compressing a speck


def pack(repair: Repair, box: Box) -> bytes:
    """Pixels, matte, old samples and new minus old: as steps between neighbours, in planes of bytes."""
    word = f"<u{repair.old.dtype.itemsize}"
    pixels = ((repair.rows - box.top) * box.shape[1] + (repair.columns - box.left)).astype("<u4")
    pixels[1:] -= pixels[:-1]
    samples = np.empty((2, *repair.old.shape[::-1]), word)
    samples[0], samples[1] = repair.old.view(word).T, repair.new.view(word).T
    samples[1] -= samples[0]
    samples[:, 1:] -= samples[:, :-1]
    samples[:, :, 1:] -= samples[:, :, :-1]
    signed = samples.view(word.replace("u", "i"))
    folded = (signed << 1) ^ (signed >> (8 * samples.itemsize - 1))  # small steps either way have empty high bytes
    if not hasattr(_threads, "compressor"):
        _threads.compressor = zstandard.ZstdCompressor(level=1, write_checksum=True)
    return _threads.compressor.compress(_planes(pixels) + repair.matte.tobytes() + _planes(folded))


def unpack(data: bytes, box: Box, count: int, kind: np.dtype) -> tuple[Array, Array, Array, Array, Array]:
    """Rows, columns, matte, old and new, of `count` pixels."""
    raw, word = np.frombuffer(zstandard.decompress(data), np.uint8), np.dtype(f"<u{kind.itemsize}")
    rows, columns = np.divmod(np.cumsum(_words(raw[: 4 * count], np.dtype("<u4")), dtype=np.int32), box.shape[1])
    folded = _words(raw[5 * count :], word).reshape(2, -1, count)
    old, change = ((folded >> 1) ^ -(folded & 1)).cumsum(2, word).cumsum(1, word)
    before, after = (np.ascontiguousarray(each.T).view(kind) for each in (old, old + change))
    return rows + box.top, columns + box.left, raw[4 * count : 5 * count], before, after


def _planes(words: Array) -> bytes:
    return np.ascontiguousarray(words.view(np.uint8).reshape(-1, words.itemsize).T).tobytes()


def _words(planes: Array, word: np.dtype) -> Array:
    return np.ascontiguousarray(planes.reshape(word.itemsize, -1).T).view(word)[:, 0]
