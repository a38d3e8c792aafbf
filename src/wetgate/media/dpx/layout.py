"""Where each sample of a DPX or Cineon file lies. The header is only ever read."""

from __future__ import annotations

import struct
from typing import NamedTuple

import numpy as np

from wetgate.errors import BadInput
from wetgate.image.coding import Coding, Toned, YCbCr
from wetgate.media.orientation import Orientation
from wetgate.media.reel import Shape, check_size

HEADER_BYTES = 1664
INDUSTRY_END = 2048  # of the optional header for film and television that follows
UNSET = 0xFFFFFFFF

DPX = {b"SDPX": ">", b"XPDS": "<"}
CINEON = {b"\x80\x2a\x5f\xd7": ">", b"\xd7\x5f\x2a\x80": "<"}
GREY, RGB, YCBCR = 6, 50, 102  # descriptors
_FIRST_YCBCR = 100
_DPX_ORIENTATIONS = dict(enumerate((1, 2, 4, 3, 5, 6, 8, 7)))  # as TIFF numbers them
_CINEON_ORIENTATIONS = dict(enumerate((1, 4, 2, 3, 5, 6, 8, 7)))
_BOTTOM_UP = 4
_PACKED, _FILLED_A, _FILLED_B = 0, 1, 2
_CINEON_PACKINGS = {5: _FILLED_A, 6: _FILLED_B}

# For each descriptor: the pixels that repeat along a row, and where each has its picture channels, then its alpha.
_DESCRIPTORS: dict[int, tuple[tuple[int, ...], ...]] = {
    **dict.fromkeys((1, 2, 3, 4, GREY), ((0,),)),
    RGB: ((0, 1, 2),),
    51: ((0, 1, 2, 3),),
    52: ((3, 2, 1, 0),),
    100: ((1, 0, 2), (3, 0, 2)),
    101: ((1, 0, 3, 2), (4, 0, 3, 5)),
    YCBCR: ((1, 0, 2),),
    103: ((1, 0, 2, 3),),
}


class Packing(NamedTuple):
    """How a row's samples lie in the file. All integers, for the kernels."""

    start: int  # the byte at which the top row starts
    stride: int  # bytes from one row to the next below it
    first: int  # rows that run on mid-word all have one start: the samples before the top row's...
    run: int  # ...and from one row to the next
    bits: int
    word: int  # bytes
    per_word: int  # samples in a word; 0 for one stream of bits
    shift: int  # of a word's first sample
    shift_step: int  # to its next
    big_endian: int


class Layout(NamedTuple):
    shape: Shape
    packing: Packing
    places: tuple[tuple[int, ...], ...]  # as in `_DESCRIPTORS`
    offset: int
    turn: Orientation  # that is still to be made: `packing` sees bottom-up rows upright


def layout_of(header: bytes, size: int, format_1: bool = False) -> Layout:
    """From a file's first bytes and its size. Every sample of the layout lies inside the file.

    Records of format 1 were made by the element's own offset, and with only bottom-up frames turned.
    """
    magic = header[:4]
    if magic not in DPX and magic not in CINEON:
        raise BadInput("it has no DPX or Cineon header" if size else "it is empty")
    if len(header) < (HEADER_BYTES if magic in DPX else 1024):
        raise BadInput("it ends inside its header")
    fields = _dpx(header, DPX[magic]) if magic in DPX else _cineon(header, CINEON[magic])
    if magic in DPX:
        fields = fields if format_1 else fields._replace(offset=_fitting_offset(header, fields, size))
        if fields.offset < HEADER_BYTES:
            raise BadInput("its picture starts inside its header")
    layout = _laid_out(fields, size)
    return layout._replace(turn=Orientation()) if format_1 else layout


class _Fields(NamedTuple):
    order: str
    offset: int
    height: int
    width: int
    descriptor: int
    bits: int
    packing: int
    padding: int  # bytes after each row
    orientation: int
    runs_on: bool = False


def _dpx(header: bytes, order: str) -> _Fields:
    (offset,) = struct.unpack_from(f"{order}I", header, 4)
    orientation, elements, width, height = struct.unpack_from(f"{order}HHII", header, 768)
    descriptor, bits, packing, encoding, own_offset, padding = struct.unpack_from(f"{order}BxxBHHII", header, 800)
    if encoding == 1:
        raise BadInput("it is run-length encoded, which is not supported")
    if descriptor < GREY and elements > 1:
        raise BadInput("it holds each colour as a separate element, which is not supported")
    offset = offset if own_offset in (0, UNSET) else own_offset
    quirky = header[1556:].startswith(b"Scanity") or header[160:].startswith((b"Lasergraphics Inc.", b"DIAMANT-Film"))
    runs_on = quirky and descriptor == GREY and bits == 10 and packing != _PACKED
    orientation = _DPX_ORIENTATIONS.get(orientation, 1)
    return _Fields(order, offset, height, width, descriptor, bits, packing, padding, orientation, runs_on)


def _fitting_offset(header: bytes, fields: _Fields, size: int) -> int:
    """The element's offset, unless the file's first one differs from it and fits better."""
    first, stated_size, *headers = struct.unpack_from(f"{fields.order}I8xI4xIII", header, 4)
    own = fields.offset
    if first == own or first < HEADER_BYTES:
        return own
    lengths = _lengths(fields).values()
    if own >= HEADER_BYTES and size - own in lengths:
        return own
    if size - first in lengths:
        return first
    if size - first < min(lengths):
        return own
    # Something follows the picture, or the file is cut short: only its stated size can tell which.
    misplaced = own < HEADER_BYTES or own < sum(headers) <= first
    return first if misplaced or (size - own < min(lengths) and size == stated_size) else own


def _cineon(header: bytes, order: str) -> _Fields:
    (offset,) = struct.unpack_from(f"{order}I", header, 4)
    orientation, channels, bits, width, height = struct.unpack_from(f"{order}BBxxxxBxII", header, 192)
    interleave, packing, padding = struct.unpack_from(f"{order}BBxxI", header, 680)
    if (channels, bits, interleave) != (3, 10, 0) or packing not in _CINEON_PACKINGS or offset < 1024:
        raise BadInput("it is Cineon, but not 10-bit RGB with a pixel to a word, which is the kind supported")
    orientation = _CINEON_ORIENTATIONS.get(orientation, 1)
    return _Fields(order, offset, height, width, RGB, bits, _CINEON_PACKINGS[packing], padding, orientation)


def _laid_out(fields: _Fields, size: int) -> Layout:
    height, width, bottom_up = fields.height, fields.width, fields.orientation == _BOTTOM_UP
    stride = next((each for each, length in _lengths(fields).items() if fields.offset + length <= size), None)
    if stride is None:
        raise BadInput(f"it is cut short: {size} bytes cannot hold the {width}x{height} picture that it claims")
    places, run = _DESCRIPTORS[fields.descriptor], _row_samples(fields) * fields.runs_on
    top, down = (height - 1, -1) if bottom_up else (0, 1)
    rows = fields.offset + top * stride, down * stride, top * run, down * run
    packing = Packing(*rows, fields.bits, *_words(fields), int(fields.order == ">"))
    shape = Shape(height, width, min(3, len(places[0])), _coding(fields, len(places)))
    return Layout(shape, packing, places, fields.offset, Orientation.numbered(1 if bottom_up else fields.orientation))


def _lengths(fields: _Fields) -> dict[int, int]:
    """The picture's bytes for each stride that its rows may have, the likeliest first."""
    check_size(fields.height, fields.width)
    samples, (word, per_word, _, _) = _row_samples(fields), _words(fields)

    def extent(count: int) -> int:
        return word * -(-count // per_word) if per_word else 4 * -(-count * fields.bits // 32)

    if fields.runs_on:
        return {0: extent(samples * fields.height)}
    # Writers differ on whether rows end on a whole 32-bit word, and some state padding that is not there.
    row = extent(samples)
    whole = -(-row // 4) * 4
    stated = [whole + fields.padding] * (fields.padding != UNSET)
    return {stride: stride * fields.height for stride in (*stated, whole, row)}


def _row_samples(fields: _Fields) -> int:
    if fields.descriptor not in _DESCRIPTORS:
        raise BadInput(f"its descriptor is {fields.descriptor}, which is not grey, RGB or YCbCr")
    places = _DESCRIPTORS[fields.descriptor]
    return -(-fields.width // len(places)) * (max(map(max, places)) + 1)


def _words(fields: _Fields) -> tuple[int, int, int, int]:
    """`word`, `per_word`, `shift` and `shift_step`."""
    bits, packing = fields.bits, fields.packing
    if bits in (8, 16) or (bits == 32 and fields.descriptor < _FIRST_YCBCR):
        return bits // 8, 1, 0, 0
    if bits not in (10, 12) or packing not in (_PACKED, _FILLED_A, _FILLED_B):
        raise BadInput(f"it has {bits}-bit samples with packing {packing}, which is not supported")
    if packing == _PACKED:
        return 4, 0, 0, 0
    if bits == 12:
        return 2, 1, 4 * (packing == _FILLED_A), 0
    spare = 2 * (packing == _FILLED_A)
    return (4, 3, spare, 10) if fields.descriptor <= GREY else (4, 3, 20 + spare, -10)


def _coding(fields: _Fields, cell_width: int) -> Coding:
    if fields.bits == 32:
        return Toned(np.dtype(np.float32), 1.0)
    kind, peak = np.dtype(np.uint8 if fields.bits == 8 else np.uint16), 2**fields.bits - 1
    return YCbCr(kind, peak, (1, cell_width)) if fields.descriptor >= _FIRST_YCBCR else Coding(kind, peak)
