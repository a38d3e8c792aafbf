"""Decides what of an earlier run still stands. Work from other settings or another source is never mixed in."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from pathlib import Path

from xxhash import xxh3_64_digest

from wetgate.errors import BadInput
from wetgate.image.frame import Mapper
from wetgate.jobs.plan import Plan
from wetgate.media.reel import Reel, StoredFrame
from wetgate.media.sidecars import Sidecars
from wetgate.pipeline.stages import overlap
from wetgate.record.job import Job
from wetgate.record.ownership import withdraw
from wetgate.record.shard import Shard
from wetgate.settings import EVERY_FRAME, Settings, Span

WAY_OUT = "add --overwrite to start again, or choose another OUT"


def context_of(reel: Reel, sidecars: Sidecars, span: Span, settings: Settings) -> bytes:
    """Changes if any file that decides these frames' repairs is touched, added or taken away."""
    numbers = reel.around(span, overlap(settings))
    stamps = [_size_and_time(path) for path in dict.fromkeys([*map(reel.file, numbers), *sidecars.files(numbers)])]
    return xxh3_64_digest(ascii((list(numbers), stamps)).encode())


def _size_and_time(path: Path) -> tuple[str, int, int] | None:
    status = path.stat() if os.access(path, os.R_OK) else None
    return status and (path.name, status.st_size, status.st_mtime_ns)


def with_redone_frames(plan: Plan) -> Plan:
    """Redone frames keep their settings, in a run with the first run's, or with those that its frames have now."""
    earlier = plan.record.job()
    if not earlier or not earlier.redone or plan.options.overwrite:
        return plan
    asked = replace(plan.job, settings=earlier.settings).redoing(plan.span, plan.job.settings)
    return plan.following(earlier) if not earlier.differences(plan.job) or earlier.agrees(asked, plan.span) else plan


def make_ready(plan: Plan, others: Sequence[Span], each: Mapper) -> Span:
    """Withdraws whatever must be made again. Returns the plan's span, widened to hold each shard that went.

    `others` are the frames on which other runs are at work.
    """
    record, job, wanted = plan.record, plan.job, plan.span
    earlier, shards = record.job(), record.shards()
    partly = not job.form.is_video and len(plan.numbers) < len(plan.reel.numbers)
    if earlier and (shards or others):
        _refuse_other_job(plan, earlier, shards, bool(others), partly)
    _refuse_other_video(plan)
    stale = []
    for shard in _bearing_on(wanted.grown(overlap(job.settings) * plan.reel.step), shards) if partly else shards:
        if plan.options.overwrite and (shard.span.meets(wanted) or not partly):
            stale.append(shard)
        elif shard.context() != context_of(plan.reel, plan.sidecars, shard.span, job.settings):
            refuse_changed(plan, shard, each)
            if shard.span.meets(wanted):  # its own frames are the same, but a neighbour may be new, mended or changed
                stale.append(shard)
    if earlier and (stale or (plan.options.overwrite and job.form.is_video)):
        withdraw(record, earlier.form, stale, plan.options.discard_decisions)
    if stale == shards and not (earlier and others):
        record.begin(job)
    span = wanted if job.form.is_video else reduce(Span.joined, (shard.span for shard in stale), wanted)
    other_job = earlier is None or earlier.differences(job)
    record.plan(plan.reel.within(span), (plan.options.frames or span) if partly and not other_job else EVERY_FRAME)
    return span


def _refuse_other_video(plan: Plan) -> None:
    note, out = plan.record.video(), plan.record.out
    if not note or not plan.record.has_video() or plan.options.overwrite:
        return
    if note.frames != plan.span:
        raise BadInput(f"{out} holds frames {note.frames}, not {plan.span}; {WAY_OUT}")
    if note.fps != plan.options.fps:
        raise BadInput(f"{out} was made {f'with --fps {note.fps}' if note.fps else 'without --fps'}; {WAY_OUT}")


def _refuse_other_job(plan: Plan, earlier: Job, shards: Sequence[Shard], under_way: bool, partly: bool) -> None:
    differences, out, wanted = earlier.differences(plan.job), plan.record.out, plan.span
    if not shards and earlier.source != plan.job.source:  # no checksums yet to show it the same
        differences.append(f"source ({earlier.source})")
    if not differences:
        return
    different = f"a different {', '.join(differences)}"
    if {"version", "models"} & set(differences):
        different = "another version of wetgate"
    if under_way:
        raise BadInput(f"another wetgate is writing {out} with {different}")
    if not plan.options.overwrite:
        way_out = WAY_OUT.replace("start again", "redo these frames") if partly else WAY_OUT
        raise BadInput(f"{out} was made with {different}; {way_out}")
    if partly and any(shard.span.joined(wanted) != wanted for shard in shards):
        way_out = "drop --frames to redo them all, or choose another OUT"
        raise BadInput(f"{out} holds frames outside {wanted}, made with {different}; {way_out}")


def _bearing_on(span: Span, shards: Sequence[Shard]) -> list[Shard]:
    """With the nearest on each side, which would show another source. A farm's every job cannot examine them all."""
    before = [shard for shard in shards if shard.span.last < span.first]
    after = [shard for shard in shards if shard.span.first > span.last]
    return [*before[-1:], *(shard for shard in shards if shard.span.meets(span)), *after[:1]]


def refuse_changed(plan: Plan, shard: Shard, each: Mapper, *, sidecars_too: bool = True) -> None:
    """Refuses a source, an infrared scan or a mask that is not the one that the shard was made from."""
    record, reel, sidecars = plan.record, plan.reel, plan.sidecars
    entries = {entry.number: entry for entry in shard.entries() if entry.source and shard.span.holds(entry.number)}
    changed = set(entries)
    for frame in sidecars.read(reel, [number for number in reel.within(shard.span) if number in entries], each):
        if isinstance(frame, StoredFrame) and frame.checksum == entries[frame.number].source:
            changed.remove(frame.number)
            comparable = sidecars_too and plan.job.at(frame.number) is plan.job.settings
            if comparable and entries[frame.number].sidecars not in (None, frame.companions.checksum):
                what = f"the infrared or mask of frame {frame.number}"
                raise BadInput(f"{what} is not the one that {record.out} was made from; {WAY_OUT}")
    if changed:
        raise BadInput(f"frame {min(changed)} of the source is not the one that {record.out} was made from; {WAY_OUT}")
