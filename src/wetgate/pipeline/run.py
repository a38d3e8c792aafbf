"""One run of `restore`, from files to files: claim the frames, then do what is not done yet."""

from __future__ import annotations

import time
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from wetgate.media.files import file_checksum, write_whole
from wetgate.media.outputs import DryRun, FileOutput, Form, Output
from wetgate.pipeline.blocks import Bench
from wetgate.pipeline.crew import Crew, Progress
from wetgate.pipeline.plan import Order, Plan
from wetgate.pipeline.resuming import make_ready
from wetgate.pipeline.summary import Summary
from wetgate.pipeline.verifying import Altered, differing, verify
from wetgate.record import revisions
from wetgate.record.folder import VideoNote
from wetgate.record.manifest import manifest_of
from wetgate.record.ownership import withdraw
from wetgate.record.shard import Shard
from wetgate.settings import EVERY_FRAME, Settings

if TYPE_CHECKING:
    from wetgate.pipeline.farm import Farm


def restore_reel(order: Order, settings: Settings, crew: Crew, progress: Progress, farm: Farm | None = None) -> Summary:
    began = time.perf_counter()
    plan = Plan.of(order, settings, crew.size)
    record, ranged = plan.record, order.frames is not None and plan.job.form is Form.FOLDER
    if farm:
        farm.inspect(plan.shared_paths())
    with ExitStack() as claim:
        alone = not ranged or record.decisions.path.exists()  # applying them needs the whole record
        with record.claiming(claim, EVERY_FRAME if alone else plan.span, wait=ranged) as others:
            plan.refuse_other_work()
            plan = replace(plan, numbers=plan.reel.within(make_ready(plan, others, crew.map)))
        recorded = _recorded(plan)
        resumed = len(recorded.keys() & plan.numbers)
        altered = [] if order.detect_only else verify(plan, recorded, crew)
        with closing(_output(plan)) as output:
            _write_what_is_due(plan, recorded, output, crew, progress, farm)
        if alone and not order.detect_only and record.decisions.path.exists():
            _apply_decisions(plan, crew, progress)
        if order.manifest:
            altered = _write_manifest(plan, altered, crew)
        return Summary.of(plan, resumed, altered, time.perf_counter() - began)


def _output(plan: Plan) -> Output:
    if plan.order.detect_only:
        return DryRun(plan.job.form, plan.record.staging)
    return plan.video or FileOutput(plan.record.out, plan.job.form, plan.record.staging)


def _recorded(plan: Plan) -> dict[int, Shard]:
    shards = (shard for shard in plan.record.shards() if shard.span.meets(plan.span))
    return {number: shard for shard in shards for number in plan.reel.within(shard.span)}


def _write_what_is_due(
    plan: Plan, recorded: dict[int, Shard], output: Output, crew: Crew, progress: Progress, farm: Farm | None
) -> None:
    record = plan.record
    due = _due(plan, recorded)
    done, total = len(plan.numbers) - len(due), len(plan.numbers)

    def advance(frames: int = 1) -> None:
        nonlocal done
        done += frames
        progress(done, total)

    advance(0)
    bench = Bench(plan.reel, plan.job.settings, record, output, crew, advance, plan.sidecars)
    left = due
    if farm:
        new = _runs(plan.numbers, due - recorded.keys())
        for frames in farm.restore(bench, plan.job, new, writing=isinstance(output, FileOutput)):
            advance(frames)
        if output is plan.video:  # the farm has only found the repairs, and every frame is now encoded here
            done, recorded = total - len(due), _recorded(plan)
        else:
            left = due & recorded.keys()
    _write(bench, plan.numbers, left, recorded)
    if due and (video := output.finish()):
        _publish_video(plan, video, output.damage)
    if plan.order.detect_only and plan.video and not record.has_video():  # what review is to write
        there = record.video()
        record.note_video(VideoNote(there.checksum if there else b"", plan.span, plan.order.fps, outdated=True))


def _publish_video(plan: Plan, video: Path, faults: Sequence[str]) -> None:
    """With its note, in one step."""
    record, gathered = plan.record, plan.record.staging / "gathered"
    (gathered / revisions.RECORD).mkdir(parents=True)
    note = VideoNote(file_checksum(video), plan.span, plan.order.fps, faults=faults)
    record.note_video(note, gathered / revisions.RECORD)
    video.replace(gathered / revisions.WHOLE)
    revisions.commit(gathered, record.out, record.path)


def _due(plan: Plan, recorded: dict[int, Shard]) -> set[int]:
    """The frames to write. A video is written whole."""
    record, form, new = plan.record, plan.job.form, set(plan.numbers) - recorded.keys()
    if plan.order.detect_only:
        return new
    if not form.is_video:
        return {n for n in plan.numbers if n in new or not form.place(record.out, plan.reel.name(n)).exists()}
    if record.has_video() and not new:
        return set()
    withdraw(record, form, [])
    return set(plan.numbers)


def _runs(numbers: Iterable[int], chosen: set[int]) -> list[list[int]]:
    return [list(run) for wanted, run in groupby(numbers, chosen.__contains__) if wanted]


def _write(bench: Bench, numbers: Iterable[int], due: set[int], recorded: dict[int, Shard]) -> None:
    for (wanted, known), run in groupby(numbers, lambda number: (number in due, number in recorded)):
        if wanted and known:
            bench.replay([(number, recorded[number]) for number in run])
        elif wanted:
            bench.restore(list(run))


def _apply_decisions(plan: Plan, crew: Crew, progress: Progress) -> None:
    from wetgate.pipeline.applying import apply
    from wetgate.pipeline.footage import Footage
    from wetgate.record.index import Index
    from wetgate.record.rulings import Rulings

    footage = Footage(plan.record, reel=plan.reel)
    rulings = Rulings.of(Index.of(plan.record, footage.shards), plan.record.decisions)
    apply(footage, rulings, crew, progress, plan.span)


def _write_manifest(plan: Plan, altered: Sequence[Altered], crew: Crew) -> list[Altered]:
    """It lists no file that differs from what was written. Returns those, the plan's and any other."""
    record = plan.record
    with record.claims.gate():  # so that the last run to end lists every frame
        entries = [entry for shard in record.shards() for entry in shard.entries()]
        others = differing(plan, (entry for entry in entries if not plan.span.holds(entry.number)), crew)
        altered = [*altered, *(Altered(path, readable=True) for _, path in others)]
        files = dict.fromkeys(plan.job.form.place(record.out, entry.name) for entry in entries)
        for each in altered:
            del files[each.path]
        write_whole(record.manifest, manifest_of(filter(Path.exists, files), crew.map), record.staging)
    return altered
