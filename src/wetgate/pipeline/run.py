"""One run of `restore`, from files to files: check everything, then do what is not done yet."""

from __future__ import annotations

import time
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from itertools import count, groupby
from pathlib import Path
from typing import TYPE_CHECKING

import wetgate
from wetgate.errors import BadInput
from wetgate.media.files import file_checksum, write_whole
from wetgate.media.outputs import DryRun, FileOutput, Form, Output
from wetgate.media.reel import Reel
from wetgate.media.sequence import FileReel
from wetgate.media.sidecars import Sidecars
from wetgate.media.sources import open_reel
from wetgate.options import fitted
from wetgate.pipeline.blocks import Bench
from wetgate.pipeline.crew import Crew, Progress
from wetgate.pipeline.resuming import make_ready
from wetgate.pipeline.stages import overlap
from wetgate.pipeline.summary import Summary
from wetgate.record.folder import Record
from wetgate.record.job import Job, models_hash
from wetgate.record.manifest import manifest_of
from wetgate.record.ownership import refuse_other_work, withdraw
from wetgate.record.shard import Shard
from wetgate.settings import ALPHA, EVERY_FRAME, Settings, Span

if TYPE_CHECKING:
    from wetgate.pipeline.farm import Farm


@dataclass(frozen=True)
class Order:
    """What to read and write. Unlike the settings, none of it bears on any frame's repairs."""

    source: Path
    destination: Path
    frames: Span | None = None
    overwrite: bool = False
    manifest: bool = False
    fps: str | None = None
    progressive: bool = False
    detect_only: bool = False
    discard_decisions: bool = False


def restore_reel(order: Order, settings: Settings, crew: Crew, progress: Progress, farm: Farm | None = None) -> Summary:
    began = time.perf_counter()
    record = Record(order.destination)
    form = Form.of(record.out)
    reel = open_reel(order.source, threads=crew.size, for_video=form.is_video, progressive=order.progressive)
    numbers = reel.within(order.frames)
    if not numbers:
        raise BadInput(f"{order.source} has frames {Span(reel.numbers[0], reel.numbers[-1])}, none of {order.frames}")
    _refuse_misfit(order, reel, numbers, record, form)
    around = reel.within(Span(numbers[0], numbers[-1]).grown(overlap(settings)))
    shape, sidecars = reel.survey(around), Sidecars.of(settings, reel)
    sidecars.check(settings, reel, numbers, around, shape)
    fitted(settings, shape.height, shape.width)
    settings = replace(settings, cell=shape.coding.cell)
    job = Job(str(order.source.absolute()), str(shape), form, settings, wetgate.__version__, models_hash())
    output: Output | None = None
    if form.is_video:
        from wetgate.media.video_output import VideoOutput

        output = VideoOutput(record.staging / record.out.name, reel, numbers, shape, order.fps, crew.size)
    names = {reel.name(number) for number in numbers}
    if not record.path.is_dir():  # a refusal leaves nothing behind, not even a lock
        refuse_other_work(record, form, names)
    if farm:
        beside = [Path(each) for each in (settings.infrared, settings.mask) if each and each != ALPHA]
        farm.inspect(
            [reel.file(numbers[0]), next(filter(Path.exists, record.path.parents)), *filter(Path.exists, beside)]
        )
    with ExitStack() as run:
        wanted, ranged = Span(numbers[0], numbers[-1]), order.frames is not None and form is Form.FOLDER
        alone = not ranged or record.decisions.path.exists()  # applying them needs the whole record
        with record.claiming(run, EVERY_FRAME if alone else wanted, wait=ranged) as others:
            refuse_other_work(record, form, names)
            wanted = make_ready(
                record, job, reel, sidecars, wanted, order.overwrite, crew.map, order.discard_decisions, others
            )
        numbers = reel.within(wanted)
        recorded = _recorded(record, reel, wanted)
        resumed = sum(number in recorded for number in numbers)
        due = _due(order, reel, numbers, record, form, recorded)
        ticks = count(len(numbers) - len(due) + 1)
        progress(len(numbers) - len(due), len(numbers))
        output = DryRun(form, record.staging) if order.detect_only else output
        with closing(output or FileOutput(record.out, form, record.staging)) as output:
            bench = Bench(reel, settings, record, output, crew, lambda: progress(next(ticks), len(numbers)), sidecars)
            if farm:
                _farm_out(farm, bench, job, order, numbers, due, recorded, progress)
            else:
                _write(bench, numbers, due, recorded)
            if due and (video := output.finish()):
                record.note_video(file_checksum(video), Span(numbers[0], numbers[-1]), order.fps)
                video.replace(record.out)
        if order.detect_only and form.is_video and not record.out.exists():
            record.note_video(b"", wanted, order.fps)  # what review is to write
        if alone and not order.detect_only and record.decisions.path.exists():
            _apply_decisions(record, reel, wanted, crew, progress)
        if order.manifest:
            with record.claims.gate():  # so that the last run to end lists every frame
                _write_manifest(record, form, crew)
        summary = Summary.of(record, reel, numbers, form, resumed, order.manifest, time.perf_counter() - began)
        return replace(summary, left_out=[*summary.left_out, *output.left_out])


def _refuse_misfit(order: Order, reel: Reel, numbers: Sequence[int], record: Record, form: Form) -> None:
    first, out = reel.file(numbers[0]), record.out
    if out.exists() and any(
        path.exists() and out.samefile(path) for path in (first, first.parent, first.resolve().parent)
    ):
        raise BadInput(f"{order.destination} is the source, which is never written to; choose another OUT")
    if first.resolve().is_relative_to(record.path):
        raise BadInput(f"{order.source} lies inside the record {record.path}; choose another OUT")
    if out.is_mount():
        raise BadInput(f"{out} is a whole drive, with no place beside it for the record; name a folder inside it")
    if blocker := next((path for path in out.parents if path.is_file()), None):
        raise BadInput(f"cannot write {order.destination}: {blocker} is not a folder")
    if form is Form.STILL and (len(numbers) > 1 or out.suffix.lower() != Path(reel.name(numbers[0])).suffix.lower()):
        raise BadInput(f"{out.name} can only be made from one {out.suffix} still; name a folder or a video")
    if order.fps and not (form.is_video and isinstance(reel, FileReel)):
        raise BadInput("fps is only for making a video from a sequence")


def _recorded(record: Record, reel: Reel, span: Span) -> dict[int, Shard]:
    return {number: shard for shard in record.shards() if shard.span.meets(span) for number in reel.within(shard.span)}


def _due(
    order: Order, reel: Reel, numbers: Sequence[int], record: Record, form: Form, recorded: dict[int, Shard]
) -> set[int]:
    """The frames to write. A video is written whole, and one of other frames is removed to make way."""
    if order.detect_only:
        return set(numbers) - recorded.keys()
    if form.is_video:
        note = record.video()
        if note and _written(record.out):
            same = (Span(*note["frames"]), note["fps"]) == (Span(numbers[0], numbers[-1]), order.fps)
            if same and all(number in recorded for number in numbers):
                return set()
        withdraw(record, form, [])
        return set(numbers)
    return {n for n in numbers if n not in recorded or not _written(form.place(record.out, reel.name(n)))}


def _written(path: Path) -> bool:
    return path.exists() and path.stat().st_size > 0  # a power cut can leave a new file empty


def _write(bench: Bench, numbers: Sequence[int], due: set[int], recorded: dict[int, Shard]) -> None:
    for (wanted, known), run in groupby(numbers, lambda number: (number in due, number in recorded)):
        if wanted and known:
            bench.replay([(number, recorded[number]) for number in run])
        elif wanted:
            bench.restore(list(run))


def _farm_out(
    farm: Farm,
    bench: Bench,
    job: Job,
    order: Order,
    numbers: Sequence[int],
    due: set[int],
    recorded: dict[int, Shard],
    progress: Progress,
) -> None:
    """As `_write`, but the farm does the frames that are not recorded. A video is then encoded here."""
    new = due - recorded.keys()
    runs = [list(run) for wanted, run in groupby(numbers, lambda number: number in new) if wanted]
    encoding = job.form.is_video and not order.detect_only
    if not encoding:
        _write(bench, numbers, due - new, recorded)
    done = len(numbers) - len(new)
    for frames in farm.restore(bench, job, runs, writing=not (job.form.is_video or order.detect_only)):
        done += frames
        progress(done, len(numbers))
    if encoding:
        _write(bench, numbers, due, _recorded(bench.record, bench.reel, Span(numbers[0], numbers[-1])))


def _apply_decisions(record: Record, reel: Reel, span: Span, crew: Crew, progress: Progress) -> None:
    from wetgate.pipeline.applying import apply
    from wetgate.pipeline.footage import Footage
    from wetgate.record.index import Index
    from wetgate.record.rulings import Rulings

    footage = Footage(record, reel=reel)
    apply(footage, Rulings.of(Index.of(record, footage.shards), record.decisions), crew, progress, span)


def _write_manifest(record: Record, form: Form, crew: Crew) -> None:
    names = (entry.name for shard in record.shards() for entry in shard.entries())
    files = (path for path in dict.fromkeys(form.place(record.out, name) for name in names) if path.exists())
    write_whole(record.manifest, manifest_of(files, crew.map), record.staging)
