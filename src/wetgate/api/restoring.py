"""The Python interface. The command line is a thin layer over it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path
from typing import Any, overload

import numpy as np

from wetgate.array import Array
from wetgate.errors import BadInput
from wetgate.jobs.arrays import Restored, restore_array, restore_stream, restore_stream_from
from wetgate.jobs.plan import RunOptions
from wetgate.jobs.run import restore_reel
from wetgate.jobs.summary import Summary
from wetgate.jobs.undo import Undone, undo_record
from wetgate.options.checks import SIDECAR_KEYS, device_from, settings_from
from wetgate.options.frames import span_from
from wetgate.pipeline.pool import Progress
from wetgate.pipeline.threads import worker_pool
from wetgate.record.folder import Record

__all__ = ["Restored", "Summary", "Undone", "restore", "restore_frames", "undo"]

Where = str | PathLike[str]


def _quietly(done: int, total: int) -> None:
    """The progress callback of those who give none."""


@overload
def restore(source: Where, destination: Where, **options: Any) -> Summary: ...
@overload
def restore(source: Array, **options: Any) -> Array: ...
def restore(
    source: Where | Array,
    destination: Where | None = None,
    *,
    settings: Where | None = None,
    frames: str | tuple[int, int] | None = None,
    overwrite: bool = False,
    manifest: bool = False,
    fps: str | float | None = None,
    progressive: bool = False,
    detect_only: bool = False,
    discard_decisions: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    device: str = "cpu",
    progress: Progress = _quietly,
    **options: Any,
) -> Summary | Array:
    """Removes dirt, scratches, large damage and gate dirt from a reel on disk, or from an array.

    With paths, this is `wetgate restore`, and returns its summary. With an array of (n, h, w[, channels]), or one still
    of (h, w[, channels]), it returns a new array of the same shape and type: uint8, uint16, or float with white at 1.

    `settings` is a TOML file. `options` are any of its keys, and win over it: `only`, `strength`,
    `largest_dirt`, `polarity`, `keep_out`, `cuts`, `range`, `model` and `transport`; and `dirt_strength`,
    `dirt_detector` and `dirt_remover`, with the same three for `scratch`, `large` and `gate`.
    `infrared` ("alpha" too) and `mask` are paths for a reel on disk, and arrays for an array.
    `scheduler` is the address of a Dask scheduler, whose workers then do the work, each task with `workers` threads.
    `progress` is called with the frames done and their total. Raises `BadInput` for whatever the user must put right.
    """
    if not isinstance(source, str | PathLike):
        if destination is not None or any((frames, overwrite, manifest, fps, progressive, detect_only, scheduler)):
            raise BadInput("an array is returned, not written: destination and the options for files do not apply")
        chosen, companions = settings_from(settings, **options), map(options.get, SIDECAR_KEYS)
        with worker_pool(workers, device_from(device)) as pool:
            return restore_array(np.asarray(source), chosen, pool, progress, *companions)
    if destination is None:
        raise BadInput("restoring files needs a destination")
    span, rate = None if frames is None else span_from(frames), None if fps is None else str(fps)
    paths = Path(source), Path(destination)
    order = RunOptions(*paths, span, overwrite, manifest, rate, progressive, detect_only, discard_decisions)
    chosen = settings_from(settings, **options)
    if scheduler is None:
        with worker_pool(workers, device_from(device)) as pool:
            return restore_reel(order, chosen, pool, progress)
    from wetgate.jobs.farm import connected

    with worker_pool(workers) as pool, connected(scheduler, workers or 1, device_from(device)) as farm:
        return restore_reel(order, chosen, pool, progress, farm)


def restore_frames(
    frames: Iterable[Array] | Where,
    *,
    settings: Where | None = None,
    workers: int | None = None,
    device: str = "cpu",
    **options: Any,
) -> Iterator[Restored]:
    """Restores a stream of (h, w[, channels]) arrays of any length, numbered from 0, in bounded memory.

    `frames` may also be the path of whatever `restore` reads. Its frames keep their numbers and their own samples.
    Yields each frame with its repairs. The options are those of `restore`.
    """
    chosen = settings_from(settings, **options)
    with worker_pool(workers, device_from(device)) as pool:
        if isinstance(frames, str | PathLike):
            yield from restore_stream_from(Path(frames), chosen, pool)
        else:
            yield from restore_stream(frames, chosen, pool, *map(options.get, SIDECAR_KEYS))


def undo(restored: Where, destination: Where, *, workers: int | None = None, progress: Progress = _quietly) -> Undone:
    """Rebuilds the source from what `restore` wrote and the record beside it, and checks every frame."""
    with worker_pool(workers) as pool:
        return undo_record(Record(Path(restored)), Path(destination), pool, progress)
