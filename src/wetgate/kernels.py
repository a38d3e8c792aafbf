"""How the kernels are compiled.

The briefest are not `nogil`: waiting to get the interpreter's lock back would take longer than their work.
"""

from typing import Any

STEADY = {"nnan", "nsz"}
"""For `fastmath`: enough to vectorise minima and maxima, with no leave to reorder or fuse. Numba keeps a copy of a
kernel inside each of its callers and links whichever loads first, so copies that round differently would make the
output depend on what the process did before."""

INLINE: dict[str, Any] = {"forceinline": True, "fastmath": STEADY, "error_model": "numpy", "_nrt": False}
"""For a small function inside a hot loop. It counts no references to its arrays, so it must make none."""
