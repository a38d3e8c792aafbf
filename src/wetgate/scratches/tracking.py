"""Tracks each line over the pictures around its own, and pools what they show into one confidence."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from math import exp, sqrt

from wetgate.findings.line import Line, paired, same_scratch

REACH = 3  # pictures on each side
BRIDGED = (1, 1), (1, 2), (2, 1)  # pictures back and on, between which a missing line is filled in
MISSED_ODDS = -4.0  # log odds of a scratch on a picture where no line was found; fainter lines are forgotten
MOST_ODDS = 6.0  # log odds: no one picture counts for more
OWN_SHARE = 0.15  # of the pooled odds that is a line's own picture's: no more than another's, or a repair would blink
BETTER_SHARE = 0.75  # of the rest, that is the better side's: a scratch may begin or end here
SINGLE_FRAME_PENALTY = 3.5  # log odds that a line loses if it must stand on one picture alone
STATIC, MOVING = 0.3, 0.9  # pixels of the proxy by which a line's place in the scene varies: hardly, and clearly
STATIC_PENALTY, SHORT_PENALTY = 0.3, 3.5  # log odds lost by moving with the scene, and more by ending in the frame too
PANNED, STEADY = 7.0, 0.8  # a pan carries a line over so many pixels of the proxy, with this share of its moves one way
PARALLAX, CARRIED_PENALTY = 0.1, 4.0  # the share of a pan by which a line's own move may differ; the log odds it loses

Detections = tuple[list[Line], int]  # the lines on one picture, and its width


def decide(detections: Sequence[Detections], place: int) -> list[Line]:
    lines = [*detections[place][0], *_missed(detections, place)]
    courses: list[dict[int, Line]] = [{} for _ in lines]
    for others in (range(place - 1, -1, -1), range(place + 1, len(detections))):
        latest = list(lines)
        for other in others:
            seen, width = detections[other]
            for here, there in same_scratch(latest, seen, width).items():
                latest[here] = courses[here][other - place] = seen[there]
    offsets = range(-place, len(detections) - place)
    carried = _carried(lines, detections, place)
    for offset in (-1, 1):  # nor may it borrow the odds of a wire that passes it
        beside = {at: course[offset] for at, course in enumerate(courses) if offset in course}
        for at, share in zip(beside, _carried([*beside.values()], detections, place + offset), strict=True):
            carried[at] = max(carried[at], share)
    return [_pooled(*each, offsets) for each in zip(lines, courses, carried, strict=True)]


def _missed(detections: Sequence[Detections], place: int) -> list[Line]:
    """Lines that pictures on both sides show and this one does not, placed between them. A repair must not blink."""
    (own, width), missed = detections[place], list[Line]()
    for back, on in BRIDGED:
        if place - back < 0 or place + on >= len(detections):
            continue
        (before, _), (after, _) = detections[place - back], detections[place + on]
        lost, between = _unmatched(before, [*own, *missed], width), []
        for first, second in same_scratch(lost, after, 2 * width).items():
            earlier, later = lost[first], after[second]
            top, bottom = max(earlier.top, later.top), min(earlier.bottom, later.bottom)
            one, other = (line.centres[top - line.top : bottom - line.top] for line in (earlier, later))
            features = {**earlier.features, "odds": MISSED_ODDS / 2}
            between.append(
                replace(earlier, top=top, centres=(on * one + back * other) / (back + on), features=features)
            )
        missed += _unmatched(between, [*own, *missed], width)
    return missed


def _unmatched(lines: Sequence[Line], others: Sequence[Line], width: int) -> list[Line]:
    matched = same_scratch(lines, others, width)
    return [line for index, line in enumerate(lines) if index not in matched]


def _drift(course: dict[int, Line]) -> float:
    """The deviation, in pixels, of a line's place over the pictures that show it: against the scene beside it, or
    against the whole frame if that is less, as it is for a door frame behind someone who walks past."""
    beside, whole = [0.0], [0.0]
    for offset in sorted(course):
        if offset - 1 in course:
            line = course[offset]
            shift = line.shift(course[offset - 1])
            beside.append(beside[-1] + shift - line.features["scene_shift"])
            whole.append(whole[-1] + shift - line.features["camera_shift"])
    return sqrt(max(min(_mean([place**2 for place in each]) - _mean(each) ** 2 for each in (beside, whole)), 0))


def _carried(lines: Sequence[Line], detections: Sequence[Detections], place: int) -> list[float]:
    """From 0 to 1 for each line: how surely a pan carries it across the frame, as it does a wire."""
    pans = [seen[0].features["camera_shift"] if seen else 0.0 for seen, _ in detections[1:]]
    places, step = [0.0, *accumulate(pans)], lines[0].features["step"] if lines else 1
    if not lines or abs(places[-1]) <= max(PANNED * step, STEADY * sum(map(abs, pans))):
        return [0.0] * len(lines)
    shifts = ((seen, places[place] - each) for (seen, _), each in zip(detections, places, strict=True))
    pairs = [
        paired(lines, seen, shift, step + PARALLAX * abs(shift))
        for seen, shift in shifts
        if abs(shift) > PANNED * step / 2
    ]
    return [max(0, 2 * sum(at in each for each in pairs) / max(len(pairs), 2) - 1) for at in range(len(lines))]


def _mean(values: Sequence[float]) -> float:
    return sum(values) / len(values)


def _pooled(line: Line, course: dict[int, Line], carried: float, offsets: range) -> Line:
    own = line.features["odds"]
    odds = {
        offset: course[offset].features["odds"] if offset in course else MISSED_ODDS for offset in offsets if offset
    }
    usual = _mean(list(odds.values()) or [own])  # stands in for pictures beyond the shot
    sides = [_mean([odds.get(sign * gap, usual) for gap in range(1, REACH + 1)]) for sign in (-1, 1)]
    pooled = OWN_SHARE * own + (1 - OWN_SHARE) * (BETTER_SHARE * max(sides) + (1 - BETTER_SHARE) * min(sides))
    drift, length = _drift({0: line, **course}), line.features["length"]
    static = min(max((MOVING - drift / line.features["step"]) / (MOVING - STATIC), 0), 1, len(course) / REACH)
    penalty = static * (STATIC_PENALTY + SHORT_PENALTY * (1 - length))
    penalty += carried * (CARRIED_PENALTY + max(line.features["prior"], 0))
    confidence = 1 / (1 + exp(penalty - max(pooled, own - SINGLE_FRAME_PENALTY)))
    widths = sorted(each.width for each in (line, *course.values()))
    features = {**line.features, "stray": drift, "frames_seen": 1.0 + len(course)}
    return replace(line, width=widths[len(widths) // 2], confidence=confidence, features=features, course=course)
