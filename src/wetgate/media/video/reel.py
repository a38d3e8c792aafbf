"""A reel in one video file, through PyAV. Its frames are numbered from 0, in the order of showing."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.container import InputContainer
from av.stream import Discard, Disposition
from av.video.reformatter import ColorRange
from av.video.stream import VideoStream

from wetgate.array import Array
from wetgate.errors import BadInput
from wetgate.image.frame import Mapper
from wetgate.media.reel import LONGEST_SIDE, Reel, Shape, StoredFrame, Unreadable, check_size
from wetgate.media.video.amended import Amended
from wetgate.media.video.chunks import GLANCE, broken_bytes
from wetgate.media.video.fields import mixing
from wetgate.media.video.frame_index import FrameIndex
from wetgate.media.video.packets import MOST_FAILURES, Packets, checksums_hold, demuxed, packet_lists
from wetgate.media.video.planes import PlanarFrame, display_matrix, has_unheld_alpha, shape_and_alpha
from wetgate.media.video.timecode import timecode_of
from wetgate.media.video.truncation import condition_of, format_of

BURST, MOST_BURSTS = 11, 6  # frames in a run examined for fields, and runs
WORTH_A_SEEK = 100  # packets

_NOT_VIDEO = ("image2", "_pipe", "tty", "concat", "hls", "dash")  # stills, text, and lists of other files
_SOUGHT_BY_BYTE = ("mpeg", "mpegts", "mpegvideo", "h264", "hevc", "m4v")  # their times may repeat, or be missing
_HDR = ("MASTERING_DISPLAY_METADATA", "CONTENT_LIGHT_LEVEL", "DYNAMIC_HDR_PLUS", "DOVI_METADATA")
_WAYS_OUT = {
    "interlaced": "undo the pulldown (ffmpeg -vf fieldmatch,decimate) or deinterlace it (-vf bwdif) first",
    "field-blended": "use a transfer with one frame of film to a frame, or unblend it first",
}


class _Decoded(NamedTuple):
    number: int
    picture: av.VideoFrame | None
    problem: str | None = None


class VideoReel(Reel):
    """Stills are turned and mirrored as a player would, unless `upright` is false. Planes never are."""

    def __init__(
        self,
        path: Path,
        *,
        threads: int = 1,
        as_stills: bool = False,
        upright: bool = True,
        progressive: bool = False,
        format_1: bool = False,
    ) -> None:
        self.path, self._threads, self._progressive = path, threads, progressive
        self.upright = as_stills and upright
        self._patience = 1 if format_1 else MOST_FAILURES
        self._options = {"protocol_whitelist": "file", "max_pixels": str(LONGEST_SIDE**2)}
        self._amendment: tuple[int, bytes] | None = None
        self.index = self._indexed(format_1)
        self.numbers, self.notes, self.damage = range(len(self.index)), self.index.notes, self.index.damage
        with closing(self._decoded(0)) as decoded:
            first = next(decoded, _Decoded(0, None)).picture
        if first is None:
            raise BadInput(f"{path} cannot be read: none of its frames can be decoded")
        self.matrix, self._range = display_matrix(first), first.color_range
        self._converted: Callable[[int, av.VideoFrame], StoredFrame] = PlanarFrame.decoded
        self.ignored = ["the alpha channel"] * has_unheld_alpha(first)
        self.ignored += ["HDR metadata"] * any(name in first.side_data for name in _HDR)
        if as_stills:
            self._become_stills(first, upright, format_1)
        else:
            self.damage = [*self.damage, *self.index.lost_sound]
            self.ignored += ["the ICC profile"] * ("ICC_PROFILE" in first.side_data)
        self._shape = self._converted(0, first).shape

    @contextmanager
    def opened(self) -> Iterator[tuple[InputContainer, VideoStream]]:
        with ExitStack() as stack:
            source = self._amendment and stack.enter_context(Amended(self.path, *self._amendment))
            try:
                container = av.open(source or str(self.path.absolute()), "r", options=self._options)
            except av.FFmpegError as error:
                raise BadInput(f"{self.path} cannot be read as a video or a still: {error.strerror}") from error
            stack.enter_context(container)
            streams = [each for each in container.streams.video if not each.disposition & Disposition.attached_pic]
            if not streams or container.format.name.endswith(_NOT_VIDEO):
                raise BadInput(
                    f"{self.path} is not a video, nor a DPX, Cineon, TIFF, EXR, PNG, JPEG or JPEG 2000 still"
                )
            if streams[0].codec_context:
                streams[0].codec_context.thread_count = self._threads
            yield container, streams[0]

    def _indexed(self, format_1: bool) -> FrameIndex:
        """Reads every packet's time, as containers' counts of frames are missing or wrong."""
        with self.opened() as (container, stream):
            context, kind = stream.codec_context, format_of(container)
            if context is None or context.format is None:
                raise BadInput(f"{self.path} cannot be read: its picture cannot be decoded")
            try:
                check_size(context.height, context.width)
                self._native, self.alpha = shape_and_alpha(context.format, context.height, context.width)
            except BadInput as error:
                raise BadInput(f"{self.path} cannot be read: {error}") from error
            condition = condition_of(self.path, container)
            # Its index holds every packet, so the other tracks can tell no more.
            whole = kind == "mov" and not (condition.cut or condition.broken)
            streams = packet_lists(demuxed(container, [stream] if whole else list(container.streams), self._patience))
            if stream.index not in streams or (streams[stream.index].hidden | streams[stream.index].uncoded).all():
                raise BadInput(f"{self.path} holds no frames")
            if kind == "avi" and not (condition.cut or format_1) and _lacks_indexed_bytes(container, streams):
                streams = self._listed_by_index(streams)
            if kind == "mxf" and len(streams[stream.index]) < (stream.duration or 0):
                condition = condition._replace(broken=broken_bytes(self.path, kind))
            index = FrameIndex(container, stream, streams, condition, format_1=format_1)
        with self.opened() as (container, stream):
            firsts = itertools.islice(demuxed(container, [stream]), 3 * (stream.codec_context.name == "ffv1"))
            self._sealed = any(map(checksums_hold, firsts))  # with FFV1's slice checksums
        return index

    def _listed_by_index(self, plain: dict[int, Packets]) -> dict[int, Packets]:
        """Where an AVI packet's header is damaged, FFmpeg skips it and moves all the rest earlier, unless told so."""
        self._options["fflags"] = "+sortdts"
        self._amendment = _first_avi_header(self.path)
        with self.opened() as (container, _):
            streams = packet_lists(demuxed(container, list(container.streams)))
        for index, each in streams.items():
            skipped = ~np.isin(each.position, plain[index].position if index in plain else ())
            streams[index] = replace(each, corrupt=each.corrupt | skipped & ~np.isnan(each.position))
        return streams

    def _become_stills(self, first: av.VideoFrame, upright: bool, format_1: bool) -> None:
        from wetgate.media.video.as_stills import Stills

        with self.opened() as (container, stream):
            stills = Stills(first, stream, upright=upright, format_1=format_1)
            timecode = timecode_of(container, stream)
        self.ignored = [*self.other_tracks(), *self.ignored, *stills.left_out]
        rate = f"{self.index.rate} frames a second" if self.index.steady else "an uneven rate"
        start = f", from time code {timecode}" if timecode else ""
        self.notes = [*self.notes, f"The video runs at {rate}{start}, which the PNG files do not say."]
        self._converted, self._range = stills.frame, ColorRange.JPEG.value

    def other_tracks(self) -> list[str]:
        """The names of all that it holds beside its picture and time code."""
        with self.opened() as (container, stream):
            sound = [f"sound track {place}" for place, _ in enumerate(container.streams.audio, 1)]
            others = (each for each in container.streams if each.type != "audio" and each.index != stream.index)
            named = [f"{each.type} stream {each.index}" for each in others if "timecode" not in each.metadata]
            return [*sound, *named, *["chapters"] * bool(container.chapters())]

    def has_video_levels(self, shape: Shape) -> bool:
        return self._range == ColorRange.MPEG or (self._range != ColorRange.JPEG and super().has_video_levels(shape))

    def name(self, number: int) -> str:
        return f"{self.path.stem.lstrip('.')}.{number:06}.png"

    def file(self, number: int) -> Path:
        return self.path

    def survey(self, numbers: Sequence[int]) -> Shape:
        if not self._progressive and (kind := mixing(self._bursts())):
            raise BadInput(f"{self.path} is {kind}; {_WAYS_OUT[kind]}, or add --progressive if its frames are whole")
        return self._shape

    def _bursts(self) -> Iterator[list[Array]]:
        count = min(MOST_BURSTS, 1 + len(self.numbers) // 100)
        for burst in range(count):
            start = len(self.numbers) * (burst + 1) // (count + 1) * (count > 1)
            with closing(self._decoded(self.index.key_for(start))) as decoded:
                pictures = (each.picture for each in itertools.islice(decoded, BURST) if not each.problem)
                alike = (each for each in pictures if each and (each.height, each.width) == self._native[:2])
                yield [_middle(PlanarFrame.decoded(0, picture).luma(1)) for picture in alike]

    def read(self, numbers: Sequence[int], each: Mapper = map) -> Iterator[StoredFrame | Unreadable]:
        return each(self._frame, self._pictures(numbers))

    def _pictures(self, numbers: Sequence[int]) -> Iterator[_Decoded]:
        index, decoded, have = self.index, None, _Decoded(-1, None)
        for number in numbers:
            if index.is_lost(number):
                yield _Decoded(number, None, "it is missing from the file")
                continue
            key = index.key_for(number)
            if decoded is None or index.keys[key] > have.number + WORTH_A_SEEK:
                decoded, have = self._reaching(number, key), _Decoded(-1, None)
            while have.number < number:
                have = next(decoded, _Decoded(len(self.numbers), None))
            yield have if have.number == number else _Decoded(number, None, "it cannot be decoded")

    def _reaching(self, number: int, key: int) -> Iterator[_Decoded]:
        """A key frame of H.264 may only begin to refresh the picture, and the one before it is then needed."""
        decoded = self._decoded(key)
        first = next(decoded, None)
        if key and (first is None or first.number > number or first.problem):
            return self._decoded(key - 1)
        return itertools.chain([first] if first else [], decoded)

    def _decoded(self, key: int) -> Generator[_Decoded]:
        """From this one of the index's key frames."""
        index, numbering = self.index, self.index.numbering()
        corrupt, spoilt = index.corrupt.copy(), index.spoilt.copy()
        with self._opened_at(key) as (stream, packets):
            places = zip(range(index.keys[key], len(index.packets)), packets, strict=False)
            for place, packet in itertools.chain(places, [(len(index.packets) - 1, None)]):
                if packet is not None:
                    corrupt[place] |= self._sealed and not checksums_hold(packet)
                    packet.pts, packet.dts = place, None  # the decoder hands it on to the picture
                try:
                    pictures = stream.decode(packet)
                except av.FFmpegError as error:
                    if isinstance(error, MemoryError):
                        raise
                    pictures, corrupt[place] = [], True
                    numbering.skip(place)
                if corrupt[place] and not index.leads(place):
                    spoilt[index.dependents(place + 1)] = True
                for picture in pictures:
                    source = place if picture.pts is None else picture.pts
                    damaged = picture.is_corrupt or corrupt[source]
                    if damaged and not index.leads(source):
                        spoilt[index.dependents(source + 1)] = True
                    problem = "it is built on a damaged frame" if spoilt[source] else None
                    if (number := numbering.take(source)) >= 0:
                        if numbering.doubtful[number]:
                            problem = problem or "its place is in doubt, as a frame near it is lost"
                        yield _Decoded(number, picture, "its data are damaged" if damaged else problem)

    @contextmanager
    def _opened_at(self, key: int) -> Iterator[tuple[VideoStream, Iterator[av.Packet]]]:
        """The packets from this key frame on. Where a container's seek misses it, they are counted from the start."""
        place = int(self.index.keys[key])
        for seeking in (True, False) if key else (False,):
            with self.opened() as (container, stream):
                for other in container.streams if format_of(container) == "mov" else ():
                    other.discard = Discard.default if other.index == stream.index else Discard.all
                packets = demuxed(container, [stream], self._patience)
                found = self._sought(container, stream, packets, key) if seeking else (0, packets)
                if found:
                    yield stream, itertools.islice(found[1], place - found[0], None)
                    return

    def _sought(
        self, container: InputContainer, stream: VideoStream, packets: Iterator[av.Packet], key: int
    ) -> tuple[int, Iterator[av.Packet]] | None:
        """A place at or a little before a key frame, and the packets from it on. It is known by its position."""
        index, known = self.index, self.index.packets
        furthest = np.fmax.accumulate(np.append(-1, known.position[: index.keys[key] + 1]))
        distinct = np.flatnonzero(np.diff(furthest) > 0)
        if distinct.size < 2:
            return None
        place, found = int(distinct[-1]), None
        early = index.keys[max(0, int(np.searchsorted(index.keys, place)) - 1)]  # some seek by decoding time
        with suppress(av.FFmpegError):
            if format_of(container) in _SOUGHT_BY_BYTE:
                early = distinct[max(0, int(np.searchsorted(distinct, early)) - 1)]
                container.seek(int(known.position[early]), unsupported_byte_offset=True)
            else:
                time = np.nan_to_num(known.dts[early] if np.isnan(known.pts[early]) else known.pts[early])
                container.seek(round(time / index.tick), stream=stream)
            found = next((each for each in packets if (each.pos or 0) >= known.position[place]), None)
        if found is None or found.pos != known.position[place] or found.size > known.size[place]:
            return None
        return place, itertools.chain([found], packets)

    def _frame(self, decoded: _Decoded) -> StoredFrame | Unreadable:
        number, picture, problem = decoded
        if picture is None:
            return Unreadable(number, str(problem))
        shape, _ = shape_and_alpha(picture.format, picture.height, picture.width)
        if shape != self._native and problem:
            return Unreadable(number, problem)
        if shape != self._native:
            raise BadInput(f"the frames differ: {self.path} starts as {self._native}, but frame {number} is {shape}")
        frame = self._converted(number, picture)
        return Unreadable(number, problem, remains=frame) if problem else frame


def _lacks_indexed_bytes(container: InputContainer, streams: dict[int, Packets]) -> bool:
    found = {index: each.size.sum() for index, each in streams.items()}
    return any(found.get(each.index, 0) < sum(entry.size for entry in each.index_entries) for each in container.streams)


def _first_avi_header(path: Path) -> tuple[int, bytes] | None:
    """Where that is damaged, and one to stand for it: FFmpeg lines the index up with the first that it finds."""
    with path.open("rb") as file:
        found = re.search(rb"LIST.{4}movi(?!\d\d[a-z]{2}|LIST|JUNK|ix\d\d)", file.read(GLANCE), re.DOTALL)
    return (found.end(), b"00dc" + bytes(4)) if found else None


def _middle(luma: Array, side: int = 1024) -> Array:
    top, left = (max(0, length - side) // 2 for length in luma.shape)
    return luma[top : top + side, left : left + side].copy()
