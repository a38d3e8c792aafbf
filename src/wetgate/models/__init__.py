"""The trained networks that ship with wetgate. `wetgate train` rebuilds them."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from pathlib import Path

from wetgate.repair import Array

FOLDER = Path(__file__).parent

Network = Callable[[Array], Array]
"""float32 in and out, with a leading batch axis."""


def load(path: Path) -> Network:
    """Runs in the calling thread, and may be called from several at once."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # tiles come in every size, and a plan would be kept for each
    session = onnxruntime.InferenceSession(path.read_bytes(), options, providers=["CPUExecutionProvider"])
    return lambda given: session.run(None, {"given": given})[0]


@cache
def shipped(name: str) -> Network:
    return load(FOLDER / f"{name}.onnx")
