"""Removes dirt and line scratches from scanned motion-picture film."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from wetgate.errors import BadInput

if TYPE_CHECKING:
    from wetgate.api.after_review import apply, report, shots, teach
    from wetgate.api.batching import Batch, Outcome, batch
    from wetgate.api.finishing import Finished, finish
    from wetgate.api.restoring import Restored, Summary, Undone, restore, restore_frames, undo

__version__ = "0.3.0"
__all__ = [
    "BadInput",
    "Batch",
    "Finished",
    "Outcome",
    "Restored",
    "Summary",
    "Undone",
    "apply",
    "batch",
    "finish",
    "report",
    "restore",
    "restore_frames",
    "shots",
    "teach",
    "undo",
]
_MODULES = {
    **dict.fromkeys(("apply", "report", "shots", "teach"), "after_review"),
    **dict.fromkeys(("Batch", "Outcome", "batch"), "batching"),
    **dict.fromkeys(("Finished", "finish"), "finishing"),
}


def __getattr__(name: str) -> Any:
    """NumPy, Numba and OpenCV load on first use, so that `wetgate --help` is quick."""
    if name in __all__:
        return getattr(import_module(f"wetgate.api.{_MODULES.get(name, 'restoring')}"), name)
    raise AttributeError(f"module 'wetgate' has no attribute {name!r}")
