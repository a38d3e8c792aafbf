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

from wetgate.errors import BadInput
from wetgate.image.coding import YCbCr
from wetgate.media.outputs import Output, Prepared
from wetgate.media.reel import Edit, Reel, Shape, StoredFrame, Unreadable
from wetgate.media.video import matroska
from wetgate.media.video.frame_index import USUAL_RATE
from wetgate.media.video.packets import as_fraction
from wetgate.media.video.planes import BT709, CAREFUL, UNSPECIFIED, PlanarFrame, format_name
from wetgate.media.video.reel import VideoReel
from wetgate.media.video.sound import Tracks, encoder_for, is_carried, tags
from wetgate.media.video.timecode import advanced, timecode_of

NTSC_RATES = {f"{rate / 1.001:.{n}f}": Fraction(1000 * rate, 1001) for rate in (24, 30, 48, 60) for n in (2, 3)}
X264_THREADS = 4  # its bytes depend on the count, so that cannot follow the workers
SLOWEST, FASTEST = 1, 240  # frames a second
SMALLEST_SIDE = 16
FINEST_CLOCK = 10**6  # ticks a second

_COLOUR_TAGS = ("color_range", "colorspace", "color_primaries", "color_trc")
_RGB = 0  # H.273's number for no matrix
# By H.273's number for the primaries: its number for the matrix that goes with them, and the scaler's name for that.
_MATRICES = {5: (6, Colorspace.ITU601), 6: (6, Colorspace.ITU601), 9: (9, Colorspace.BT2020)}
_PACKED_FOR_FFV1 = {"gbrp": "bgr0", "gbrap": "bgra"}
_PROGRESSIVE = 1


def rate_from(text: str) -> Fraction:
    with suppress(ValueError, ZeroDivisionError):
        rate = NTSC_RATES.get(text) or Fraction(text).limit_denominator(1001)
        if SLOWEST <= rate <= FASTEST:
            return rate
    raise BadInput(f"fps must be from {SLOWEST} to {FASTEST}, such as 18, 24 or 24000/1001, not {text!r}")


def _usual_colour(shape: Shape) -> dict[str, int]:
    """The tags of frames that bring none."""
    if type(shape.coding) is YCbCr:
        return {"color_range": ColorRange.MPEG.value, "colorspace": UNSPECIFIED}
    return {"color_range": ColorRange.JPEG.value, "colorspace": _RGB if shape.channels == 3 else UNSPECIFIED}


@contextmanager
def _faults() -> Iterator[None]:
    try:
        yield
    except av.FFmpegError as error:
        raise OSError(error.errno, f"{error.strerror}, while writing the video") from error


class VideoOutput(Output):
    """Making one checks that it can be written. The file is started by the first frame.

    `infrared` says that the frames' fourth channel, or extra page, is an infrared scan. `notes` are sentences for the
    summary, on what is written otherwise than it came.
    """

    def __init__(
        self,
        path: Path,
        reel: Reel,
        numbers: Sequence[int],
        shape: Shape,
        fps: str | None,
        threads: int,
        *,
        infrared: bool = False,
    ) -> None:
        self._path, self._numbers, self._shape, self._threads = path, numbers, shape, threads
        self._suffix, self._video = path.suffix.lower(), reel if isinstance(reel, VideoReel) else None
        if shape.coding.dtype.kind == "f" or min(shape.height, shape.width) < SMALLEST_SIDE:
            raise BadInput(f"frames of {shape} do not fit in a video; name a folder as OUT")
        self._colour = _usual_colour(shape)
        self._aspect: Fraction | None = None  # of a pixel
        self._timecode: str | None = None
        self.left_out: list[str] = []
        self.notes: list[str] = []
        if self._video:
            self._take_after_video(self._video)
        else:
            infrared = self._take_after_sequence(reel, fps, infrared)
        self._place_fourth_channel(infrared)
        self._codec, self._format, self._options = self._encoding()
        if self._format not in (each.name for each in av.Codec(self._codec, "w").video_formats or ()):
            raise BadInput(f"FFV1 cannot hold {self._format} frames; name a folder as OUT")
        self._open = ExitStack()
        self._stream: Any = None
        self._tracks: Tracks | None = None

    def _take_after_video(self, video: VideoReel) -> None:
        self._alpha, self._rate = video.alpha, video.index.rate
        clock = math.lcm(video.index.tick.denominator, self._rate.numerator)
        self._tick = Fraction(1, clock) if clock <= FINEST_CLOCK else video.index.tick
        with video.opened() as (container, stream):
            self._colour = {tag: getattr(stream.codec_context, tag) for tag in _COLOUR_TAGS}
            self._aspect = as_fraction(stream.sample_aspect_ratio)
            if timecode := timecode_of(container, stream):
                self._timecode = advanced(timecode, self._numbers[0], self._rate)
            others = (each for each in container.streams if each.index != stream.index)
            self.left_out += [
                f"{each.type} stream {each.index}" for each in others if not is_carried(each, self._suffix)
            ]
            self.left_out += ["chapters"] * bool(container.chapters() and len(self._numbers) < len(video.numbers))
            for track, sound in enumerate(container.streams.audio, 1):
                encoder = encoder_for(sound, self._suffix) if is_carried(sound, self._suffix) else None
                self.notes += [f"Sound track {track} {change}." for change in encoder.changes] if encoder else []

    def _take_after_sequence(self, reel: Reel, fps: str | None, infrared: bool) -> bool:
        """Returns whether the fourth channel is infrared, which it is not if that has a page of its own."""
        first = next((each for each in reel.read(self._numbers) if isinstance(each, PlanarFrame)), None)
        number = first.number if first else self._numbers[0]
        rate, timecode, aspect, colour = reel.playback(number)
        if colour:
            self._colour |= {"color_primaries": colour[0], "color_trc": colour[1]}
        self._rate = rate if rate and SLOWEST <= rate <= FASTEST else USUAL_RATE
        self._rate = self._rate if fps is None else rate_from(fps)
        self._tick, self._step = 1 / self._rate, reel.step
        self._aspect = aspect.limit_denominator(1000) if aspect else None
        if timecode:
            timecode = timecode.replace(";", ":") if round(self._rate) % 30 else timecode  # no other rate drops frames
            self._timecode = advanced(timecode, (self._numbers[0] - number) // self._step, self._rate)
        self._alpha = first is not None and first.fourth_channel() is not None
        if first is None or first.extra is None:
            return infrared
        self.left_out.append("the infrared channel" if infrared else "the alpha or infrared channel")
        return False

    def _place_fourth_channel(self, infrared: bool) -> None:
        """An archive keeps infrared, or it could not be undone. For delivery it would make the picture see-through."""
        if self._alpha and self._suffix == ".mkv":
            self.notes += [
                "The infrared is kept as the video's alpha channel; set a player to ignore alpha."
            ] * infrared
        elif self._alpha and (infrared or self._suffix == ".mp4"):
            self._alpha = False
            self.left_out.append(f"the {'infrared' if infrared else 'alpha'} channel")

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
    def _matrix(self) -> tuple[int, Colorspace]:
        return _MATRICES.get(self._colour.get("color_primaries", BT709), (BT709, Colorspace.ITU709))

    @property
    def _written_colour(self) -> dict[str, int]:
        """Delivery formats are limited-range YCbCr, by the source's own matrix or else one that suits its primaries."""
        if self._codec == "ffv1":
            return self._colour
        limited = {"color_range": ColorRange.MPEG.value}
        if type(self._shape.coding) is YCbCr:
            return self._colour | limited
        # QuickTime is told of the matrix only if the primaries and the curve are stated too.
        stated = {tag: value for tag, value in self._colour.items() if value != UNSPECIFIED}
        return dict.fromkeys(_COLOUR_TAGS, BT709) | stated | limited | {"colorspace": self._matrix[0]}

    def prepare(self, frame: StoredFrame | Unreadable, name: str, edits: Sequence[Edit]) -> Prepared:
        found = frame.remains if isinstance(frame, Unreadable) else frame
        planar = found or PlanarFrame.black(frame.number, self._shape)
        assert isinstance(planar, PlanarFrame)
        planar, colour = planar.edited(edits), self._colour
        if self._codec != "ffv1" and planar.channels == 1 and colour["color_range"] == ColorRange.MPEG:
            planar, colour = planar.as_ycbcr(), colour | {"colorspace": BT709}
        picture = planar.picture()
        for tag, value in colour.items():
            setattr(picture, tag, value)
        if self._codec == "ffv1":
            picture = picture.reformat(format=self._format, threads=1)
        else:
            matrix = None if type(self._shape.coding) is YCbCr else self._matrix[1]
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
            self.damage = self._tracks.damage
        self._open.close()
        if self._suffix == ".mkv" and self._aspect:
            matroska.set_aspect(self._path, self._aspect * Fraction(self._shape.width, self._shape.height))
        return self._path

    def close(self) -> None:
        with suppress(av.FFmpegError):  # an unfinished file is thrown away, and the first error is the one to tell
            self._open.close()

    def _time(self, number: int) -> Fraction:
        """Across a gap in a sequence the last frame is held, so that sound laid against it stays in step."""
        return self._video.index.time(number) if self._video else (number - self._numbers[0]) // self._step / self._rate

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
        context.thread_type = "AUTO"  # by slices alone, ProRes would have one thread, and x264 would hold up the reel
        context.field_order = _PROGRESSIVE
        for tag, value in self._written_colour.items():
            setattr(context, tag, value)
        if self._aspect and self._suffix != ".mkv":
            context.sample_aspect_ratio = self._aspect
        if self._video:
            self._carry_over(self._video, output)
        if self._timecode:
            stream.metadata["timecode"] = self._timecode
        if self._suffix == ".mkv" and self._aspect:
            stream.metadata["title"] = stream.metadata.get("title", "Picture") + matroska.ROOM

    def _carry_over(self, video: VideoReel, output: av.container.OutputContainer) -> None:
        source, picture = self._open.enter_context(video.opened())
        output.metadata.update(tags(source.metadata))
        self._stream.metadata.update(tags(picture.metadata))
        for metadata in (output.metadata, self._stream.metadata):
            for key in [key for key in metadata if key.lower() == "timecode"]:
                del metadata[key]
        self._stream.set_display_matrix(video.matrix)
        self._carry_tracks(video, source)

    def _carry_tracks(self, video: VideoReel, source: av.container.InputContainer) -> None:
        output = self._stream.container
        if len(self._numbers) == len(video.numbers):
            output.set_chapters(source.chapters())
        end = video.index.time(self._numbers[-1] + 1) if self._numbers[-1] < video.numbers[-1] else None
        self._tracks = Tracks(source, output, self._suffix, video.index.shifts, self._start, end)
