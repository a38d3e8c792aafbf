"""Makes some recorded frames again, with other settings. Every other frame keeps its bytes and its decisions.

The frames, their shards, the job and the decisions change in one step, so a redo that is stopped changes nothing.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import count, islice
from pathlib import Path

from wetgate.errors import BadInput
from wetgate.image.frame import Mapper
from wetgate.image.repair import Repair
from wetgate.jobs.blocks import BlockRunner
from wetgate.jobs.plan import Plan
from wetgate.jobs.resuming import refuse_changed
from wetgate.media.outputs import DryRun, FileOutput, Form
from wetgate.pipeline.pool import Progress, WorkerPool
from wetgate.record import revisions
from wetgate.record.carrying import Carrier
from wetgate.record.decision_state import DecisionState
from wetgate.record.index import Index
from wetgate.record.job import Job
from wetgate.record.manifest import amended
from wetgate.record.ownership import refuse_edited
from wetgate.record.shard import Entry, Row, Shard, write_shard
from wetgate.settings import Span

_Frames = Mapping[int, tuple[Entry, Sequence[Repair]]]


def job_to_redo(plan: Plan) -> Job | None:
    """The recorded job, if this run is to redo some of it. Otherwise `--overwrite` replaces whole blocks."""
    record, span = plan.record, plan.span
    earlier = record.job() if plan.options.overwrite and plan.options.frames else None
    shards = record.found() if earlier else []
    if not earlier or not shards or earlier.differences(replace(plan.job, settings=earlier.settings)):
        return None
    differs, reviewed = bool(earlier.differences(plan.job) or earlier.redone), record.decisions.path.exists()
    if not reviewed and all(shard.span.joined(span) == span for shard in shards):
        return None
    if earlier.form.is_video:
        note = record.video()
        within = note and note.frames.joined(span) == note.frames and plan.options.fps in (None, note.fps)
        return earlier if within and (differs or reviewed or plan.sidecars.mask) else None
    recorded = any(shard.span.meets(span) for shard in shards)
    return earlier if differs or (recorded and (reviewed or plan.sidecars.mask)) else None


def redo(plan: Plan, earlier: Job, pool: WorkerPool, progress: Progress) -> Plan:
    """Returns the plan for what is left: frames that were never recorded, a video to encode, decisions to apply.

    The whole record must be held.
    """
    record, span, form = plan.record, plan.span, earlier.form
    job, gathered = earlier.redoing(span, plan.job.settings), record.staging / "gathered"
    plan = replace(plan, options=replace(plan.options, overwrite=False)).following(job)
    pairs = list(zip(record.found(), record.shards(), strict=True))
    # The frame after the span may continue a track from within it.
    touched = [pair for pair in pairs if pair[0].span.meets(Span(span.first, span.last + plan.reel.step))]
    _refuse_other_source(plan, [found for found, _ in pairs], pool.map)
    entries = [entry for _, shard in touched for entry in shard.entries() if span.holds(entry.number)]
    numbers, files = [entry.number for entry in entries], gathered / revisions.FRAMES
    written = {form.place(record.out, entry.name): entry.written for entry in entries if entry.written}
    if gone := set(numbers).difference(plan.numbers):
        raise BadInput(f"the source no longer has frame {min(gone)}; put it back, or choose another OUT")
    note = record.video()
    refuse_edited({record.out: note.checksum} if note else written)
    for folder in (files, *(gathered / revisions.RECORD / name for name in ("shards", revisions.REVISED))):
        folder.mkdir(parents=True)

    index = Index.of(record, [found for found, _ in pairs])
    carrier = Carrier(DecisionState.of(index, record.decisions), span, discarding=plan.options.discard_decisions)
    dry = form.is_video or (plan.options.detect_only and not any(map(Path.exists, written)))
    ticks = count(1)
    with closing(DryRun(form, record.staging) if dry else FileOutput(files, Form.FOLDER, files)) as output:
        runner = BlockRunner(
            plan.reel, plan.job, record, output, pool, lambda: progress(next(ticks), len(numbers)), plan.sidecars
        )
        searched = runner.searched(numbers)
        for found, current in touched:
            new = {
                entry.number: (entry, carrier.carried(entry.number, found.repairs(entry.number), repairs))
                for entry, repairs, _ in islice(searched, sum(map(found.span.holds, numbers)))
            }
            for shard in {found, current}:
                _rewrite(shard, new, span, gathered / revisions.RECORD / shard.path.relative_to(record.path))
    _commit(plan, carrier, gathered)
    return plan


def _refuse_other_source(plan: Plan, shards: Sequence[Shard], each: Mapper) -> None:
    """By the nearest block with a frame that stays. The frames that are redone may have been scanned again."""
    staying = (Shard(shard.path, part) for shard in shards for part in shard.span.without(plan.span))
    if nearest := min(staying, key=lambda shard: abs(shard.span.first - plan.span.first), default=None):
        refuse_changed(plan, nearest, each, sidecars_too=False)


def _rewrite(shard: Shard, new: _Frames, span: Span, path: Path) -> None:
    entries, rows = [], []
    for old in shard.entries():
        entry, repairs = new.get(old.number) or (old, shard.repairs(old.number))
        entries.append(entry)
        for place, repair in enumerate(repairs):
            crosses = repair.follows and span.holds(repair.follows[0]) != span.holds(repair.frame)
            rows.append(Row.of(place, replace(repair, follows=None) if crosses else repair))
    write_shard(path, shard.context(), entries, rows)
    if digests := revisions.digests_of(shard.path):
        revisions.note_digests(path, {number: each for number, each in digests.items() if number not in new})


def _commit(plan: Plan, carrier: Carrier, gathered: Path) -> None:
    record, form, folder = plan.record, plan.job.form, gathered / revisions.RECORD
    files = {form.place(record.out, path.name).name: path for path in (gathered / revisions.FRAMES).iterdir()}
    record.note_job(plan.job, folder)
    if note := record.video():
        record.note_video(note._replace(outdated=True), folder)
    if record.manifest.exists():
        (folder / record.manifest.name).write_bytes(amended(record.manifest.read_bytes(), files))
    if form is Form.STILL and files:
        files[record.out.name].replace(gathered / revisions.WHOLE)
    if record.decisions.path.exists():
        record.decisions.copy_to(folder / record.decisions.path.name, carrier.amended)
    revisions.commit(gathered, record.out, record.path)
