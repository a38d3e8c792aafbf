"""A frame's repairs after the operator's decisions: some taken back, some made anew, and some made by hand."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from wetgate.frame import Frame, RepairedFrame
from wetgate.kinds import IN_ORDER, Kind
from wetgate.pipeline.drafts import Finding
from wetgate.pipeline.footage import Footage
from wetgate.pipeline.marks import kind_of, marked, outlined
from wetgate.pipeline.repairing import repairs_of
from wetgate.record.rulings import Rulings
from wetgate.repair import Repair, State
from wetgate.settings import KeepOut, Settings
from wetgate.timeline.pictures import pictures
from wetgate.timeline.scene import Scene

REACH = max(kind.traits.reach for kind in Kind)


class Revised(NamedTuple):
    repairs: list[Repair]  # those found keep their places, a rejected one as a near miss; then those made by hand
    marks: list[int]  # the decision behind each that was made by hand


def revised(footage: Footage, rulings: Rulings, number: int) -> Revised:
    ruling, found = rulings.on(number), footage.found(number)
    if not any(ruling):
        return Revised(found, [])
    settings = footage.job.settings
    settings = replace(settings, keep_out=(*settings.keep_out, *map(KeepOut, ruling.keep_out)))
    scene = cache(lambda: _scene(footage, rulings, number))
    done: list[Repair] = []

    def made(kind: Kind, find: Callable[[Scene], Finding | None]) -> Repair | None:
        # Worked out on the picture's first copy, so that repeated frames stay the same as each other.
        copies = RepairedFrame(scene().frame, done), RepairedFrame(footage.frame(number), done)
        current = Scene(replace(scene().picture, copies=copies), scene().neighbours)
        finding = find(current)
        if finding is None:
            return None
        result = repairs_of(current, kind, [(finding, State.APPLIED)], settings.remover(kind).load(), settings)
        return result.repairs[1][-1] if result.findings else None

    disturbed: list[Repair] = []
    for place, repair in enumerate(found):
        applied = repair.state is State.APPLIED
        if place in ruling.rejected:
            disturbed.append(repair)
            done.append(_left_alone(repair))
        elif place in ruling.promoted or (applied and any(_overlap(repair, each) for each in disturbed)):
            remade = made(repair.kind, lambda scene: outlined(scene, repair))  # noqa: B023
            disturbed += [each for each in (repair, remade) if each and each.state is State.APPLIED]
            recorded = {"confidence": repair.confidence, "features": repair.features, "follows": repair.follows}
            done.append(replace(remade, **recorded) if remade else _left_alone(repair))  # type: ignore[arg-type]
        else:
            done.append(_trimmed(repair, settings) if applied and ruling.keep_out else repair)
    marks = []
    for mark in ruling.marks:
        if remade := made(kind_of(mark), lambda scene: marked(scene, mark)):  # noqa: B023
            done.append(remade)
            marks.append(mark.id)
    return Revised(done, marks)


def _scene(footage: Footage, rulings: Rulings, number: int) -> Scene:
    """With its neighbours as `restore`'s last stage saw them."""

    def seen(other: int) -> Frame:
        if own.holds(other):
            return footage.frame(other)
        rejected = rulings.on(other).rejected
        kept = [
            each for at, each in enumerate(footage.found(other)) if each.kind is not IN_ORDER[-1] and at not in rejected
        ]
        return RepairedFrame(footage.frame(other), kept)

    (own,), around = rulings.index.pictures(number), rulings.index.pictures(number, REACH)
    step = rulings.index.step
    shot = list(pictures(map(seen, range(around[0].first, around[-1].last + 1, step)), step=step))
    place = next(at for at, picture in enumerate(shot) if picture.copies[-1].number >= number)
    starts = [at for at, picture in enumerate(shot) if picture.back is None] + [len(shot)]
    first, stop = max(at for at in starts if at <= place), min(at for at in starts if at > place)
    first, stop = max(first, place - REACH), min(stop, place + REACH + 1)
    return Scene.of(shot[first:stop], place - first)


def _left_alone(repair: Repair) -> Repair:
    return replace(repair, state=State.NEAR_MISS, new=repair.old)


def _trimmed(repair: Repair, settings: Settings) -> Repair:
    free = ~settings.kept_out(repair.frame, repair.rows, repair.columns)
    if not free.any():
        return _left_alone(repair)
    return replace(repair, **{name: getattr(repair, name)[free] for name in ("rows", "columns", "matte", "old", "new")})


def _overlap(one: Repair, other: Repair) -> bool:
    if not one.box.meets(other.box):
        return False
    return bool(np.isin(*(each.rows.astype(np.int64) << 16 | each.columns for each in (one, other))).any())
