"""How the kernels are compiled, and where their machine code is kept between runs.

The briefest are not `nogil`: waiting to get the interpreter's lock back would take longer than their work.
"""

from __future__ import annotations

import logging
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from tempfile import TemporaryFile
from threading import Lock
from typing import Any, TypeVar

import numba
from platformdirs import user_cache_path
from xxhash import xxh3_64

Function = TypeVar("Function", bound=Callable[..., Any])

STEADY = {"nnan", "nsz"}
"""For `fastmath`: enough to vectorise minima and maxima, with no leave to reorder or fuse. Numba keeps a copy of a
kernel inside each of its callers and links whichever loads first, so copies that round differently would make the
output depend on what the process did before."""

INLINE: dict[str, Any] = {"forceinline": True, "fastmath": STEADY, "error_model": "numpy"}
"""For a small function inside a hot loop."""

COMPILING = "wetgate:compile"
"""The event that lasts while other processes compile, as `numba:compile` does while this one compiles."""

_SOURCES = Path(__file__).parents[__name__.count(".")]
_IMPORT = re.compile(rb"^from (wetgate[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_CONFIG: Any = numba.config
_CONFIG_LOCK = Lock()


def kernel(**options: Any) -> Callable[[Function], Function]:
    """`numba.njit`, cached in a folder named for the function's module and all that it imports.

    Numba itself notices a change only in the function's own file, though its machine code holds the constants and
    functions of others.
    """

    def compiled(function: Any) -> Any:
        if (home := _cache_folder()) is None:
            return numba.njit(**options)(function)
        folder = home / _digest(function.__module__)
        with _CONFIG_LOCK:  # the setting is the whole process's, and is read only here
            usual, _CONFIG.CACHE_DIR = _CONFIG.CACHE_DIR, str(folder)
            try:
                return numba.njit(cache=True, **options)(function)
            finally:
                _CONFIG.CACHE_DIR = usual

    return compiled


def is_yet_to_cache(module: str) -> bool:
    """Whether there is a cache, and it holds none of this module's kernels."""
    home = _cache_folder()
    return home is not None and not any((home / _digest(module)).rglob("*.nbi"))


@cache
def _cache_folder() -> Path | None:
    """Never a shared temporary folder, as whatever lies in the cache is run."""
    try:
        folder = Path(_CONFIG.CACHE_DIR, "wetgate") if _CONFIG.CACHE_DIR else user_cache_path("wetgate", False)
        if not folder.is_absolute() and not _CONFIG.CACHE_DIR:
            raise OSError("there is no home folder")
        folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()
    except (OSError, RuntimeError) as error:
        logging.getLogger("wetgate").warning(
            "wetgate: compiled code cannot be kept (%s), so every run compiles; set NUMBA_CACHE_DIR to a folder",
            error,
        )
        return None
    return folder


@cache
def _digest(module: str) -> str:
    sources, waiting = {}, [module]
    while waiting:
        if (name := waiting.pop()) not in sources:
            sources[name], imported = _source(name)
            waiting += imported
    digest = xxh3_64(f"{numba.__version__} {_CONFIG.BOUNDSCHECK}".encode())
    for name in sorted(sources):
        digest.update(sources[name])
    return digest.hexdigest()


@cache
def _source(module: str) -> tuple[bytes, list[str]]:
    """Its text, and the names of what it imports. Those that are not modules have no text."""
    path = _SOURCES.joinpath(*module.split("."))
    text = b"".join(each.read_bytes() for each in (path.with_suffix(".py"), path / "__init__.py") if each.is_file())
    imported = []
    for parent, names in _IMPORT.findall(text):
        imported += [parent, *(parent + b"." + name for name in re.findall(rb"\b[a-z_]\w*", names))]
    return text, [name.decode() for name in imported]
