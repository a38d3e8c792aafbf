"""Which packet of a video holds each frame, when the frame is shown, and which frames are lost."""

from __future__ import annotations

from collections import deque
from dataclasses import replace
from fractions import Fraction

import numpy as np
from av.container import InputContainer
from av.format import Flags
from av.video.stream import VideoStream

from wetgate.array import Array
from wetgate.media.video import clock, losses
from wetgate.media.video.losses import MARK_LEAD, Evidence, lost_times, moments
from wetgate.media.video.lost_sound import lost_sound
from wetgate.media.video.packets import Packets, as_fraction, counted_on
from wetgate.media.video.truncation import Condition, format_of

USUAL_RATE = Fraction(24)
DEEPEST_REORDERING = 16  # frames, in H.264


class FrameIndex:
    """A *place* counts the picture's packets in the order of the file, and a *number* its frames as they are shown.

    Where the packets' times do not give the order of showing, a group of pictures has the numbers of its packets, and
    they are dealt out as the decoder gives its pictures. With `format_1`, the numbers are those that a record of that
    format knows: nothing is made up for a lost frame, and such a video is one group.
    """

    def __init__(
        self,
        container: InputContainer,
        stream: VideoStream,
        streams: dict[int, Packets],
        condition: Condition,
        *,
        format_1: bool,
    ) -> None:
        kind, raw, broken = format_of(container), streams[stream.index], np.array(condition.broken, float)
        if not format_1:
            partial = losses.ends_within_packet(kind, raw, container.size or 0)
            raw = replace(losses.without_false_times(kind, raw, broken), corrupt=np.append(raw.corrupt[:-1], partial))
            streams = streams | {stream.index: raw}
        self.packets = raw  # with the file's own times, to seek by
        coded = stream.codec_context.framerate if np.isnan(raw.pts).any() else None  # a guess from few times is low
        self.rate = as_fraction(coded or stream.guessed_rate or stream.average_rate) or USUAL_RATE
        self.tick = as_fraction(stream.time_base) or 1 / self.rate
        self.shifts: dict[int, clock.Shifts] = {}
        self.notes: list[str] = []
        self.damage: list[str] = []
        self._format_1, period = format_1, float(1 / self.rate)
        places = np.flatnonzero(~raw.hidden & (format_1 | ~raw.uncoded))
        reorders, is_avi = stream.codec_context.has_b_frames, kind == "avi"
        # AVI stores no times: FFmpeg numbers its packets, which is not the order of showing if there are B-frames.
        self._timed = _distinct(raw.pts[places]) and not (is_avi and reorders)
        # Where a chunk is broken, a late start or a long hole is a loss, and no jump of the clock.
        if Flags.ts_discont in Flags(container.format.flags) and not (self._timed and (format_1 or broken.size)):
            sounds = [each.index for each in container.streams.audio if each.index in streams]
            self.shifts = clock.shifts(streams, stream.index, sounds, period)
            streams = {index: self.shifts[index].applied(each) for index, each in streams.items()}
        picture = streams[stream.index]
        if _distinct(picture.pts[places]) and not (is_avi and reorders):
            times = picture.pts[places]
            # Times that rise through the file may only be a count of the packets, as with H.264 in MXF.
            self._timed = self._timed if format_1 else not (reorders and (np.diff(times) > 0).all())
        else:
            self._timed = False
            times = _by_decoding_times(picture, places, period, stream.codec_context.reorder_depth if is_avi else None)
        order = np.argsort(times, kind="stable") if self._timed else np.arange(len(times))
        times, places = np.sort(times), places[order]
        self.corrupt, self.spoilt = raw.corrupt.copy(), np.zeros(len(raw), bool)
        self.keys = np.union1d([0], np.flatnonzero(raw.key & (self._timed or not format_1)))
        lost, breaks = np.zeros(0), np.zeros(0, int)
        self.lost_sound: list[str] = []
        if format_1:  # which knew a damaged packet by its time
            for place in np.flatnonzero(raw.corrupt):
                self.corrupt[place:] |= raw.pts[place:] == raw.pts[place]
        else:
            cut = condition.cut or losses.ends_abruptly(kind, raw, streams, container.size or 0)
            step = _usual_step(times, period)
            evidence = Evidence(container, stream, streams, step, cut, broken, condition.fragmented)
            times, lost, breaks = self._account(evidence, times, places)
        self._ticks = _rising(np.rint(np.sort(np.append(times, lost)) / float(self.tick)).astype(np.int64))
        self._numbers = np.full(len(raw), -1)  # by place
        self._numbers[places] = np.arange(len(times)) + np.searchsorted(np.sort(lost), times)
        self._places = np.full(len(self._ticks), -1)  # by number
        self._places[self._numbers[places]] = places
        self._key_numbers = np.maximum.accumulate(self._numbers[self.keys])
        steady = self._ticks[0] + np.arange(len(self._ticks)) / float(self.rate * self.tick)
        self.steady = bool(np.abs(self._ticks - steady).max() <= 1)
        self.doubtful = np.zeros(len(self._ticks), bool)  # by number: it may hold another frame's picture
        guessed = not self._timed or (kind == "mxf" and condition.cut)  # FFmpeg guesses times if it has no index
        for place in breaks:
            self.spoilt[self.dependents(place)] = True
            if guessed and reorders:
                self.doubtful[self._reordered_around(place, stream.codec_context.reorder_depth)] = True

    def _reordered_around(self, place: int, depth: int) -> Array:
        """The numbers that a packet lost before this one may have had, and those after them in its group."""
        after = int(np.searchsorted(self.keys, place))
        sure = self.keys[after - 1] + 1 if after and place < len(self.packets) else 0  # a key frame keeps its number
        first = max(place - depth, sure)
        end = self.keys[after] if after < len(self.keys) else len(self.packets)
        shown_before = np.append(0, np.cumsum(self._numbers >= 0))
        return np.flatnonzero(self._places >= 0)[shown_before[first] : shown_before[end]]

    def _account(self, evidence: Evidence, times: Array, places: Array) -> tuple[Array, Array, Array]:
        """The true times of the frames that were found, those of the lost ones, and the breaks that lost them."""
        picture, step, skipped = evidence.picture, evidence.step, evidence.skipped()
        times = times + step * np.cumsum(skipped)[places] - evidence.delay()
        breaks, stated = np.union1d(evidence.breaks(), np.flatnonzero(skipped)), evidence.stated()
        ends_early = len(picture) in breaks
        lost, beyond = lost_times(times, places, breaks, stated, step)
        joins = {index: each.places for index, each in self.shifts.items()}
        jumps = joins.get(evidence.stream.index, np.zeros(1, int))[1:]
        for place in np.union1d(jumps, np.flatnonzero(evidence.splices()) + 1) if self.shifts else ():
            marks = self.corrupt[max(0, place - MARK_LEAD) : place + 1]
            if picture.key[place]:
                marks[:] = False  # the demuxer takes a join for damage
            elif marks.any():
                self.damage.append(f"A part of unknown length is lost {moments(picture.dts[[place]])}.")
                breaks = np.append(breaks, place)
        if jumps.size:
            self.notes.append(f"The video's clock jumps {moments(picture.dts[jumps])}; its parts were joined up.")
        if self.shifts and (pauses := picture.dts[:-1][evidence.splices()]).size:
            self.notes.append(f"The video has no frames for over a second {moments(pauses)}; the last one is held.")
        if evidence.kind == "mpegts":  # FFmpeg's parser gives the mark to the packet before
            self.corrupt = np.append(False, self.corrupt[:-1])
        if 0 in breaks and stated.start is None and times[0] > step / 2:
            self.damage.append("The video is damaged before its first frame, and does not say when it started.")
        if beyond:
            self.damage.append(f"By its own times the video lacks {beyond} more frames, too many to stand in for.")
        elif ends_early and not stated.complete:
            self.damage.append("The video is cut short, and does not say how long it was.")
        self.lost_sound = list(lost_sound(evidence, float(lost.min(initial=times[0])), joins))
        return times, lost, breaks if lost.size or self.damage else breaks[:0]

    def __len__(self) -> int:
        return len(self._ticks)

    def time(self, number: int) -> Fraction:
        """In seconds. Where the times are a steady rate rounded to the container's clock, the rounding is undone."""
        if self.steady:
            return int(self._ticks[0]) * self.tick + number / self.rate
        return int(self._ticks[number]) * self.tick

    def is_lost(self, number: int) -> bool:
        return bool(self._places[number] < 0)

    def key_for(self, number: int) -> int:
        """Which of `keys` to decode from. Without times, a group's first pictures may need the group before."""
        return max(0, int(np.searchsorted(self._key_numbers, number, "right")) - 1 - (not self._timed))

    def leads(self, place: int) -> bool:
        """Whether the packet is shown before its key frame. The frames after that are not built on it."""
        key = self.keys[np.searchsorted(self.keys, place, "right") - 1]
        return bool(0 <= self._numbers[place] < self._numbers[key])

    def dependents(self, place: int) -> Array:
        """The places of the packets from this one on that cannot be trusted if the one before it is bad."""
        if self._format_1:
            return np.zeros(0, int)
        after = int(np.searchsorted(self.keys, place))
        key, end = (int(self.keys[at]) if at < len(self.keys) else len(self.packets) for at in (after, after + 1))
        numbers = self._numbers[key:end]
        return np.append(np.arange(place, key), key + np.flatnonzero(numbers < numbers[:1]))

    def numbering(self) -> Numbering:
        return Numbering(self._numbers, None if self._timed else self.keys, self._format_1, self.doubtful.copy())


class Numbering:
    """Of the pictures that one decoder gives."""

    def __init__(self, numbers: Array, keys: Array | None, format_1: bool, doubtful: Array) -> None:
        self._numbers, self._keys, self._format_1, self.doubtful = numbers, keys, format_1, doubtful
        self._left: dict[int, deque[int]] = {}

    def take(self, place: int) -> int:
        """For the picture that came from this packet, or -1 if it is not shown."""
        if self._keys is None:
            return int(self._numbers[place])
        left = self._group(place)
        return left.popleft() if left else -1

    def skip(self, place: int) -> None:
        """This packet gives no picture. Which of its group's numbers it had is a guess, if they are dealt out."""
        if self._keys is not None and (left := self._group(place)):
            own = int(self._numbers[place])
            left.remove(own if own in left and not self._format_1 else left[0])
            if not self._format_1:
                self.doubtful[[each for each in left if each not in self._numbers[self._keys]]] = True

    def _group(self, place: int) -> deque[int]:
        assert self._keys is not None
        group = int(np.searchsorted(self._keys, place, "right")) - 1
        if group not in self._left:
            numbers = self._numbers[slice(*(*self._keys[group : group + 2], None)[:2])]
            self._left[group] = deque(numbers[numbers >= 0].tolist())
        return self._left[group]


def _distinct(times: Array) -> bool:
    return not np.isnan(times).any() and len(np.unique(times.round(6))) == len(times)


def _by_decoding_times(picture: Packets, places: Array, period: float, depth: int | None) -> Array:
    """A frame is shown some packets after its own is decoded. AVI, which gives a `depth`, takes no time over that."""
    dts = counted_on(picture.dts, period)[places]
    lead = np.nan_to_num(np.fmin.reduce(picture.pts[places]) - dts[0])
    delay = int(np.clip(round(lead / period), 0, DEEPEST_REORDERING)) if depth is None else depth
    return np.append(dts, dts[-1] + period * np.arange(1, delay + 1))[delay:] - period * (depth or 0)


def _usual_step(times: Array, period: float) -> float:
    """The rate's, unless most frames are further apart or nearer."""
    median = float(np.median(np.diff(times))) if len(times) > 2 else period
    return period if median <= 0 or abs(median / period - 1) < 0.1 else median


def _rising(ticks: Array) -> Array:
    counts = np.arange(len(ticks))
    return np.maximum.accumulate(ticks - counts) + counts
