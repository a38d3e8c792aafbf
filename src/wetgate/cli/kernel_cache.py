"""Lets Numba load cached kernels without first setting up its compiler, which is half of a command's start.

Numba has no setting for this. So it is done only for the versions on which it was tested: any other starts as usual.
"""

from __future__ import annotations

import sys
from importlib import import_module
from typing import Any

import numba

TESTED = (0, 68)  # the newest version of Numba


def load_without_compiler() -> None:
    """Call it before any kernel, and before any thread. A kernel that is not cached still compiles as usual."""
    if numba.version_info.short <= TESTED:
        _import_without_blas("numba.np.arraymath")
        _spare_registries()
        _spare_bitcode()


def _import_without_blas(module: str) -> None:
    """It would import all of `scipy.linalg`, only to choose how `np.convolve` and `np.correlate` compile."""
    sys.modules["scipy.linalg.cython_blas"] = None  # type: ignore[assignment]  # which makes its import fail
    import_module(module)
    del sys.modules["scipy.linalg.cython_blas"]


def _spare_registries() -> None:
    """A cached kernel needs only Numba's runtime, and imports for itself whatever else it refers to."""
    from numba.core.caching import Cache
    from numba.core.runtime import rtsys

    def load(cache: Any, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with cache._guard_against_spurious_io_errors():
            return cache._load_overload(signature, context)

    Cache.load_overload = load  # type: ignore[method-assign, assignment]


def _spare_bitcode() -> None:
    """A cached kernel is machine code and LLVM bitcode. The bitcode is needed only to compile a new caller of it."""
    from llvmlite.binding import parse_bitcode
    from numba.core.codegen import JITCodeLibrary

    class Loaded(JITCodeLibrary):
        def __init__(self, codegen: Any, name: str, machine_code: bytes, bitcode: bytes) -> None:
            super().__init__(codegen, name)
            self._bitcode = bitcode
            self.enable_object_caching()
            self._set_compiled_object(machine_code)
            self._finalize_final_module()

        def get_pointer_to_function(self, name: str) -> int:
            return self._codegen._engine.get_function_address(name)

        def _get_module_for_linking(self) -> Any:
            if self._shared_module is None:
                self._shared_module = parse_bitcode(self._bitcode)
                self._codegen._engine._load_defined_symbols(self._shared_module)
            return self._shared_module

    usual = JITCodeLibrary._unserialize

    def unserialize(codegen: Any, state: tuple[str, str, Any]) -> Any:
        name, kind, parts = state
        return Loaded(codegen, name, *parts) if kind == "object" else usual(codegen, state)

    JITCodeLibrary._unserialize = staticmethod(unserialize)  # type: ignore[method-assign]
