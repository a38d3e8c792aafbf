"""Settings for the whole process. A command may make them; a library must not."""

from __future__ import annotations

import gc
import sys

from wetgate.allocator import keep_freed_memory

TURN = 0.0003  # seconds that a thread back from a short kernel may wait for the interpreter; 0.005 by default
YOUNG_OBJECTS = 100_000  # between collections. Loading Numba makes far more than this, and no garbage.


def tune() -> None:
    gc.set_threshold(YOUNG_OBJECTS)
    sys.setswitchinterval(TURN)
    keep_freed_memory()
