"""The type of every array."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
"""Any array. Each use states its shape, and its range where that is not 0 (black) to 1 (white)."""
