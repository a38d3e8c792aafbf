"""Chooses one crop for the whole reel, and keeps every picture's borders out of it."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from wetgate.array import Array
from wetgate.finishing.film import Film
from wetgate.finishing.pose import centre_of, shifts
from wetgate.image.box import Box

RARE = 0.005  # of the pictures: so few are steadied less, rather than have the whole reel cropped for them
MOST_GIVEN = 0.04  # of the picture's side, at each edge, for steadying
MOST_UNSTEADIED = 0.15  # for a picture that is left to jump about in the scan
MOST_TRIMMED = 0.08  # of a side, to fill a frame of another shape. Beyond this the frame has bars.
_INWARDS = np.array([1, 1, -1, -1])


class Framing(NamedTuple):
    box: Box  # of the steadied frame
    scaled: tuple[int, int]  # the height and width that it is given
    size: tuple[int, int]  # those of the output, in the middle of which it lies


def fitted(film: Film, shape: tuple[int, int], on_film: Array, poses: Array | None) -> tuple[Box, Array]:
    """The crop of a frame of this shape, and (n, 3) poses that keep it within the picture. All are at full size.

    `on_film` are the poses of the picture's area, and `poses` those to be undone, if any are.
    """
    frame, area = Box(0, 0, *shape), film.area.scaled(film.step)
    ends = (
        whole if end == last else part
        for whole, part, end, last in zip(shape, area[2:], film.area[2:], film.shape, strict=True)
    )
    area = Box(area.top, area.left, *ends)
    moves = np.zeros_like(on_film) if poses is None else poses
    # Where the scan ends before the picture does, only the scan's own edge is in the way.
    in_area = np.where(np.equal(area, frame), -np.inf, _intrusions(area, on_film - moves, shape))
    in_frame = _intrusions(frame, -moves, shape) - np.subtract(area, frame) * _INWARDS
    needed = np.maximum(in_area, in_frame)
    most = np.tile(area.shape, 2) * (MOST_UNSTEADIED if poses is None else MOST_GIVEN)
    given = np.quantile(needed, 1 if poses is None else 1 - RARE, axis=0, method="higher").clip(0, most)
    given = np.ceil(given - 1e-3).astype(int)
    box = Box(*(area + given * _INWARDS).tolist())
    if poses is None or box.empty:
        return area if box.empty else box, moves
    # A pose that is further down or to the right brings in less of the top or the left.
    limits = [(each - given)[:, [1, 0, 3, 2]] for each in (in_frame, in_area)]
    change = np.zeros((len(poses), 2))
    for limit in limits:
        change = np.minimum(np.maximum(change, limit[:, :2]), -limit[:, 2:])
    return box, poses + np.column_stack([change, np.zeros(len(poses))])


def _intrusions(box: Box, poses: Array, shape: tuple[int, int]) -> Array:
    """(n, 4): how far each pose brings the top, left, bottom and right of a box inwards, at the worse end."""
    corners = np.array([(x, y) for x in box[1::2] for y in box[::2]]) - centre_of(shape)
    moved = shifts(poses, corners)[..., ::-1]
    return np.hstack([moved.max(1), -moved.min(1)])


def framing(box: Box, size: tuple[int, int] | None, aspect: float, multiple: int) -> Framing:
    """For an output of this (height, width), if one is asked for, from pixels that are `aspect` times as wide.

    Without one, the box is trimmed until its sides are multiples of `multiple`.
    """
    height, width = box.shape
    if size is None:
        height, width = (side - side % multiple or side for side in box.shape)
        return Framing(_middle(box, height, width), (height, width), (height, width))
    wider = width * aspect / height / (size[1] / size[0])  # than the output
    if min(wider, 1 / wider) >= 1 - MOST_TRIMMED:
        return Framing(_middle(box, math.ceil(height * min(wider, 1)), math.ceil(width / max(wider, 1))), size, size)
    shares = 1 / max(wider, 1), min(wider, 1)
    tall, wide = (min(side, max(1, 2 * round(side * share / 2))) for side, share in zip(size, shares, strict=True))
    return Framing(box, (tall, wide), size)


def _middle(box: Box, height: int, width: int) -> Box:
    top, left = box.top + (box.shape[0] - height) // 2, box.left + (box.shape[1] - width) // 2
    return Box(top, left, top + height, left + width)
