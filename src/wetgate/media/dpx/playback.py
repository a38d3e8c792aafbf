"""The frame rate, time code and pixel aspect that a DPX or Cineon header states."""

from __future__ import annotations

import struct

from wetgate.media.dpx.layout import CINEON, DPX, HEADER_BYTES, INDUSTRY_END, UNSET
from wetgate.media.header import exact_rate, playback_of
from wetgate.media.reel import Playback


def playback_in(header: bytes, offset: int) -> Playback:
    """`offset` is the picture's. The industry header is optional, and the picture may lie in its place."""
    if order := CINEON.get(header[:4]):
        (rate,) = struct.unpack_from(f"{order}f", header, 1072) if offset >= INDUSTRY_END else (None,)
        return playback_of(rate, None, None)
    order = DPX[header[:4]]
    wide, tall = struct.unpack_from(f"{order}II", header, 1628)
    aspect = wide / tall if tall and UNSET not in (wide, tall) else None
    if offset < INDUSTRY_END or struct.unpack_from(f"{order}II", header, 24) == (HEADER_BYTES, 0):
        return playback_of(None, None, aspect)
    (film_rate,) = struct.unpack_from(f"{order}f", header, 1724)
    timecode, television_rate = struct.unpack_from(f"{order}I16xf", header, 1920)
    return playback_of(film_rate if exact_rate(film_rate) else television_rate, timecode, aspect)
