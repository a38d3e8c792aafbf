"""What goes into a finding's repair: a near miss's pixels, and the part of a patch that may change."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from wetgate.findings.line import Line
from wetgate.findings.speck import PAINTED, Speck
from wetgate.image.box import Box
from wetgate.image.frame import Frame
from wetgate.image.repair import Patch
from wetgate.settings import Settings
from wetgate.timeline.window import Picture

Finding = Speck | Line


def near_miss_patch(frame: Frame, finding: Finding) -> Patch:
    """The pixels of a near miss, as they are: a speck's matte, or the centre of a line."""
    if isinstance(finding, Line):
        rows = np.arange(finding.top, finding.bottom)
        columns = np.clip(np.rint(finding.centres), 0, frame.width - 1).astype(np.intp)
    else:
        rows, columns = np.nonzero(finding.matte)
        rows, columns = rows + finding.box.top, columns + finding.box.left
    return Patch(rows, columns, frame.values_at(rows, columns), np.ones(len(rows), np.float32))


def allowed(patch: Patch, finding: Finding, picture: Picture, perforations: Sequence[Box], settings: Settings) -> Patch:
    """The part that is painted or outside the overscan, and kept out of on none of the picture's copies."""
    if picture.area != picture.frame.box and PAINTED not in finding.features:
        patch = patch.only(picture.area.holds(patch.rows, patch.columns))
        for box in perforations:
            patch = patch.only(~box.holds(patch.rows, patch.columns))
    if picture.frame.coding.dtype.kind == "f" and PAINTED not in finding.features:  # infinite and missing values stay
        patch = patch.only(np.isfinite(picture.frame.samples_at(patch.rows, patch.columns)).min(1))
    for copy in picture.copies if settings.keep_out else ():
        patch = patch.only(~settings.kept_out(copy.number, patch.rows, patch.columns))
    return patch
