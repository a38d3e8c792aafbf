"""Maps, sums and copies files, and writes one so that it appears whole or not at all."""

from __future__ import annotations

import hashlib
import mmap
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from xxhash import xxh3_64

from wetgate.errors import BadInput
from wetgate.repair import Array


def mapped(path: Path) -> Array:
    """A file's bytes, read-only. They are read from the disk as they are looked at."""
    with path.open("rb") as file:
        if not os.fstat(file.fileno()).st_size:
            raise BadInput("it is empty")
        return np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), np.uint8)


def file_checksum(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxh3_64).digest()  # type: ignore[arg-type]


def copy(source: Path, path: Path) -> bytes:
    """Returns the copy's checksum."""
    return file_checksum(shutil.copyfile(source, path))


@contextmanager
def whole(path: Path, staging: Path) -> Iterator[Path]:
    """Gives a path to write in `staging`, on the same file system. The data are on the disk before the name."""
    partial = staging / f"whole-{path.name}"
    partial.unlink(missing_ok=True)
    yield partial
    with partial.open("rb+") as file:
        os.fsync(file.fileno())
    partial.replace(path)


def write_whole(path: Path, data: bytes, staging: Path) -> None:
    with whole(path, staging) as partial:
        partial.write_bytes(data)
