"""Regions to keep out of, as a user gives them: boxes, and mask images."""

from __future__ import annotations

import logging
import re
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from wetgate.array import Array
from wetgate.errors import BadInput
from wetgate.image.box import Box
from wetgate.media.paint import is_opaque, paint_in, tones_of
from wetgate.options.frames import SPAN, span_from
from wetgate.settings import KeepOut, Settings

MOST_DARK_PAINT = (
    0.25  # of a mask on a light ground. With more, there is no telling paint from ground, and white is kept.
)

_BOX = ",".join([r"\s*(\d{1,9})\s*"] * 4)


def is_box(value: Any) -> bool:
    """Whether it is a row of numbers, and not a list of regions."""
    listed = isinstance(value, list | tuple) or getattr(value, "ndim", 0) == 1
    return listed and len(value) > 0 and all(isinstance(each, Real) for each in value)


def keep_out_from(value: Any, folder: Path) -> KeepOut:
    if isinstance(value, np.ndarray) and value.ndim == 2:
        return KeepOut(Box(0, 0, *value.shape), mask=value != 0)
    if isinstance(value, Box):  # a repair's, which starts with its top
        value = value.left, value.top, *value.shape[::-1]
    where, frames = ",".join(f"{each:g}" for each in value) if is_box(value) else str(value), None
    if match := re.fullmatch(f"(.*)@({SPAN})", where):
        where, frames = match[1].strip(), span_from(match[2])
    if match := re.fullmatch(_BOX, where):
        left, top, width, height = map(int, match.groups())
        if width and height:
            return KeepOut(Box(top, left, top + height, left + width), frames)
    path = (folder / Path(where).expanduser()) if where else folder
    if not path.is_file():
        raise BadInput(f"keep-out {str(value)!r} is neither X,Y,WIDTH,HEIGHT[@FIRST-LAST] nor a mask image")
    mask = _mask(path)
    return KeepOut(Box(0, 0, *mask.shape), frames, mask)


def check_keep_out(settings: Settings, height: int, width: int) -> None:
    """Refuses a keep-out region that cannot have been meant for frames of this size."""
    for region in settings.keep_out:
        (tall, wide), box = region.box.shape, region.box
        if region.mask is not None and (tall, wide) != (height, width):
            raise BadInput(f"a keep-out mask is {wide}x{tall}, but the frames are {width}x{height}")
        if box.cut_to(Box(0, 0, height, width)).empty:
            raise BadInput(f"keep-out {box.left},{box.top},{wide},{tall} lies outside the {width}x{height} frames")


def _mask(path: Path) -> Array:
    from wetgate.media.stills.frame import read

    try:
        mask = read(path, 0, forms=None)
    except (BadInput, OSError) as error:
        raise BadInput(f"keep-out mask {path} cannot be read ({error}); save it as PNG or TIFF") from error
    paint = paint_in(mask)
    if is_opaque(mask) and np.median(tones := tones_of(mask).max(2)) > tones.max() / 2:
        if 0 < np.mean(paint > paint.max() / 2) <= MOST_DARK_PAINT:
            logging.getLogger("wetgate").warning(
                "wetgate: keep-out mask %s has a light ground, so its dark paint is kept", path
            )
        else:
            paint = tones
    if not paint.any():
        raise BadInput(f"keep-out mask {path} is blank; paint what must not be changed")
    return paint > paint.max() / 2
