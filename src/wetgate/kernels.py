"""How far Numba may bend arithmetic."""

STEADY = {"nnan", "nsz"}
"""For `fastmath`: enough to vectorise minima and maxima, with no leave to reorder or fuse. Numba keeps a copy of a
kernel inside each of its callers and links whichever loads first, so copies that round differently would make the
output depend on what the process did before."""
