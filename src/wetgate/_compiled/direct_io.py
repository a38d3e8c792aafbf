"""Writes a large file straight to the disk. Filling the page cache with frames that nobody will read can cost
as much processor time as finding their scratches, and evicts the source."""

from __future__ import annotations

import errno
import mmap
import os
from pathlib import Path

import numpy as np
from xxhash import xxh3_64_digest

from wetgate.array import Array

LARGE = 4 << 20  # bytes from which waiting for the disk is the cheaper way
_DIRECT = getattr(os, "O_DIRECT", 0)


def aligned(size: int) -> Array:
    """Room for this many bytes, starting on a page as `write` needs."""
    room = np.empty(size + mmap.PAGESIZE, np.uint8)
    return room[-room.ctypes.data % mmap.PAGESIZE :][:size]


def aligned_copy(data: Array) -> Array:
    copy = aligned(len(data))
    copy[:] = data
    return copy


def write(path: Path, data: Array) -> bytes:
    """`data` are aligned. Returns the file's checksum."""
    done, checksum = 0, xxh3_64_digest(data.data)  # while the processor's cache still holds them
    if _DIRECT and len(data) >= LARGE:
        try:
            with open(path, "wb", 0, opener=lambda name, flags: os.open(name, flags | _DIRECT, 0o666)) as file:
                done = file.write(data[: len(data) - len(data) % mmap.PAGESIZE].data)
        except OSError as error:
            if error.errno != errno.EINVAL:  # which is how a file system says that it has no direct writes
                raise
    with path.open("ab" if done else "wb") as file:
        file.write(data[done:].data)
    return checksum
