"""The part of a frame that is picture, and not bars, perforations, frame lines or a sound track.

Whatever surrounds a picture is parted from it by a *rule*: a band of unexposed film, flat along its whole length, at
least as dark or as bright as the picture's extremes, and with a straight edge. A white sky or a dark corner has no
such edge, and a pillar or a scratch has picture on its far side too, so those stay picture.
"""

from __future__ import annotations

import numpy as np

from wetgate.array import Array
from wetgate.image.box import Box

SAMPLES = 48  # along each line
SHORTEST_RULE = 8  # pixels: any shorter line is flat
SLACK = 0.06  # of the range of tones: what still counts as the same tone
FLAT_SHARE = 0.9  # of a rule's length; dirt may lie on the rest
DEEPEST = 0.36  # of the side: how far in a rule is sought
DEEPEST_FRAME_LINE = 0.2
NARROWEST_RULE = 0.008  # of the width: more than any scratch
NARROWEST_FRAME_LINE = 0.004  # of the height
EDGE_REACH = 0.012  # of the side: the picture starts within this of its rule
EDGE_SHARE = 0.5  # of the rule's length, along which the picture must stand out from it
TWO_TONE_SHARE = 0.6  # of a line across perforations or a variable-area track; the rest is their soft edges
PERFORATION_WIDTH = 0.02  # of the width, at least
DEEPEST_PERFORATION = 0.12
PERFORATION_AND_TRACK = 0.22  # of the width, at most, for the two side by side


def picture_area(proxy: Array) -> Box:
    """Of a float32 (h, w) proxy."""
    height, width = proxy.shape
    if min(height, width) < SHORTEST_RULE:
        return Box(0, 0, height, width)
    columns = proxy[_spaced(0, height)].T
    middle = np.sort(columns[width // 4 : width - width // 4 : max(1, width // 64)], axis=None)
    low, high = float(middle[len(middle) // 50]), float(middle[-1 - len(middle) // 50])
    tones = low, high, SLACK * max(high - low, float(np.ptp(columns[:: max(1, width // 64)])) / 2)
    left, right = (_Margin(lines, *tones).beside_picture() for lines in (columns, columns[::-1]))
    rows = proxy[:, _spaced(left, width - right)]
    margins = [_Margin(lines, *tones) for lines in (rows, rows[::-1])]
    bars, lines = [margin.bar() for margin in margins], [margin.frame_line() for margin in margins]
    # Beyond a frame line lies the next frame's picture, so one alone could be a beam or a shadow.
    top, bottom = map(max, bars, lines) if all(lines) or (left and right) else bars
    return Box(top, left, height - bottom, width - right)


def _spaced(start: int, stop: int) -> Array:
    return start + (2 * np.arange(SAMPLES) + 1) * (stop - start) // (2 * SAMPLES)


class _Margin:
    """The lines along one edge, from the outside in. Each method gives how many of them are not picture."""

    def __init__(self, lines: Array, low: float, high: float, slack: float) -> None:
        self._side, self._slack = len(lines), slack
        self._reach = max(1, round(EDGE_REACH * self._side))
        self._all, self._lines = lines, np.ascontiguousarray(lines[: int(DEEPEST * self._side)])
        self._middle = (low + high) / 2
        self._extreme = _share((self._lines <= low + slack) | (self._lines >= high - slack))
        self._rules: list[tuple[int, int, float]] = []  # start, stop and tone
        if self._extreme.max(initial=0) >= FLAT_SHARE:
            tone = np.sort(self._lines)[:, SAMPLES // 2]
            even = _share(np.abs(self._lines - tone[:, None]) <= slack) >= FLAT_SHARE
            flat = even & (self._extreme >= FLAT_SHARE)
            self._rules = [(start, stop, float(tone[stop - 1])) for start, stop in _runs(flat)]

    def bar(self) -> int:
        return max((stop for start, stop in self._edged(0) if start <= self._reach // 2), default=0)

    def frame_line(self) -> int:
        edged = self._edged(NARROWEST_FRAME_LINE)
        return next((stop for start, stop in edged if start < DEEPEST_FRAME_LINE * self._side), 0)

    def beside_picture(self) -> int:
        if not self._rules:
            return 0
        depth = max(self.bar(), self._perforations())
        for start, stop in self._edged(NARROWEST_RULE):
            if stop > depth and self._is_film_edge(depth, start):
                depth = stop
        return depth

    def _edged(self, narrowest: float) -> list[tuple[int, int]]:
        def stands_out(stop: int, tone: float) -> bool:
            beyond = self._all[stop + self._reach - 1 : stop + 2 * self._reach : self._reach]
            return bool(_share(np.abs(beyond - tone) > 1.5 * self._slack).min() >= EDGE_SHARE)

        wide = (rule for rule in self._rules if rule[1] - rule[0] >= narrowest * self._side)
        return [(start, stop) for start, stop, tone in wide if stop < len(self._lines) and stands_out(stop, tone)]

    def _is_film_edge(self, start: int, stop: int) -> bool:
        """Whether these lines are two-toned, or a variable-density track: rough along its length, even across."""
        lines = self._lines[start:stop][self._extreme[start:stop] < TWO_TONE_SHARE]
        if len(lines) <= max(self._reach, (stop - start) // 5):
            return True
        along = np.abs(np.diff(lines)).mean()
        across = np.median(np.abs(lines[len(lines) // 4] - lines[-1 - len(lines) // 4]))
        return bool(len(lines) > 2 * self._reach and along > self._slack and across < along / 4)

    def _perforations(self) -> int:
        """They, and a track beside them, are known by their own shape where the picture is too dark to have an edge."""
        span = max(2, round(PERFORATION_WIDTH * self._side))
        outside = np.flatnonzero(np.convolve(self._extreme < TWO_TONE_SHARE, np.ones(span), "same") >= span)
        lines = self._lines[: outside[0] if len(outside) else len(self._lines)]
        holes = lines > (lines.min(initial=self._middle) + lines.max(initial=self._middle)) / 2
        # Clear or dark, a hole and the film between holes are both tall and wide, as no stroke of a title's letters is.
        solid = [kind[span:] & kind[:-span] & kind[span // 2 : span // 2 - span] for kind in (holes, ~holes)]
        tall = [(kind[:, 2:] & kind[:, 1:-1] & kind[:, :-2]).any(1) for kind in solid]
        steady = (_share(solid[0] | solid[1]) >= FLAT_SHARE) & (self._extreme[span : len(lines)] >= FLAT_SHARE)
        found = np.flatnonzero((steady & tall[0] & tall[1])[: int(DEEPEST_PERFORATION * self._side)])
        if not len(found):
            return 0
        last = min(len(lines), found[0] + PERFORATION_AND_TRACK * self._side)
        ends = [start for start, stop, _ in self._rules if found[0] < start <= last and stop - start >= span // 3]
        return ends[-1] + 1 if ends else 0


def _share(marks: Array) -> Array:
    return marks.astype(np.float32) @ np.full(SAMPLES, 1 / SAMPLES, np.float32)


def _runs(marks: Array) -> list[list[int]]:
    return np.flatnonzero(np.diff(marks, prepend=False, append=False)).reshape(-1, 2).tolist()
