"""Checksums of files, and writing one so that it appears whole or not at all."""

from __future__ import annotations

import hashlib
import os
import shutil
from pathlib import Path

from xxhash import xxh3_64


def file_checksum(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxh3_64).digest()  # type: ignore[arg-type]


def copy(source: Path, path: Path) -> bytes:
    """Returns the copy's checksum."""
    return file_checksum(shutil.copyfile(source, path))


def write_whole(path: Path, data: bytes, staging: Path) -> None:
    """`staging` is a folder on the same file system. The data are on the disk before the name is."""
    partial = staging / f"whole-{path.name}"
    with partial.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)
