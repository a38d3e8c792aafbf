"""A finding's named measures, held as the record stores them: a filthy frame has twenty thousand."""

from __future__ import annotations

import struct
from collections.abc import Iterator, Mapping
from functools import cache

import numpy as np

from wetgate.array import Array


class Features(Mapping[str, float]):
    __slots__ = "names", "packed"

    def __init__(self, names: tuple[str, ...], packed: bytes) -> None:
        if len(packed) != 4 * len(names):
            raise ValueError("a repair's features do not fit their names")
        self.names, self.packed = names, packed  # little-endian float32

    @classmethod
    def of(cls, given: Mapping[str, float]) -> Features:
        return given if isinstance(given, Features) else cls(tuple(given), np.fromiter(given.values(), "<f4").tobytes())

    def after(self, first: Mapping[str, float]) -> Features:
        """Some more, and then these. Of two with one name, this one stays."""
        more = Features.of({name: value for name, value in first.items() if name not in self.names})
        return Features(more.names + self.names, more.packed + self.packed)

    def __getitem__(self, name: str) -> float:
        return struct.unpack_from("<f", self.packed, 4 * _places(self.names)[name])[0]

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)

    def __repr__(self) -> str:
        return repr(dict(self))


@cache
def _places(names: tuple[str, ...]) -> dict[str, int]:
    return {name: place for place, name in enumerate(names)}


def squashed(features: Array) -> Array:
    """Features as a model reads them and the index holds them: long tails drawn in, to fit half floats."""
    return np.arcsinh(features).astype(np.float16)


def unsquashed(features: Array) -> Array:
    return np.sinh(features.astype(float))
