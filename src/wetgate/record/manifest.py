"""A list of the output's MD5 checksums, as `md5sum -c` reads it."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from wetgate.image.frame import Mapper


def manifest_of(files: Iterable[Path], each: Mapper = map) -> bytes:
    """By name alone: it is checked from the folder that holds the files."""
    return b"".join(each(_line, files))


def amended(manifest: bytes, files: Mapping[str, Path]) -> bytes:
    """With the lines of these names made anew, from these files."""
    lines = [*manifest.splitlines(keepends=True), *(_line(path, name) for name, path in files.items())]
    return b"".join({line.partition(b"  ")[2]: line for line in lines}.values())


def _line(path: Path, listed_as: str | None = None) -> bytes:
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest().encode()
    name = os.fsencode(listed_as or path.name)
    escaped = name.replace(b"\\", b"\\\\").replace(b"\n", b"\\n").replace(b"\r", b"\\r")
    return b"\\" * (escaped != name) + digest + b"  " + escaped + b"\n"
