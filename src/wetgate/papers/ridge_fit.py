"""A line's cross-section: where its crest lies, how wide it is, and over which rows it shows."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from wetgate.array import Array
from wetgate.findings.line import Line

WIDEST = 10  # pixels of the proxy: what Joyeux and the gradient-orientation paper allow at video size
SAMPLES = 4  # of the cross-section, in each pixel
MOST_ROWS = 96  # that are read for one cross-section
SIDE_LOBE_REACH = 1.5  # widths from the crest, within which a weaker line is a side lobe
END_TOLERANCE = 0.1  # of the height: a line that stops nearer the edge than this runs on to it


class Rows(NamedTuple):
    """Rows of a picture that was reduced `step` times across."""

    luma: Array  # (n, w) float32
    places: Array  # (n,) the frame's row that each stands for
    step: int

    @classmethod
    def of(cls, luma: Array, step: int) -> Rows:
        return cls(luma, np.arange(len(luma)) * step + step // 2, step)


def refine_line(rough: Line, rows: Rows, search: float, *, keep_polarity: bool = False) -> Line | None:
    """`rough` moved onto the crest within `search` reduced pixels of it, with its width and polarity measured.

    The width is the distance between the steps on either side. `features["height"]` is how far the crest
    stands out, in the frame's values. None if the line covers too few rows to tell.
    """
    inside = np.flatnonzero((rows.places >= rough.top) & (rows.places < rough.bottom))
    if len(inside) < 2:
        return None
    inside = inside[:: -(-len(inside) // MOST_ROWS)]
    along = rows.places[inside] - rough.top
    stretch = float(np.hypot(1, (rough.centres[-1] - rough.centres[0]) / len(rough.centres)))
    signs = [1 if rough.bright else -1] if keep_polarity else [1, -1]

    def slopes(centres: Array) -> Array:
        half = int((search + WIDEST) * SAMPLES)
        x = (centres[along, None] + 0.5) / rows.step - 0.5 + np.arange(-half, half + 1) * stretch / SAMPLES
        y = np.broadcast_to(inside[:, None], x.shape)
        maps = x.astype(np.float32), y.astype(np.float32)
        return np.diff(cv2.remap(rows.luma, *maps, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE))

    # Medians of the slope, not of the brightness, so that the picture behind the line drops out.
    across, pixel = slopes(rough.centres), stretch * rows.step
    halves = np.array_split(np.arange(len(inside)), 2)
    typical = [np.median(across[half], 0) for half in halves]
    sign = max(signs, key=lambda sign: sum(_crest(sign * each, search).height for each in typical))
    upper, lower = (_crest(sign * each, search).place * pixel for each in typical)
    first, second = (along[half].mean() for half in halves)
    centres = rough.centres + upper + (lower - upper) * (np.arange(len(rough.centres)) - first) / (second - first)
    crest = _crest(sign * np.median(slopes(centres), 0), 1)
    return replace(
        rough,
        centres=(centres + crest.place * pixel).astype(np.float32),
        width=crest.width * pixel,
        bright=sign > 0,
        features={**rough.features, "height": crest.height},
    )


class _Crest(NamedTuple):
    place: float  # pixels from the middle of the section
    width: float
    height: float


def _crest(slope: Array, search: float) -> _Crest:
    """The bright ridge that stands highest over both its sides, from the differences of a section."""
    section = np.concatenate([[0], np.cumsum(slope)])
    middle, span = len(slope) // 2, int(search * SAMPLES)
    tops = np.arange(middle - span, middle + span + 1)[:, None]
    sides = np.arange(1, WIDEST // 2 + 2) * SAMPLES
    heights = section[tops] - np.maximum(section[tops - sides], section[tops + sides])
    best = int(heights.max(1).argmax())
    top, side = int(tops[best, 0]), int(sides[np.argmax(heights[best] >= 0.9 * heights[best].max())])

    def flank(rise: Array) -> float:
        steep = np.maximum(rise - rise.max() / 2, 0) + 1e-12
        return float(steep @ (np.arange(len(rise)) + 0.5) / steep.sum())

    left, right = flank(slope[top - side : top][::-1]), flank(-slope[top : top + side])
    place = (top - middle + (right - left) / 2) / SAMPLES
    return _Crest(place, max(1.0, (left + right) / SAMPLES), max(0.0, float(heights[best].max())))


def row_extent(shows: Array, needed: float, height: int) -> tuple[int, int]:
    """The top and bottom, in a frame's `height` rows, of the stretch where `shows` (n,) most exceeds `needed`."""
    total = np.concatenate([[0], np.cumsum(shows - needed)])
    stop = int(np.argmax(total - np.minimum.accumulate(total)))
    top, bottom = int(np.argmin(total[: stop + 1])) / len(shows), stop / len(shows)
    return round(top * height) if top > END_TOLERANCE else 0, round(
        bottom * height
    ) if bottom < 1 - END_TOLERANCE else height


def straight_line(
    middle: float, slope: float, rows: tuple[int, int], shape: tuple[int, int], bright: bool
) -> Line | None:
    """The part inside a frame of a line that crosses its middle row at column `middle`; the width is not yet known."""
    along = np.arange(*rows)
    centres = middle + slope * (along - (shape[0] - 1) / 2)
    inside = (centres >= 0) & (centres <= shape[1] - 1)
    return Line(int(along[inside][0]), centres[inside].astype(np.float32), 1, bright) if inside.any() else None


def suppress_duplicates(lines: Iterable[Line | None]) -> list[Line]:
    """Fitted lines, without those that are a side lobe or a duplicate of a stronger one."""
    kept: list[Line] = []
    for line in sorted(filter(None, lines), key=lambda line: (line.confidence < 0.5, -line.features["height"])):
        if line.features["height"] > 0 and all(line.distance(each) > SIDE_LOBE_REACH * each.width + 1 for each in kept):
            kept.append(line)
    return kept
