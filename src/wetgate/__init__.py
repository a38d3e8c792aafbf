"""Removes dirt and line scratches from scanned motion-picture film."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from wetgate.errors import BadInput

if TYPE_CHECKING:
    from wetgate.api.after_review import apply, report, teach
    from wetgate.api.restoring import Restored, Summary, Undone, restore, restore_frames, undo

__version__ = "0.3.0"
__all__ = ["BadInput", "Restored", "Summary", "Undone", "apply", "report", "restore", "restore_frames", "teach", "undo"]
_AFTER_REVIEW = ("apply", "report", "teach")


def __getattr__(name: str) -> Any:
    """NumPy, Numba and OpenCV load on first use, so that `wetgate --help` is quick."""
    if name in __all__:
        return getattr(
            import_module("wetgate.api.after_review" if name in _AFTER_REVIEW else "wetgate.api.restoring"), name
        )
    raise AttributeError(f"module 'wetgate' has no attribute {name!r}")
