"""Carries a video's other tracks into the output, in step with its picture."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from typing import Any

import av
from av.container import InputContainer, OutputContainer
from av.stream import Discard, Stream

# Sound that players expect in each kind of file is copied. Any other is decoded, and encoded as the second says.
_SOUND = {
    ".mov": (("pcm_s", "pcm_f", "aac", "ac3", "alac", "mp3"), "pcm_s24le"),
    ".mp4": (("aac", "ac3", "eac3", "alac", "mp3"), "aac"),
    ".mkv": (
        ("pcm_s", "pcm_u8", "pcm_f32le", "aac", "ac3", "eac3", "alac", "mp", "flac", "opus", "vorbis", "dts", "truehd"),
        "pcm_s24le",
    ),
}
_SUBTITLES = {
    ".mkv": ("subrip", "ass", "webvtt", "dvd_subtitle", "hdmv_pgs_subtitle"),
    ".mov": ("mov_text",),
    ".mp4": ("mov_text",),
}
_STALE_TAGS = (
    "duration",
    "encoder",
    "bps",
    "number_of_",
    "_statistics",
    "major_brand",
    "minor_version",
    "compatible_",
    "vendor_id",
)
AAC_BITS = 128_000  # a second, for each channel


def tags(metadata: dict[str, str]) -> dict[str, str]:
    """Without those that describe the old file rather than the film."""
    return {key: value for key, value in metadata.items() if not key.lower().startswith(_STALE_TAGS)}


def is_carried(stream: Stream, suffix: str) -> bool:
    """A time code track is carried as a tag of the picture, from which the muxer makes it again."""
    if stream.type == "audio":
        return stream.codec_context is not None
    if stream.type == "subtitle":
        return stream.codec_context is not None and stream.codec_context.codec.canonical_name in _SUBTITLES[suffix]
    return suffix == ".mkv" if stream.type == "attachment" else stream.type == "data" and "timecode" in stream.metadata


class Tracks:
    """What lies between `start` and `end` seconds, where those are given, moved earlier by `start`."""

    def __init__(
        self, source: InputContainer, output: OutputContainer, suffix: str, start: Fraction | None, end: Fraction | None
    ) -> None:
        self._output, self._start, self._end = output, start, end
        self._copies: dict[int, Any] = {}
        self._encoded: set[int] = set()
        for stream in source.streams:
            if stream.type == "data" or not is_carried(stream, suffix):
                stream.discard = Discard.all
                continue
            kept, codec = _SOUND[suffix]
            context: Any = stream.codec_context
            if stream.type == "audio" and not context.codec.canonical_name.startswith(kept):
                layout = context.layout if "channels" not in context.layout.name else f"{context.channels}c"
                copy: Any = output.add_stream(codec, context.sample_rate, layout=layout)
                copy.bit_rate = AAC_BITS * context.channels
                self._encoded.add(stream.index)
            else:
                copy = output.add_stream_from_template(stream)
            copy.metadata.update(tags(stream.metadata))
            copy.disposition = stream.disposition.value
            self._copies[stream.index] = copy
        self._packets = self._timed(source)
        self._next = next(self._packets, None)

    def catch_up(self, time: Fraction | None) -> None:
        """To this time of the source, or to the end."""
        while self._next and (time is None or self._next[0] <= time):
            self._carry(*self._next)
            self._next = next(self._packets, None)
        if time is None:
            for index in sorted(self._encoded):
                self._output.mux(self._copies[index].encode(None))

    def _timed(self, source: InputContainer) -> Iterator[tuple[Fraction, Any]]:
        with suppress(av.InvalidDataError, av.EOFError):
            for packet in source.demux() if self._copies else ():
                if packet.stream_index in self._copies and packet.size and packet.pts is not None and packet.time_base:
                    yield packet.pts * packet.time_base, packet

    def _carry(self, time: Fraction, packet: Any) -> None:
        if self._end is not None and time >= self._end:
            return
        if self._start is not None:
            if time + (packet.duration or 1) * packet.time_base <= self._start:
                return
            shift = round(self._start / packet.time_base)
            packet.pts, packet.dts = packet.pts - shift, (packet.pts if packet.dts is None else packet.dts) - shift
        copy = self._copies[packet.stream_index]
        if packet.stream_index not in self._encoded:
            packet.stream = copy
            self._output.mux(packet)
            return
        with suppress(av.InvalidDataError):  # a damaged packet leaves a gap, and the rest stays in step
            for sound in packet.decode():
                self._output.mux(copy.encode(sound))
