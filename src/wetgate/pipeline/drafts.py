"""Turns a remover's patch into an exact repair: cut to what may change, in the frame's own samples, beside the old."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from wetgate.dirt.speck import Speck
from wetgate.frame import Frame
from wetgate.repair import Array, Box, Kind, Patch, Repair, State
from wetgate.scratches.line import Line
from wetgate.settings import Settings

Finding = Speck | Line


class Draft(NamedTuple):
    """What a repair is on every copy of a picture."""

    finding: Finding
    state: State
    rows: Array
    columns: Array
    opacity: Array
    new: Array

    @classmethod
    def of(cls, finding: Finding, state: State, frame: Frame, patch: Patch) -> Draft:
        patch, new = frame.encode(patch)
        rows, columns = patch.rows.astype(np.int32, copy=False), patch.columns.astype(np.int32, copy=False)
        return cls(finding, state, rows, columns, patch.opacity, np.ascontiguousarray(new))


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


def finished(frame: Frame, drafts: Sequence[Draft]) -> Iterator[Repair]:
    """Of drafts that share no pixel, so that the frame is read once for them all."""
    rows, columns, opacity = map(
        np.concatenate, zip(*((each.rows, each.columns, each.opacity) for each in drafts), strict=True)
    )
    olds, mattes, stop = frame.samples_at(rows, columns), np.rint(255 * opacity.clip(0, 1)).astype(np.uint8), 0
    for finding, state, rows, columns, _, new in drafts:
        start, stop = stop, stop + len(rows)
        kind, old = Kind.SCRATCH if isinstance(finding, Line) else Kind.DIRT, olds[start:stop]
        pixels = rows, columns, mattes[start:stop], old, new if state is State.APPLIED else old
        yield Repair(frame.number, kind, *pixels, finding.confidence, state, finding.features)
