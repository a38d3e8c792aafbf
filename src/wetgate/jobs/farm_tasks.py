"""The tasks of a farm's workers, or of this machine's processes: how a reel is cut into them, done, and taken in.

A farm's arguments and results are plain values, and the job is read from shared storage.
"""

from __future__ import annotations

import json
import shutil
import socket
import time
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from uuid import uuid4

from wetgate.errors import BadInput
from wetgate.jobs.blocks import BlockRunner, in_blocks
from wetgate.jobs.resuming import context_of
from wetgate.media.opening import open_reel
from wetgate.media.outputs import DryRun, FileOutput, Form
from wetgate.media.reel import Reel
from wetgate.media.sidecars import Sidecars
from wetgate.models import networks
from wetgate.models.networks import models_hash
from wetgate.pipeline.threads import worker_pool
from wetgate.record.folder import Record
from wetgate.record.job import Job
from wetgate.settings import Span

JOB = "job.json"  # in the run's staging folder
OUT = "frames"  # in a task's folder, with a record of its own beside it
PAUSE = 2  # seconds after a fault of the disk or the network, before Dask tries the task again


def tasks(runs: Sequence[Sequence[int]], slots: int, most_blocks: int) -> list[Span]:
    """Cuts runs of frames between blocks, into as few even tasks as keep this many busy to the end."""
    blocked = [in_blocks(run) for run in runs]
    total = sum(map(len, blocked))
    wanted, spans = slots * -(-total // (slots * most_blocks)), []
    for blocks in blocked:
        count = min(len(blocks), -(-wanted * len(blocks) // total))
        edges = [len(blocks) * place // count for place in range(count + 1)]
        spans += [Span(blocks[start][0], blocks[stop - 1][-1]) for start, stop in pairwise(edges)]
    return spans


def inspect(models_wanted: str, device: str, paths: Sequence[str]) -> None:
    _refuse_unseen(*map(Path, paths))
    if models_hash() != models_wanted:
        raise _unfit("has other trained models; install the same wetgate on every worker")
    try:
        networks.check(device)
    except BadInput as error:
        raise _unfit(f"cannot work: {error}") from error


def restore(staging: str, first: int, last: int, context: bytes, writing: bool, threads: int, device: str) -> str:
    """Restores these frames into a new folder in `staging`, and returns its name."""
    folder = Path(staging, uuid4().hex)
    try:
        restore_into(folder, Span(first, last), context, writing, threads, device)
    except OSError:
        shutil.rmtree(folder, ignore_errors=True)
        time.sleep(PAUSE)
        raise
    return folder.name


def restore_into(folder: Path, span: Span, context: bytes | None, writing: bool, threads: int, device: str) -> None:
    """`context` is what a run on another machine sees around these frames."""
    job, reel, sidecars = _opened(folder.parent, threads, device)
    if context is not None and context_of(reel, sidecars, span, job.settings) != context:
        raise _unfit(f"sees other files around frames {span} of {job.source}; they must be shared, and stay unchanged")
    folder.mkdir()  # which fails if the run has ended
    record = Record(folder / OUT)
    record.staging.mkdir(parents=True)
    record.begin(job)
    with worker_pool(threads, device) as pool:
        output = FileOutput(record.out, Form.FOLDER, record.staging) if writing else DryRun(job.form, record.staging)
        BlockRunner(reel, job, record, output, pool, lambda: None, sidecars).restore(reel.within(span))


def taken_in(folder: Path, record: Record, form: Form, *, writing: bool, finished: bool) -> Iterator[int]:
    """Moves a task's blocks into the record and OUT, and yields the number of frames in each.

    Until the task has finished, the frames of its newest block may not be in its folder yet.
    """
    made = Record(folder / OUT)
    output = FileOutput(record.out, form, made.out) if writing else None
    for shard in made.found()[: None if finished else -1]:
        entries = shard.entries()
        record.adopt(shard)
        if output:
            output.publish(entry.name for entry in entries if entry.written)
        yield len(entries)
    if finished:
        shutil.rmtree(folder)


@lru_cache(4)
def _opened(staging: Path, threads: int, device: str) -> tuple[Job, Reel, Sidecars]:
    """Once for each run: listing a long reel, or indexing a video, takes seconds."""
    _refuse_unseen(staging.parents[1], staging / JOB)
    job = Job.from_json(json.loads((staging / JOB).read_bytes()))
    inspect(job.models, device, [])
    try:
        suffix = Path(staging.parents[1].stem).suffix if job.form is Form.STILL else ""  # OUT's, in the record's name
        reel = open_reel(Path(job.source), threads=threads, for_video=job.form.is_video, still_suffix=suffix)
        return job, reel, Sidecars.of(job.settings, reel)
    except BadInput as error:
        raise _unfit(f"cannot work: {error}") from error


def _refuse_unseen(*paths: Path) -> None:
    for path in paths:
        if not path.exists():
            raise _unfit(f"cannot see {path}; IN and OUT must be on shared storage, under the same paths")


def _unfit(trouble: str) -> BadInput:
    return BadInput(f"the worker on {socket.gethostname()} {trouble}")
