"""A reel in one video file, through PyAV. Its frames are numbered from 0, in the order of showing."""

from __future__ import annotations

import itertools
import zlib
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition
from av.video.reformatter import Interpolation
from av.video.stream import VideoStream

from wetgate.errors import BadInput
from wetgate.frame import Mapper
from wetgate.media.fields import mixing
from wetgate.media.planes import PlanarFrame, shape_and_alpha
from wetgate.media.reel import LONGEST_SIDE, Reel, Shape, StoredFrame, Unreadable, check_size
from wetgate.repair import Array

CAREFUL = Interpolation.BICUBIC | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT | Interpolation.BITEXACT
BURST, MOST_BURSTS = 11, 6  # frames in a run examined for fields, and runs
USUAL_RATE = Fraction(24)

_BITS_REVERSED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))  # zlib's CRC takes the low bit first
_NOT_VIDEO = ("image2", "_pipe", "tty", "concat", "hls", "dash")  # stills, text, and lists of other files
_WAYS_OUT = {
    "interlaced": "undo the pulldown (ffmpeg -vf fieldmatch,decimate) or deinterlace it (-vf bwdif) first",
    "field-blended": "use a transfer with one frame of film to a frame, or unblend it first",
}


class VideoReel(Reel):
    def __init__(
        self,
        path: Path,
        *,
        threads: int = 1,
        as_stills: bool = False,
        progressive: bool = False,
        format_1: bool = False,
    ) -> None:
        self.path, self._threads, self._as_stills, self._progressive = path, threads, as_stills, progressive
        self._format_1 = format_1
        self._damaged: set[int | None] = set()  # the times of packets found to be
        with self.opened() as (container, stream):
            context = stream.codec_context
            if context is None or context.format is None:
                raise BadInput(f"{path} cannot be read: its picture cannot be decoded")
            try:
                check_size(context.height, context.width)
                self._native, self.alpha = shape_and_alpha(context.format, context.height, context.width)
            except BadInput as error:
                raise BadInput(f"{path} cannot be read: {error}") from error
            self.rate = stream.guessed_rate or stream.average_rate or USUAL_RATE
            self.tick = stream.time_base or 1 / self.rate
            if as_stills:
                self.ignored = [f"sound track {place}" for place, _ in enumerate(container.streams.audio, 1)]
            self._index(container, stream)
        first = next(self._decoded(0), None)
        if first is None:
            raise BadInput(f"{path} cannot be read: none of its frames can be decoded")
        self.rotation, self._shape = first[1].rotation, self._converted(*first).shape

    @contextmanager
    def opened(self) -> Iterator[tuple[InputContainer, VideoStream]]:
        limits = {"protocol_whitelist": "file", "max_pixels": str(LONGEST_SIDE**2)}
        try:
            container = av.open(str(self.path.absolute()), options=limits, metadata_errors="replace")
        except av.FFmpegError as error:
            raise BadInput(f"{self.path} cannot be read as a video or a still: {error.strerror}") from error
        with container:
            streams = [each for each in container.streams.video if not each.disposition & Disposition.attached_pic]
            if not streams or container.format.name.endswith(_NOT_VIDEO):
                raise BadInput(f"{self.path} is not a video, nor a DPX, Cineon, TIFF, EXR, PNG or JPEG 2000 still")
            if streams[0].codec_context:
                streams[0].codec_context.thread_count = self._threads
            yield container, streams[0]

    def _index(self, container: InputContainer, stream: VideoStream) -> None:
        """Reads every packet's time, as containers' counts of frames are missing or wrong."""
        times, self._key_times, self._key_places, timed = array("q"), array("q"), array("q"), True
        self._sealed = False  # with FFV1's slice checksums
        for place, packet in enumerate(_packets(container, stream)):
            self._sealed |= place < 3 and stream.codec_context.name == "ffv1" and _checksums_hold(packet)
            timed = timed and packet.pts is not None
            if packet.is_keyframe:
                self._key_times.append(packet.pts or 0)
                self._key_places.append(place)
            if not packet.is_discard:
                times.append(packet.pts or 0)
        if not times:
            raise BadInput(f"{self.path} holds no frames")
        self.numbers, self._times = range(len(times)), np.unique(times)
        # AVI stores no times: FFmpeg numbers its packets, which is not the order of showing if there are B-frames.
        reordered = container.format.name == "avi" and stream.codec_context.has_b_frames
        self._timed = timed and len(self._times) == len(times) and not reordered
        steady = self._times[0] + np.arange(len(self._times)) / float(self.rate * self.tick)
        self._steady = not self._timed or bool(np.abs(self._times - steady).max() <= 1)

    def time(self, number: int) -> Fraction:
        """In seconds. Where the times are a steady rate rounded to the container's clock, the rounding is undone."""
        if self._steady:
            return self._timed * int(self._times[0]) * self.tick + number / self.rate
        return int(self._times[number]) * self.tick

    def name(self, number: int) -> str:
        return f"{self.path.stem.lstrip('.')}.{number:06}.png"

    def file(self, number: int) -> Path:
        return self.path

    def survey(self, numbers: Sequence[int]) -> Shape:
        if not self._progressive and (kind := mixing(self._bursts())):
            raise BadInput(f"{self.path} is {kind}; {_WAYS_OUT[kind]}, or add --progressive if its frames are whole")
        return self._shape

    def _bursts(self) -> Iterator[list[Array]]:
        count = min(MOST_BURSTS, 1 + len(self.numbers) // 100) if self._timed else 1
        with self.opened() as (container, stream), suppress(av.FFmpegError):
            for burst in range(count):
                if count > 1:
                    container.seek(int(self._times[len(self._times) * (burst + 1) // (count + 1)]), stream=stream)
                pictures = itertools.islice(container.decode(stream), BURST)
                alike = (each for each in pictures if (each.height, each.width) == self._native[:2])
                yield [_middle(PlanarFrame.decoded(0, picture).luma(1)) for picture in alike]

    def read(self, numbers: Sequence[int], each: Mapper = map) -> Iterator[StoredFrame | Unreadable]:
        return each(self._frame, self._pictures(numbers))

    def _pictures(self, numbers: Sequence[int]) -> Iterator[tuple[int, av.VideoFrame | None]]:
        decoded = self._decoded(numbers[0] if numbers else 0)
        have: tuple[int, av.VideoFrame | None] = -1, None
        for number in numbers:
            while have[0] < number:
                have = next(decoded, (len(self.numbers), None))
            yield number, have[1] if have[0] == number else None

    def _decoded(self, first: int) -> Iterator[tuple[int, av.VideoFrame]]:
        """From the key frame at or before `first`."""
        key = bisect_right(self._key_times, self._times[first]) - 1 if self._timed else -1
        counted = itertools.count()
        with self._opened_at(max(key, 0)) as (stream, packets):
            for packet in itertools.chain(packets, [None]):
                try:
                    pictures = stream.decode(packet)
                except av.FFmpegError as error:
                    if isinstance(error, MemoryError):
                        raise
                    next(counted)
                    continue
                if packet and (packet.is_corrupt or (self._sealed and not _checksums_hold(packet))):
                    self._damaged.add(packet.pts)
                for picture in pictures:
                    timed = self._timed and picture.pts is not None
                    yield bisect_left(self._times, picture.pts or 0) if timed else next(counted), picture

    @contextmanager
    def _opened_at(self, key: int) -> Iterator[tuple[VideoStream, Iterator[av.Packet]]]:
        """The packets from this key frame on. Where a container's seek misses it, they are counted from the start."""
        if key:
            with self.opened() as (container, stream):
                time, packets = self._key_times[key], _packets(container, stream)
                found = None
                with suppress(av.FFmpegError):
                    container.seek(self._key_times[key - 1], stream=stream)  # one early: some seek by decoding time
                    found = next((each for each in packets if each.is_keyframe and (each.pts or 0) >= time), None)
                if found is not None and found.pts == time:
                    yield stream, itertools.chain([found], packets)
                    return
        with self.opened() as (container, stream):
            yield stream, itertools.islice(_packets(container, stream), self._key_places[key] if key else 0, None)

    def _frame(self, item: tuple[int, av.VideoFrame | None]) -> StoredFrame | Unreadable:
        number, picture = item
        if picture is None:
            return Unreadable(number, "it cannot be decoded")
        shape, _ = shape_and_alpha(picture.format, picture.height, picture.width)
        if shape != self._native:
            raise BadInput(f"the frames differ: {self.path} starts as {self._native}, but frame {number} is {shape}")
        frame = self._converted(number, picture)
        damaged = picture.is_corrupt or picture.pts in self._damaged
        return Unreadable(number, "its data are damaged", remains=frame) if damaged else frame

    def _converted(self, number: int, picture: av.VideoFrame) -> StoredFrame:
        if not self._as_stills:
            return PlanarFrame.decoded(number, picture)
        from wetgate.media.image import ImageFrame

        formats = ("rgba", "rgba64le") if self.alpha else ("rgb24", "rgb48le")
        form = (("gray", "gray16le") if self._native.channels == 1 else formats)[self._native.coding.kind.itemsize - 1]
        pixels = picture.reformat(format=form, interpolation=CAREFUL, threads=1).to_ndarray()
        return ImageFrame.as_png(number, np.atleast_3d(pixels))


def _packets(container: InputContainer, stream: VideoStream) -> Iterator[av.Packet]:
    """As far as the file can be made sense of."""
    with suppress(av.InvalidDataError, av.EOFError):
        yield from (packet for packet in container.demux(stream) if packet.size)


def _checksums_hold(packet: av.Packet) -> bool:
    """FFmpeg hides a bad FFV1 slice and only logs it. Each slice's CRC is zero, and so therefore is the packet's."""
    return zlib.crc32(bytes(packet).translate(_BITS_REVERSED), 0xFFFFFFFF) == 0xFFFFFFFF


def _middle(luma: Array, side: int = 1024) -> Array:
    top, left = (max(0, length - side) // 2 for length in luma.shape)
    return luma[top : top + side, left : left + side].copy()
