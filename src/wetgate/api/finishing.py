"""The Python interface to `wetgate finish`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from wetgate.api.restoring import Where
from wetgate.finishing.destination import Destination
from wetgate.finishing.options import Options
from wetgate.finishing.run import Run
from wetgate.finishing.source import Source
from wetgate.finishing.summary import Finished
from wetgate.media.outputs import Form
from wetgate.pipeline.pool import Progress
from wetgate.pipeline.threads import worker_pool

__all__ = ["Finished", "finish"]


def finish(
    source: Where,
    destination: Where,
    *,
    progressive: bool = False,
    overwrite: bool = False,
    workers: int | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Finished:
    """Steadies, deflickers and crops a reel on disk, into a folder or a video. This is `wetgate finish`.

    `options` are `steady` and `deflicker`, both true by default; `crop`, which is "auto", "none" or (x, y, width,
    height); `fps`; `size`, as (width, height); `balance`; `quality`; and `frames`, as (first, last). Each may also be
    the text that the command takes.
    `progress` is called with the frames done and their total. Raises `BadInput` for whatever the user must put right.
    """
    chosen, place = Options.given(**options), Destination(Path(destination))
    chosen.check("" if place.form is Form.FOLDER else place.out.suffix.lower())
    with worker_pool(workers) as pool:
        frames = Source(Path(source), place.out, chosen.frames, pool.size, progressive)
        return Run(frames, place, chosen, pool).finish(overwrite, progress or (lambda done, total: None))
