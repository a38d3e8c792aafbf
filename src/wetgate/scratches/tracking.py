"""Tracks each line over the pictures around its own, and pools what they show into one confidence."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from math import exp, sqrt

from wetgate.findings.line import Line, same_scratch

REACH = 3  # pictures on each side
BRIDGED = (1, 1), (1, 2), (2, 1)  # pictures back and on, between which a missing line is filled in
MISSED_ODDS = -4.0  # log odds of a scratch on a picture where no line was found; fainter lines are forgotten
MOST_ODDS = 6.0  # log odds: no one picture counts for more
OWN_SHARE = 0.15  # of the pooled odds that is a line's own picture's: no more than another's, or a repair would blink
BETTER_SHARE = 0.75  # of the rest, that is the better side's: a scratch may begin or end here
SINGLE_FRAME_PENALTY = 3.5  # log odds that a line loses if it must stand on one picture alone
STATIC, MOVING = 0.3, 0.9  # pixels of the proxy by which a line's place in the scene varies: hardly, and clearly
STATIC_PENALTY, SHORT_PENALTY = 0.3, 3.5  # log odds lost by moving with the scene, and more by ending in the frame too
PANNED, STEADY = 4.0, 0.8  # a pan carries a line over so many pixels of the proxy, with this share of its moves one way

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
    return [_pooled(line, course, offsets) for line, course in zip(lines, courses, strict=True)]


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


def _carried(line: Line, course: dict[int, Line]) -> float:
    """From 0 to 1: how surely it crosses the frame, as a wire does in a pan, and does not just weave."""
    places = [0.0 if not offset else line.shift(course[offset]) for offset in sorted([0, *course])]
    steps = [abs(one - other) for one, other in pairwise(places)]
    travel = abs(places[-1] - places[0])
    steady = travel > STEADY * sum(steps)
    return steady * min(max(travel / (PANNED * line.features["step"]) - 1, 0), 1)


def _mean(values: Sequence[float]) -> float:
    return sum(values) / len(values)


def _pooled(line: Line, course: dict[int, Line], offsets: range) -> Line:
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
    penalty += _carried(line, course) * max(line.features["prior"], 0)
    confidence = 1 / (1 + exp(penalty - max(pooled, own - SINGLE_FRAME_PENALTY)))
    widths = sorted(each.width for each in (line, *course.values()))
    features = {**line.features, "stray": drift, "frames_seen": 1.0 + len(course)}
    return replace(line, width=widths[len(widths) // 2], confidence=confidence, features=features, course=course)
