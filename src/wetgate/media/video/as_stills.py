"""A video's frames as PNG stills that look as a player shows them."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import ColorRange
from av.video.stream import VideoStream

from wetgate.array import Array
from wetgate.errors import BadInput
from wetgate.media.stills.frame import ImageFrame
from wetgate.media.stills.pages import Page
from wetgate.media.stills.png import chunk_of, profile_chunk, with_only
from wetgate.media.video.packets import as_fraction
from wetgate.media.video.planes import BT709, CAREFUL, UNSPECIFIED, display_matrix, shape_and_alpha

HD_WIDTH, SD_HEIGHT = 1280, 576  # players take an untagged picture this wide, or any taller, for BT.709

_SRGB_CURVE = 13  # in H.273, whose numbers FFmpeg and PNG share


class _TaggedFrame(ImageFrame):
    chunks: bytes  # all that go between the file's header and its pixels

    def _save_pages(self, path: Path, pages: Sequence[Page]) -> None:
        super()._save_pages(path, pages)
        path.write_bytes(with_only(path.read_bytes(), self.chunks))


class Stills:
    """For a video that starts with this picture. A record of format 1 knows its frames as FFmpeg converts them."""

    def __init__(self, first: av.VideoFrame, stream: VideoStream, *, upright: bool, format_1: bool) -> None:
        self._format_1, aspect = format_1, as_fraction(stream.sample_aspect_ratio)
        self._tags = {} if format_1 else _missing_tags(first, stream)
        a, b, _, c, d, *_ = (upright and display_matrix(first)) or (1, 0, 0, 0, 1)
        self._transposed = abs(b) > abs(a)
        self._across, self._down = (-1 if each < 0 else 1 for each in ((c, b) if self._transposed else (a, d)))
        self.left_out = ["its rotation, which is no right angle"] * (min(abs(a), abs(b)) > max(abs(a), abs(b)) / 200)
        self._chunks = _colour_chunk(self._tagged(first))
        if aspect and aspect != 1:
            per_unit = (aspect if self._transposed else 1 / aspect).as_integer_ratio()
            self._chunks += chunk_of(b"pHYs", struct.pack(">IIB", *per_unit, 0))

    def frame(self, number: int, picture: av.VideoFrame) -> ImageFrame:
        pixels = self._pixels(self._tagged(picture))
        if self._format_1:
            return ImageFrame.as_png(number, pixels)
        turned = (pixels.swapaxes(0, 1) if self._transposed else pixels)[:: self._down, :: self._across]
        frame = _TaggedFrame.as_png(number, turned)
        assert isinstance(frame, _TaggedFrame)
        frame.chunks = self._chunks
        return frame

    def _tagged(self, picture: av.VideoFrame) -> av.VideoFrame:
        for tag, value in self._tags.items():
            setattr(picture, tag, value)
        return picture

    def _pixels(self, picture: av.VideoFrame) -> Array:
        shape, alpha = shape_and_alpha(picture.format, picture.height, picture.width)
        colour = ("rgba", "rgba64le") if alpha else ("rgb24", "rgb48le")
        form = (("gray", "gray16le") if shape.channels == 1 else colour)[shape.coding.dtype.itemsize - 1]
        limited_grey = shape.channels == 1 and picture.color_range == ColorRange.MPEG and not self._format_1
        try:
            pixels: Array = np.atleast_3d(picture.reformat(format=form, interpolation=CAREFUL, threads=1).to_ndarray())
        except av.FFmpegError as error:
            raise BadInput("the video's colours cannot be turned into RGB; name a .mkv file as OUT") from error
        if not limited_grey:
            return pixels
        peak, level = np.iinfo(pixels.dtype).max, (shape.coding.peak + 1) / 256 / shape.coding.peak
        stretched = (pixels / peak - 16 * level) / (219 * level)  # FFmpeg takes all grey for full range
        return np.rint(stretched.clip(0, 1) * peak).astype(pixels.dtype)


def _missing_tags(picture: av.VideoFrame, stream: VideoStream) -> dict[str, int]:
    """What the picture leaves unsaid: the container's word, or else a player's guess at the matrix."""
    unsaid = (tag for tag in ("colorspace", "color_primaries", "color_trc") if getattr(picture, tag) == UNSPECIFIED)
    tags = {tag: getattr(stream.codec_context, tag) for tag in unsaid}
    if tags.get("colorspace") == UNSPECIFIED and (picture.width >= HD_WIDTH or picture.height > SD_HEIGHT):
        tags["colorspace"] = BT709
    return tags


def _colour_chunk(picture: av.VideoFrame) -> bytes:
    if profile := picture.side_data.get("ICC_PROFILE"):
        return profile_chunk(bytes(profile))
    primaries, curve = (
        None if each in (0, UNSPECIFIED) else each for each in (picture.color_primaries, picture.color_trc)
    )
    if primaries in (None, BT709) and curve in (None, _SRGB_CURVE):
        return chunk_of(b"sRGB", b"\0")
    return chunk_of(b"cICP", bytes((primaries or BT709, curve or BT709, 0, 1)))  # RGB, in full range
