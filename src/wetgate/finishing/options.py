"""What a user asks of `finish`, checked."""

from __future__ import annotations

import re
from dataclasses import dataclass
from fractions import Fraction
from numbers import Integral
from typing import Any, Literal

from wetgate.errors import BadInput
from wetgate.image.box import Box
from wetgate.media.reel import LONGEST_SIDE
from wetgate.options.frames import span_from
from wetgate.settings import Span

SMALLEST_SIDE = 16
BEST, USUAL_QUALITY, WORST = 1, 18, 51  # x264's constant rate factor


@dataclass(frozen=True)
class Options:
    steady: bool
    deflicker: bool
    crop: Literal["auto", "none"] | Box
    rate: Fraction | None
    size: tuple[int, int] | None  # height and width
    balance: bool
    quality: int | None
    frames: Span | None

    @classmethod
    def given(
        cls,
        *,
        steady: bool = True,
        deflicker: bool = True,
        crop: Any = "auto",
        fps: Any = None,
        size: Any = None,
        balance: bool = False,
        quality: Any = None,
        frames: Any = None,
    ) -> Options:
        if quality is not None and not (isinstance(quality, Integral) and BEST <= int(quality) <= WORST):
            raise BadInput(f"quality must be from {BEST}, the best, to {WORST}, the smallest file, not {quality!r}")
        return cls(
            bool(steady),
            bool(deflicker),
            _crop_from(crop),
            None if fps is None else _rate_from(fps),
            None if size is None else _size_from(size),
            bool(balance),
            None if quality is None else int(quality),
            None if frames is None else span_from(frames),
        )

    def check(self, suffix: str) -> None:
        """Refuses those that do not suit an OUT with this suffix."""
        if self.quality is not None and suffix != ".mp4":
            raise BadInput("quality is only for an .mp4 file")
        if self.size and suffix == ".mp4" and (self.size[0] % 2 or self.size[1] % 2):
            raise BadInput(f"players need an .mp4 file's sides to be even, not {self.size[1]}x{self.size[0]}")


def _numbers(value: Any, count: int, between: str) -> list[int] | None:
    parts = map(str, value) if isinstance(value, tuple | list) else re.split(between, str(value))
    matches = [re.fullmatch(r"\s*([0-9]{1,9})\s*", part) for part in parts]
    return [int(match[1]) for match in matches if match] if len(matches) == count and all(matches) else None


def _crop_from(value: Any) -> Literal["auto", "none"] | Box:
    if (word := str(value).strip().lower()) in ("auto", "none"):
        return "auto" if word == "auto" else "none"
    if isinstance(value, Box):
        value = value.left, value.top, *value.shape[::-1]
    left, top, width, height = _numbers(value, 4, ",") or (0, 0, 0, 0)
    if not (width and height):
        raise BadInput(f"crop must be auto, none or X,Y,WIDTH,HEIGHT, such as 200,90,1440,1080, not {value!r}")
    return Box(top, left, top + height, left + width)


def _size_from(value: Any) -> tuple[int, int]:
    width, height = _numbers(value, 2, "[xX\N{MULTIPLICATION SIGN}]") or (0, 0)
    if not all(SMALLEST_SIDE <= side <= LONGEST_SIDE for side in (width, height)):
        limits = f"each from {SMALLEST_SIDE} to {LONGEST_SIDE}"
        raise BadInput(f"size must be WIDTHxHEIGHT, {limits}, such as 1440x1080, not {value!r}")
    return height, width


def _rate_from(value: Any) -> Fraction:
    from wetgate.media.video.output import rate_from  # PyAV is slow to load, and a folder never needs it

    return rate_from(str(value))
