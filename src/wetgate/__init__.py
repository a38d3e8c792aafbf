"""Removes dirt and line scratches from scanned motion-picture film."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from wetgate.errors import BadInput

if TYPE_CHECKING:
    from wetgate.api import Restored, Summary, Undone, restore, restore_frames, undo
    from wetgate.review.tasks import apply, report, teach

__version__ = "0.3.0"
__all__ = ["BadInput", "Restored", "Summary", "Undone", "apply", "report", "restore", "restore_frames", "teach", "undo"]
_AFTER_REVIEW = ("apply", "report", "teach")


def __getattr__(name: str) -> Any:
    """NumPy, Numba and OpenCV load on first use, so that `wetgate --help` is quick."""
    if name in __all__:
        return getattr(import_module("wetgate.review.tasks" if name in _AFTER_REVIEW else "wetgate.api"), name)
    raise AttributeError(f"module 'wetgate' has no attribute {name!r}")
