"""Settings for the whole process. A command may make them; a library must not."""

from __future__ import annotations

import gc

from wetgate.allocator import keep_freed_memory

YOUNG_OBJECTS = 100_000  # between collections. Loading Numba makes far more than this, and no garbage.


def tune() -> None:
    gc.set_threshold(YOUNG_OBJECTS)
    keep_freed_memory()
