"""The one place where a remover's `Patch` of values becomes a `Repair` of exact samples."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, pairwise, starmap
from typing import NamedTuple

import numpy as np

from wetgate.array import Array
from wetgate.image.coding import Coding
from wetgate.image.frame import Frame
from wetgate.image.repair import Patch, Repair, State
from wetgate.kinds import Kind

_MATTES = Coding(np.dtype(np.uint8), 255)


class Label(NamedTuple):
    """What a `Repair` holds besides its pixels."""

    kind: Kind
    confidence: float
    state: State
    features: Mapping[str, float]


class EncodedPatches(NamedTuple):
    """Patches in a frame's own samples, concatenated. They are encoded once, and serve every copy of a picture."""

    bounds: list[int]  # patch i has the pixels from bounds[i] up to bounds[i + 1]
    rows: Array
    columns: Array
    mattes: Array
    new: Array

    @classmethod
    def of(cls, frame: Frame, patches: Sequence[Patch]) -> EncodedPatches:
        """Of one patch or more. Where pixels share chroma, each grows to whole chroma cells."""
        patches, new = frame.encode(patches)
        rows = np.concatenate([each.rows for each in patches], dtype=np.int32)
        columns = np.concatenate([each.columns for each in patches], dtype=np.int32)
        mattes = _MATTES.samples(np.concatenate([each.opacity for each in patches]))
        return cls([0, *accumulate(len(each.rows) for each in patches)], rows, columns, mattes, new)

    def repairs(self, frame: Frame, labels: Iterable[Label]) -> Iterator[Repair]:
        """One for each patch. Every `old` is read from `frame`, so they undo exactly only if they share no pixel."""
        olds = frame.samples_at(self.rows, self.columns)
        parts = starmap(slice, pairwise(self.bounds))
        for (kind, confidence, state, features), part in zip(labels, parts, strict=True):
            old = olds[part]
            new = self.new[part] if state is State.APPLIED else old
            pixels = self.rows[part], self.columns[part], self.mattes[part], old, new
            yield Repair(frame.number, kind, *pixels, confidence, state, features)


def as_repairs(frame: Frame, patches: Sequence[Patch], kind: Kind) -> list[Repair]:
    """For a remover that goes on from its own partial result. These repairs are never recorded."""
    labels = [Label(kind, 1.0, State.APPLIED, {})] * len(patches)
    return list(EncodedPatches.of(frame, patches).repairs(frame, labels)) if patches else []
