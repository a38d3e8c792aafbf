"""Many small rectangles of a frame, all of one size, read at once."""

from __future__ import annotations

import numpy as np

from wetgate._compiled.kernels import kernel
from wetgate.array import Array


@kernel(nogil=True)
def pixels_of(tops: Array, lefts: Array, side: int, height: int, width: int) -> tuple[Array, Array]:
    """The rows and columns of some squares, in turn. Those beyond the frame are moved onto its edge."""
    rows, columns, j = np.empty(len(tops) * side**2, np.int32), np.empty(len(tops) * side**2, np.int32), np.uint64(0)
    for i in range(len(tops)):
        for y in range(tops[i], tops[i] + side):
            for x in range(lefts[i], lefts[i] + side):
                rows[j], columns[j] = min(max(y, 0), height - 1), min(max(x, 0), width - 1)
                j += np.uint64(1)
    return rows, columns
