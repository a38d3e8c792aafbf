"""Reads and writes the pages of an image file through OpenImageIO, with every channel and attribute kept."""

from __future__ import annotations

import errno
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import OpenImageIO as oiio

from wetgate.array import Array
from wetgate.errors import BadInput
from wetgate.media.reel import check_size

KINDS: dict[str, Any] = {"uint8": np.uint8, "uint16": np.uint16, "half": np.float16, "float": np.float32}
MOST_BYTES = 2**32  # of one file's samples
MOST_PAGES = 64
LOSSY = ("jpeg", "ojpeg", "webp", "dwaa", "dwab", "b44", "b44a", "pxr24")
MOST_STRIP_ROWS = 64  # of a compressed TIFF, so that most new strips fit where the old ones lay

_PNG_FILTER_UP = 32
_PROBE_BYTES = 2**16

_ONE_THREAD = {"threads": 1, "exr_threads": -1}
_lock = threading.Lock()
_users = 0
_callers_settings: dict[str, int] = {}


class Page(NamedTuple):
    spec: Any  # an ImageSpec
    pixels: Array  # (h, w, every channel), as OpenImageIO gives them


@contextmanager
def one_thread() -> Iterator[None]:
    """Frames are read side by side already. Python can set this only for the whole process, so the first thread to
    enter sets it, and the last to leave puts it back."""
    global _users
    with _lock:
        if not _users:
            for name, value in _ONE_THREAD.items():
                _callers_settings[name] = oiio.get_int_attribute(name)
                oiio.attribute(name, value)
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                for name, value in _callers_settings.items():
                    oiio.attribute(name, value)


@contextmanager
def opened(path: Path, forms: Sequence[str] | None) -> Iterator[Any]:
    """Gives an ImageInput, of a file in one of these formats, or in any."""
    if not path.stat().st_size:
        raise BadInput("it is empty")
    untouched = oiio.ImageSpec()
    untouched.attribute("oiio:UnassociatedAlpha", 1)
    file = oiio.ImageInput.open(_name(path), untouched)
    if file is None:
        raise BadInput(complaint(oiio.geterror()))
    try:
        if forms and file.format_name() not in forms:
            raise BadInput(f"it is really a {file.format_name().upper()} file")
        yield file
    finally:
        file.geterror()  # or the library prints it
        file.close()


def specs_in(file: Any) -> list[Any]:
    """Of each page, if they can all be read and written again."""
    specs: list[Any] = []
    while file.seek_subimage(len(specs), 0):
        specs.append(spec := oiio.ImageSpec(file.spec()))
        check_size(spec.height, spec.width)
        if len(specs) > MOST_PAGES:
            raise BadInput(f"it has more than {MOST_PAGES} pages; save each frame as a file")
        if sum(each.image_bytes() for each in specs) > MOST_BYTES:
            raise BadInput(f"it claims more than {MOST_BYTES >> 30} GB of samples")
        if spec.deep or spec.depth > 1:
            raise BadInput("it is a deep or three-dimensional image")
        for kind in map(str, spec.channelformats or [spec.format]):
            if kind not in KINDS:
                raise BadInput(f"it has samples of type {kind}, not 8 to 16 bits, half or float")
    if not specs:
        raise BadInput(complaint(file.geterror()))
    return specs


def decoded(file: Any, place: int, spec: Any) -> Array:
    pixels = file.read_image(place, 0, 0, spec.nchannels, spec.format)
    if pixels is None:
        raise BadInput(complaint(file.geterror()))
    return pixels


@one_thread()
def write(path: Path, pages: Sequence[Page], form: str) -> None:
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
    compression = spec.get_string_attribute("compression").partition(":")[0]
    if compression in LOSSY:
        spec.attribute("compression", compression := "zip")
    if form in ("tiff", "openexr") and compression in ("zip", "zips"):
        spec.attribute("compression", f"{compression}:1")  # grain has no repeats worth a search
    if spec.get_int_attribute("oiio:BitsPerSample", 8) < 8:  # repairs are made, and recorded, at 8 bits
        spec.erase_attribute("oiio:BitsPerSample")
    if form == "openexr" and spec.getattribute("DateTime") is None:
        spec.attribute("DateTime", "")  # or the library adds the time of writing
    if form == "openexr":  # smaller copies would still show the dirt, and are not read
        spec.erase_attribute("textureformat")
        spec.erase_attribute("openexr:levelmode")
    if form == "jpeg2000":  # its writer would divide by alpha, and does not know the depth as its reader types it
        spec.attribute("oiio:UnassociatedAlpha", 1)
        spec.attribute("oiio:BitsPerSample", spec.get_int_attribute("oiio:BitsPerSample"))
    if form == "png":
        spec.attribute("compression", "rle")
        spec.attribute("png:filter", _PNG_FILTER_UP)
    if form == "tiff":
        spec.attribute("tiff:half", 1)  # or half floats are widened
        if compression != "none" and spec.get_int_attribute("tiff:RowsPerStrip") > MOST_STRIP_ROWS:
            spec.attribute("tiff:RowsPerStrip", MOST_STRIP_ROWS)
    return spec


def _name(path: Path) -> str:
    try:
        return str(path).encode().decode()
    except UnicodeEncodeError as error:
        raise BadInput(f"the path {path} is not UTF-8, which this format's library needs; rename it") from error


def complaint(message: str) -> str:
    return f"it is damaged, or not an image ({message.strip().splitlines()[0] if message.strip() else 'no picture'})"
