"""Which page and channels of an image file are the picture, and how they are stored. A spec is an ImageSpec."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from wetgate.errors import BadInput
from wetgate.image.box import Box
from wetgate.image.coding import GENTLE_KNEE, LINEAR_KNEE, Coding, Toned
from wetgate.media.orientation import Orientation
from wetgate.media.reel import Shape, check_size
from wetgate.media.stills.pages import KINDS

_USUAL_NAME = re.compile(r"(.*\.)?(rgba?|beauty|combined|colou?r|main)\.?", re.IGNORECASE)  # of a part or a layer
_DEPTH = re.compile(r"(.*\.)?(z|zback|depth)", re.IGNORECASE)


class Layout(NamedTuple):
    page: int
    colours: tuple[int, ...]  # the picture's channels
    extra: int | None  # the channel that may be alpha or infrared
    shape: Shape  # before any turn
    window: Box  # where the page lies in the frame: OpenEXR's data window, against its display window
    orientation: Orientation = Orientation()
    inverted: bool = False  # whether OpenImageIO gives it with white as zero
    pictures: int = 1  # as in `Header`


def layout_of(specs: Sequence[Any], form: str, format_1: bool = False) -> Layout:
    """Records of format 1 were made from the first channels of the first page, as they are stored."""
    if format_1:
        return _leading_channels(0, specs[0], form)
    if form == "openexr":
        layout = _openexr(specs)
    else:
        sizes = [(spec.width * spec.height, min(3, spec.nchannels)) for spec in specs]
        page = sizes.index(max(sizes))  # a preview is smaller, and infrared is grey
        layout = _leading_channels(page, specs[page], form)._replace(pictures=sizes.count(max(sizes)))
    spec = specs[layout.page]
    orientation = Orientation.numbered(spec.get_int_attribute("Orientation"))
    return layout._replace(orientation=orientation, inverted=is_inverted(spec))


def is_inverted(spec: Any) -> bool:
    """OpenImageIO makes a white-is-zero TIFF positive only up to 8 bits."""
    return spec.get_int_attribute("tiff:PhotometricInterpretation", 1) == 0 and str(spec.format) == "uint16"


def spare_bits(spec: Any) -> int:
    """OpenImageIO stretches 10 and 12 bits to 16."""
    bits = spec.get_int_attribute("oiio:BitsPerSample", 16)
    return 16 - bits if str(spec.format) == "uint16" and 8 < bits < 16 else 0


def _leading_channels(page: int, spec: Any, form: str) -> Layout:
    space = spec.get_string_attribute("tiff:ColorSpace") or spec.get_string_attribute("jpeg:ColorSpace")
    if space not in ("", "RGB", "palette", "YCbCr"):
        raise BadInput(f"it is {space}, not grey or RGB")
    count = 1 if spec.nchannels < 3 or (form == "openexr" and spec.channelnames[0] == "Y") else 3
    shape = Shape(spec.height, spec.width, count, _coding(spec, [0], form))
    extra = count if spec.nchannels > count else None
    return Layout(page, tuple(range(count)), extra, shape, Box(0, 0, spec.height, spec.width))


def _openexr(specs: Sequence[Any]) -> Layout:
    found = [(rank, page, colours) for page, spec in enumerate(specs) for rank, colours in _layers(spec)]
    _, page, colours = max(found, key=lambda each: each[0])
    spec = specs[page]
    check_size(spec.full_height, spec.full_width)
    shape = Shape(spec.full_height, spec.full_width, len(colours), _coding(spec, colours, "openexr"))
    top, left = spec.y - spec.full_y, spec.x - spec.full_x
    after_then_before = [*range(max(colours), spec.nchannels), *range(max(colours))]
    others = (at for at in after_then_before if at not in colours and not _DEPTH.fullmatch(spec.channelnames[at]))
    pictures = max(1, sum(rank.is_named and len(each) == 3 for rank, _, each in found))
    window = Box(top, left, top + spec.height, left + spec.width)
    return Layout(page, colours, next(others, None), shape, window, pictures=pictures)


class _Rank(NamedTuple):
    """How likely some channels are to be the picture."""

    is_no_depth: bool
    is_named: bool  # R, G and B, or Y
    has_usual_name: bool  # or none
    channels: int


def _layers(spec: Any) -> list[tuple[_Rank, tuple[int, ...]]]:
    """Each set of a part's channels that could be the picture."""
    names, part = [name.lower() for name in spec.channelnames], spec.get_string_attribute("name")
    found = []
    for layer in dict.fromkeys(name[: name.rfind(".") + 1] for name in names):
        for ends in (("r", "g", "b"), ("red", "green", "blue"), ("y",)):
            if all(layer + end in names for end in ends) and not (ends == ("y",) and f"{layer}x" in names):
                label = layer.rstrip(".") or part
                usual = not label or bool(_USUAL_NAME.fullmatch(label))
                rank = _Rank(not _DEPTH.fullmatch(label), True, usual, len(ends))
                found.append((rank, tuple(names.index(layer + end) for end in ends)))
    leading = (0, 1, 2) if len(names) >= 3 else (0,)
    return found or [(_Rank(not _DEPTH.fullmatch(names[0]), False, False, len(leading)), leading)]


def _coding(spec: Any, colours: Sequence[int], form: str) -> Coding:
    kind = np.result_type(*(KINDS[str(spec.channelformat(channel))] for channel in colours))
    if kind.kind == "f":
        return Toned(kind, 1.0, knee=LINEAR_KNEE if form == "openexr" else GENTLE_KNEE)
    return Coding(kind, np.iinfo(kind).max >> spare_bits(spec))
