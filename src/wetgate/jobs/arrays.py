"""Gives restored frames as NumPy arrays, with nothing written and no record."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator
from itertools import repeat
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from wetgate.array import Array
from wetgate.errors import BadInput
from wetgate.image.coding import Toned
from wetgate.image.frame import ArrayFrame, Companions, Remark
from wetgate.image.repair import Repair
from wetgate.jobs.blocks import results_of
from wetgate.jobs.plan import prepared
from wetgate.media.opening import open_reel
from wetgate.media.reel import Unreadable, applying, check_size
from wetgate.media.sidecars import same_aspect
from wetgate.options.frames import warn_of_frames_outside
from wetgate.options.keep_out import check_keep_out
from wetgate.pipeline.pool import Progress, WorkerPool
from wetgate.pipeline.stages import Result, find_repairs
from wetgate.settings import ALPHA, ARRAY, Settings, Span

MOST_CHANNELS = 4


class Restored(NamedTuple):
    frame: Array  # a new array, of the shape and type that went in
    repairs: list[Repair]


class UnusedInfrared(UserWarning):
    """Frames given as arrays were restored without their infrared."""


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


def restore_stream(
    frames: Iterable[Array], settings: Settings, pool: WorkerPool, infrared: Any = None, mask: Any = None
) -> Iterator[Restored]:
    """`infrared` and `mask` are an array for each frame, where the settings say so. One mask may serve them all."""
    copies = (np.array(frame, order="C") for frame in frames)  # readers reuse their buffers
    return pool.map(_restored, _results(copies, settings, pool, infrared, mask))


def restore_stream_from(source: Path, settings: Settings, pool: WorkerPool) -> Iterator[Restored]:
    """The frames of a reel on disk, with the samples that a folder OUT would hold."""
    reel = open_reel(source, threads=pool.size)
    _, sidecars, settings = prepared(reel, reel.numbers, settings)

    def readable(result: Result | Unreadable) -> Result:
        if isinstance(result, Unreadable):
            way_out = "`restore` writes such a reel to disk, and names what it could not read"
            raise BadInput(f"frame {result.number} of {source} could not be read: {result.problem}; {way_out}")
        return result

    yield from map(_restored, _with_warnings(map(readable, results_of(reel, sidecars, reel.numbers, settings, pool))))
    if reel.damage:
        raise BadInput(f"{source}: {reel.damage[0]}")


def restore_array(
    array: Array, settings: Settings, pool: WorkerPool, progress: Progress, infrared: Any = None, mask: Any = None
) -> Array:
    """A whole clip, or one still."""
    clip = array[None] if is_one_frame(array) or array.ndim < 2 else array
    warn_of_frames_outside(settings, Span(0, len(clip) - 1))
    restored, results = np.empty_like(clip), _results(clip, settings, pool, infrared, mask)
    for done, _ in enumerate(pool.map(lambda result: _restored(result, restored[result.frame.number]), results), 1):
        progress(done, len(clip))
    return restored.reshape(array.shape)


def _results(
    frames: Iterable[Array], settings: Settings, pool: WorkerPool, infrared: Any, mask: Any
) -> Iterator[Result]:
    given = _checked(frames, settings)
    if settings.infrared or settings.mask:
        given = _accompanied(given, settings, infrared, mask)
    return _with_warnings(find_repairs(given, settings, pool))


def _with_warnings(results: Iterable[Result]) -> Iterator[Result]:
    said: set[Remark] = set()
    for result in results:
        for remark in {each for each in result.remarks if not each.unsearched} - said:
            warnings.warn(f"from frame {result.frame.number}, {remark}", UnusedInfrared, stacklevel=2)
            said.add(remark)
        yield result


def _accompanied(frames: Iterable[_GivenFrame], settings: Settings, infrared: Any, mask: Any) -> Iterator[_GivenFrame]:
    if settings.infrared not in (None, ALPHA, ARRAY) or settings.mask not in (None, ARRAY):
        raise BadInput("infrared and mask must be arrays when the frames are; paths go with paths")
    one_scan, one_mask = (isinstance(each, np.ndarray) and is_one_frame(each) for each in (infrared, mask))
    streams: dict[str, Iterator[Any]] = {}
    if settings.infrared == ARRAY:
        streams["infrared"] = iter([infrared] if one_scan else infrared)
    if settings.mask == ARRAY:
        streams["mask"] = repeat(mask) if one_mask else iter(mask)
    for frame in frames:
        if settings.infrared == ALPHA and frame.infrared() is None:
            raise BadInput("infrared: the frames have no fourth channel; give the scan as an array")
        given = {role: _companion(frame, role, next(stream, None)) for role, stream in streams.items()}
        frame.companions = Companions(given.get("infrared"), given.get("mask"))
        yield frame
    for role, stream in streams.items():
        if not isinstance(stream, repeat) and next(stream, None) is not None:
            raise BadInput(f"{role}: there are more arrays than frames")


def _companion(frame: _GivenFrame, role: str, given: Any) -> _GivenFrame:
    if given is None:
        raise BadInput(f"{role}: there is no array for frame {frame.number}")
    array = np.asarray(given)
    if not is_one_frame(array) or not array.size or array.dtype.kind not in "biuf":
        raise BadInput(f"{role}: each must be numbers of (height, width[, 1 to 4]), not {array.dtype} of {array.shape}")
    shape = frame.height, frame.width
    if not (array.shape[:2] == shape or (role == "infrared" and same_aspect(array.shape[:2], shape))):
        raise BadInput(f"{role}: it is {array.shape[:2]}, but the frames are {shape}")
    if array.dtype.name in ("uint8", "uint16"):
        return _GivenFrame(frame.number, array.astype(array.dtype.name))
    scaled = np.nan_to_num(array.astype(np.float32), posinf=1, neginf=0)
    scaled /= max(1, scaled.max())
    return _GivenFrame(frame.number, np.rint(65535 * scaled.clip(0, 1)).astype(np.uint16))


def _checked(frames: Iterable[Array], settings: Settings) -> Iterator[_GivenFrame]:
    first = None
    for number, frame in enumerate(frames):
        array = np.require(frame, frame.dtype.newbyteorder("="), ["C_CONTIGUOUS", "ALIGNED", "WRITEABLE"])
        if not is_one_frame(array) or not array.size:
            raise BadInput(f"a frame must be (height, width) or (height, width, 1 to 4), not {array.shape}")
        if array.dtype.name not in ("uint8", "uint16", "float16", "float32", "float64"):
            raise BadInput(f"frames must be uint8, uint16 or float, not {array.dtype}")
        form = array.shape, array.dtype.name
        if first is None:
            first = form
            check_size(*array.shape[:2])
            check_keep_out(settings, *array.shape[:2])
        if form != first:
            raise BadInput(f"the frames differ: frame 0 is {first}, but frame {number} is {form}")
        yield _GivenFrame(number, array)


def _restored(result: Result, into: Array | None = None) -> Restored:
    source = result.frame
    given = source.given if isinstance(source, _GivenFrame) else source.samples(source.box)
    frame = np.empty_like(given, order="C") if into is None else into
    frame[:] = given
    for rows, columns, samples in applying(result.repairs):
        np.atleast_3d(frame)[rows, columns, : samples.shape[1]] = samples
    return Restored(frame, result.repairs)
