"""Settings for the whole process. A command may make them; a library must not."""

from __future__ import annotations

import atexit
import gc
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from wetgate.allocator import keep_freed_memory

YOUNG_OBJECTS = 100_000  # between collections


@contextmanager
def owned() -> Iterator[None]:
    """Tunes the process, and ends it without taking the libraries apart object by object."""
    gc.set_threshold(YOUNG_OBJECTS)
    keep_freed_memory()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a Windows code page lacks most letters
    status: object = None

    @atexit.register  # the first, and so it runs after the libraries' own handlers, when every thread has ended
    def end() -> None:
        if isinstance(status, int):
            for stream in filter(None, (sys.stdout, sys.stderr)):
                stream.flush()
            os._exit(status)

    try:
        yield
    except SystemExit as stop:
        status = stop.code
        raise


def load_libraries() -> None:
    """Those that any work on frames needs, in less time than importing them as they come."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # or it starts threads that the crew would never let it use
    gc.disable()  # importing makes many objects, and no garbage
    from wetgate.cli.compiler import free_pass_managers
    from wetgate.cli.kernel_cache import load_without_compiler

    free_pass_managers()
    load_without_compiler()
    import wetgate.api  # noqa: F401

    gc.freeze()
    gc.enable()
