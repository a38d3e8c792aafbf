"""Settings for a whole process. A command or a worker process may make them; a library must not."""

from __future__ import annotations

import ctypes
import gc
import os
import platform
import signal
import sys
from threading import Thread

YOUNG_OBJECTS = 100_000  # between garbage collections
SWITCH_INTERVAL = 0.0003  # seconds that a thread back from a short kernel may wait for the interpreter

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8  # from glibc's malloc.h


def tune() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # or it starts threads that the pool would never let it use
    gc.set_threshold(YOUNG_OBJECTS)
    sys.setswitchinterval(SWITCH_INTERVAL)
    _keep_freed_memory()


def become_worker(parent: int) -> None:
    """The parent alone answers Ctrl-C; and however it ends, its workers end with it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    tune()
    Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    import psutil

    try:
        psutil.Process(parent).wait()
    finally:
        os._exit(1)


def _keep_freed_memory() -> None:
    """glibc would hand each frame-sized buffer back to the system, and fault the next one in page by page."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_MMAP_THRESHOLD, 32 << 20)
        mallopt(_TRIM_THRESHOLD, 256 << 20)
        mallopt(_ARENA_MAX, 1)  # buffers pass from thread to thread, and a heap for each would keep its own peak
