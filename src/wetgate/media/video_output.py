"""Writes a video: FFV1 in Matroska for archives, ProRes or H.264 for delivery."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
from av.video.reformatter import ColorRange, Colorspace

from wetgate.coding import YCbCr
from wetgate.errors import BadInput
from wetgate.media import matroska
from wetgate.media.outputs import Output, Prepared
from wetgate.media.planes import PlanarFrame, format_name
from wetgate.media.reel import Edit, Reel, Shape, StoredFrame, Unreadable
from wetgate.media.sound import Tracks, is_carried, tags
from wetgate.media.timecode import advanced
from wetgate.media.video import CAREFUL, USUAL_RATE, VideoReel

NTSC_RATES = {f"{rate / 1.001:.{n}f}": Fraction(1000 * rate, 1001) for rate in (24, 30, 48, 60) for n in (2, 3)}
X264_THREADS = 4  # its bytes depend on the count, so that cannot follow the workers
SMALLEST_SIDE = 16
FINEST_CLOCK = 10**6  # ticks a second

_COLOUR_TAGS = ("color_range", "colorspace", "color_primaries", "color_trc")
_RGB, _BT709, _UNSPECIFIED = 0, 1, 2  # FFmpeg's numbers for a matrix
_PACKED_FOR_FFV1 = {"gbrp": "bgr0", "gbrap": "bgra"}
_PROGRESSIVE = 1


def rate_from(text: str | None) -> Fraction:
    with suppress(ValueError, ZeroDivisionError):
        rate = USUAL_RATE if text is None else NTSC_RATES.get(text) or Fraction(text).limit_denominator(1001)
        if 1 <= rate <= 240:
            return rate
    raise BadInput(f"fps must be from 1 to 240, such as 18, 24 or 24000/1001, not {text!r}")


def _usual_colour(shape: Shape) -> dict[str, int]:
    """The tags of frames that bring none."""
    if type(shape.coding) is YCbCr:
        return {"color_range": ColorRange.MPEG.value, "colorspace": _UNSPECIFIED}
    return {"color_range": ColorRange.JPEG.value, "colorspace": _RGB if shape.channels == 3 else _UNSPECIFIED}


@contextmanager
def _faults() -> Iterator[None]:
    try:
        yield
    except av.FFmpegError as error:
        raise OSError(error.errno, f"{error.strerror}, while writing the video") from error


class VideoOutput(Output):
    """Making one checks that it can be written. The file is started by the first frame."""

    def __init__(
        self, path: Path, reel: Reel, numbers: Sequence[int], shape: Shape, fps: str | None, threads: int
    ) -> None:
        self._path, self._numbers, self._shape, self._threads = path, numbers, shape, threads
        self._suffix, self._video = path.suffix.lower(), reel if isinstance(reel, VideoReel) else None
        if shape.coding.kind.kind == "f" or min(shape.height, shape.width) < SMALLEST_SIDE:
            raise BadInput(f"frames of {shape} do not fit in a video; name a folder as OUT")
        self._rate = self._video.rate if self._video else rate_from(fps)
        self._tick = 1 / self._rate
        self._colour = _usual_colour(shape)
        self._aspect: Fraction | None = None  # of a pixel
        if self._video:
            self._take_after(self._video)
        else:
            first = next((each for each in reel.read(numbers) if isinstance(each, StoredFrame)), None)
            self._alpha = shape.channels == 3 and first is not None and first.fourth_channel() is not None
        self._codec, self._format, self._options = self._encoding()
        if self._format not in (each.name for each in av.Codec(self._codec, "w").video_formats or ()):
            raise BadInput(f"FFV1 cannot hold {self._format} frames; name a folder as OUT")
        self._open = ExitStack()
        self._stream: Any = None
        self._tracks: Tracks | None = None

    def _take_after(self, video: VideoReel) -> None:
        self._alpha, clock = video.alpha, math.lcm(video.tick.denominator, self._rate.numerator)
        self._tick = Fraction(1, clock) if clock <= FINEST_CLOCK else video.tick
        with video.opened() as (container, stream):
            self._colour = {tag: getattr(stream.codec_context, tag) for tag in _COLOUR_TAGS}
            self._aspect = stream.sample_aspect_ratio
            others = (each for each in container.streams if each.index != stream.index)
            lost = (each for each in others if not is_carried(each, self._suffix))
            self.left_out = [f"{each.type} stream {each.index}" for each in lost]

    def _encoding(self) -> tuple[str, str, dict[str, str]]:
        shape, native = self._shape, format_name(self._shape, self._alpha)
        if self._suffix == ".mkv":
            slices = "16" if min(shape.height, shape.width) >= 256 else "4"
            options = {"level": "3", "g": "1", "slicecrc": "1", "slices": slices, "coder": "range_def"}
            return "ffv1", _PACKED_FOR_FFV1.get(native, native), options
        if self._suffix == ".mp4":
            odd = shape.height % 2 or shape.width % 2
            return "libx264", "yuv444p" if odd else "yuv420p", {"crf": "14", "preset": "fast", "tune": "grain"}
        if self._alpha or (shape.channels == 3 and shape.coding.cell == (1, 1)):
            return "prores_aw", "yuva444p10le" if self._alpha else "yuv444p10le", {"profile": "4"}
        return "prores_aw", "yuv422p10le", {"profile": "3"}

    @property
    def _written_colour(self) -> dict[str, int]:
        """Delivery formats are limited-range YCbCr, by BT.709's matrix unless the source has its own."""
        if self._codec == "ffv1":
            return self._colour
        matrix = self._colour["colorspace"] if type(self._shape.coding) is YCbCr else _BT709
        return self._colour | {"color_range": ColorRange.MPEG.value, "colorspace": matrix}

    def prepare(self, frame: StoredFrame | Unreadable, name: str, edits: Sequence[Edit]) -> Prepared:
        found = frame.remains if isinstance(frame, Unreadable) else frame
        planar = found or PlanarFrame.black(frame.number, self._shape)
        assert isinstance(planar, PlanarFrame)
        picture = planar.edited(edits).picture()
        for tag, value in self._colour.items():
            setattr(picture, tag, value)
        if self._codec == "ffv1":
            picture = picture.reformat(format=self._format, threads=1)
        else:
            matrix = None if type(self._shape.coding) is YCbCr else Colorspace.ITU709
            picture = picture.reformat(
                format=self._format,
                dst_colorspace=matrix,
                dst_color_range=ColorRange.MPEG,
                interpolation=CAREFUL,
                threads=1,
            )
        for tag, value in self._written_colour.items():
            setattr(picture, tag, value)
        return Prepared(None, (frame.number, picture))

    @_faults()
    def append(self, prepared: Prepared) -> None:
        number, picture = prepared.picture
        if self._stream is None:
            self._begin()
        picture.pts, picture.time_base = round((self._time(number) - (self._start or 0)) / self._tick), self._tick
        picture.duration = round(1 / self._rate / self._tick)
        if self._tracks:
            self._tracks.catch_up(self._time(number))
        self._encode(picture)

    @_faults()
    def finish(self) -> Path:
        self._encode(None)
        if self._tracks:
            self._tracks.catch_up(None)
        self._open.close()
        if self._suffix == ".mkv" and self._aspect:
            matroska.set_aspect(self._path, self._aspect * Fraction(self._shape.width, self._shape.height))
        return self._path

    def close(self) -> None:
        with suppress(av.FFmpegError):  # an unfinished file is thrown away, and the first error is the one to tell
            self._open.close()

    def _time(self, number: int) -> Fraction:
        """Across a gap in a sequence the last frame is held, so that sound laid against it stays in step."""
        return self._video.time(number) if self._video else (number - self._numbers[0]) / self._rate

    @property
    def _start(self) -> Fraction | None:
        return self._time(self._numbers[0]) if self._video and self._numbers[0] else None

    def _encode(self, picture: av.VideoFrame | None) -> None:
        for packet in self._stream.encode(picture):
            packet.duration = packet.duration or round(1 / self._rate / packet.time_base)
            self._stream.container.mux(packet)

    def _begin(self) -> None:
        # Without `bitexact` a file holds a random id, and no two runs give the same bytes.
        output = av.open(str(self._path.absolute()), "w", container_options={"fflags": "+bitexact"})
        self._open.enter_context(output)
        self._stream = stream = output.add_stream(self._codec, self._rate, self._options, time_base=self._tick)
        context: Any = stream.codec_context
        context.width, context.height, context.pix_fmt = self._shape.width, self._shape.height, self._format
        context.thread_count = X264_THREADS if self._codec == "libx264" else self._threads
        context.field_order = _PROGRESSIVE
        for tag, value in self._written_colour.items():
            setattr(context, tag, value)
        if self._aspect and self._suffix != ".mkv":
            context.sample_aspect_ratio = self._aspect
        if self._video:
            self._carry_over(self._video, output)

    def _carry_over(self, video: VideoReel, output: av.container.OutputContainer) -> None:
        source, picture = self._open.enter_context(video.opened())
        output.metadata.update(tags(source.metadata))
        self._stream.metadata.update(tags(picture.metadata))
        for metadata in (output.metadata, self._stream.metadata):
            for key in [key for key in metadata if key.lower() == "timecode"]:
                del metadata[key]
        every = (picture.metadata, source.metadata, *(each.metadata for each in source.streams))
        if timecodes := [value for each in every for key, value in each.items() if key.lower() == "timecode"]:
            self._stream.metadata["timecode"] = advanced(timecodes[0], self._numbers[0], self._rate)
        if self._suffix == ".mkv" and self._aspect:
            self._stream.metadata["title"] = self._stream.metadata.get("title", "Picture") + matroska.ROOM
        if video.rotation:
            self._stream.set_display_rotation(video.rotation)
        if len(self._numbers) == len(video.numbers):
            output.set_chapters(source.chapters())
        end = video.time(self._numbers[-1] + 1) if self._numbers[-1] < video.numbers[-1] else None
        self._tracks = Tracks(source, output, self._suffix, self._start, end)
