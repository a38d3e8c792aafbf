"""One run of `restore`, from files to files: claim the frames, then do what is not done yet."""

from __future__ import annotations

import time
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from wetgate.jobs.blocks import BlockRunner
from wetgate.jobs.compiling import compile_ahead
from wetgate.jobs.plan import Plan, RunOptions
from wetgate.jobs.processes import Processes
from wetgate.jobs.redoing import job_to_redo, redo
from wetgate.jobs.resuming import make_ready, with_redone_frames
from wetgate.jobs.summary import Summary
from wetgate.jobs.verifying import Altered, verify
from wetgate.media.files import file_checksum, write_atomically
from wetgate.media.outputs import DryRun, FileOutput, Form, Output
from wetgate.pipeline.pool import Progress, WorkerPool
from wetgate.record import revisions
from wetgate.record.folder import VideoNote
from wetgate.record.manifest import manifest_of
from wetgate.record.ownership import differing, withdraw
from wetgate.record.shard import Shard
from wetgate.settings import EVERY_FRAME, Settings

if TYPE_CHECKING:
    from wetgate.jobs.farm import Farm


def restore_reel(
    options: RunOptions, settings: Settings, pool: WorkerPool, progress: Progress, farm: Farm | None = None
) -> Summary:
    began = time.perf_counter()
    plan = Plan.of(options, settings, pool.size)
    record, ranged = plan.record, options.frames is not None and plan.job.form is Form.FOLDER
    if farm:
        farm.inspect(plan.shared_paths())
    with ExitStack() as claim:
        redoing = job_to_redo(plan) is not None
        alone = redoing or not ranged or record.decisions.path.exists()  # applying them needs the whole record
        with record.claiming(claim, EVERY_FRAME if alone else plan.span, wait=ranged) as others:
            plan.refuse_other_work()
            earlier = job_to_redo(plan) if redoing else None
            if not earlier:
                plan = with_redone_frames(plan)
                plan = replace(plan, numbers=plan.reel.within(make_ready(plan, others, pool.map)))
        resumed = 0 if earlier else len(_recorded(plan).keys() & plan.numbers)
        if earlier:
            plan = redo(plan, earlier, pool, progress)
            record.plan(plan.numbers, plan.span)
        altered = []
        if not (earlier and plan.video):  # which holds more frames than the plan, and is written as review writes it
            altered = _bring_up_to_date(plan, pool, progress, farm)
        if alone and not options.detect_only and (earlier or record.decisions.path.exists()):
            _apply_decisions(plan, pool, progress)
        if options.manifest:
            altered = _write_manifest(plan, altered, pool)
        return Summary.of(plan, resumed, altered, time.perf_counter() - began)


def _bring_up_to_date(plan: Plan, pool: WorkerPool, progress: Progress, farm: Farm | None) -> list[Altered]:
    recorded = _recorded(plan)
    altered = [] if plan.options.detect_only else verify(plan, recorded, pool)
    with closing(_output(plan)) as output:
        _write_what_is_due(plan, recorded, output, pool, progress, farm)
    return altered


def _output(plan: Plan) -> Output:
    if plan.options.detect_only:
        return DryRun(plan.job.form, plan.record.staging)
    return plan.video or FileOutput(plan.record.out, plan.job.form, plan.record.staging)


def _recorded(plan: Plan) -> dict[int, Shard]:
    shards = (shard for shard in plan.record.shards() if shard.span.meets(plan.span))
    return {number: shard for shard in shards for number in plan.reel.within(shard.span)}


def _write_what_is_due(
    plan: Plan, recorded: dict[int, Shard], output: Output, pool: WorkerPool, progress: Progress, farm: Farm | None
) -> None:
    record = plan.record
    due = _due(plan, recorded)
    done, total = len(plan.numbers) - len(due), len(plan.numbers)

    def advance(frames: int = 1) -> None:
        nonlocal done
        done += frames
        progress(done, total)

    advance(0)
    runner = BlockRunner(plan.reel, plan.job, record, output, pool, advance, plan.sidecars)
    left, new = due, due - recorded.keys()
    if new and not farm:
        compile_ahead(plan.job.settings, pool.size)
    streamed = output is plan.video  # its frames are encoded in order, as they are repaired
    if others := farm or (None if streamed else Processes.sharing(len(new), plan.shape, pool.size, pool.device)):
        for frames in others.restore(runner, plan.job, _runs(plan.numbers, new), isinstance(output, FileOutput)):
            advance(frames)
        if streamed:  # the farm has only found the repairs, and every frame is now encoded here
            done, recorded = total - len(due), _recorded(plan)
        else:
            left = due & recorded.keys()
    _write(runner, plan.numbers, left, recorded)
    if due and (video := output.finish()):
        _publish_video(plan, video, output.damage)
    if plan.options.detect_only and plan.video and not record.has_video():  # what review is to write
        there = record.video()
        record.note_video(VideoNote(there.checksum if there else b"", plan.span, plan.options.fps, outdated=True))


def _publish_video(plan: Plan, video: Path, faults: Sequence[str]) -> None:
    """With its note, in one step."""
    record, gathered = plan.record, plan.record.staging / "gathered"
    (gathered / revisions.RECORD).mkdir(parents=True)
    note = VideoNote(file_checksum(video), plan.span, plan.options.fps, faults=faults)
    record.note_video(note, gathered / revisions.RECORD)
    video.replace(gathered / revisions.WHOLE)
    revisions.commit(gathered, record.out, record.path)


def _due(plan: Plan, recorded: dict[int, Shard]) -> set[int]:
    """The frames to write. A video is written whole."""
    record, form, new = plan.record, plan.job.form, set(plan.numbers) - recorded.keys()
    if plan.options.detect_only:
        return new
    if not form.is_video:
        return {n for n in plan.numbers if n in new or not form.place(record.out, plan.reel.name(n)).exists()}
    if record.has_video() and not new:
        return set()
    withdraw(record, form, [])
    return set(plan.numbers)


def _runs(numbers: Iterable[int], chosen: set[int]) -> list[list[int]]:
    return [list(run) for wanted, run in groupby(numbers, chosen.__contains__) if wanted]


def _write(runner: BlockRunner, numbers: Iterable[int], due: set[int], recorded: dict[int, Shard]) -> None:
    for (wanted, known), run in groupby(numbers, lambda number: (number in due, number in recorded)):
        if wanted and known:
            runner.replay([(number, recorded[number]) for number in run])
        elif wanted:
            runner.restore(list(run))


def _apply_decisions(plan: Plan, pool: WorkerPool, progress: Progress) -> None:
    from wetgate.record.decision_state import DecisionState
    from wetgate.record.index import Index
    from wetgate.review.applying import apply
    from wetgate.review.source_cache import SourceCache

    source_cache = SourceCache(plan.record, reel=plan.reel)
    decision_state = DecisionState.of(Index.of(plan.record, source_cache.shards), plan.record.decisions)
    apply(source_cache, decision_state, pool, progress, plan.span)


def _write_manifest(plan: Plan, altered: Sequence[Altered], pool: WorkerPool) -> list[Altered]:
    """It lists no file that differs from what was written. Returns those, the plan's and any other."""
    record = plan.record
    with record.claims.gate():  # so that the last run to end lists every frame
        entries = [entry for shard in record.shards() for entry in shard.entries()]
        outside = (entry for entry in entries if not plan.span.holds(entry.number))
        others = differing(record, plan.job.form, outside, pool.map)
        altered = [*altered, *(Altered(path, readable=True) for _, path in others)]
        files = dict.fromkeys(plan.job.form.place(record.out, entry.name) for entry in entries)
        for each in altered:
            del files[each.path]
        write_atomically(record.manifest, manifest_of(filter(Path.exists, files), pool.map), record.staging)
    return altered
