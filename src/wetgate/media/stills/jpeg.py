"""JPEG frames. One is turned upright as it is decoded, and is only ever saved losslessly, as PNG or TIFF."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import OpenImageIO as oiio

from wetgate.errors import BadInput
from wetgate.media.files import unchanged
from wetgate.media.header import Header
from wetgate.media.naming import TIFF_SUFFIXES
from wetgate.media.orientation import Orientation
from wetgate.media.reel import FileFrame
from wetgate.media.stills import frame as image
from wetgate.media.stills import png
from wetgate.media.stills.layout import layout_of
from wetgate.media.stills.pages import Page, complaint, decoded, one_thread, opened, specs_in, write

_FORMS = ("jpeg",)
_HARMLESS = re.compile(r"extraneous bytes before marker 0x(?!d[0-7])|unknown JFIF revision|Invalid SOS parameters")
_START_OF_SCAN, _END_OF_IMAGE = b"\xff\xda", b"\xff\xd9"


class _JpegFrame(image.ImageFrame):
    def _save_pages(self, path: Path, pages: Sequence[Page]) -> None:
        ((spec, pixels),) = pages
        if path.suffix.lower() in TIFF_SUFFIXES:
            write(path, [Page(spec, pixels)], "tiff")
        else:
            profile, spec = spec.getattribute("ICCProfile"), oiio.ImageSpec(spec)
            spec.erase_attribute("ICCProfile")
            write(path, [Page(spec, pixels)], "png")
            path.write_bytes(png.with_profile(path.read_bytes(), None if profile is None else bytes(profile)))


def header_of(path: Path, format_1: bool = False) -> Header:
    return image.header_of(path, format_1, _FORMS)


def read(path: Path, number: int, format_1: bool = False) -> FileFrame:
    with unchanged(path), one_thread(), opened(path, _FORMS) as file:
        (spec,) = specs_in(file)
        orientation = layout_of([spec], "jpeg", format_1).orientation
        pixels = orientation.array(decoded(file, 0, spec))
        _refuse_damaged(path, file.geterror())
    return _JpegFrame(number, [Page(_upright(spec, orientation), pixels)], "png")


def _refuse_damaged(path: Path, warning: str) -> None:
    """libjpeg fills what is missing with grey, and warns only of the first thing that is wrong with a file."""
    if not warning:
        return
    if not _HARMLESS.search(warning):
        raise BadInput(complaint(warning))
    data = path.read_bytes()
    if data.rfind(_END_OF_IMAGE) < data.rfind(_START_OF_SCAN):
        raise BadInput("it is cut short")


def _upright(stored: Any, orientation: Orientation) -> Any:
    spec, aspect = oiio.ImageSpec(stored), stored.get_float_attribute("PixelAspectRatio", 1)
    spec.attribute("Orientation", 1)
    spec.attribute("DateTime", spec.get_string_attribute("DateTime"))  # or the library adds the time of writing
    spec.erase_attribute("Exif:Pixel[XY]Dimension")
    if orientation.transposed:
        spec.width, spec.height = spec.full_width, spec.full_height = stored.height, stored.width
    if aspect != 1:  # JPEG's densities are the other way about from those of PNG and TIFF
        spec.erase_attribute("[XY]Resolution")
        spec.attribute("PixelAspectRatio", 1 / aspect if orientation.transposed else aspect)
    return spec
