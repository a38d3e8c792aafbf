"""Lets a kernel ask for a pixel before it needs it.

Each row of a speck lies in another page of memory, and the processor cannot guess which comes next.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_READ, _KEEP, _DATA = 0, 3, 1  # the options of LLVM's prefetch


def _prefetch(typing: Any, picture: Any, y: Any, x: Any) -> Any:
    """Starts to bring `picture[y, x]` into the cache. It never fails, even beyond the array."""

    def build(context: Any, builder: Any, signature: Any, given: Any) -> None:
        array = context.make_array(picture)(context, builder, given[0])
        place = builder.bitcast(
            cgutils.get_item_pointer(context, builder, picture, array, given[1:]), cgutils.voidptr_t
        )
        kind = ir.FunctionType(ir.VoidType(), [place.type, *[cgutils.int32_t] * 3])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [place.type], kind)
        builder.call(hint, [place, *map(cgutils.int32_t, (_READ, _KEEP, _DATA))])

    return types.void(picture, types.intp, types.intp), build


prefetch: Callable[..., None] = intrinsic(_prefetch)
