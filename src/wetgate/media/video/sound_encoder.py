"""Encodes a sound track that the output cannot hold as it is, with every channel kept and none mixed."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import av
import numpy as np
from av.container import OutputContainer

from wetgate.array import Array
from wetgate.media.video.losses import SOUND_HOLE

AAC_BITS = 128_000  # a second, for each channel
LONGEST_SILENCE = 3600  # seconds: a longer gap is a false time

_AAC_LAYOUTS = ("3.0", "4.0", "quad", "5.0", "5.0(side)", "5.1", "5.1(side)", "7.1")
_PLAIN_LAYOUTS = {1: "mono", 2: "stereo"}  # Lt/Rt is played as stereo


def silences(gap: Fraction, rate: int) -> Iterator[int]:
    """Counts of samples that fill a gap of so many seconds, if it is more than the rounding of a clock."""
    count = round(gap * rate) if SOUND_HOLE < gap <= LONGEST_SILENCE else 0
    return (min(rate, count - start) for start in range(0, count, rate))


class SoundEncoder:
    """`changes` says what the codec cannot keep, each as the end of a sentence about the track."""

    def __init__(self, source: Any, codec: str) -> None:
        self._codec, self._source_layout, self._channels = codec, source.layout.name, source.channels
        self._rate, self._layouts = source.sample_rate, [self._source_layout]
        self.changes: list[str] = []
        self._format, self._kind = ("flt", "float32") if codec == "aac" else ("s32", "int32")
        if codec == "aac":
            self._fit_to_aac()
        self._streams: list[Any] = []
        self._resampler: Any = None
        self._setup: tuple[str, str, int] | None = None
        self._written: int | None = None  # the time, in samples

    def _fit_to_aac(self) -> None:
        rates = sorted(av.Codec("aac", "w").audio_rates or ())
        if self._rate not in rates:
            old, self._rate = self._rate, next((rate for rate in rates if rate > self._rate), rates[-1])
            self.changes.append(f"is resampled from {old} to {self._rate} Hz, for AAC")
        if self._channels in _PLAIN_LAYOUTS:
            self._layouts = [_PLAIN_LAYOUTS[self._channels]]
        elif self._source_layout == "6 channels":
            self._layouts = ["5.1"]
            self.changes.append("does not name its 6 channels, and is taken for 5.1")
        elif self._source_layout not in _AAC_LAYOUTS:
            self._layouts = ["mono"] * self._channels
            self.changes.append(f"becomes {self._channels} mono tracks, as AAC has no layout for its channels")

    def add_to(self, output: OutputContainer) -> list[Any]:
        for layout in self._layouts:
            stream: Any = output.add_stream(self._codec, self._rate, layout=layout)
            stream.codec_context.bit_rate = AAC_BITS * stream.codec_context.channels
            self._streams.append(stream)
        return self._streams

    def encode(self, sound: av.AudioFrame, packet_time: Fraction) -> list[av.Packet]:
        time = packet_time if sound.pts is None or not sound.time_base else sound.pts * sound.time_base
        packets = []
        if (setup := (sound.format.name, sound.layout.name, sound.sample_rate)) != self._setup:
            packets += self._resampled(None)
            self._setup, self._resampler = setup, av.AudioResampler(self._format, self._source_layout, self._rate)
        self._written = round(time * self._rate) if self._written is None else self._written
        for count in silences(time - Fraction(self._written, self._rate), self._rate):
            packets += self._encoded(np.zeros((count, self._channels), self._kind))
        return packets + self._resampled(sound)

    def flush(self) -> list[av.Packet]:
        return self._resampled(None) + [packet for stream in self._streams for packet in stream.encode(None)]

    def _resampled(self, sound: av.AudioFrame | None) -> list[av.Packet]:
        parts = self._resampler.resample(sound) if self._resampler else []
        return [packet for part in parts for packet in self._encoded(part.to_ndarray().reshape(-1, self._channels))]

    def _encoded(self, samples: Array) -> list[av.Packet]:
        """From (count, channels)."""
        assert self._written is not None
        packets = []
        for stream, layout, part in zip(
            self._streams, self._layouts, np.hsplit(samples, len(self._streams)), strict=True
        ):
            sound = av.AudioFrame.from_ndarray(np.ascontiguousarray(part).reshape(1, -1), self._format, layout)
            sound.sample_rate, sound.pts, sound.time_base = self._rate, self._written, Fraction(1, self._rate)
            packets += stream.encode(sound)
        self._written += len(samples)
        return packets
