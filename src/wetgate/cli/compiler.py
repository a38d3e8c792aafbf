"""Keeps Numba's compiler from leaking, which would add a quarter of a gigabyte to the first run."""

from __future__ import annotations

import numba

from wetgate.cli.kernel_cache import TESTED


def free_pass_managers() -> None:
    """One is made for each function. In llvmlite 0.50, a base class that frees nothing hides the one that would."""
    if numba.version_info.short <= TESTED:
        from llvmlite.binding import ffi, newpassmanagers

        for kind in (newpassmanagers.FunctionPassManager, newpassmanagers.ModulePassManager):
            if kind._dispose is ffi.ObjectRef._dispose:
                kind._dispose = newpassmanagers.NewPassManager._dispose
