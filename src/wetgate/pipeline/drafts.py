"""Turns a remover's patch into an exact repair: cut to what may change, in the frame's own samples, beside the old."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise, starmap
from typing import NamedTuple

import numpy as np

from wetgate.coding import Coding
from wetgate.dirt.speck import Speck
from wetgate.frame import Frame
from wetgate.repair import Array, Box, Kind, Patch, Repair, State
from wetgate.scratches.line import Line
from wetgate.settings import Settings

Finding = Speck | Line

_MATTES = Coding(np.dtype(np.uint8), 255)


class Drafts(NamedTuple):
    """What some repairs that share no pixel are on every copy of a picture, laid end to end."""

    bounds: list[int]  # each has the pixels from its own up to the next
    rows: Array
    columns: Array
    mattes: Array
    new: Array

    @classmethod
    def of(cls, frame: Frame, patches: Sequence[Patch]) -> Drafts:
        patches, new = frame.encode(patches)
        rows = np.concatenate([each.rows for each in patches], dtype=np.int32)
        columns = np.concatenate([each.columns for each in patches], dtype=np.int32)
        mattes = _MATTES.samples(np.concatenate([each.opacity for each in patches]))
        return cls([0, *accumulate(len(each.rows) for each in patches)], rows, columns, mattes, new)

    def finished(self, frame: Frame, findings: Sequence[tuple[Finding, State]]) -> Iterator[Repair]:
        olds = frame.samples_at(self.rows, self.columns)
        for (finding, state), part in zip(findings, starmap(slice, pairwise(self.bounds)), strict=True):
            kind, old = Kind.SCRATCH if isinstance(finding, Line) else Kind.DIRT, olds[part]
            new = self.new[part] if state is State.APPLIED else old
            pixels = self.rows[part], self.columns[part], self.mattes[part], old, new
            yield Repair(frame.number, kind, *pixels, finding.confidence, state, finding.features)


def outline(frame: Frame, finding: Finding) -> Patch:
    """The pixels of a near miss, as they are: a speck's matte, or the centre of a line."""
    if isinstance(finding, Line):
        rows = np.arange(finding.top, finding.bottom)
        columns = np.clip(np.rint(finding.centres), 0, frame.width - 1).astype(np.intp)
    else:
        rows, columns = np.nonzero(finding.matte)
        rows, columns = rows + finding.box.top, columns + finding.box.left
    return Patch(rows, columns, frame.values_at(rows, columns), np.ones(len(rows), np.float32))


def allowed(patch: Patch, area: Box, copies: Sequence[Frame], settings: Settings) -> Patch:
    """The part that is in the picture's area, and kept out of on none of its copies."""
    if area != copies[0].box:
        patch = patch.only(area.holds(patch.rows, patch.columns))
    for copy in copies if settings.keep_out else ():
        patch = patch.only(~settings.kept_out(copy.number, patch.rows, patch.columns))
    return patch
