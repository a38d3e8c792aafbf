"""Settings for the whole process. A command may make them; a library must not."""

from __future__ import annotations

import ctypes
import gc
import io
import os
import platform
import sys

YOUNG_OBJECTS = 100_000  # between garbage collections
SWITCH_INTERVAL = 0.0003  # seconds that a thread back from a short kernel may wait for the interpreter

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8  # from glibc's malloc.h


def tune() -> None:
    gc.set_threshold(YOUNG_OBJECTS)
    sys.setswitchinterval(SWITCH_INTERVAL)
    _keep_freed_memory()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a Windows code page lacks most letters


def _keep_freed_memory() -> None:
    """glibc would hand each frame-sized buffer back to the system, and fault the next one in page by page."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_MMAP_THRESHOLD, 32 << 20)
        mallopt(_TRIM_THRESHOLD, 256 << 20)
        mallopt(_ARENA_MAX, 1)  # buffers pass from thread to thread, and a heap for each would keep its own peak


def load_libraries() -> None:
    """Those that any work on frames needs, in less time than importing them as they come."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # or it starts threads that the pool would never let it use
    gc.disable()  # importing makes many objects, and no garbage
    import wetgate.api.restoring  # noqa: F401

    gc.freeze()
    gc.enable()
