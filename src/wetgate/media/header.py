"""What a frame's file says of itself, short of its samples. Fields that are unset or hold garbage become None."""

from __future__ import annotations

from fractions import Fraction
from typing import NamedTuple

from wetgate.media.reel import Playback, Shape

SLOWEST, FASTEST = 4, 300  # frames a second
WIDEST = 4  # a pixel's long side over its short one

_NTSC = [Fraction(1000 * whole, 1001) for whole in (18, 24, 30, 48, 60, 120)]
_DROP_FRAME = 0x40


class Header(NamedTuple):
    shape: Shape
    playback: Playback
    pictures: int = 1  # pages or layers like the one that is restored, itself included


def playback_of(rate: float | None, timecode: int | None, aspect: float | None) -> Playback:
    """`timecode` is SMPTE's 32 bits: hours, minutes, seconds and frames in binary-coded decimal, among flags."""
    exact = exact_rate(rate)
    ratio = Fraction(aspect).limit_denominator(1000) if aspect and 1 / WIDEST <= aspect <= WIDEST else None
    return Playback(exact, _timecode(timecode, exact) if timecode else None, ratio)


def exact_rate(rate: float | None) -> Fraction | None:
    if rate is None or not SLOWEST <= rate <= FASTEST:
        return None
    return next((each for each in _NTSC if abs(each - rate) < 0.005), Fraction(rate).limit_denominator(100))


def _timecode(bits: int, rate: Fraction | None) -> str | None:
    base = round(rate or 30)
    digits = f"{bits & (0x3F7F7F7F if base > 40 else 0x3F7F7F3F):08x}"  # a count past 39 needs the flag's bit
    parts = [digits[at : at + 2] for at in range(0, 8, 2)]
    if not digits.isdigit() or any(int(part) >= end for part, end in zip(parts, (24, 60, 60, base), strict=True)):
        return None
    return f"{':'.join(parts[:3])}{';' if bits & _DROP_FRAME and base == 30 else ':'}{parts[3]}"
