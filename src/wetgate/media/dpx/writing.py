"""Makes a new DPX or Cineon file of any size, under the header of another."""

from __future__ import annotations

import struct

import numpy as np

from wetgate._compiled import direct_io
from wetgate.array import Array
from wetgate.image.coding import YCbCr
from wetgate.media.dpx import words as dpx_words
from wetgate.media.dpx.layout import CINEON, DPX, GREY, RGB, UNSET, YCBCR, Layout

_FILLED_A, _CINEON_FILLED_A = 1, 5
_ELEMENTS, _ELEMENT_BYTES = slice(780, 1356), 72


def file_with(source: Array, layout: Layout, samples: Array) -> Array:
    """The aligned bytes of a file that holds (h, w, channels) samples, stored the way that the source's are turned.

    It has one element, without alpha. YCbCr is 4:4:4. 10-bit grey, whose packing readers disagree on, has 16 bits.
    """
    header, (height, width, channels) = bytearray(source[: layout.offset]), samples.shape
    bits, ycbcr = layout.packing.bits, type(layout.shape.coding) is YCbCr
    order, bottom_up = ">" if layout.packing.big_endian else "<", layout.packing.stride < 0 or layout.packing.run < 0
    if (bits, channels) == (10, 1):
        bits, samples = 16, samples << 6 | samples >> 4
    samples = np.ascontiguousarray((samples[..., [1, 0, 2]] if ycbcr else samples)[:: -1 if bottom_up else 1])
    stride = 4 * width if bits == 10 else -(-samples[0].nbytes // 4) * 4
    header += bytes(-len(header) % 4)
    data = direct_io.aligned(len(header) + height * stride)
    rows = data[len(header) :].reshape(height, stride)
    if bits == 10:
        dpx_words.pack(samples.reshape(-1), not np.dtype(f"{order}u4").isnative, rows.view(np.uint32).reshape(-1))
    else:
        stored = (samples << 4 if bits == 12 else samples).astype(f"{order}{samples.dtype.char}")
        rows[:, -3:] = 0
        rows[:, : samples[0].nbytes] = stored.reshape(height, -1).view(np.uint8)
    if bytes(header[:4]) in CINEON:
        _restate_cineon(header, order, len(data), width, height)
    else:
        descriptor = YCBCR if ycbcr else RGB if channels == 3 else GREY
        _restate_dpx(
            header, len(data), width, height, descriptor, bits, 0 if bits == 10 else stride - samples[0].nbytes
        )
    data[: len(header)] = header
    return data


def _restate_dpx(
    header: bytearray, size: int, width: int, height: int, descriptor: int, bits: int, padding: int
) -> None:
    order, others = DPX[bytes(header[:4])], slice(_ELEMENTS.start + _ELEMENT_BYTES, _ELEMENTS.stop)
    struct.pack_into(f"{order}I", header, 4, len(header))
    struct.pack_into(f"{order}I", header, 16, size)
    struct.pack_into(f"{order}HII", header, 770, 1, width, height)
    if bits != header[803]:
        struct.pack_into(f"{order}IIII", header, 784, *[UNSET] * 4)  # the codes of black and white
    header[800] = descriptor
    struct.pack_into(f"{order}BHHIII", header, 803, bits, _FILLED_A * (bits in (10, 12)), 0, len(header), padding, 0)
    header[others] = b"\xff" * (others.stop - others.start)


def _restate_cineon(header: bytearray, order: str, size: int, width: int, height: int) -> None:
    struct.pack_into(f"{order}I", header, 4, len(header))
    struct.pack_into(f"{order}I", header, 20, size)
    for channel in range(3):
        struct.pack_into(f"{order}II", header, 200 + 28 * channel, width, height)
    header[681] = _CINEON_FILLED_A
    struct.pack_into(f"{order}II", header, 684, 0, 0)
