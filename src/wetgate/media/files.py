"""Reads, sums and copies files, and writes one so that it appears whole or not at all."""

from __future__ import annotations

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from xxhash import xxh3_64

from wetgate._compiled.direct_io import aligned
from wetgate.array import Array
from wetgate.errors import BadInput

_CHANGED = "it changed while it was being read"


def contents(path: Path) -> Array:
    """A file's bytes, read-only and aligned. A mapped file would kill the process if someone then cut it short."""
    with path.open("rb") as file:
        data = aligned(os.fstat(file.fileno()).st_size)
        if file.readinto(data.data) < len(data):
            raise BadInput(_CHANGED)
    if not len(data):
        raise BadInput("it is empty")
    data.flags.writeable = False
    return data


@contextmanager
def unchanged(path: Path) -> Iterator[None]:
    """Refuses a file that is written to or replaced meanwhile."""
    before = path.stat()
    yield
    after = path.stat()
    if (before.st_size, before.st_mtime_ns) != (after.st_size, after.st_mtime_ns):
        raise BadInput(_CHANGED)


def file_checksum(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxh3_64).digest()  # type: ignore[arg-type]


def copy(source: Path, path: Path) -> bytes:
    """Returns the copy's checksum."""
    return file_checksum(shutil.copyfile(source, path))


@contextmanager
def written_atomically(path: Path, staging: Path) -> Iterator[Path]:
    """Gives a path to write in `staging`, on the same file system. The data are on the disk before the name."""
    partial = staging / f"whole-{path.name}"
    partial.unlink(missing_ok=True)
    yield partial
    sync(partial)
    partial.replace(path)


def sync(path: Path) -> None:
    """Waits until its data are on the disk. A power cut can otherwise leave a renamed file short."""
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def write_atomically(path: Path, data: bytes, staging: Path) -> None:
    with written_atomically(path, staging) as partial:
        partial.write_bytes(data)
