"""Settings for the whole process. A command may make them; a library must not."""

from __future__ import annotations

import atexit
import gc

from wetgate.allocator import keep_freed_memory

YOUNG_OBJECTS = 100_000  # between collections. Loading Numba makes far more than this, and no garbage.


def tune() -> None:
    gc.set_threshold(YOUNG_OBJECTS)
    atexit.register(gc.freeze)  # spares the interpreter its last sweeps over them
    keep_freed_memory()
