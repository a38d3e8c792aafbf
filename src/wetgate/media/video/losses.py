"""What a cut or damaged video file has lost.

A hole in the times is not enough, as a variable rate makes those too. The file must also show a break there: a broken
chain of chunks, bytes that no packet accounts for, a mark by the demuxer, or a step that its format does not allow.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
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
AVI_UNCOUNTED = 1 << 30  # the count of frames in one that was written to a pipe
SOUND_HOLE = 0.01  # seconds
SPLICE = 1.0  # seconds: a longer hole that ends on a key frame is where two recordings meet
MOST_LOST, MOST_LOST_EACH = 1000, 10  # frames made up in all, and more for each that was found: a header may lie


class Stated(NamedTuple):
    """What the container says of the picture. None is unsaid."""

    start: float | None = None  # seconds
    end: float | None = None
    frames: int | None = None  # at least
    complete: bool = False  # whether that is its whole length


@dataclass(frozen=True)
class Evidence:
    container: InputContainer
    stream: Stream
    streams: dict[int, Packets]
    step: float  # seconds from frame to frame
    truncated: bool  # or unreadable from some point to its end
    broken: Array  # the bytes at which its chain of chunks breaks
    fragmented: bool

    @property
    def kind(self) -> str:
        return format_of(self.container)

    @property
    def picture(self) -> Packets:
        return self.streams[self.stream.index]

    @property
    def lacks_frames(self) -> bool:
        """By the count of a format whose rate cannot vary."""
        return self.kind in ("mxf", "yuv4mpegpipe") and len(self.picture) < (self.stream.duration or 0)

    def breaks(self) -> Array:
        """The places of the packets before which something is missing."""
        kind, picture, codec = self.kind, self.picture, self.stream.codec_context
        broken, steps = np.zeros(len(picture) + 1, bool), np.diff(picture.dts)
        if kind in ("matroska", "flv", "nut", "yuv4mpegpipe"):
            broken[1:-1] = stray_bytes(picture, [*self.streams.values()], HEADER_BYTES) > HEADER_BYTES
        elif kind == "mxf" or (kind == "mpeg" and codec and codec.name in ("mpeg1video", "mpeg2video")):
            broken[1:-1] = steps > HOLE * self.step
        elif kind == "mpegts":
            marked = np.convolve(picture.corrupt, np.ones(MARK_LEAD + 1))[1 : len(picture)] > 0
            broken[1:-1] = marked & (steps > HOLE * self.step)
        if kind in ("mpeg", "mpegts"):
            broken[1:-1] &= ~self.splices()
        broken[-1] = self.truncated
        broken[places_after(picture, self.broken)] = True
        return np.flatnonzero(broken)

    def splices(self) -> Array:
        """For each packet but the first, whether another recording starts with it after a pause."""
        return self.picture.key[1:] & (np.diff(self.picture.dts) > SPLICE) & (not self.picture.key.all())

    def skipped(self) -> Array:
        """Before each packet of an MXF file, the frames that FFmpeg passed over without leaving a hole in the times."""
        picture, skipped = self.picture, np.zeros(len(self.picture))
        missing = (self.stream.duration or 0) - len(picture)
        if self.kind != "mxf" or missing <= 0 or len(picture) < 2 or (np.diff(picture.dts) > HOLE * self.step).any():
            return skipped
        stray, usual = stray_bytes(picture, [*self.streams.values()], 0), np.median(picture.size)
        skipped[1:] = np.maximum(0, np.rint((stray - np.median(stray)) / usual))
        skipped *= np.isin(np.arange(len(picture)), places_after(picture, self.broken))
        if not self.truncated and self._bytes_after() > 0:  # so its end is there, and the rest went from its start
            skipped[0] = min(missing - skipped.sum(), picture.position[0] // usual) * (self._bytes_after() < usual / 2)
        return np.diff(np.minimum(np.cumsum(skipped.clip(0)), missing), prepend=0)

    def delay(self) -> float:
        """Seconds. Without an MXF file's index, FFmpeg shows every frame late by the time that reordering may take."""
        picture = self.picture
        starts = self.kind == "mxf" and picture.key[0] and picture.dts[0] == 0
        return float(np.nan_to_num(np.fmin.reduce(picture.pts))) if starts else 0

    def stated(self) -> Stated:
        """Only where that can be trusted. It leaves the container at another place."""
        kind, stream = self.kind, self.stream
        whole, ends_early = (self.container.duration or 0) / 1e6 or None, len(self.picture) in self.breaks()
        if kind == "mxf" and stream.duration:
            return Stated(0, frames=stream.duration, complete=True)
        if kind == "yuv4mpegpipe":  # FFmpeg counts the frames that would fill the file
            return Stated(frames=stream.duration, complete=self.lacks_frames)
        if kind == "mov" and ends_early:
            indexed = sum(each.size > 0 and not each.is_discard for each in stream.index_entries)
            return Stated(frames=indexed, complete=not self.fragmented)
        if kind == "avi" and ends_early and 0 < stream.frames < AVI_UNCOUNTED:
            return Stated(end=stream.frames * float(stream.time_base or 0), complete=True)
        if kind == "ogg" and 0 in self.breaks():  # its times count its frames
            return Stated(0)
        if kind not in ("matroska", "flv"):
            return Stated()
        start = self._first_cue() if kind == "matroska" else None
        end = min(filter(None, (tagged_end(stream), whole)), default=None)
        # The last frame may be held for any time, so an early end counts only if the file is broken there.
        short = ends_early and end and not end - np.fmax.reduce(self.picture.ends) < self.step / 2
        return Stated(start, end if short else None, complete=end is not None)

    def _first_cue(self) -> float | None:
        with suppress(av.FFmpegError):  # it is only to load the index, which a cut file has lost
            self.container.seek(0, stream=self.stream, backward=False, any_frame=True)
        entries = self.stream.index_entries
        return entries[0].timestamp * float(self.stream.time_base or 0) if len(entries) else None

    def _bytes_after(self) -> float:
        """Those after the picture's last packet that belong to no packet."""
        last = self.picture.position[-1]
        return (
            self.container.size - last - sum(each.size[each.position >= last].sum() for each in self.streams.values())
        )


def places_after(packets: Packets, positions: Array) -> Array:
    """Of the first packet at or after each of these bytes."""
    return np.searchsorted(np.fmax.accumulate(np.nan_to_num(packets.position)), positions)


def ends_within_packet(kind: str, picture: Packets, size: int) -> bool:
    """Whether the last packet is only partly there. FFmpeg fills up one of DV."""
    return bool(picture.corrupt[-1] or (kind == "dv" and picture.position[-1] + picture.size[-1] > size))


def ends_abruptly(kind: str, picture: Packets, streams: dict[int, Packets], size: int) -> bool:
    """By its packets. Y4M has nothing after its last frame, and an AVI's may be damaged with more to come."""
    last = picture.position[-1]
    if kind == "yuv4mpegpipe":
        return bool(last + picture.size[-1] < size)
    return bool(picture.corrupt[-1]) and not (
        kind == "avi" and any(each.position[-1] > last for each in streams.values())
    )


def without_false_times(kind: str, picture: Packets, broken: Array) -> Packets:
    """Damage may reach into the header of the packet before a break. In Ogg, the one after it is counted on."""
    pts, dts, hidden = picture.pts.copy(), picture.dts.copy(), picture.hidden.copy()
    for after in np.unique(places_after(picture, broken)):
        if kind == "ogg" and after + 1 < len(picture):
            pts[after] = dts[after] = pts[after + 1] - picture.duration[after]
        elif kind == "matroska" and after > 1:
            time, earlier = pts[after - 1], pts[: after - 1]
            hidden[after - 1] |= time in earlier or (time < earlier[picture.key[: after - 1]][-2:][:1]).any()
    return replace(picture, pts=pts, dts=dts, hidden=hidden, key=picture.key & (hidden == picture.hidden))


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


def tagged_end(stream: Stream) -> float | None:
    match = re.fullmatch(r"(\d{1,9}):(\d\d):(\d\d(\.\d+)?)", stream.metadata.get("DURATION", ""))
    return 3600 * int(match[1]) + 60 * int(match[2]) + float(match[3]) if match else None
