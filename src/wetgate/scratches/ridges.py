"""The default scratch detector: strip projections, a network that judges each line, and pooling over frames.

As in Joyeux's paper, a scratch is a ridge that holds down the strips and persists along a smooth track. In place
of its rules, a network weighs a line's profile, where it ends, and how it moves against the scene and the gate.
No one of these decides: a scanner's weave moves scratch and picture together.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wetgate.models import shipped
from wetgate.repair import Array
from wetgate.scratches.band import bands, shows_through
from wetgate.scratches.candidates import candidates
from wetgate.scratches.line import Detector, Line, same_scratch
from wetgate.scratches.strips import STRIPS, Strips
from wetgate.timeline.scene import Scene

REACH = 3  # pictures on each side
UNSEEN = -4.0  # log odds of a scratch on a picture where no line was found; fainter lines are forgotten
SUREST = 6.0  # log odds: no one picture counts for more
OWN_SHARE = 0.3  # of the pooled odds that is a line's own picture's
ALONE = 3.5  # log odds that a line loses if it must stand on one picture alone
CAUTION = 0.5  # log odds asked of every line: erasing a rope is worse than leaving a scratch
RIDING, STRAYING = 0.3, 0.9  # pixels of the sketch by which a line's place in the scene varies: hardly, and clearly
RIDES, RIDES_AND_ENDS = 0.1, 4.0  # log odds lost by riding with the scene, and more by ending within the frame too
STRAYS = 0.8  # log odds won by a long line that does not ride
SPANS = 3.2  # log odds won by a stark, sheer line that runs from top to bottom, as picture all but never does
WHOLE_HEIGHT, STARK, SHEER = (0.85, 0.97), (14, 20), (0.3, 0.5)  # the ranges over which each comes to hold
PRESENT = 0.35  # chance from which a strip is taken to be scratched
LEAST_ROWS = 48  # of the sketch: in fewer, grain alone makes lines
LEAST_STRIPS = 6
RIM = 2.5  # pixels of the sketch: a line this near the side of the picture is the gate's own edge

Sighting = tuple[list[Line], int]  # the lines on one picture, and its width


def observe(scene: Scene) -> Sighting:
    if scene.sketch.shape[0] < LEAST_ROWS:
        return [], scene.frame.width
    strips, lines = Strips.of(scene), list[Line]()
    tracks, scores = candidates(strips, scene.sketch.shape[0])
    if not len(tracks):
        return [], scene.frame.width
    planes = bands(strips, tracks)
    said = shipped("scratch")(planes)
    lengths = (said[:, 1] > np.log(PRESENT / (1 - PRESENT))).mean(1)
    signs = zip((lengths, scores, shows_through(planes)), np.array([WHOLE_HEIGHT, STARK, SHEER]), strict=True)
    said[:, 0] += SPANS * np.prod([np.interp(sign, span, (0, 1)) for sign, span in signs], 0)[:, None]
    earlier = bool(scene.neighbours) and scene.neighbours[0].offset < 0
    across = scene.sketch.step * strips.motions[0][..., 0] if earlier else np.zeros_like(strips.luma)
    for track, score, its in sorted(zip(tracks, scores.tolist(), said, strict=True), key=lambda each: -each[2][0, 0]):
        line = _line(scene, across, track, score, its) if its[0, 0] > UNSEEN else None
        if line and not any(
            line.box.grown(2).meets(other.box) and line.distance(other) < other.width for other in lines
        ):
            lines.append(line)
    return lines, scene.frame.width


def _line(scene: Scene, across: Array, track: Array, score: float, said: Array) -> Line | None:
    """`said` is the network's, for each strip: the whole line's odds, its own, its offset, log width, brightness.

    `across` is how far to the right each point of the strips lay on the picture before, in the frame's pixels.
    """
    height, step = scene.frame.height, scene.sketch.step
    presence = 1 / (1 + np.exp(-np.clip(said[1], -20, 20)))
    shown = np.flatnonzero(presence > PRESENT)
    if len(shown) < LEAST_STRIPS:
        return None
    top, bottom = int(shown[0]) * height // STRIPS, -(-(int(shown[-1]) + 1) * height // STRIPS)
    middles = (np.arange(STRIPS) + 0.5) * height / STRIPS - 0.5
    curve = np.polyfit(middles[shown], (track + said[2])[shown], 2, w=presence[shown])
    centres = ((np.polyval(curve, np.arange(top, bottom)) + 0.5) * step - 0.5).astype(np.float32)
    area, middle = scene.picture.area, float(np.median(centres))
    if not area.left + RIM * step < middle < area.right - 1 - RIM * step:
        return None
    width, bright = step * float(np.exp(said[3, shown].mean())), bool(said[4, shown].mean() > 0)
    features = {"odds": min(float(said[0, 0]), SUREST), "ridge": score, "length": len(shown) / STRIPS, "width": width}
    beside = across[shown, np.clip(track[shown], 0, across.shape[1] - 1).astype(int)]
    features |= {"scene_shift": float(beside.mean()), "camera_shift": float(np.median(across[::4, ::32])), "step": step}
    return Line(top, centres, width, bright, features=features)


def decide(sightings: Sequence[Sighting], place: int) -> list[Line]:
    lines = [*sightings[place][0], *_missed(sightings, place)]
    courses: list[dict[int, Line]] = [{} for _ in lines]
    for direction, others in ((-1, range(place - 1, -1, -1)), (1, range(place + 1, len(sightings)))):
        latest = list(lines)
        for other in others:
            seen, width = sightings[other]
            for here, there in same_scratch(latest, seen, width).items():
                latest[here] = courses[here][direction * abs(other - place)] = seen[there]
    offsets = range(-place, len(sightings) - place)
    return [_pooled(line, course, offsets) for line, course in zip(lines, courses, strict=True)]


def _missed(sightings: Sequence[Sighting], place: int) -> list[Line]:
    """Lines that both neighbours show and this picture does not, midway between them. A repair must not flicker."""
    if not 0 < place < len(sightings) - 1:
        return []
    (before, width), (own, _), (after, _) = sightings[place - 1 : place + 2]
    found, missed = same_scratch(before, own, width), []
    for first, second in same_scratch(before, after, 2 * width).items():
        earlier, later = before[first], after[second]
        if first not in found:
            top, bottom = max(earlier.top, later.top), min(earlier.bottom, later.bottom)
            centres = np.mean([line.centres[top - line.top : bottom - line.top] for line in (earlier, later)], 0)
            missed.append(replace(earlier, top=top, centres=centres, features={**earlier.features, "odds": UNSEEN / 2}))
    shown = same_scratch(missed, own, width)
    return [line for index, line in enumerate(missed) if index not in shown]


def _stray(course: dict[int, Line]) -> float:
    """The deviation, in pixels, of a line's place over the pictures that show it: against the scene beside it, or
    against the whole frame if that is less, as it is for a door frame behind someone who walks past."""
    steps = [(0.0, 0.0)] + [
        (gaps.mean() - line.features["scene_shift"], gaps.mean() - line.features["camera_shift"])
        for offset, line in sorted(course.items())
        if offset - 1 in course and len(gaps := line.gaps(course[offset - 1]))
    ]
    return float(np.cumsum(steps, 0).std(0).min())


def _pooled(line: Line, course: dict[int, Line], offsets: range) -> Line:
    """A scratch may begin or end here, so the better side counts for more."""
    own = line.features["odds"]
    odds = {offset: course[offset].features["odds"] if offset in course else UNSEEN for offset in offsets}
    sides = [np.mean(side) for sign in (-1, 1) if (side := [odds[each] for each in offsets if each * sign > 0])]
    pooled = OWN_SHARE * own + (1 - OWN_SHARE) * (0.7 * max(sides) + 0.3 * min(sides)) if sides else own
    stray, length = _stray({0: line, **course}), line.features["length"]
    limits = np.multiply((RIDING, STRAYING), line.features["step"])
    worths = -(RIDES + RIDES_AND_ENDS * (1 - length)), STRAYS * (2 * length - 1)
    motion = np.interp(stray, limits, worths) * min(len(course) / REACH, 1)
    confidence = 1 / (1 + np.exp(CAUTION - motion - max(pooled, own - ALONE)))
    width = float(np.median([each.width for each in (line, *course.values())]))
    features = {**line.features, "stray": stray, "frames_seen": 1.0 + len(course)}
    return replace(line, width=width, confidence=float(confidence), features=features, course=course)


DETECTOR = Detector(observe, decide, REACH)
