"""PNG, TIFF, OpenEXR and JPEG 2000 frames, through OpenImageIO, with every page, channel and attribute kept."""

from __future__ import annotations

import errno
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import OpenImageIO as oiio

from wetgate.coding import GENTLE_KNEE, LINEAR_KNEE, Coding, Toned
from wetgate.errors import BadInput
from wetgate.frame import ArrayFrame
from wetgate.media.files import copy, file_checksum
from wetgate.media.png import with_chunks_of
from wetgate.media.reel import Edit, FileFrame, Shape, check_size
from wetgate.repair import Array

MOST_BYTES = 2**32  # of one file's samples
MOST_PAGES = 64
LOSSY = ("jpeg", "ojpeg", "webp", "dwaa", "dwab", "b44", "b44a", "pxr24")
_PNG_FILTER_UP = 32
_PROBE_BYTES = 2**16
_BARE_STREAM = b"\xff\x4f"
_KINDS: dict[str, Any] = {"uint8": np.uint8, "uint16": np.uint16, "half": np.float16, "float": np.float32}

oiio.attribute("threads", 1)  # frames are read side by side already
oiio.attribute("exr_threads", -1)
oiio.attribute("imageinput:strict", 1)


class Page(NamedTuple):
    spec: Any  # an ImageSpec
    pixels: Array  # (h, w, every channel), as OpenImageIO gives them


class ImageFrame(ArrayFrame, FileFrame):
    """The first one or three channels of a file's first page are the picture."""

    def __init__(self, number: int, pages: Sequence[Page], form: str, path: Path | None = None) -> None:
        self._pages, self._form, self._path = pages, form, path
        shape = _shape(pages[0].spec, form)
        self._spare = _spare_bits(pages[0].spec)
        super().__init__(
            number, self._native(np.s_[: shape.channels]).astype(shape.coding.kind, copy=False), coding=shape.coding
        )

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

    def _promised(self) -> list[Array]:
        return [page.pixels for page in self._pages]

    def _native(self, channels: slice | int) -> Array:
        """OpenImageIO stretches 10 and 12 bits to 16."""
        pixels = self._pages[0].pixels[..., channels]
        return pixels >> self._spare if self._spare else pixels

    def save(self, path: Path, edits: Sequence[Edit]) -> bytes:
        if self._path and not edits:
            return copy(self._path, path)
        first = self._pages[0]
        pixels, spare = first.pixels.copy(), self._spare
        for rows, columns, samples in edits:
            stretched = samples << spare | samples >> (16 - 2 * spare) if spare else samples
            pixels[rows, columns, : self.channels] = stretched
        named = path.with_name(f"{path.name}{self._suffix()}")
        _write(named, [Page(first.spec, pixels), *self._pages[1:]], self._form)
        if self._form == "png" and self._path:
            named.write_bytes(with_chunks_of(self._path.read_bytes(), named.read_bytes()))
        return file_checksum(named.replace(path))

    def _suffix(self) -> str:
        """The JPEG 2000 writer chooses between a boxed file and a bare stream by these exact extensions."""
        if self._form != "jpeg2000" or self._path is None:
            return ""
        with self._path.open("rb") as file:
            return ".j2k" if file.read(2) == _BARE_STREAM else ".jp2"


def shape_of(path: Path) -> Shape:
    with _opened(path) as file:
        return _shape(file.spec(), file.format_name())


def read(path: Path, number: int) -> ImageFrame:
    pages: list[Page] = []
    with _opened(path) as file:
        _shape(file.spec(), file.format_name())
        while file.seek_subimage(len(pages), 0):
            spec = oiio.ImageSpec(file.spec())
            _check(spec, sum(page.pixels.nbytes for page in pages))
            if len(pages) == MOST_PAGES:
                raise BadInput(f"it has more than {MOST_PAGES} pages; save each frame as a file")
            pixels = file.read_image(len(pages), 0, 0, spec.nchannels, spec.format)
            if pixels is None:
                raise BadInput(_complaint(file.geterror()))
            pages.append(Page(spec, pixels))
        return ImageFrame(number, pages, file.format_name(), path)


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    if not path.stat().st_size:
        raise BadInput("it is empty")
    untouched = oiio.ImageSpec()
    untouched.attribute("oiio:UnassociatedAlpha", 1)
    file = oiio.ImageInput.open(_name(path), untouched)
    if file is None:
        raise BadInput(_complaint(oiio.geterror()))
    try:
        if file.format_name() not in ("png", "tiff", "openexr", "jpeg2000"):
            raise BadInput(f"it is really a {file.format_name().upper()} file")
        yield file
    finally:
        file.geterror()  # or the library prints it
        file.close()


def _name(path: Path) -> str:
    try:
        return str(path).encode().decode()
    except UnicodeEncodeError as error:
        raise BadInput(f"the path {path} is not UTF-8, which this format's library needs; rename it") from error


def _complaint(message: str) -> str:
    return f"it is damaged, or not an image ({message.strip().splitlines()[0] if message.strip() else 'no picture'})"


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
    kind = np.dtype(_KINDS[str(spec.channelformat(0))])
    if kind.kind == "f":
        coding: Coding = Toned(kind, 1.0, knee=LINEAR_KNEE if form == "openexr" else GENTLE_KNEE)
    else:
        coding = Coding(kind, np.iinfo(kind).max >> _spare_bits(spec))
    return Shape(spec.height, spec.width, 1 if grey else 3, coding)


def _write(path: Path, pages: Sequence[Page], form: str) -> None:
    file: Any = oiio.ImageOutput.create(form)
    name = _name(path)
    specs = tuple(_for_writing(page.spec, form) for page in pages)
    written = file.open(name, specs) if len(specs) > 1 else file.open(name, specs[0])
    for place, (spec, page) in enumerate(zip(specs, pages, strict=True)):
        written = written and (not place or file.open(name, spec, "AppendSubimage")) and file.write_image(page.pixels)
    if not (file.close() and written):
        raise OSError(errno.EIO, f"cannot write ({' '.join(file.geterror().split())})", str(path))
    # The library does not notice if its last buffer is lost on closing. A disk that refused that refuses this too.
    size = path.stat().st_size
    with path.open("ab") as probe:
        probe.write(bytes(_PROBE_BYTES))
        probe.truncate(size)


def _for_writing(source: Any, form: str) -> Any:
    spec = oiio.ImageSpec(source)
    if spec.get_string_attribute("compression").partition(":")[0] in LOSSY:
        spec.attribute("compression", "zip")
    if form in ("tiff", "openexr") and spec.getattribute("DateTime") is None:
        spec.attribute("DateTime", "")  # or the library adds the time of writing
    if spec.get_int_attribute("oiio:BitsPerSample", 8) < 8:  # repairs are made, and recorded, at 8 bits
        spec.erase_attribute("oiio:BitsPerSample")
    if form == "jpeg2000":  # its writer would divide by alpha, and does not know the depth as its reader types it
        spec.attribute("oiio:UnassociatedAlpha", 1)
        spec.attribute("oiio:BitsPerSample", spec.get_int_attribute("oiio:BitsPerSample"))
    if form == "png":
        spec.attribute("compression", "rle")  # grain has no repeats worth a search
        spec.attribute("png:filter", _PNG_FILTER_UP)
    if form == "tiff" and spec.get_string_attribute("compression") == "zip":
        spec.attribute("compression", "zip:1")
    return spec
