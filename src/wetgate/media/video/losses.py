"""What a cut or damaged video file has lost.

A hole in the times is not enough, as a variable rate makes those too. The file must also show a break there: bytes
that no packet accounts for, a mark by the demuxer, or a step that its format does not allow.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import av
import numpy as np
from av.container import InputContainer
from av.stream import Stream

from wetgate.array import Array
from wetgate.media.video.packets import Packets, stray_bytes
from wetgate.media.video.truncation import format_of

HOLE = 1.6  # frames from one to the next; a repeated field makes 1.5
REORDERING = 4  # packets between a break and the frames on either side of its hole, at most
MARK_LEAD = 3  # packets by which a transport stream's mark of damage may come before the break
HEADER_BYTES = 32  # of a packet in Matroska, FLV or NUT, at most
CUE_BYTES = 40  # of a key frame's entry in Matroska's index, at most
SOUND_HOLE = 0.01  # seconds
SPLICE = 1.0  # seconds: a longer hole that ends on a key frame is where two recordings meet
MOST_LOST, MOST_LOST_EACH = 1000, 10  # frames made up in all, and more for each that was found: a header may lie


class Stated(NamedTuple):
    """What the container says of the picture. None is unsaid."""

    start: float | None = None  # seconds
    end: float | None = None
    frames: int | None = None  # at least


@dataclass(frozen=True)
class Evidence:
    container: InputContainer
    stream: Stream
    streams: dict[int, Packets]
    step: float  # seconds from frame to frame
    truncated: bool

    @property
    def picture(self) -> Packets:
        return self.streams[self.stream.index]

    def breaks(self) -> Array:
        """The places of the packets before which something is missing."""
        kind, picture = format_of(self.container), self.picture
        broken, steps = np.zeros(len(picture) + 1, bool), np.diff(picture.dts)
        if kind in ("matroska", "flv", "nut"):
            broken[1:-1] = stray_bytes(picture, [*self.streams.values()], HEADER_BYTES) > HEADER_BYTES
        elif kind == "asf":  # its padding varies, so a break must stand out from all that lies between steady frames
            stray = stray_bytes(picture, [*self.streams.values()], 0)
            broken[1:-1] = stray > 1.5 * stray[steps < HOLE * self.step].max(initial=HEADER_BYTES)
        elif kind == "mxf" or (kind == "mpeg" and self.stream.codec_context.name in ("mpeg1video", "mpeg2video")):
            broken[1:-1] = steps > HOLE * self.step
        elif kind == "mpegts":
            marked = np.convolve(picture.corrupt, np.ones(MARK_LEAD + 1))[1 : len(picture)] > 0
            broken[1:-1] = marked & (steps > HOLE * self.step)
        if kind in ("mpeg", "mpegts"):
            broken[1:-1] &= ~self.splices()
        broken[-1] = self.truncated
        return np.flatnonzero(broken)

    def splices(self) -> Array:
        """For each packet but the first, whether another recording starts with it after a pause."""
        return self.picture.key[1:] & (np.diff(self.picture.dts) > SPLICE) & (not self.picture.key.all())

    def skipped(self) -> Array:
        """Before each packet of an MXF file, the frames that FFmpeg passed over without leaving a hole in the times."""
        picture, skipped = self.picture, np.zeros(len(self.picture))
        missing = (self.stream.duration or 0) - len(picture)
        if (
            format_of(self.container) != "mxf"
            or missing <= 0
            or len(picture) < 2
            or self.breaks().size > self.truncated
        ):
            return skipped
        stray, usual = stray_bytes(picture, [*self.streams.values()], 0), np.median(picture.size)
        skipped[1:] = np.maximum(0, np.rint((stray - np.median(stray)) / usual))
        if not self.truncated and self._bytes_after() > 0:  # so its end is there, and the rest went from its start
            skipped[0] = min(missing - skipped.sum(), picture.position[0] // usual) * (self._bytes_after() < usual / 2)
        return np.diff(np.minimum(np.cumsum(skipped.clip(0)), missing), prepend=0)

    def stated(self) -> Stated:
        """Only where that can be trusted. It leaves the container at another place."""
        kind, stream = format_of(self.container), self.stream
        tick, whole = float(stream.time_base or 0), (self.container.duration or 0) / 1e6 or None
        if kind == "mxf":
            return Stated(0 if stream.duration else None, frames=stream.duration)
        if kind == "mov" and self.truncated:
            return Stated(frames=sum(each.size > 0 and not each.is_discard for each in stream.index_entries))
        if kind == "avi" and self.truncated and stream.frames:
            return Stated(end=stream.frames * tick)
        if kind == "matroska":
            return self._stated_in_matroska(whole)
        return Stated(end=whole if self.truncated and kind == "flv" else None)

    def _stated_in_matroska(self, whole: float | None) -> Stated:
        """Its last frame may be held for any time, so an early end counts only if bytes are missing or astray."""
        stream, picture = self.stream, self.picture
        with suppress(av.FFmpegError):  # it is only to load the index, which a cut file has lost
            self.container.seek(0, stream=stream, backward=False, any_frame=True)
        start = stream.index_entries[0].timestamp * float(stream.time_base or 0) if len(stream.index_entries) else None
        own, allowed = _tagged_end(stream), np.median(picture.size) / 2 + CUE_BYTES * (picture.key.sum() + 1)
        end = min(filter(None, (own, whole)), default=None)
        if end and end - np.fmax.reduce(picture.ends) < self.step / 2:
            return Stated(start, frames=0)
        return Stated(start, end if self.truncated or (own and self._bytes_after() > allowed) else None)

    def lost_sound(self, joins: dict[int, Array]) -> Iterator[str]:
        """Sentences. `joins` are the places at which each stream's clock starts anew."""
        kind, picture = format_of(self.container), self.picture
        broken = kind in ("mpeg", "mpegts", "mxf") or self.breaks().size > self.truncated
        short = kind == "mxf" and len(picture) < (self.stream.duration or 0)
        paused = np.flatnonzero(np.diff(picture.dts) > HOLE * self.step) + 1
        pauses = picture.dts[np.setdiff1d(paused, self.breaks()) - 1]  # which the sound may share
        for track, stream in enumerate(self.container.streams.audio, 1):
            sound = self.streams.get(stream.index)
            ends = np.zeros(1) if sound is None else sound.ends
            if sound is not None and broken:
                holes = (sound.pts[1:] - ends[:-1] > np.maximum(SOUND_HOLE, 0.75 * sound.duration[:-1])) & (
                    sound.duration[:-1] > 0
                )
                holes[joins.get(stream.index, np.zeros(1, int))[1:] - 1] = False
                times = [time for time in ends[:-1][holes] if not (np.abs(pauses - time) < SPLICE).any()]
                if times:
                    yield f"Sound track {track} has lost a part {moments(times)}."
            if sound is not None and kind == "avi" and (marked := sound.pts[:-1][sound.corrupt[:-1]]).size:
                yield f"Sound track {track} is damaged {moments(marked)}."
            end = float(np.fmax.reduce(ends, initial=0))
            due = float((stream.duration or 0) * (stream.time_base or 0)) if kind in ("mov", "mxf") else None
            due = due or _tagged_end(stream)
            if (self.truncated or short) and (not due or due - end > SOUND_HOLE):
                yield f"Sound track {track} breaks off at {end:.2f} s."

    def _bytes_after(self) -> float:
        """Those after the picture's last packet that belong to no packet."""
        last = self.picture.position[-1]
        return (
            self.container.size - last - sum(each.size[each.position >= last].sum() for each in self.streams.values())
        )


def lost_times(times: Array, places: Array, breaks: Array, stated: Stated, step: float) -> tuple[Array, int]:
    """The times of the lost frames, and how many more there would be but for the limit.

    `times` are those of the frames that were found, rising, and `places` are those of their packets.
    """
    reach = REORDERING * bool((np.diff(places) < 0).any())
    low, high = np.minimum(places[:-1], places[1:]) - reach, np.maximum(places[:-1], places[1:]) + reach
    broken = np.searchsorted(breaks, high, "right") > np.searchsorted(breaks, low, "right")
    holes = np.flatnonzero(broken & (np.diff(times) > HOLE * step))
    spans = [(times[at], times[at + 1]) for at in holes]
    if stated.start is not None and times[0] - stated.start > step / 2:
        spans.append((stated.start - step, times[0]))
    counts = [round((after - before) / step) - 1 for before, after in spans]
    if stated.frames is not None:
        counts.append(stated.frames - len(times) - sum(counts))
    else:
        counts.append(0 if stated.end is None else round((stated.end - times[-1]) / step) - 1)
    spans.append((times[-1], times[-1] + (counts[-1] + 1) * step))
    lost, room, beyond = [np.zeros(0)], MOST_LOST + MOST_LOST_EACH * len(times), 0
    for (before, after), count in zip(spans, counts, strict=True):
        if count > room:
            beyond += count
        elif count > 0:
            lost.append(np.linspace(before, after, count + 2)[1:-1])
            room -= count
    return np.concatenate(lost), beyond


def moments(seconds: Sequence[float] | Array, most: int = 5) -> str:
    """For a sentence: "at 1.00 s, 2.50 s"."""
    more = f" and {len(seconds) - most} more places" * (len(seconds) > most)
    return f"at {', '.join(f'{each:.2f} s' for each in seconds[:most])}{more}"


def _tagged_end(stream: Stream) -> float | None:
    match = re.fullmatch(r"(\d{1,9}):(\d\d):(\d\d(\.\d+)?)", stream.metadata.get("DURATION", ""))
    return 3600 * int(match[1]) + 60 * int(match[2]) + float(match[3]) if match else None
