"""Restores frames that are NumPy arrays, with no files and no record."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from wetgate.coding import Toned
from wetgate.errors import BadInput
from wetgate.frame import ArrayFrame
from wetgate.media.reel import applying, check_size
from wetgate.options import fitted
from wetgate.pipeline.crew import Crew
from wetgate.pipeline.stages import Result, find_repairs
from wetgate.repair import Array, Repair
from wetgate.settings import Settings

MOST_CHANNELS = 4


class Restored(NamedTuple):
    frame: Array  # a new array, of the shape and type that went in
    repairs: list[Repair]


class _GivenFrame(ArrayFrame):
    def __init__(self, number: int, given: Array) -> None:
        self.given = given
        layers = np.atleast_3d(given)
        picture = layers[..., : 3 if layers.shape[2] >= 3 else 1]
        super().__init__(number, picture, coding=Toned(given.dtype, 1.0) if given.dtype.kind == "f" else None)

    def fourth_channel(self) -> Array | None:
        layers = np.atleast_3d(self.given)
        return layers[..., self.channels] if layers.shape[2] > self.channels else None


def is_one_frame(array: Array) -> bool:
    return array.ndim == 2 or (array.ndim == 3 and array.shape[2] <= MOST_CHANNELS)


def restore_arrays(frames: Iterable[Array], settings: Settings, crew: Crew) -> Iterator[Restored]:
    return crew.map(_restored, find_repairs(_checked(frames, settings), settings, crew))


def _checked(frames: Iterable[Array], settings: Settings) -> Iterator[_GivenFrame]:
    first = None
    for number, frame in enumerate(frames):
        array = np.asarray(frame)
        array = array.astype(array.dtype.newbyteorder("="), order="C")  # a copy: readers reuse their buffers
        if not is_one_frame(array) or not array.size:
            raise BadInput(f"a frame must be (height, width) or (height, width, 1 to 4), not {array.shape}")
        if array.dtype.name not in ("uint8", "uint16", "float16", "float32", "float64"):
            raise BadInput(f"frames must be uint8, uint16 or float, not {array.dtype}")
        if first is None:
            first = array.shape, array.dtype.name
            check_size(*array.shape[:2])
            fitted(settings, *array.shape[:2])
        if (array.shape, array.dtype.name) != first:
            raise BadInput(
                f"the frames differ: frame 0 is {first}, but frame {number} is {array.shape, array.dtype.name}"
            )
        yield _GivenFrame(number, array)


def _restored(result: Result) -> Restored:
    assert isinstance(result.frame, _GivenFrame)
    frame = result.frame.given.copy()
    for rows, columns, samples in applying(result.repairs):
        np.atleast_3d(frame)[rows, columns, : samples.shape[1]] = samples
    return Restored(frame, result.repairs)
