"""PNG, TIFF, OpenEXR and JPEG 2000 frames. The first one or three channels of a file's first page are the picture."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import OpenImageIO as oiio

from wetgate.coding import GENTLE_KNEE, LINEAR_KNEE, Coding, Toned
from wetgate.errors import BadInput
from wetgate.frame import ArrayFrame
from wetgate.media import uncached
from wetgate.media.files import copy, file_checksum, mapped
from wetgate.media.pages import Page, decoded, opened, write
from wetgate.media.png import with_chunks_of
from wetgate.media.reel import Edit, FileFrame, Shape, check_size
from wetgate.media.tiff import FirstPage
from wetgate.repair import Array

MOST_BYTES = 2**32  # of one file's samples
MOST_PAGES = 64
_BARE_STREAM = b"\xff\x4f"
_KINDS: dict[str, Any] = {"uint8": np.uint8, "uint16": np.uint16, "half": np.float16, "float": np.float32}


class ImageFrame(ArrayFrame, FileFrame):
    def __init__(self, number: int, pages: Sequence[Page], form: str, path: Path | None = None) -> None:
        self._pages, self._form, self._path = pages, form, path
        self._spare, shape = _spare_bits(pages[0].spec), _shape(pages[0].spec, form)
        picture = self._native(np.s_[: shape.channels]).astype(shape.coding.kind, copy=False)
        super().__init__(number, picture, coding=shape.coding)

    @classmethod
    def as_png(cls, number: int, pixels: Array) -> ImageFrame:
        """A frame that has no file yet, from (h, w, 1 to 4) uint8 or uint16."""
        height, width, channels = pixels.shape
        spec = oiio.ImageSpec(width, height, channels, pixels.dtype.name)
        spec.attribute("oiio:UnassociatedAlpha", 1)
        return cls(number, [Page(spec, np.ascontiguousarray(pixels))], "png")

    def fourth_channel(self) -> Array | None:
        return self._native(self.channels) if self._pages[0].spec.nchannels > self.channels else None

    def infrared(self) -> Array | None:
        """Still scanners write it as a grey page of the TIFF, after the picture and any preview."""
        pages = (page.pixels for page in self._pages[1:] if page.pixels.shape == (self.height, self.width, 1))
        if (page := next(pages, None)) is None:
            return self.fourth_channel()
        return page[..., 0] >> self._spare if self._spare else page[..., 0]

    def save(self, path: Path, edits: Sequence[Edit]) -> bytes:
        return copy(self._path, path) if self._path and not edits else self._save_edited(path, edits)

    def _promised(self) -> list[Array]:
        return [page.pixels for page in self._pages]

    def _native(self, channels: slice | int) -> Array:
        """OpenImageIO stretches 10 and 12 bits to 16."""
        pixels = self._pages[0].pixels[..., channels]
        return pixels >> self._spare if self._spare else pixels

    def _save_edited(self, path: Path, edits: Sequence[Edit]) -> bytes:
        named = path.with_name(f"{path.name}{self._suffix()}")
        write(named, [self._edited(edits), *self._pages[1:]], self._form)
        if self._form == "png" and self._path:
            named.write_bytes(with_chunks_of(self._path.read_bytes(), named.read_bytes()))
        return file_checksum(named.replace(path))

    def _edited(self, edits: Sequence[Edit]) -> Page:
        pixels = self._pages[0].pixels.copy()
        self._patch(pixels, edits)
        return Page(self._pages[0].spec, pixels)

    def _patch(self, pixels: Array, edits: Sequence[Edit]) -> None:
        spare = self._spare
        for rows, columns, samples in edits:
            stretched = samples << spare | samples >> (16 - 2 * spare) if spare else samples
            pixels[rows, columns, : self.channels] = stretched

    def _suffix(self) -> str:
        """The JPEG 2000 writer chooses between a boxed file and a bare stream by these exact extensions."""
        if self._form != "jpeg2000" or self._path is None:
            return ""
        with self._path.open("rb") as file:
            return ".j2k" if file.read(2) == _BARE_STREAM else ".jp2"


class _TiffFrame(ImageFrame):
    def _save_edited(self, path: Path, edits: Sequence[Edit]) -> bytes:
        assert self._path is not None
        source, like = FirstPage(mapped(self._path)), self._pages[0].pixels
        if (plain := source.plain(like.shape, like.dtype)) is None:
            write(path, [_as_stored(self._edited(edits), source)], "tiff")
            path.write_bytes(source.with_pixels_of(FirstPage(np.fromfile(path, np.uint8))))
            return file_checksum(path)
        data = uncached.aligned_copy(source.data)
        self._patch(plain.pixels(data), edits)
        return uncached.write(path, data)


def _as_stored(page: Page, source: FirstPage) -> Page:
    """OpenImageIO always writes in this machine's byte order, and with black as zero."""
    spec, pixels = oiio.ImageSpec(page.spec), page.pixels
    if source.white_is_zero and pixels.dtype == np.uint8:  # the only depth that it inverts on reading
        pixels = ~pixels
    if source.swapped:
        spec.attribute("tiff:Predictor", 1)  # none, as differences between swapped words would be wrong
        pixels = pixels.byteswap()
    return Page(spec, pixels)


def shape_of(path: Path) -> Shape:
    with opened(path) as file:
        return _shape(file.spec(), file.format_name())


def read(path: Path, number: int) -> ImageFrame:
    pages: list[Page] = []
    with opened(path) as file:
        form = file.format_name()
        _shape(file.spec(), form)
        while file.seek_subimage(len(pages), 0):
            spec = oiio.ImageSpec(file.spec())
            _check(spec, sum(page.pixels.nbytes for page in pages))
            if len(pages) == MOST_PAGES:
                raise BadInput(f"it has more than {MOST_PAGES} pages; save each frame as a file")
            plain = _mapped_pixels(path, spec) if form == "tiff" and not pages else None
            pages.append(Page(spec, decoded(file, len(pages), spec) if plain is None else plain))
    return (_TiffFrame if form == "tiff" else ImageFrame)(number, pages, form, path)


def _mapped_pixels(tiff: Path, spec: Any) -> Array | None:
    """If they need no decoding. They are copied only to put them in this machine's byte order and alignment."""
    page = FirstPage(mapped(tiff))
    plain = page.plain((spec.height, spec.width, spec.nchannels), _kind(spec))
    return None if plain is None else np.require(plain.pixels(page.data), _kind(spec), ["ALIGNED"])


def _kind(spec: Any) -> np.dtype:
    return np.dtype(_KINDS[str(spec.channelformat(0))])


def _check(spec: Any, bytes_so_far: int = 0) -> None:
    check_size(spec.height, spec.width)
    if bytes_so_far + spec.image_bytes() > MOST_BYTES:
        raise BadInput(f"it claims more than {MOST_BYTES >> 30} GB of samples")
    if spec.deep or spec.depth > 1:
        raise BadInput("it is a deep or three-dimensional image")
    for kind in map(str, spec.channelformats or [spec.format]):
        if kind not in _KINDS:
            raise BadInput(f"it has samples of type {kind}, not 8 to 16 bits, half or float")


def _spare_bits(spec: Any) -> int:
    bits = spec.get_int_attribute("oiio:BitsPerSample", 16)
    return 16 - bits if str(spec.format) == "uint16" and 8 < bits < 16 else 0


def _shape(spec: Any, form: str) -> Shape:
    _check(spec)
    if spec.get_string_attribute("tiff:ColorSpace") not in ("", "RGB", "palette", "YCbCr"):
        raise BadInput(f"it is {spec.get_string_attribute('tiff:ColorSpace')}, not grey or RGB")
    grey = spec.nchannels < 3 or (form == "openexr" and spec.channelnames[0] == "Y")
    kind = _kind(spec)
    if kind.kind == "f":
        coding: Coding = Toned(kind, 1.0, knee=LINEAR_KNEE if form == "openexr" else GENTLE_KNEE)
    else:
        coding = Coding(kind, np.iinfo(kind).max >> _spare_bits(spec))
    return Shape(spec.height, spec.width, 1 if grey else 3, coding)
