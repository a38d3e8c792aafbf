"""Tunes the memory allocator, for a process that does nothing but wetgate's work."""

from __future__ import annotations

import ctypes
import platform

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8  # from glibc's malloc.h


def keep_freed_memory() -> None:
    """glibc would hand each frame-sized buffer back to the system, and fault the next one in page by page."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_MMAP_THRESHOLD, 32 << 20)
        mallopt(_TRIM_THRESHOLD, 256 << 20)
        mallopt(_ARENA_MAX, 1)  # buffers pass from thread to thread, and a heap for each would keep its own peak
