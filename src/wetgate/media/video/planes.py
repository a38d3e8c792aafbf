"""A video frame as its own planes, at their own depth and subsampling."""

from __future__ import annotations

import re
import struct
from collections.abc import Sequence

import av
import numpy as np
from av.video.reformatter import Interpolation

from wetgate.array import Array
from wetgate.errors import BadInput
from wetgate.image.box import Box
from wetgate.image.coding import Coding, YCbCr
from wetgate.image.luma import block_means
from wetgate.media.reel import Edit, Shape, StoredFrame

CAREFUL = Interpolation.BICUBIC | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT | Interpolation.BITEXACT
BT709, UNSPECIFIED = 1, 2  # H.273's numbers, alike for a matrix, primaries and a transfer curve

_PLANAR = re.compile(r"(yuv[aj]?4\d\dp|gbra?p|gray)((9|10|12|14|16)le)?")
_SUBSAMPLINGS = {(1, 1): "444", (1, 2): "422", (2, 2): "420", (2, 1): "440", (1, 4): "411", (4, 4): "410"}
_GBR = (1, 2, 0, 3)  # the channel that each of FFmpeg's RGB planes holds


def format_name(shape: Shape, alpha: bool) -> str:
    """FFmpeg's planar pixel format for such frames."""
    bits = int(shape.coding.peak).bit_length()
    depth, extra = "" if bits == 8 else f"{bits}le", "a" * alpha
    if shape.channels == 1:
        return f"gray{depth}"
    if type(shape.coding) is YCbCr:
        return f"yuv{extra}{_SUBSAMPLINGS[shape.coding.cell]}p{depth}"
    return f"gbr{extra}p{depth}"


def shape_and_alpha(form: av.VideoFormat, height: int, width: int) -> tuple[Shape, bool]:
    bits = max(8, *(component.bits for component in form.components))
    if bits not in (8, 9, 10, 12, 14, 16) or form.is_bayer or re.search("f16|xyz", form.name):
        raise BadInput(f"its pixel format, {form.name}, is not supported; convert it to frames first")
    kind, peak = np.dtype(np.uint8 if bits == 8 else np.uint16), 2**bits - 1
    colour = form.has_palette or len(form.components) >= 3
    alpha = len(form.components) == 4 and form.components[3].is_alpha
    cell = 4 // form.chroma_height(4), 4 // form.chroma_width(4)
    coding = YCbCr(kind, peak, cell) if colour and not (form.is_rgb or form.has_palette) else Coding(kind, peak)
    return Shape(height, width, 3 if colour else 1, coding), bool(alpha)


def display_matrix(picture: av.VideoFrame) -> tuple[int, ...] | None:
    """How a player turns and mirrors it: FFmpeg's nine numbers."""
    data = picture.side_data.get("DISPLAYMATRIX")
    return None if data is None else struct.unpack("9i", bytes(data))


def has_unheld_alpha(picture: av.VideoFrame) -> bool:
    """Beside grey, or in a palette."""
    if picture.format.has_palette:
        return bool((np.frombuffer(bytes(picture.planes[1]), np.uint32) >> 24 < 255).any())
    return len(picture.format.components) == 2


class PlanarFrame(StoredFrame):
    """Its planes are grey, R G B or Y Cb Cr, then any alpha. In `samples`, chroma is repeated to full size.

    `extra` is what came with it and has no plane in a video: the alpha of a grey picture, or a page of infrared.
    """

    def __init__(self, number: int, planes: Sequence[Array], coding: Coding, extra: Array | None = None) -> None:
        self.number, self.coding, self.extra = number, coding, extra
        self.planes = [np.ascontiguousarray(plane) for plane in planes]
        (self.height, self.width), self.channels = planes[0].shape, min(3, len(planes))

    @classmethod
    def decoded(cls, number: int, picture: av.VideoFrame) -> PlanarFrame:
        shape, alpha = shape_and_alpha(picture.format, picture.height, picture.width)
        extra = None
        if len(picture.format.components) == 2:
            extra = _views(picture.reformat(format=format_name(shape._replace(channels=3), True)), shape.coding.dtype)[
                3
            ]
        if not _PLANAR.fullmatch(picture.format.name):  # the same samples, arranged another way
            picture = picture.reformat(format=format_name(shape, alpha), threads=1)
        return cls(number, _views(picture, shape.coding.dtype), shape.coding, extra)

    @classmethod
    def of(cls, frame: StoredFrame) -> PlanarFrame:
        (tall, wide), alpha = frame.coding.cell, frame.fourth_channel()
        first, *others = np.moveaxis(frame.samples(frame.box), 2, 0)
        planes = [first, *(plane[::tall, ::wide] for plane in others)]
        extra = frame.infrared()
        if others and alpha is not None:
            planes.append(alpha)
            extra = None if extra is None or np.array_equal(extra, alpha) else extra
        return cls(frame.number, planes, frame.coding, None if extra is None else np.ascontiguousarray(extra))

    @classmethod
    def black(cls, number: int, shape: Shape) -> PlanarFrame:
        (tall, wide), size = shape.coding.cell, (shape.height, shape.width)
        levels = shape.coding.samples(np.zeros(shape.channels, np.float32))
        first, *others = (np.full(size, level) for level in levels)
        return cls(number, [first, *(plane[::tall, ::wide] for plane in others)], shape.coding)

    def samples(self, box: Box) -> Array:
        out = np.empty((*box.shape, self.channels), self.coding.dtype)
        out[..., 0] = self.planes[0][box.slices]
        (tall, wide), (height, width) = self.coding.cell, box.shape
        rows, columns = slice(box.top // tall, -(-box.bottom // tall)), slice(box.left // wide, -(-box.right // wide))
        for channel in range(1, self.channels):
            repeated = self.planes[channel][rows, columns].repeat(wide, 1).repeat(tall, 0)
            out[..., channel] = repeated[box.top % tall :, box.left % wide :][:height, :width]
        return out

    def samples_at(self, rows: Array, columns: Array) -> Array:
        places = self._places(rows, columns)
        return np.stack([plane[place] for plane, place in zip(self.planes, places, strict=False)], -1)

    def fourth_channel(self) -> Array | None:
        return self.planes[3] if len(self.planes) > 3 else None

    def infrared(self) -> Array | None:
        return self.fourth_channel() if self.extra is None else self.extra

    def as_ycbcr(self) -> PlanarFrame:
        """Of a grey frame, whose range FFmpeg would otherwise take for full."""
        neutral = np.full_like(self.planes[0], (self.peak + 1) // 2)
        return PlanarFrame(self.number, [self.planes[0], neutral, neutral], YCbCr(self.coding.dtype, self.coding.peak))

    def luma(self, step: int) -> Array:
        first, *others = self.planes[: 1 if type(self.coding) is YCbCr else self.channels]
        luma = block_means(first[..., None], step, self.peak * (1 + len(others)))
        for plane in others:
            luma += block_means(plane[..., None], step, self.peak * self.channels)
        return luma

    def edited(self, edits: Sequence[Edit]) -> PlanarFrame:
        if not edits:
            return self
        planes = [plane.copy() for plane in self.planes]
        for rows, columns, samples in edits:
            for channel, place in enumerate(self._places(rows, columns)):
                planes[channel][place] = samples[:, channel]
        return PlanarFrame(self.number, planes, self.coding)

    def picture(self) -> av.VideoFrame:
        picture = av.VideoFrame(self.width, self.height, format_name(self.shape, len(self.planes) > 3))
        for view, plane in zip(_views(picture, self.coding.dtype), self.planes, strict=True):
            view[:] = plane
        return picture

    def _promised(self) -> list[Array]:
        return self.planes

    def _places(self, rows: Array, columns: Array) -> list[tuple[Array, Array]]:
        tall, wide = self.coding.cell
        return [(rows, columns), *[(rows // tall, columns // wide)] * (self.channels - 1)]


def _views(picture: av.VideoFrame, kind: np.dtype) -> list[Array]:
    views = [
        np.ndarray((plane.height, plane.width), kind, plane, strides=(plane.line_size, kind.itemsize))  # type: ignore[arg-type]
        for plane in picture.planes
    ]
    return [views[_GBR.index(channel)] for channel in range(len(views))] if picture.format.is_rgb else views
