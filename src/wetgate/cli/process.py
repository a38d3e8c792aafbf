"""How the command's own process starts."""

from __future__ import annotations

import gc
import io
import sys

from wetgate.pipeline import process


def tune() -> None:
    process.tune()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a Windows code page lacks most letters


def load_libraries() -> None:
    """Those that any work on frames needs, in less time than importing them as they come."""
    gc.disable()  # importing makes many objects, and no garbage
    import wetgate.api.restoring  # noqa: F401

    gc.freeze()
    gc.enable()
