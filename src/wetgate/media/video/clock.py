"""Closes up the jumps in an MPEG stream's clock, where recordings were joined, and starts it from zero."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wetgate.array import Array
from wetgate.media.video.packets import Packets, counted_on

LONGEST_PAUSE = 10.0  # seconds, as in FFmpeg: a longer step is a jump
SOUND_OVERLAP = 0.1  # seconds of sound that may go at a join, as encoders pad both ends; for more, the picture waits


class Shifts(NamedTuple):
    """What to add to a stream's times."""

    places: Array  # of the packets at which its clock starts anew, from 0
    seconds: Array

    def at(self, places: Array | int) -> Array:
        return self.seconds[np.searchsorted(self.places, places, "right") - 1]

    def applied(self, packets: Packets) -> Packets:
        places = np.arange(len(packets))
        pts, dts = packets.pts + self.at(places), packets.dts + self.at(places)
        for shift in self.seconds if (np.abs(pts - dts) > LONGEST_PAUSE).any() else ():  # pts may jump before dts
            other = packets.pts + shift
            pts = np.where((np.abs(pts - dts) > LONGEST_PAUSE) & (np.abs(other - dts) < LONGEST_PAUSE), other, pts)
        return replace(packets, pts=pts, dts=dts)


def shifts(streams: Mapping[int, Packets], picture: int, sounds: list[int], period: float) -> dict[int, Shifts]:
    """For each stream, by its index. `period` is a frame's length in seconds."""
    video = streams[picture]
    starts = {index: _starts(each.dts) for index, each in streams.items()}
    if sounds and all(len(starts[index]) == 1 for index in sounds):  # a still, under sound that runs on
        starts[picture] = _starts(video.dts, math.inf)
    runs = {index: _runs_of(streams[index], starts[index], video, starts[picture]) for index in streams}
    dts = counted_on(video.dts, period)
    pts = np.where(np.abs(video.pts - dts) < LONGEST_PAUSE, video.pts, np.nan)
    earliest, latest = (each.reduceat(pts, starts[picture]) for each in (np.fmin, np.fmax))
    firsts = (each.pts[: (*starts[index], None)[1]] for index, each in streams.items() if index in (picture, *sounds))
    seconds = [-np.nan_to_num(np.fmin.reduce(np.concatenate([*firsts])))]
    for run, place in enumerate(starts[picture][1:], 1):
        jump = dts[place - 1] + period - dts[place]
        if video.key[place]:
            jump = np.fmax(jump, latest[run - 1] + period - earliest[run])
        joins = ((streams[index], at) for index in sounds for at in starts[index][1:][runs[index][1:] == run][:1])
        overlap = max((np.nan_to_num(each.ends[at - 1] - each.pts[at] - jump) for each, at in joins), default=0)
        seconds.append(seconds[-1] + jump + period * math.ceil(max(0, overlap - SOUND_OVERLAP) / period))
    runs[picture] = np.arange(len(seconds))
    return {index: Shifts(starts[index], np.array(seconds)[runs[index]]) for index in streams}


def _starts(dts: Array, longest: float = LONGEST_PAUSE) -> Array:
    known = np.flatnonzero(~np.isnan(dts))
    steps = np.diff(dts[known])
    return np.append(0, known[1:][(steps < 0) | (steps > longest)])


def _runs_of(other: Packets, starts: Array, video: Packets, video_starts: Array) -> Array:
    """The picture's run for each of another stream's. Sound may lie a little before its picture in the file."""
    edges, positions = counted_on(video.position, 0)[video_starts], counted_on(other.position, 0)[starts]
    within = np.maximum(np.searchsorted(edges, positions, "right") - 1, 0)
    after = np.minimum(within + 1, len(edges) - 1)
    nearer = edges[after] - positions < positions - edges[within]
    in_step = np.abs(other.dts[starts] - video.dts[video_starts[after]]) < LONGEST_PAUSE
    return np.where(nearer & in_step & (starts > 0), after, within)
