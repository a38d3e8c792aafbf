"""What a run reports. It is counted from the record, so a resumed run reports the same as an unbroken one."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, make_dataclass
from typing import Any

from wetgate.image.frame import Remark
from wetgate.image.repair import State
from wetgate.jobs.plan import Plan
from wetgate.jobs.verifying import Altered
from wetgate.kinds import Kind
from wetgate.media.outputs import Form
from wetgate.media.reel import gaps, runs
from wetgate.media.sequence import FileReel
from wetgate.settings import Span

_Repairs: Any = make_dataclass("_Repairs", [(kind.traits.plural, int) for kind in Kind], frozen=True)


@dataclass(frozen=True)
class Summary(_Repairs):
    """It also has a field for each kind, such as `dirt` and `scratches`: its repairs, counted once on each frame."""

    destination: str
    record: str
    frames: int
    resumed: int  # of those, how many an earlier run had done
    shots: int
    repeats: int  # frames that are copies of the one before
    near_misses: int
    unreadable: dict[str, str]  # each frame's name, and why
    gaps: list[Span]  # numbers that the source lacks
    left_out: list[str]  # stray pictures beside a sequence, and tracks that the output cannot hold
    remarks: dict[str, list[Span]]  # why some frames were restored without their infrared or mask, and which
    unsearched: dict[str, list[Span]]  # why dirt could not be sought, or was left, on some frames, and which
    notes: list[str]  # what was changed to suit the output, apart from repairs
    edited: list[str]  # files of OUT that someone has changed since they were written. They are left alone.
    faults: list[str]  # whatever else is lost or damaged, in the source or in OUT
    lossless: bool
    manifest: str | None
    seconds: float

    @property
    def sidecars_unreadable(self) -> bool:
        return Remark.INFRARED_UNREADABLE in self.remarks or Remark.MASK_UNREADABLE in self.remarks

    @classmethod
    def of(cls, plan: Plan, resumed: int, altered: Sequence[Altered], seconds: float) -> Summary:
        record, reel, numbers, span = plan.record, plan.reel, plan.numbers, plan.span
        video = record.video()
        unreadable, shots, repeats = {}, 0, 0
        counts: Counter[tuple[Kind, State]] = Counter()
        remarked = defaultdict(list)
        for shard in record.shards():
            if shard.span.meets(span):
                counts.update(shard.counts(span))
                for entry in (entry for entry in shard.entries() if span.holds(entry.number)):
                    shots += not entry.problem and (entry.starts_shot or entry.number == span.first)
                    repeats += entry.repeats
                    for remark in entry.remarks:
                        remarked[remark].append(entry.number)
                    if entry.problem:
                        name = reel.file(entry.number).name if isinstance(reel, FileReel) else f"frame {entry.number}"
                        unreadable[name] = entry.problem
        return cls(
            destination=str(record.out),
            record=str(record.path),
            frames=len(numbers),
            resumed=resumed,
            shots=shots,
            repeats=repeats,
            **{kind.traits.plural: counts[kind, State.APPLIED] for kind in Kind},
            near_misses=sum(counts[kind, State.NEAR_MISS] for kind in Kind),
            unreadable=unreadable,
            gaps=gaps(numbers, reel.step),
            left_out=[*reel.ignored, *plan.sidecars.ignored, *(plan.video.left_out if plan.video else ())],
            remarks={why.value: runs(frames, reel.step) for why, frames in remarked.items() if not why.unsearched},
            unsearched={why.value: runs(frames, reel.step) for why, frames in remarked.items() if why.unsearched},
            notes=[*reel.notes, *(plan.video.notes if plan.video else ())],
            edited=[each.path.name for each in altered if each.readable],
            faults=[
                *reel.damage,
                *(video.faults if video else ()),
                *filter(None, (_fault(each, plan.options.manifest) for each in altered)),
            ],
            lossless=plan.job.form is not Form.DELIVERY,
            manifest=str(record.manifest) if plan.options.manifest else None,
            seconds=round(seconds, 3),
        )


def _fault(altered: Altered, manifest: bool) -> str | None:
    if altered.readable and not manifest:
        return None
    unlisted = ", and is not in the manifest" * manifest
    return f"{altered.path} is not as it was written{unlisted}; move it away and run again, to have it written anew"
