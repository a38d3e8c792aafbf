"""The packets of a video file, listed without decoding them."""

from __future__ import annotations

import math
import zlib
from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

import av
import numpy as np
from av.container import InputContainer
from av.stream import Stream

from wetgate.array import Array

MOST_FAILURES = 100  # in a row, before the rest of a file is given up

BITS_REVERSED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))  # zlib's CRC takes the low bit first
_MPEG4_PICTURE, _MPEG4_UNCODED_BYTES = b"\0\0\1\xb6", 7


@dataclass(frozen=True)
class Packets:
    """One stream's, by their places in the order of the file. Times are in seconds, and what is unknown is NaN."""

    pts: Array
    dts: Array
    duration: Array
    position: Array  # in bytes
    size: Array
    key: Array
    corrupt: Array
    hidden: Array  # by an edit list
    uncoded: Array  # MPEG-4's mark for a dropped frame, which gives no picture

    def __len__(self) -> int:
        return len(self.size)

    @property
    def ends(self) -> Array:
        return self.pts + self.duration


def demuxed(container: InputContainer, streams: Sequence[Stream], patience: int = MOST_FAILURES) -> Iterator[av.Packet]:
    """Reads on past damage, as far as the file can be made sense of. `FrameIndex` finds what was lost."""
    failures = 0
    while streams and failures < patience:
        try:
            for packet in container.demux(list(streams)):
                if packet.size:
                    failures = 0
                    yield packet
            return
        except av.InvalidDataError:
            failures += 1


def as_fraction(ratio: av.AVRational | None) -> Fraction | None:
    """None if it is not set."""
    return Fraction(ratio.numerator, ratio.denominator) if ratio else None


def packet_lists(packets: Iterator[av.Packet]) -> dict[int, Packets]:
    """By the index of their stream."""
    rows: dict[int, array] = defaultdict(lambda: array("d"))
    ticks: dict[int, float] = {}
    packed = 0  # pictures that came early, in another's packet: each has an uncoded packet to stand for it
    for packet in packets:
        stream, size, uncoded = packet.stream, packet.size, False
        assert stream is not None
        if stream.index not in ticks:
            ticks[stream.index] = float(stream.time_base or 0)
        if stream.type == "video":
            size += sum(each.data_size for each in packet.iter_sidedata() if each.data_type.startswith("matroska"))
            if stream.codec_context and stream.codec_context.name == "mpeg4":
                empty = packet.size <= _MPEG4_UNCODED_BYTES
                uncoded = empty and not packed
                packed = 0 if empty else packed or bytes(packet).count(_MPEG4_PICTURE) > 1
        known = (
            math.nan if each is None else each for each in (packet.pts, packet.dts, packet.duration or 0, packet.pos)
        )
        rows[stream.index].extend((*known, size, packet.is_keyframe, packet.is_corrupt, packet.is_discard, uncoded))
    columns = {index: np.array(each).reshape(-1, 9).T for index, each in rows.items()}
    return {index: Packets(*each[:3] * ticks[index], *each[3:5], *each[5:] > 0) for index, each in columns.items()}


def stray_bytes(picture: Packets, streams: Sequence[Packets], header: int) -> Array:
    """Before each of the picture's packets but the first, those that belong to no packet nor to its header."""
    positions, sizes = (np.concatenate([getattr(each, name) for each in streams]) for name in ("position", "size"))
    order = np.argsort(positions)
    before = np.append(0, np.cumsum(sizes[order] + header))[np.searchsorted(positions[order], picture.position)]
    return np.nan_to_num(np.diff(picture.position - before))


def counted_on(values: Array, step: float) -> Array:
    """With each NaN worked out from the last value that is known, or else from the first."""
    places = np.arange(len(values))
    known = np.flatnonzero(~np.isnan(values))
    if not known.size:
        return places * step
    nearest = known[np.maximum(np.searchsorted(known, places, "right") - 1, 0)]
    return values[nearest] + (places - nearest) * step


def checksums_hold(packet: av.Packet) -> bool:
    """FFmpeg hides a bad FFV1 slice and only logs it. Each slice's CRC is zero, and so therefore is the packet's."""
    return zlib.crc32(bytes(packet).translate(BITS_REVERSED), 0xFFFFFFFF) == 0xFFFFFFFF
