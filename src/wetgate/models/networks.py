"""Loads and runs the shipped networks. `wetgate train` rebuilds them."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from contextvars import ContextVar
from functools import cache
from pathlib import Path

import numpy as np

from wetgate.array import Array
from wetgate.errors import BadInput

FOLDER = Path(__file__).parent

Network = Callable[..., Array]
"""Of arrays: float32, or the int32 tables of a sparse grid."""


PROVIDERS: dict[str, tuple[str, dict[str, str]]] = {
    "cpu": ("CPUExecutionProvider", {}),
    # By default it would round to 10 bits, and time every algorithm anew for each size of batch.
    "cuda": ("CUDAExecutionProvider", {"use_tf32": "0", "cudnn_conv_algo_search": "HEURISTIC"}),
}
DEVICE = ContextVar("device", default="cpu")  # on which this thread runs the shipped networks
GPU_BATCHES = 100

_FATAL = 4  # as a level of ONNX Runtime's log


def load(path: Path, device: str = "cpu") -> Network:
    """Runs in the calling thread, and may be called from several at once."""
    import onnxruntime

    provider = PROVIDERS[device]
    options = onnxruntime.SessionOptions()
    options.log_severity_level = _FATAL  # what goes wrong is raised
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # inputs come in every size, and a plan would be kept for each
    session = onnxruntime.InferenceSession(path.read_bytes(), options, providers=[provider], enable_fallback=False)
    if provider[0] not in session.get_providers():  # it takes the processor in silence if CUDA's libraries are missing
        raise RuntimeError(f"{provider[0]} did not start")
    names = [each.name for each in session.get_inputs()]
    return lambda *given: session.run(None, dict(zip(names, given, strict=True)))[0]


def batch_size(cached: int) -> int:
    """How much to give a network at once: on a processor, what fits in its cache; on a GPU, far more."""
    return cached if DEVICE.get() == "cpu" else GPU_BATCHES * cached


def batch_bounds(sizes: Array, most: int) -> list[int]:
    """The first item of each batch whose sizes come to about `most` or less, and then the number of items."""
    return [*np.flatnonzero(np.diff((sizes.cumsum() - sizes) // most, prepend=-1)).tolist(), len(sizes)]


def shipped(name: str) -> Network:
    return _shipped(name, DEVICE.get())


@cache
def _shipped(name: str, device: str) -> Network:
    return load(FOLDER / f"{name}.onnx", device)


def check(device: str) -> None:
    """Refuses a device on which the networks cannot run."""
    if device == "cpu":
        return
    import onnxruntime

    if PROVIDERS[device][0] not in onnxruntime.get_available_providers():
        raise BadInput(f"device {device} needs an NVIDIA GPU, and onnxruntime-gpu installed in place of onnxruntime")
    try:
        for path in FOLDER.glob("*.onnx"):
            _shipped(path.stem, device)
    except Exception as error:  # ONNX Runtime's errors have no nearer base in common
        reason = " ".join(str(error).split())
        raise BadInput(
            f"device {device} cannot be used; check the GPU, its driver, CUDA and cuDNN ({reason})"
        ) from error


def models_hash() -> str:
    """Of the trained files that come with the package. Records and taught models hold it."""
    digest = hashlib.sha256()
    for path in sorted(FOLDER.glob("*")):
        if path.is_file() and path.suffix != ".py" and path.name[0] != ".":
            digest.update(path.name.encode() + b"\0" + path.read_bytes())
    return digest.hexdigest()
