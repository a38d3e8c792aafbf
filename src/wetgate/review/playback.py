"""How a player would show the source: its time codes, the shape of its pixels, and a video's matrix and range."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from wetgate.media.reel import Reel
from wetgate.media.sequence import FileReel

SEQUENCE_RATE = Fraction(24)  # frames a second, where the headers give none
NO_TIMECODE = "00:00:00:00"

_BT601, _BT709, _BT2020 = (0.299, 0.114), (0.2126, 0.0722), (0.2627, 0.0593)
_WEIGHTS = {1: _BT709, 4: (0.30, 0.11), 7: (0.212, 0.087), 9: _BT2020, 10: _BT2020}  # by H.273's number for a matrix


class VideoColour(NamedTuple):
    """Of frames that are held as a video's own planes."""

    weights: tuple[float, float]  # of red and of blue in luma
    limited: bool  # black is 16 and white 235, at 8 bits


@dataclass(frozen=True)
class Presentation:
    rate: Fraction
    start: str  # the time code of the frame numbered `origin`
    origin: int = 0
    step: int = 1
    aspect: Fraction = Fraction(1)  # a pixel's width over its height
    colour: VideoColour | None = None

    @classmethod
    def of(cls, reel: Reel, width: int, *, planes: bool, fps: str | None = None) -> Presentation:
        """`width` is that of the frames as they are read. Without a time code, frame 0 is at zero."""
        if not isinstance(reel, FileReel):
            return cls._of_video(reel, width, planes)
        from wetgate.media.video.output import rate_from

        rate, timecode, aspect, _ = reel.playback(reel.numbers[0])
        rate = rate_from(fps) if fps else rate or SEQUENCE_RATE
        return cls(rate, timecode or NO_TIMECODE, reel.numbers[0] if timecode else 0, reel.step, aspect or Fraction(1))

    @classmethod
    def _of_video(cls, reel: Reel, width: int, planes: bool) -> Presentation:
        from av.video.reformatter import ColorRange

        from wetgate.media.video.as_stills import HD_WIDTH, SD_HEIGHT
        from wetgate.media.video.packets import as_fraction
        from wetgate.media.video.planes import BT709, UNSPECIFIED
        from wetgate.media.video.reel import VideoReel
        from wetgate.media.video.timecode import timecode_of

        assert isinstance(reel, VideoReel)
        with reel.opened() as (container, stream):
            context, aspect = stream.codec_context, as_fraction(stream.sample_aspect_ratio) or Fraction(1)
            matrix, form = context.colorspace, context.format
            if matrix == UNSPECIFIED and (context.width >= HD_WIDTH or context.height > SD_HEIGHT):
                matrix = BT709
            assert form is not None
            rgb, grey = form.is_rgb or form.has_palette, len(form.components) < 3
            limited = context.color_range == ColorRange.MPEG if grey else context.color_range != ColorRange.JPEG
            colour = VideoColour(_WEIGHTS.get(matrix, _BT601), limited) if planes and not rgb else None
            start, turned = timecode_of(container, stream) or NO_TIMECODE, context.width != width
        return cls(reel.index.rate, start, aspect=1 / aspect if turned else aspect, colour=colour)

    def timecode(self, number: int) -> str:
        from wetgate.media.video.timecode import advanced

        return advanced(self.start, (number - self.origin) // self.step, self.rate)
