"""The first pass over a reel. It keeps a few dozen numbers for each picture, and no pixels."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple

import cv2
import numpy as np

from wetgate.array import Array
from wetgate.finishing import balance, flicker
from wetgate.finishing.film import Film, reduced
from wetgate.finishing.pose import shifts
from wetgate.finishing.tracking import Detail, steps
from wetgate.image.box import Box
from wetgate.image.frame import Frame
from wetgate.pipeline.pool import WorkerPool, sliding
from wetgate.timeline.pictures import pictures
from wetgate.timeline.window import Picture

CELLS = 36  # along the picture's longer side
FINE = 4  # samples along a cell
CUT_MISFIT = 0.2  # of the contrast: pictures that cannot be tracked, and differ by more, are of two shots


def row_type(channels: int) -> np.dtype:
    return np.dtype(
        [
            ("number", np.int64),  # of the first frame that shows it
            ("copies", np.int8),
            ("follows", bool),  # whether the picture before is of the same shot
            ("film", np.float32, 3),  # its pose by perforations and edges, or NaN
            ("step", np.float32, 3),  # of the scene, and the bend in its path, as `tracking.steps` gives them
            ("bend", np.float32, 3),
            ("change", np.float32, (flicker.TERMS, channels)),  # of brightness, since the picture before
            ("level", np.float32),
            ("tones", np.float32, (3, channels)),  # as `balance.tones_of` gives them
        ]
    )


class _Seen(NamedTuple):
    """What is needed of a picture, to compare it with its neighbours."""

    number: int
    copies: int
    adjoins: bool  # whether its first frame comes straight after another picture's last
    resembles: bool  # that one, by the timeline's test for a cut
    film: Array
    detail: Detail
    colours: Array  # (FINE * rows, FINE * columns, channels) values, over the same area


def measure(
    frames: Iterable[Frame],
    film: Film,
    channels: int,
    white: float,
    step: int,
    pool: WorkerPool,
    advance: Callable[[int], None],
) -> Array:
    """One row of `row_type` for each picture. Frames are numbered `step` apart, where there is no gap."""

    def compared(window: tuple[tuple[_Seen, ...], int]) -> tuple[object, ...]:
        near, at = window
        return _row(near[at], near[at - 1] if at else None, near[at + 1] if near[at + 1 :] else None, white)

    def marked(each: Iterable[Picture]) -> Iterable[tuple[Picture, bool]]:
        last = None
        for picture in each:
            yield picture, picture.frame.number - step == last
            last = picture.copies[-1].number
            advance(len(picture.copies))

    seen = pool.map(lambda each: _seen(*each, film), marked(pictures(frames, each=pool.map, step=step)))
    return np.fromiter(pool.map(compared, sliding(seen, 1, lambda each: not each.adjoins)), row_type(channels))


def _seen(picture: Picture, adjoins: bool, film: Film) -> _Seen:
    luma, _ = reduced(picture.proxy)
    pose = film.pose(luma)
    across, down = (0, 0) if pose is None else pose[:2].round().astype(int).tolist()
    box = film.area.against(Box(-down, -across, 0, 0))
    luma = np.ascontiguousarray(box.crop(luma))
    return _Seen(
        picture.frame.number,
        len(picture.copies),
        adjoins,
        picture.back is not None,
        np.full(3, np.nan) if pose is None else pose,
        Detail.of(luma, np.array([box.left, box.top]) - film.centre),
        _colours(picture.frame, box.scaled(film.step), luma),
    )


def _colours(frame: Frame, box: Box, luma: Array) -> Array:
    """Brightness is the mean of every pixel. Colour, which has little fine detail, is taken from a few."""
    size = [FINE * max(2, round(CELLS * side / max(box.shape))) for side in box.shape[::-1]]
    brightness = cv2.resize(luma, size, interpolation=cv2.INTER_AREA)[..., None]
    if frame.channels == 1:
        return brightness
    columns, rows = (
        (start + (np.arange(count) + 0.5) * side / count).astype(np.int32).clip(0, limit - 1)
        for start, count, side, limit in zip(box[1::-1], size, box.shape[::-1], frame.box[:1:-1], strict=True)
    )
    values = frame.values_at(rows.repeat(len(columns)), np.tile(columns, len(rows)))
    colour = cv2.transform(values.reshape(*size[::-1], 3), np.eye(3) - 1 / 3)
    return colour + brightness


def _row(here: _Seen, before: _Seen | None, after: _Seen | None, white: float) -> tuple[object, ...]:
    step, bend = steps(here.detail, before and before.detail, after and after.detail)
    cells, tracked = _cells(here.colours), bool(np.isfinite(step).all())
    change, follows = np.zeros((flicker.TERMS, cells.shape[2])), False
    if before and (tracked or here.resembles):
        change, misfit = flicker.change(_cells(_aligned(before, here, step)), cells, white)
        follows = tracked or misfit < CUT_MISFIT
    tones = balance.tones_of(here.colours)
    return here.number, here.copies, follows, here.film, step, bend, change, flicker.level(change, cells), tones


def _aligned(before: _Seen, here: _Seen, step: Array) -> Array:
    """The earlier picture's colours, moved onto this one's. NaN where it does not reach."""
    if np.isnan(step).any():
        return before.colours
    (height, width), size = here.colours.shape[:2], np.array(here.detail.image.shape[::-1])
    zoom, turn = (width, height) / size, step[2]
    shift = (here.detail.corner - before.detail.corner - shifts(step, here.detail.corner[None])[0]) * zoom
    matrix = np.array([[1, turn, shift[0]], [-turn, 1, shift[1]]])
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    moved = cv2.warpAffine(before.colours, matrix, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    moved = moved.reshape(here.colours.shape)
    rows, columns = (np.arange(count) + offset for count, offset in ((height, shift[1]), (width, shift[0])))
    moved[(rows < -0.5) | (rows > height - 0.5)] = moved[:, (columns < -0.5) | (columns > width - 0.5)] = np.nan
    return moved


def _cells(colours: Array) -> Array:
    height, width, channels = colours.shape
    size = width // FINE, height // FINE
    return cv2.resize(colours, size, interpolation=cv2.INTER_AREA).reshape(*size[::-1], channels)
