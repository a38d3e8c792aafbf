"""Eight float32 values, or sixteen if *wide*, that a kernel handles as one.

Numba vectorises long loops only, and block matching and warping are made of runs of eight pixels.
LLVM maps them onto whatever the processor has, and they round the same on all.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 8

_intrinsic: Callable[[Any], Any] = intrinsic  # untyped, since callers leave out the first argument


class _Vector(types.Type):
    def __init__(self, count: int) -> None:
        super().__init__(f"lanes{count}")
        self.count = count

    @property
    def vector(self) -> Any:
        return ir.VectorType(ir.FloatType(), self.count)

    @property
    def integers(self) -> Any:
        return ir.VectorType(ir.IntType(32), self.count)


register_model(_Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector))


def _pointer(context: Any, builder: Any, lanes: Any, kind: Any, picture: Any, y: Any, x: Any) -> Any:
    assert (kind.dtype, kind.ndim, kind.layout) == (types.float32, 2, "C")
    array = context.make_array(kind)(context, builder, picture)
    if config.BOUNDSCHECK:  # type: ignore[attr-defined]
        first = builder.add(builder.mul(y, builder.extract_value(array.shape, 1)), x)
        for place in (first, builder.add(first, first.type(lanes.count - 1))):
            cgutils.do_boundscheck(context, builder, place, array.nitems)
    return builder.bitcast(cgutils.get_item_pointer(context, builder, kind, array, [y, x]), lanes.vector.as_pointer())


def _sources(lanes: _Vector) -> tuple[Any, Any]:
    @_intrinsic
    def load(typing: Any, picture: Any, y: Any, x: Any) -> Any:
        """The run from `picture[y, x]` of a contiguous float32 (h, w) array. It may go on into the next row."""

        def build(context: Any, builder: Any, signature: Any, given: Any) -> Any:
            return builder.load(_pointer(context, builder, lanes, picture, *given), align=4)

        return lanes(picture, types.intp, types.intp), build

    @_intrinsic
    def splat(typing: Any, value: Any) -> Any:
        """One number in every lane."""

        def build(context: Any, builder: Any, signature: Any, given: Any) -> Any:
            first = builder.insert_element(lanes.vector(None), given[0], ir.IntType(32)(0))
            return builder.shuffle_vector(first, first, lanes.integers(None))

        return lanes(types.float32), build

    return load, splat


load, splat = _sources(_Vector(LANES))
load_wide, splat_wide = _sources(_Vector(2 * LANES))


@_intrinsic
def store(typing: Any, picture: Any, y: Any, x: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, given: Any) -> None:
        builder.store(given[3], _pointer(context, builder, lanes, picture, *given[:3]), align=4)

    return types.void(picture, types.intp, types.intp, lanes), build


@_intrinsic
def total(typing: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        sums = given[0]
        for half in (4, 2, 1):
            sums = builder.fadd(
                sums, builder.shuffle_vector(sums, sums, lanes.integers([i ^ half for i in range(LANES)]))
            )
        return builder.extract_element(sums, ir.IntType(32)(0))

    return types.float32(_Vector(LANES)), build


@_intrinsic
def magnitude(typing: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        unsigned = builder.and_(builder.bitcast(given[0], lanes.integers), lanes.integers([0x7FFFFFFF] * lanes.count))
        return builder.bitcast(unsigned, lanes.vector)

    return lanes(lanes), build


def _define(instruction: str, *operations: Callable[[Any, Any], Any]) -> None:
    @_intrinsic
    def apply(typing: Any, first: Any, second: Any) -> Any:
        return first(first, first), lambda context, builder, signature, given: getattr(builder, instruction)(*given)

    for operation in operations:
        overload(operation)(lambda a, b: (lambda a, b: apply(a, b)) if isinstance(a, _Vector) and a == b else None)


_define("fadd", operator.add, operator.iadd)
_define("fsub", operator.sub)
_define("fmul", operator.mul)
