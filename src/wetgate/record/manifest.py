"""A list of the output's MD5 checksums, as `md5sum -c` reads it."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

from wetgate.media.reel import Mapper


def manifest_of(files: Iterable[Path], each: Mapper = map) -> bytes:
    """By name alone: it is checked from the folder that holds the files."""
    return b"".join(each(_line, files))


def _line(path: Path) -> bytes:
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest().encode()
    name = os.fsencode(path.name)
    escaped = name.replace(b"\\", b"\\\\").replace(b"\n", b"\\n").replace(b"\r", b"\\r")
    return b"\\" * (escaped != name) + digest + b"  " + escaped + b"\n"
