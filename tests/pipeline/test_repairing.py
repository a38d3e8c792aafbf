"""From findings to repairs: the invariant that exact undo rests on, for both ways of running a remover."""

from dataclasses import replace
from unittest.mock import patch as patched

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wetgate.findings.speck import BatchRemover, Speck
from wetgate.image.box import Box
from wetgate.image.coding import Coding, YCbCr
from wetgate.image.frame import ArrayFrame
from wetgate.image.repair import Patch, State
from wetgate.kinds import Kind
from wetgate.pipeline import repairing
from wetgate.settings import Settings
from wetgate.timeline.pictures import pictures
from wetgate.timeline.window import TemporalWindow

FRAME = Box(0, 0, 41, 150)  # wider than a remover sees around its finding
BYTES = np.dtype(np.uint8)

seeds, counts, batches = st.integers(0, 2**16), st.integers(0, 40), st.sampled_from([7, 1024])
codings = st.sampled_from([Coding(BYTES, 255), YCbCr(BYTES, 255, (2, 2)), YCbCr(BYTES, 255, (1, 4))])


def scene_of(rng, coding):
    """A picture with two copies, which differ as a codec's repeated frames do."""
    copies = [ArrayFrame(t, rng.integers(256, size=(*FRAME.shape, 3), dtype=BYTES), coding=coding) for t in (0, 1)]
    (picture,) = pictures(copies[:1])
    return TemporalWindow(replace(picture, copies=tuple(copies), area=FRAME), ())


def findings_of(rng, count):
    """Many overlap or nearly touch. Some are near misses, and some have no pixel. The confidence numbers them."""
    findings = []
    for index, (y, x, tall, wide) in enumerate(rng.integers((0, 0, 1, 1), (*FRAME.shape, 20, 20), (count, 4)).tolist()):
        box = Box(y, x, y + tall, x + wide).cut_to(FRAME)
        speck = Speck(box, rng.random(box.shape) < rng.choice([0, 0.5, 1, 1]), False, confidence=index)
        findings.append((speck, State.APPLIED if rng.random() < 0.8 else State.NEAR_MISS))
    return findings


def paint(window, speck):
    values = np.random.default_rng(speck.confidence).random((*speck.box.shape, 3), np.float32)
    return Patch.of(speck.box, speck.matte, values)


def paint_far(window, speck):
    """Every third patch runs across the frame, over repairs that lie far from its finding."""
    if speck.confidence % 3:
        return paint(window, speck)
    box = speck.box._replace(left=0, right=FRAME.right)
    return paint(window, replace(speck, box=box, matte=np.full(box.shape, speck.matte.any())))


paint_together = BatchRemover(lambda window, specks: [paint(window, speck) for speck in specks])


def made_by(remove, window, findings, batch):
    with patched.object(repairing, "BATCH", batch):
        return repairing.repairs_of(window, Kind.DIRT, findings, remove, Settings())


@given(seeds, counts, batches, codings, st.sampled_from([paint, paint_far, paint_together]))
def test_each_repairs_old_is_what_those_before_it_left_so_that_undo_is_exact(seed, count, batch, coding, remove):
    rng = np.random.default_rng(seed)
    window, findings = scene_of(rng, coding), findings_of(rng, count)
    made = made_by(remove, window, findings, batch)
    expected = [(speck.confidence, state) for speck, state in findings if speck.matte.any()]
    assert [speck.confidence for speck in made.findings] == [confidence for confidence, _ in expected]
    for copy, repairs in zip(window.picture.copies, made.repairs, strict=True):
        assert [(repair.confidence, repair.state) for repair in repairs] == expected
        samples = copy.array.copy()
        for repair in repairs:
            assert np.array_equal(repair.old, samples[repair.rows, repair.columns])
            assert repair.state is State.APPLIED or np.array_equal(repair.new, repair.old)
            samples[repair.rows, repair.columns] = repair.new
        for repair in reversed(repairs):
            samples[repair.rows, repair.columns] = repair.old
        assert np.array_equal(samples, copy.array)


@given(seeds, counts, batches, codings)
def test_the_same_patches_give_the_same_repairs_in_turn_and_together(seed, count, batch, coding):
    rng = np.random.default_rng(seed)
    window, findings = scene_of(rng, coding), findings_of(rng, count)
    in_turn, together = (made_by(remove, window, findings, batch).repairs[1] for remove in (paint, paint_together))
    for one, other in zip(in_turn, together, strict=True):
        for name in ("rows", "columns", "matte", "old", "new"):
            assert np.array_equal(getattr(one, name), getattr(other, name))


@pytest.mark.parametrize("sure, doubtful, said", [(0, 20, True), (3, 8, True), (0, 5, False), (30, 20, False)])
def test_a_frame_is_mostly_doubtful_if_it_has_many_near_misses_and_few_repairs(sure, doubtful, said):
    window, settings = scene_of(np.random.default_rng(0), Coding(BYTES, 255)), Settings()
    specks = [Speck(Box(0, 0, 2, 2), np.ones((2, 2), bool), False, each) for each in [0.9] * sure + [0.4] * doubtful]
    chosen = repairing.select_findings(specks, Kind.DIRT, settings.at(0))
    made = repairing.repairs_of(window, Kind.DIRT, chosen, Kind.DIRT.traits.removers["default"].load(), settings)
    assert repairing.mostly_doubtful(made.repairs[0], Kind.DIRT) == said
