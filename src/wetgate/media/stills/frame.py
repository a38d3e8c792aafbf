"""PNG, TIFF, OpenEXR and JPEG 2000 frames."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import OpenImageIO as oiio

from wetgate._compiled import direct_io
from wetgate.array import Array
from wetgate.errors import BadInput
from wetgate.image.box import Box
from wetgate.image.frame import ArrayFrame
from wetgate.media.files import contents, file_checksum, unchanged
from wetgate.media.header import Header, playback_of
from wetgate.media.reel import Edit, FileFrame
from wetgate.media.stills import png
from wetgate.media.stills.layout import Layout, is_inverted, layout_of, spare_bits
from wetgate.media.stills.pages import KINDS, Page, decoded, one_thread, opened, specs_in, write
from wetgate.media.stills.tiff import Directory

FORMS = ("png", "tiff", "openexr", "jpeg2000")
_BARE_STREAM = b"\xff\x4f"


class ImageFrame(ArrayFrame, FileFrame):
    """As it is stored: not turned upright. `data` are the bytes of its file, if it has one."""

    def __init__(
        self, number: int, pages: Sequence[Page], form: str, data: Array | None = None, layout: Layout | None = None
    ) -> None:
        self._pages, self._form, self._data = pages, form, data
        self._layout = layout = layout or layout_of([page.spec for page in pages], form)
        self._page, first = pages[layout.page], layout.colours[0]
        run = slice(first, first + len(layout.colours))
        channels = run if layout.colours == tuple(range(run.start, run.stop)) else list(layout.colours)
        picture = self._in_frame(_samples(self._page, channels, layout.inverted))
        super().__init__(number, picture.astype(layout.shape.coding.dtype, copy=False), coding=layout.shape.coding)

    @classmethod
    def as_png(cls, number: int, pixels: Array) -> ImageFrame:
        """A frame that has no file yet, from (h, w, 1 to 4) uint8 or uint16."""
        height, width, channels = pixels.shape
        spec = oiio.ImageSpec(width, height, channels, pixels.dtype.name)
        spec.attribute("oiio:UnassociatedAlpha", 1)
        return cls(number, [Page(spec, np.ascontiguousarray(pixels))], "png")

    def fourth_channel(self) -> Array | None:
        extra = self._layout.extra
        return None if extra is None else self._in_frame(_samples(self._page, extra, _was_inverted(self._page)))

    def infrared(self) -> Array | None:
        """Still scanners write it as a grey page of the TIFF, stored the same way up as the picture."""
        own, size = self._page, (*self._page.pixels.shape[:2], 1)
        for page in self._pages:
            if page is not own and page.pixels.shape == size and page.spec.z_channel < 0:
                return self._in_frame(_samples(page, 0, is_inverted(page.spec)))
        return self.fourth_channel()

    def save(self, path: Path, edits: Sequence[Edit]) -> bytes:
        return self._save_edited(path, edits) if edits or self._data is None else direct_io.write(path, self._data)

    def save_with(self, path: Path, samples: Array) -> None:
        spec, spare = oiio.ImageSpec(self._page.spec), spare_bits(self._page.spec)
        spec.height, spec.width, spec.nchannels = samples.shape
        spec.roi = spec.roi_full = oiio.ROI(0, spec.width, 0, spec.height, 0, 1, 0, spec.nchannels)
        spec.set_format(oiio.TypeDesc(next(name for name, kind in KINDS.items() if kind == samples.dtype)))
        spec.default_channel_names()
        spec.tile_width = spec.tile_height = 0
        for stale in ("Exif:Pixel[XY]Dimension", "tiff:PhotometricInterpretation", "tiff:ColorSpace"):
            spec.erase_attribute(stale)
        self._save_pages(path, [Page(spec, np.ascontiguousarray(_stretched(samples, spare)))])

    def _promised(self) -> list[Array]:
        return [page.pixels for page in self._pages]

    def _in_frame(self, samples: Array) -> Array:
        """Whatever the page does not cover is black."""
        window, frame = self._layout.window, Box(0, 0, *self._layout.shape[:2])
        if window == frame:
            return samples
        whole = np.zeros(frame.shape + samples.shape[2:], samples.dtype)
        if window.meets(frame):
            part = window.cut_to(frame)
            whole[part.slices] = samples[part.inside(window)]
        return whole

    def _save_edited(self, path: Path, edits: Sequence[Edit]) -> bytes:
        pages = list(self._pages)
        pages[self._layout.page] = self._edited(edits)
        self._save_pages(path, pages)
        return file_checksum(path)

    def _save_pages(self, path: Path, pages: Sequence[Page]) -> None:
        named = path.with_name(f"{path.name}{self._suffix()}")
        write(named, pages, self._form)
        if self._form == "png" and self._data is not None:
            named.write_bytes(png.with_chunks_of(self._data.tobytes(), named.read_bytes()))
        named.replace(path)

    def _edited(self, edits: Sequence[Edit]) -> Page:
        pixels = self._page.pixels.copy()
        self._patch(pixels, edits, self._layout.inverted)
        return Page(self._page.spec, pixels)

    def _patch(self, pixels: Array, edits: Sequence[Edit], inverted: bool) -> None:
        spare, (top, left, bottom, right) = spare_bits(self._page.spec), self._layout.window
        for rows, columns, samples in edits:
            held = (rows >= top) & (rows < bottom) & (columns >= left) & (columns < right)
            stretched = _stretched(samples, spare)[held]
            place = rows[held, None].astype(np.intp) - top, columns[held, None].astype(np.intp) - left
            pixels[*place, self._layout.colours] = ~stretched if inverted else stretched

    def _suffix(self) -> str:
        """The JPEG 2000 writer chooses between a boxed file and a bare stream by these exact extensions."""
        if self._form != "jpeg2000" or self._data is None:
            return ""
        return ".j2k" if self._data[:2].tobytes() == _BARE_STREAM else ".jp2"


class _TiffFrame(ImageFrame):
    def _save_edited(self, path: Path, edits: Sequence[Edit]) -> bytes:
        assert self._data is not None
        source, like = Directory(self._data, self._layout.page), self._page.pixels
        if (plain := source.plain(like.shape, like.dtype)) is None:
            write(path, [_as_stored(self._edited(edits), source)], "tiff")
            path.write_bytes(source.with_pixels_of(Directory(contents(path))))
            return file_checksum(path)
        data = direct_io.aligned_copy(source.data)
        self._patch(plain.pixels(data), edits, self._layout.inverted or _was_inverted(self._page))
        return direct_io.write(path, data)


def _samples(page: Page, channels: slice | list[int] | int, inverted: bool) -> Array:
    pixels, spare = ~page.pixels[..., channels] if inverted else page.pixels[..., channels], spare_bits(page.spec)
    return pixels >> spare if spare else pixels


def _stretched(samples: Array, spare: int) -> Array:
    """To 16 bits, as OpenImageIO takes them."""
    return samples << spare | samples >> (16 - 2 * spare) if spare else samples


def _was_inverted(page: Page) -> bool:
    """On reading, by OpenImageIO, in every channel: a white-is-zero TIFF of up to 8 bits."""
    return page.spec.get_int_attribute("tiff:PhotometricInterpretation", 1) == 0 and page.pixels.dtype == np.uint8


def _as_stored(page: Page, source: Directory) -> Page:
    """OpenImageIO always writes in this machine's byte order, and with black as zero."""
    spec, pixels = oiio.ImageSpec(page.spec), ~page.pixels if _was_inverted(page) else page.pixels
    if source.swapped:
        spec.attribute("tiff:Predictor", 1)  # none, as differences between swapped words would be wrong
        pixels = pixels.byteswap()
    return Page(spec, pixels)


def header_of(path: Path, format_1: bool = False, forms: Sequence[str] = FORMS) -> Header:
    with opened(path, forms) as file:
        specs, form = specs_in(file), file.format_name()
    layout = _layout(path, specs, form, format_1)
    spec, turn = specs[layout.page], layout.orientation
    rate, timecode = spec.getattribute("FramesPerSecond"), spec.getattribute("smpte:TimeCode")
    playback = playback_of(
        rate[0] / rate[1] if isinstance(rate, tuple) and rate[1] else spec.get_float_attribute("FramesPerSecond"),
        timecode[0] if isinstance(timecode, tuple) else None,
        spec.get_float_attribute("PixelAspectRatio"),
    )
    playback = playback._replace(colour=png.stated_colour(path) if form == "png" else None)
    return Header(turn.shape(layout.shape), turn.playback(playback), layout.pictures)


def read(path: Path, number: int, format_1: bool = False, forms: Sequence[str] | None = FORMS) -> FileFrame:
    with unchanged(path), one_thread():  # OpenImageIO takes no bytes, and so reads the file again
        data = contents(path)
        with opened(path, forms) as file:
            specs, form = specs_in(file), file.format_name()
            layout = _layout(path, specs, form, format_1)
            directory = Directory(data, layout.page) if form == "tiff" else None
            if directory and directory.hides_the_picture and not format_1:
                raise BadInput("only its preview can be read; save it as an ordinary TIFF")
            plain = _plain_pixels(directory, specs[layout.page]) if directory else None
            pages = [
                Page(spec, plain if plain is not None and place == layout.page else decoded(file, place, spec))
                for place, spec in enumerate(specs)
            ]
    if directory and directory.is_flipped_by_libtiff:
        spec, pixels = pages[layout.page]
        pages[layout.page] = Page(spec, layout.orientation._replace(transposed=False).array(pixels))
    return layout.orientation.frame((_TiffFrame if directory else ImageFrame)(number, pages, form, data, layout))


def _layout(path: Path, specs: Sequence[Any], form: str, format_1: bool) -> Layout:
    if form == "png" and not format_1 and png.is_animated(path):
        raise BadInput("it is an animated PNG; save each frame as a file")
    return layout_of(specs, form, format_1)


def _plain_pixels(page: Directory, spec: Any) -> Array | None:
    """If they need no decoding. They are copied only to put them in this machine's byte order and alignment."""
    kind = np.dtype(KINDS[str(spec.format)])
    plain = None if page.white_is_zero else page.plain((spec.height, spec.width, spec.nchannels), kind)
    return None if plain is None else np.require(plain.pixels(page.data), kind, ["ALIGNED"])
