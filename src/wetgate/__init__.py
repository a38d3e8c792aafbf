"""Removes dirt and line scratches from scanned motion-picture film."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from wetgate.errors import BadInput

if TYPE_CHECKING:
    from wetgate.api import Restored, Summary, Undone, restore, restore_frames, undo

__version__ = "0.1.0"
__all__ = ["BadInput", "Restored", "Summary", "Undone", "restore", "restore_frames", "undo"]


def __getattr__(name: str) -> Any:
    """NumPy, Numba and OpenCV load on first use, so that `wetgate --help` is quick."""
    if name in __all__:
        return getattr(import_module("wetgate.api"), name)
    raise AttributeError(f"module 'wetgate' has no attribute {name!r}")
