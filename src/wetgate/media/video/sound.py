"""Carries a video's other tracks into the output, in step with its picture."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import Any

import av
from av.container import InputContainer, OutputContainer
from av.stream import Discard, Stream

from wetgate.media.video.clock import Shifts
from wetgate.media.video.losses import moments
from wetgate.media.video.packets import demuxed
from wetgate.media.video.sound_encoder import SoundEncoder, silences

_PCM = ("pcm_s16le", "pcm_s16be", "pcm_s24le", "pcm_s24be", "pcm_s32le", "pcm_s32be", "pcm_f32le", "pcm_f64le")
_EVERYWHERE = ("aac", "ac3", "alac", "mp3")
# Sound that players expect in each kind of file is copied. Any other is decoded, and encoded as the second says.
_SOUND = {
    ".mov": ((*_EVERYWHERE, *_PCM, "pcm_s8", "pcm_f32be", "pcm_f64be"), "pcm_s24le"),
    ".mp4": ((*_EVERYWHERE, "eac3"), "aac"),
    ".mkv": (
        (*_EVERYWHERE, *_PCM, "pcm_u8", "eac3", "mp1", "mp2", "flac", "opus", "vorbis", "dts", "truehd"),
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
LOWEST_MP3_RATE = 16_000  # that an .mp4 file may hold


def tags(metadata: dict[str, str]) -> dict[str, str]:
    """Without those that describe the old file rather than the film."""
    return {key: value for key, value in metadata.items() if not key.lower().startswith(_STALE_TAGS)}


def is_carried(stream: Stream, suffix: str) -> bool:
    """A time code track is carried as a tag of the picture, from which the muxer makes it again."""
    if stream.type == "audio":
        context: Any = stream.codec_context
        return context is not None and context.sample_rate > 0 and context.channels > 0
    if stream.type == "subtitle":
        return stream.codec_context is not None and stream.codec_context.codec.canonical_name in _SUBTITLES[suffix]
    return suffix == ".mkv" if stream.type == "attachment" else stream.type == "data" and "timecode" in stream.metadata


def encoder_for(stream: Any, suffix: str) -> SoundEncoder | None:
    """None for a track that is copied."""
    if stream.type != "audio":
        return None
    (kept, codec), context = _SOUND[suffix], stream.codec_context
    name = context.codec.canonical_name
    too_slow = (name, suffix) == ("mp3", ".mp4") and context.sample_rate < LOWEST_MP3_RATE
    return None if name in kept and not too_slow else SoundEncoder(context, codec)


class _Track:
    def __init__(self, stream: Any, output: OutputContainer, suffix: str) -> None:
        self._output, self._encoder = output, encoder_for(stream, suffix)
        self._copies = self._encoder.add_to(output) if self._encoder else [output.add_stream_from_template(stream)]
        for copy in self._copies:
            copy.metadata.update(tags(stream.metadata))
            copy.disposition = stream.disposition.value
        self._context: Any = stream.codec_context if stream.type == "audio" else None
        self._is_pcm = stream.type == "audio" and stream.codec_context.codec.canonical_name.startswith("pcm_")
        self._has_times = suffix == ".mkv"  # QuickTime lays PCM end to end
        self._last: int | None = None  # decoding time
        self._due: Fraction | None = None
        self.damaged: list[float] = []  # seconds of the source

    def carry(self, packet: Any, time: Fraction) -> None:
        """Its own times are those of the output already."""
        try:
            self._pass_on(packet, self._decoded(packet, time))
        except av.InvalidDataError:  # it leaves a gap, and the rest stays in step
            self.damaged.append(float(time))

    def _decoded(self, packet: Any, time: Fraction) -> list[av.AudioFrame]:
        """A track that is copied is decoded too, to find its damage."""
        try:
            return packet.decode() if self._encoder or (self._context and not self._is_pcm) else []
        except av.FFmpegError as error:
            if isinstance(error, MemoryError | av.InvalidDataError):
                raise
            self.damaged.append(float(time))
            return []  # another decoder may make more of a copy

    def _pass_on(self, packet: Any, sounds: list[av.AudioFrame]) -> None:
        if self._encoder:
            for sound in sounds:
                self._output.mux(self._encoder.encode(sound, packet.pts * packet.time_base))
            return
        if self._is_pcm and not self._has_times:
            self._fill_up_to(packet)
        self._mux(packet)

    def finish(self) -> None:
        if self._encoder:
            self._output.mux(self._encoder.flush())

    def _fill_up_to(self, packet: Any) -> None:
        context, time = self._context, packet.pts * packet.time_base
        rate, width = context.sample_rate, int(context.codec.canonical_name[5:].rstrip("lbe")) // 8 * context.channels
        self._due = time if self._due is None else self._due
        for count in silences(time - self._due, rate):
            silence = av.Packet(bytes(count * width))
            silence.time_base, silence.is_keyframe = packet.time_base, True
            silence.pts = silence.dts = round(self._due / packet.time_base)
            self._mux(silence)
            self._due += Fraction(count, rate)
        self._due += Fraction(packet.size // width, rate)

    def _mux(self, packet: Any) -> None:
        if self._last is not None and packet.dts < (least := self._last + (not self._has_times)):
            packet.pts = packet.dts = least  # the muxer refuses times that go back
        self._last, packet.stream = packet.dts, self._copies[0]
        self._output.mux(packet)


class Tracks:
    """What lies between `start` and `end` seconds, where those are given, moved earlier by `start`."""

    def __init__(
        self,
        source: InputContainer,
        output: OutputContainer,
        suffix: str,
        shifts: Mapping[int, Shifts],
        start: Fraction | None,
        end: Fraction | None,
    ) -> None:
        self._start, self._end = start, end
        self._sounds = [each.index for each in source.streams.audio]
        self._tracks: dict[int, _Track] = {}
        for stream in source.streams:
            if stream.type == "data" or not is_carried(stream, suffix):
                stream.discard = Discard.all
            else:
                self._tracks[stream.index] = _Track(stream, output, suffix)
        self._packets = self._timed(source, shifts)
        self._next = next(self._packets, None)

    @property
    def damage(self) -> list[str]:
        tracks = ((place, self._tracks.get(index)) for place, index in enumerate(self._sounds, 1))
        return [
            f"Sound track {place} is damaged {moments(each.damaged)}."
            for place, each in tracks
            if each and each.damaged
        ]

    def catch_up(self, time: Fraction | None) -> None:
        """To this time of the source, or to the end."""
        while self._next and (time is None or self._next[0] <= time):
            self._carry(*self._next)
            self._next = next(self._packets, None)
        if time is None:
            for track in self._tracks.values():
                track.finish()

    def _timed(self, source: InputContainer, shifts: Mapping[int, Shifts]) -> Iterator[tuple[Fraction, Any]]:
        places: Counter[int] = Counter()
        ends: dict[int, tuple[int, int]] = {}  # of each stream's last packet, and the shift that it had
        for packet in demuxed(source, [source.streams[index] for index in self._tracks]):
            index, duration = packet.stream_index, packet.duration or 0
            shift = round(float(shifts[index].at(places[index])) / packet.time_base) if index in shifts else 0
            places[index] += 1
            own = packet.dts if packet.pts is None else packet.pts
            end, last_shift = ends.get(index, (0, shift))
            pts = end if own is None else own + shift
            if shift != last_shift and pts + duration // 2 < end:
                continue  # an encoder's padding, where two recordings are joined
            packet.pts, packet.dts, ends[index] = pts, pts, (pts + duration, shift)
            yield pts * packet.time_base, packet

    def _carry(self, time: Fraction, packet: Any) -> None:
        if self._end is not None and time >= self._end:
            return
        if self._start is not None:
            if time + (packet.duration or 1) * packet.time_base <= self._start:
                return
            packet.pts = packet.dts = packet.pts - round(self._start / packet.time_base)
        self._tracks[packet.stream_index].carry(packet, time)
