"""Checks what earlier runs wrote against the record's checksums, so that nothing damaged passes for finished."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from wetgate.jobs.plan import Plan
from wetgate.media.outputs import FileOutput
from wetgate.media.reel import StoredFrame, applying
from wetgate.media.sequence import read_file
from wetgate.pipeline.pool import WorkerPool
from wetgate.record.ownership import differing, video_differs
from wetgate.record.shard import Shard


class Altered(NamedTuple):
    """A file of OUT that is not as it was written. It may hold someone's work, and is left alone."""

    path: Path
    readable: bool


def verify(plan: Plan, recorded: Mapping[int, Shard], pool: WorkerPool) -> list[Altered]:
    """Writes again each of the plan's frames that was only cut short, and returns any other that differs."""
    record, form = plan.record, plan.job.form
    if form.is_video:
        return [Altered(record.out, readable=False)] if video_differs(record) else []
    entries = (each for shard in dict.fromkeys(recorded.values()) for each in shard.entries())
    suspect = dict(differing(record, form, (each for each in entries if plan.span.holds(each.number)), pool.map))
    altered = []
    for frame in plan.reel.read(sorted(suspect)):
        path, name = suspect[frame.number], plan.reel.name(frame.number)
        output, right = FileOutput(record.out, form, record.staging), record.staging / name
        made = output.prepare(frame, name, applying(recorded[frame.number].repairs(frame.number)))
        if made.checksum and right.read_bytes().startswith(path.read_bytes()):
            output.publish([name])
        else:
            right.unlink(missing_ok=True)
            altered.append(Altered(path, isinstance(read_file(path, frame.number), StoredFrame)))
    return altered
