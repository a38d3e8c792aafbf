"""Scores a restored reel, from any tool, against whatever truth there is for it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import repeat
from pathlib import Path

import numpy as np

from wetgate.api.restoring import Progress
from wetgate.array import Array
from wetgate.errors import BadInput
from wetgate.image.frame import Frame, brightness
from wetgate.lab.evaluation.metrics import CHANGED, Score, opacity_between
from wetgate.lab.evaluation.reference import TRUSTED, Scanned, Truth
from wetgate.lab.simulation.samples import readable_frames
from wetgate.media.opening import open_reel
from wetgate.media.paint import TOUCHED, paint_of
from wetgate.media.reel import Reel, Shape
from wetgate.media.sidecars import Sidecar


def evaluate(
    source: Path,
    result: Path,
    *,
    clean: Path | None = None,
    mask: Path | None = None,
    infrared: str | None = None,
    progress: Progress = lambda done, total: None,
) -> Score:
    """Over the frames that `result` and `clean` have.

    A mask wins over the others for opacity, and `clean` for the picture.
    """
    if not (clean or mask or infrared):
        raise BadInput("there is nothing to measure against; give --clean, --mask or --infrared")
    reel = open_reel(source, progressive=True)
    restored = Sidecar.of(result, reel, "result")
    truth_reel = Sidecar.of(clean, reel, "clean") if clean else None
    numbers = [number for number in sorted(restored.numbers) if not truth_reel or number in truth_reel.numbers]
    if not numbers:
        raise BadInput(f"{result} and {clean} have no frame in common")
    shape = reel.survey(numbers)
    results = _frames(restored, "result", numbers, shape)
    cleans = _frames(truth_reel, "clean", numbers, shape) if truth_reel else repeat(None)
    masks = _frames(Sidecar.of(mask, reel, "mask", one_for_all=True), "mask", numbers, shape) if mask else repeat(None)
    score = Score()
    streams = readable_frames(reel, reel.read(numbers)), results, cleans, masks, _truths(reel, infrared, numbers)
    for frame, made, true, matte, truth in zip(*streams, strict=False):
        assert made is not None
        damaged, known = _values(frame, shape), None
        under = _values(true, shape) if true else None
        if mask:
            opacity = _opacity(matte, shape)
        elif truth:
            opacity = truth.opacity
        else:
            assert under is not None
            differs = np.abs(damaged - under).max(2) > CHANGED
            opacity = np.where(differs, np.maximum(opacity_between(damaged, under), TOUCHED), 0)
        if under is None and truth:
            under, known = truth.clean, truth.opacity < TRUSTED
        score.add(damaged, _values(made, shape), opacity, under, known)
        progress(score.frames, len(numbers))
    return score


def _frames(given: Sidecar, role: str, numbers: Sequence[int], shape: Shape) -> Iterator[Frame | None]:
    """None for a frame that it lacks."""
    if (own := given.shape(numbers, role)) and own[:2] != shape[:2]:
        raise BadInput(f"{role}: it is {own.width}x{own.height}, but the damaged reel is {shape.width}x{shape.height}")
    return (next(readable_frames(given.reel, [frame])) if frame else None for frame in given.read(numbers))


def _truths(reel: Reel, infrared: str | None, numbers: Sequence[int]) -> Iterator[Truth | None]:
    if not infrared:
        return repeat(None)
    scanned = Scanned(reel, infrared)
    return scanned.truths(numbers, scanned.relation())


def _values(frame: Frame, shape: Shape) -> Array:
    """Other tools write grey film as colour, and at other depths."""
    values = frame.values(frame.box)
    if frame.channels == shape.channels:
        return values
    return brightness(values)[..., None].repeat(shape.channels, 2)


def _opacity(matte: Frame | None, shape: Shape) -> Array:
    """Bool, if the matte says only where the damage is."""
    paint = paint_of(matte) if matte else np.zeros(shape[:2], np.float32)
    return paint if ((paint > 0) & (paint < paint.max())).any() else paint > 0
