"""SMPTE time codes: a video's own, and that of a clip which starts later."""

from __future__ import annotations

import re
from fractions import Fraction

from av.container import InputContainer
from av.stream import Stream


def timecode_of(container: InputContainer, picture: Stream) -> str | None:
    every = (picture.metadata, container.metadata, *(each.metadata for each in container.streams))
    return next((value for each in every for key, value in each.items() if key.lower() == "timecode"), None)


def advanced(timecode: str, frames: int, rate: Fraction) -> str:
    """A semicolon marks drop-frame counting, which skips numbers at the start of nine minutes in ten."""
    match = re.fullmatch(r"(\d+):(\d+):(\d+)([:;.])(\d+)", timecode)
    if not match or not frames:
        return timecode
    hours, minutes, seconds, count = (int(match[group]) for group in (1, 2, 3, 5))
    base = max(1, round(rate))
    dropped = 0 if match[4] == ":" else base // 15
    minutes += 60 * hours
    total = (60 * minutes + seconds) * base + count - dropped * (minutes - minutes // 10) + frames
    tens, rest = divmod(total, 600 * base - 9 * dropped)
    total += dropped * (9 * tens + max(0, rest - dropped) // (60 * base - dropped))
    seconds, count = divmod(total, base)
    return f"{seconds // 3600 % 24:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{match[4]}{count:02}"
