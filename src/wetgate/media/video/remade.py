"""Writes a video of new pictures made from a reel's: of any size, without alpha, and at any rate."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path

import av

from wetgate.media.reel import Reel, Shape
from wetgate.media.video.output import VideoOutput
from wetgate.media.video.reel import VideoReel

IN_STEP = Fraction(1, 8)  # seconds that a picture may move against its sound


class RemadeVideo(VideoOutput):
    """Its frames keep their numbers in the reel, among which `numbers` is a run.

    With a `rate`, only those in `shown` are written, one after another, and the reel's other tracks are kept only if
    that leaves them in step. `quality` is x264's constant rate factor. `square` says that the pixels have been made so.
    """

    def __init__(
        self,
        path: Path,
        reel: Reel,
        numbers: Sequence[int],
        shape: Shape,
        threads: int,
        *,
        rate: Fraction | None,
        shown: Sequence[int],
        quality: int,
        square: bool,
    ) -> None:
        self._quality, self._shown, self._in_step = quality, None if rate is None else shown, True
        super().__init__(path, reel, numbers, shape, None if rate is None else str(rate), threads)
        self.source_aspect, self._aspect = self._aspect, None if square else self._aspect
        if self._video and rate:
            self._retime(self._video, rate)

    @property
    def rate(self) -> Fraction:
        return self._rate

    def _retime(self, video: VideoReel, rate: Fraction) -> None:
        self._timecode = self._timecode if rate == self._rate else None
        self._rate, self._tick = rate, 1 / rate
        self._in_step = all(
            abs(self._time(number) - video.index.time(number)) <= IN_STEP for number in self._shown or ()
        )
        if not self._in_step:
            self.left_out = [*video.other_tracks(), *(each for each in self.left_out if "channel" in each)]
            self.notes = [f"At {rate} frames a second, the other tracks would be out of step."] * bool(self.left_out)

    def _place_fourth_channel(self, infrared: bool) -> None:
        self.left_out += ["the alpha or infrared channel"] * self._alpha
        self._alpha = False

    def _encoding(self) -> tuple[str, str, dict[str, str]]:
        codec, form, options = super()._encoding()
        return codec, form, options | {"crf": str(self._quality)} if "crf" in options else options

    def _time(self, number: int) -> Fraction:
        if self._shown is None:
            return super()._time(number)
        return super()._time(self._numbers[0]) + bisect_left(self._shown, number) / self._rate

    def _carry_tracks(self, video: VideoReel, source: av.container.InputContainer) -> None:
        if self._in_step:
            super()._carry_tracks(video, source)
