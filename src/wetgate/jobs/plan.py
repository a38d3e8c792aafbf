"""What a run of `restore` is to do. Making the plan checks the source, OUT and the settings, and writes nothing."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import wetgate
from wetgate.errors import BadInput
from wetgate.media.opening import open_for
from wetgate.media.outputs import Form, Output
from wetgate.media.reel import Reel, Shape, span_of
from wetgate.media.sequence import FileReel
from wetgate.media.sidecars import Sidecars
from wetgate.models.networks import models_hash
from wetgate.options.frames import warn_of_frames_outside
from wetgate.options.keep_out import check_keep_out
from wetgate.pipeline.stages import overlap
from wetgate.record.folder import Record
from wetgate.record.job import Job
from wetgate.record.ownership import refuse_input_in_output, refuse_other_work, refuse_unfit_place
from wetgate.settings import ALPHA, Settings, Span


@dataclass(frozen=True)
class RunOptions:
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


@dataclass(frozen=True)
class Plan:
    options: RunOptions
    job: Job
    record: Record
    reel: Reel
    shape: Shape
    sidecars: Sidecars
    numbers: Sequence[int]  # of the frames to write
    video: Output | None  # not yet begun, if OUT is one

    @classmethod
    def of(cls, options: RunOptions, settings: Settings, threads: int) -> Plan:
        record = Record(options.destination)
        form = Form.of(record.out)
        reel, numbers = open_for(record.out, options.source, options.frames, threads, options.progressive)
        refuse_input_in_output(record, reel, "source", reel)
        refuse_unfit_place(record.out)
        if options.fps and not (form.is_video and isinstance(reel, FileReel)):
            raise BadInput("fps is only for making a video from a sequence")
        shape, sidecars, settings = prepared(reel, numbers, settings)
        for role, sidecar in (("infrared", sidecars.infrared), ("mask", sidecars.mask)):
            if sidecar:
                refuse_input_in_output(record, sidecar.reel, role, reel)
        job = Job(str(options.source.absolute()), str(shape), form, settings, wetgate.__version__, models_hash())
        video = None
        if form.is_video:
            from wetgate.media.video.output import VideoOutput

            path, infrared = record.staging / record.out.name, settings.infrared == ALPHA
            video = VideoOutput(path, reel, numbers, shape, options.fps, threads, infrared=infrared)
        plan = cls(options, job, record, reel, shape, sidecars, numbers, video)
        if not record.path.is_dir():  # a refusal leaves nothing behind, not even a lock
            plan.refuse_other_work()
        return plan

    @property
    def span(self) -> Span:
        return span_of(self.numbers)

    def following(self, job: Job) -> Plan:
        """With the settings of a recorded job, whose infrared and mask may have moved to where this plan's are."""
        if not job.differences(self.job):
            return replace(self, job=replace(self.job, redone=job.redone))
        return replace(self, job=replace(job, source=self.job.source), sidecars=Sidecars.of(job.settings, self.reel))

    def refuse_other_work(self) -> None:
        refuse_other_work(self.record, self.job.form, {self.reel.name(number) for number in self.numbers})

    def shared_paths(self) -> list[Path]:
        """Those that a farm's workers must see too."""
        settings, home = self.job.settings, next(filter(Path.exists, self.record.path.parents))
        beside = [Path(each) for each in (settings.infrared, settings.mask) if each and each != ALPHA]
        return [self.reel.file(self.numbers[0]), home, *filter(Path.exists, beside)]


def prepared(reel: Reel, numbers: Sequence[int], settings: Settings) -> tuple[Shape, Sidecars, Settings]:
    """Checks these frames, their neighbours and their sidecars against each other and the settings."""
    around = reel.around(span_of(numbers), overlap(settings))
    shape, sidecars = reel.survey(around), Sidecars.of(settings, reel)
    sidecars.check(settings, reel, numbers, around, shape)
    check_keep_out(settings, shape.height, shape.width)
    warn_of_frames_outside(settings, span_of(reel.numbers))
    return shape, sidecars, replace(settings, cell=shape.coding.cell)
