"""The part of a frame that is picture, and not bars, perforations, frame lines or a sound track.

Whatever surrounds a picture is parted from it by a *rule*: a band of unexposed film, flat along its whole length, at
least as dark or as bright as the picture's extremes, and with a straight edge. A white sky or a dark corner has no
such edge, and a pillar or a scratch has picture on its far side too, so those stay picture.

Real margins are seldom flat, so they are also known by their perforations, or by being clear on both sides of a picture
that has frame lines. Only beside perforations is a mere step in tone taken for the place where two frames meet.
"""

from __future__ import annotations

import math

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
UNPRINTED_SHARE = 0.75  # of a margin's length; edge print may lie on the rest
DEEPEST_CUT = 0.05  # of the width: between a perforation's inner edge and the picture's, either way
NARROWEST_CLEAR_MARGIN = 0.04  # of the width
WIDEST_TRACK = 0.12
LEAST_STEP = 2.5  # slacks, between the mean tones of two frames where they meet
ASPECTS = 1.2, 1.55  # of a picture that fills the film from one frame to the next

Tones = tuple[float, float, float]  # the darkest and the brightest of the picture, and the slack


def picture_area(proxy: Array) -> Box:
    """Of a float32 (h, w) proxy."""
    height, width = proxy.shape
    if min(height, width) < SHORTEST_RULE:
        return Box(0, 0, height, width)
    sides, tones = _sides(proxy)
    perforations = [side.perforations() for side in sides]
    left, right = map(_Margin.beside_picture, sides, perforations)
    if all(clear := [side.clear_margin() for side in sides]) and (area := _in_clear_film(proxy, clear, tones)):
        return area.cut_to(Box(0, left, height, width - right))
    top, bottom = _above_and_below(proxy[:, _spaced(left, width - right)], tones, bool(left and right))
    if any(perforations):
        top, bottom = _between_frames(proxy[:, left : width - right], top, bottom, tones[2])
    return Box(top, left, height - bottom, width - right)


def shows_perforations(proxy: Array) -> bool:
    return min(proxy.shape) >= SHORTEST_RULE and any(side.perforations() for side in _sides(proxy)[0])


def perforations_at_edge(proxy: Array, area: Box, contrast: float) -> list[Box]:
    """Around those that touch the area or cut into it, with room for them to jitter."""
    width, boxes = proxy.shape[1], []
    reach, step = math.ceil(EDGE_REACH * width), LEAST_STEP * SLACK * contrast
    for mirrored, depth in enumerate((area.left, width - area.right)):
        if depth < reach:
            continue
        start = depth - reach // 2 - 1
        lines = (proxy[:, ::-1] if mirrored else proxy)[:, start : depth + int(DEEPEST_CUT * width)]
        for top, bottom in _runs(np.abs(lines[:, 0] - _tone(lines[:, 0])) > step):
            if bottom - top >= PERFORATION_WIDTH * width:
                hole = np.abs(lines[top:bottom] - _tone(lines[top:bottom, 0])) <= step / 2
                end = max(depth, start + int(np.argmax(hole.mean(0) < 1 - UNPRINTED_SHARE)))
                left, right = (width - end, width) if mirrored else (0, end)
                boxes.append(Box(top, left, bottom, right).grown(reach))
    return boxes


def _sides(proxy: Array) -> tuple[list[_Margin], Tones]:
    """The left and the right."""
    height, width = proxy.shape
    columns = proxy[_spaced(0, height)].T
    middle = np.sort(columns[width // 4 : width - width // 4 : max(1, width // 64)], axis=None)
    low, high = float(middle[len(middle) // 50]), float(middle[-1 - len(middle) // 50])
    tones = low, high, SLACK * max(high - low, float(np.ptp(columns[:: max(1, width // 64)])) / 2)
    return [_Margin(lines, *tones) for lines in (columns, columns[::-1])], tones


def _in_clear_film(proxy: Array, clear: list[int], tones: Tones) -> Box | None:
    """A print's frame lines are of the other extreme than its margins, and cross the picture but not the track."""
    (height, width), (low, high, slack) = proxy.shape, tones
    rows = proxy[:, _spaced(width // 3, width - width // 3)]
    top, bottom = _above_and_below(rows, tones, False)
    tone = _tone(rows[top - 1])
    if not (top and bottom) or abs(tone - _tone(proxy[:, clear[0] - 1])) < (high - low) / 2:
        return None
    reach = math.ceil(EDGE_REACH * height)
    near = np.r_[max(0, top - reach) : top + reach, height - bottom - reach : height - max(0, bottom - reach)]
    crossed = (np.abs(proxy[near] - tone) <= 2 * slack).any(0)
    left, right = (
        depth + max((stop for _, stop in _runs(~marks[depth : depth + int(WIDEST_TRACK * width)])), default=0)
        for depth, marks in zip(clear, (crossed, crossed[::-1]), strict=True)
    )
    return Box(top, left, height - bottom, width - right) if crossed[left : width - right].all() else None


def _above_and_below(rows: Array, tones: Tones, between_margins: bool) -> tuple[int, int]:
    margins = [_Margin(lines, *tones) for lines in (rows, rows[::-1])]
    bars, lines = [margin.bar() for margin in margins], [margin.frame_line() for margin in margins]
    # Beyond a frame line lies the next frame's picture, so one alone could be a beam or a shadow.
    top, bottom = map(max, bars, lines) if all(lines) or between_margins else bars
    return top, bottom


def _between_frames(strip: Array, top: int, bottom: int, slack: float) -> tuple[int, int]:
    """A small gauge's frame line is thin, or missing. A horizon is a step too, but not one of two a frame apart."""
    height, width = strip.shape
    reach = max(1, round(EDGE_REACH * height / 2))
    rows = strip[:, _spaced(0, width)]
    above, below = (
        known or _step(lines[: int(DEEPEST_FRAME_LINE * height)], reach, slack)
        for known, lines in ((top, rows), (bottom, rows[::-1]))
    )
    fits = above and below and ASPECTS[0] <= width / (height - above - below) <= ASPECTS[1]
    return (above, below) if fits else (top, bottom)


def _step(lines: Array, reach: int, slack: float) -> int:
    """Where the tone changes most along nearly all of the lines' length: of a thin frame line, the inner edge."""
    change = lines[2 * reach :] - lines[: -2 * reach]
    mean = _share(change)
    steps = np.abs(mean) * (_share(change * np.sign(mean)[:, None] > 0) >= UNPRINTED_SHARE)
    if steps.max(initial=0) < LEAST_STEP * slack:
        return 0
    at = int(steps.argmax())
    back = (steps * (mean * mean[at] < 0))[at : at + 3 * reach]
    return at + reach + (int(back.argmax()) if back.max() >= LEAST_STEP * slack else 0)


def _spaced(start: int, stop: int) -> Array:
    return start + (2 * np.arange(SAMPLES) + 1) * (stop - start) // (2 * SAMPLES)


class _Margin:
    """The lines along one edge, from the outside in. Each method gives how many of them are not picture."""

    def __init__(self, lines: Array, low: float, high: float, slack: float) -> None:
        self._side, self._slack = len(lines), slack
        self._reach = max(1, round(EDGE_REACH * self._side))
        self._all, self._lines = lines, np.ascontiguousarray(lines[: int(DEEPEST * self._side)])
        self._low, self._high = low + slack, high - slack
        dark, bright = _share(self._lines <= self._low), _share(self._lines >= self._high)
        self._extreme, self._one_extreme = dark + bright, np.maximum(dark, bright)
        self._rules: list[tuple[int, int, float]] = []  # start, stop and tone
        if self._extreme.max(initial=0) >= FLAT_SHARE:
            flat = self._extreme >= FLAT_SHARE
            flat[flat] = _evenness(self._lines[flat], slack) >= FLAT_SHARE
            self._rules = [(start, stop, float(_tone(self._lines[stop - 1]))) for start, stop in _runs(flat)]

    def bar(self) -> int:
        return max((stop for start, stop in self._edged(0) if start <= self._reach // 2), default=0)

    def frame_line(self) -> int:
        edged = self._edged(NARROWEST_FRAME_LINE)
        return next((stop for start, stop in edged if start < DEEPEST_FRAME_LINE * self._side), 0)

    def beside_picture(self, perforations: int) -> int:
        depth = max(self.bar(), perforations)
        for start, stop in self._edged(NARROWEST_RULE):
            if stop > depth and self._is_film_edge(depth, start):
                depth = stop
        return depth

    def clear_margin(self) -> int:
        """Perforations hardly show in clear film, and the scanner's gate may lie outside it."""
        stops = (
            stop
            for start, stop in _runs(self._one_extreme >= UNPRINTED_SHARE)
            if start < DEEPEST_PERFORATION * self._side
            and start + NARROWEST_CLEAR_MARGIN * self._side <= stop < PERFORATION_AND_TRACK * self._side
        )
        return max(stops, default=0)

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

    def perforations(self) -> int:
        """They are known by their own shape: blocks of one flat tone, in film of another."""
        if self._extreme.max(initial=0) < UNPRINTED_SHARE:
            return 0
        span = max(2, round(PERFORATION_WIDTH * self._side))
        outside = np.flatnonzero(np.convolve(self._extreme < TWO_TONE_SHARE, np.ones(span), "same") >= span)
        lines = self._lines[: outside[0] if len(outside) else len(self._lines)]
        if len(lines) <= span:
            return 0
        outer = lines[: int(DEEPEST_PERFORATION * self._side) + span]
        darker, lighter = np.sort(outer)[:, [SAMPLES // 8, -1 - SAMPLES // 8], None].swapaxes(0, 1)  # not edge print
        holes = (outer > (darker + lighter) / 2) & (lighter - darker > LEAST_STEP * self._slack)
        found = np.flatnonzero(self._perforated(holes, span) >= UNPRINTED_SHARE)
        if not len(found):
            return 0
        middle = int(found[len(found) // 2]) + span // 2
        # Where the picture is too dark to have an edge, the last rule after plain holes ends them and their track.
        plain = self._perforated(outer > (lines.min() + lines.max()) / 2, span) >= FLAT_SHARE
        first = int(plain.argmax())
        last = min(len(lines), first + PERFORATION_AND_TRACK * self._side) if plain.any() else 0
        ends = [start + 1 for start, stop, _ in self._rules if first < start <= last and stop - start >= span // 3]
        return max([self._film_around(middle, holes[middle]), *ends])

    def _perforated(self, holes: Array, span: int) -> Array:
        """The share of each line that holes and film take. Both are tall and wide, as no stroke of a letter is."""
        solid = [kind[span:] & kind[:-span] & kind[span // 2 : span // 2 - span] for kind in (holes, ~holes)]
        tall = [(kind[:, 2:] & kind[:, 1:-1] & kind[:, :-2]).any(1) for kind in solid]
        return np.minimum(_share(solid[0] | solid[1]), self._extreme[span : len(holes)]) * (tall[0] & tall[1])

    def _film_around(self, line: int, lighter: Array) -> int:
        """Where the film around this line's tallest hole meets the picture, if both end straight and near there."""
        holes, film = sorted((lighter, ~lighter), key=np.count_nonzero)
        if not holes.any():
            return 0
        hole = slice(*max(_runs(holes), key=lambda run: run[1] - run[0]))
        ends = [self._straight_end(self._lines[line:, samples]) for samples in (hole, film)]
        return line + ends[1] if all(ends) and abs(ends[0] - ends[1]) <= DEEPEST_CUT * self._side else 0

    def _straight_end(self, lines: Array) -> int:
        """Where the first line's tone ends. 0 if it fades out, or is not an extreme."""
        tone = _tone(lines[0])
        share = (np.abs(lines - tone) <= 2 * self._slack).mean(1)
        end = int(np.argmax(share < TWO_TONE_SHARE))
        around = share[max(0, end - self._reach) : end + self._reach + 1]
        return end if around[0] - around[-1] >= TWO_TONE_SHARE and not self._low < tone < self._high else 0


def _tone(lines: Array) -> Array:
    return np.sort(lines)[..., lines.shape[-1] // 2]


def _evenness(lines: Array, slack: float) -> Array:
    return _share(np.abs(lines - _tone(lines)[:, None]) <= slack)


def _share(marks: Array) -> Array:
    return marks.astype(np.float32) @ np.full(SAMPLES, 1 / SAMPLES, np.float32)


def _runs(marks: Array) -> list[list[int]]:
    return np.flatnonzero(np.diff(marks, prepend=False, append=False)).reshape(-1, 2).tolist()
