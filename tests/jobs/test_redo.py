"""Redoing some frames with other settings changes those frames alone, and loses no one's work."""

import json
import os
import shutil

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reels import (
    FIRST,
    HEIGHT,
    WIDTH,
    contents,
    dirty_clip,
    read_dpx_reel,
    refusal,
    speck_at,
    wetgate_says,
    write_dpx_reel,
)
from reviewed import (
    BOTH,
    DIRT,
    SCRATCH_COLUMN,
    SROD,
    apply,
    assert_undoes_exactly,
    on,
    restored,
    scratched,
    speck_is_gone,
    speck_row,
)

import wetgate
from wetgate.image.box import Box
from wetgate.kinds import Kind
from wetgate.media.outputs import Form
from wetgate.options.checks import settings_from
from wetgate.record.decisions import Act
from wetgate.record.folder import Record
from wetgate.record.job import Job
from wetgate.record.manifest import manifest_of
from wetgate.review.session import ReviewSession
from wetgate.settings import Span


def changed(before, after):
    return [int(name.split(".")[1]) - FIRST for name in sorted(before) if before[name] != after[name]]


def test_only_those_frames_change_and_no_later_run_undoes_it(tmp_path):
    scan, out = write_dpx_reel(tmp_path / "scan", dirty_clip(6), range(FIRST + 13, FIRST + 19)), tmp_path / "out"
    wetgate.restore(scan, out, **DIRT, manifest=True)
    first, words = contents(out), ("restore", scan, out, *SROD)
    again = (*words, "--frames", on(15, 16), "--strength", 0)
    assert "--overwrite to redo these frames" in refusal(*again)
    wetgate_says(*again, "--overwrite")
    redone = contents(out)
    assert changed(first, redone) == [15, 16] and changed(contents(scan), redone) == [13, 14, 17, 18]
    assert Record(out).manifest.read_bytes() == manifest_of(sorted(out.iterdir()))
    assert_undoes_exactly(out, scan)
    (shot,) = json.loads(wetgate_says("shots", out, "--json"))
    assert [(each["frames"][0] - FIRST, each["strength"]) for each in shot["settings"]] == [(13, 1), (15, 0), (17, 1)]

    wetgate_says(*again)
    os.utime(scan / f"reel.{FIRST + 14:07}.dpx", (0, 0))  # so that both blocks are searched again
    wetgate_says(*words)
    wetgate.restore(scan, out, **DIRT, range=[{"frames": str(on(15, 16)), "strength": 0}])
    assert "different strength" in refusal(*words, "--strength", 2)
    assert contents(out) == redone
    wetgate_says(*words, "--frames", on(15, 16), "--overwrite")
    assert contents(out) == first and not Record(out).job().redone


def test_marks_keep_outs_and_rejections_survive_everywhere(tmp_path):
    y, x = speck_at(5)
    scan, session = restored(tmp_path, scratched(dirty_clip(7)), **BOTH, keep_out=f"{x - 9},{y - 9},18,18")
    out, index = session.record.out, session.index
    session.decide(Act.REJECT, index.heads[(index.of_kind(Kind.SCRATCH) & index.applied)[index.heads]])
    session.decide(Act.REJECT, np.concatenate([speck_row(session, 1), speck_row(session, 3)]))
    session.mark(Act.BRUSH, on(4), [(30, 60)], 4)
    session.keep_out(on(2), Box(0, 70, 40, 100))
    for frame in (0, 4):
        session.sign_off(FIRST + frame)
    apply(session)
    before, pictures, source = contents(out), read_dpx_reel(out), read_dpx_reel(scan)
    wetgate.restore(scan, out, **BOTH, frames=on(2, 5), dirt_remover="temporal", overwrite=True)
    result, session = read_dpx_reel(out), ReviewSession(out)
    assert 4 in changed(before, contents(out)) and (result[[0, 1, 6]] == pictures[[0, 1, 6]]).all()
    assert (result[:, 30:60, SCRATCH_COLUMN] == source[:, 30:60, SCRATCH_COLUMN]).all()
    assert [speck_is_gone(out, frame) for frame in range(1, 6)] == [False, False, False, True, False]
    assert (result[4, 60, 30] != source[4, 60, 30]).any()
    assert session.unapplied() == 0 and session.decision_state().signed_off == {FIRST}
    assert_undoes_exactly(out, scan)
    wetgate.restore(scan, out, **BOTH, frames=on(3), overwrite=True, discard_decisions=True)
    assert speck_is_gone(out, 3) and not speck_is_gone(out, 1)


def test_promotion_survives_settings_that_no_longer_find_it(tmp_path):
    scan, session = restored(tmp_path, **DIRT, strength=0)
    session.decide(Act.PROMOTE, speck_row(session, 2))
    wetgate.restore(scan, session.record.out, **DIRT, polarity="bright", frames=on(2, 3), overwrite=True)
    assert speck_is_gone(session.record.out, 2) and not speck_is_gone(session.record.out, 3)


def test_first_mask_serves_its_frames_alone(tmp_path):
    scan, session = restored(tmp_path, **DIRT)
    out, before = session.record.out, contents(session.record.out)
    cv2.imwrite(str(tmp_path / "mask.png"), cv2.circle(np.zeros((HEIGHT, WIDTH), np.uint8), (50, 50), 5, 255, -1))
    wetgate.restore(scan, out, **DIRT, mask=tmp_path / "mask.png", frames=on(3), overwrite=True)
    wetgate.restore(scan, out, **DIRT)
    assert changed(before, contents(out)) == [3]
    assert_undoes_exactly(out, scan)


def test_frames_that_are_added_do_not_end_a_review_and_those_redone_do(reel, tmp_path):
    wetgate.restore(reel, tmp_path / "out", **DIRT, frames=on(0, 2))
    session = ReviewSession(tmp_path / "out")
    assert session.queue
    wetgate.restore(reel, tmp_path / "out", **DIRT, strength=0, frames=on(4, 5), overwrite=True)
    assert session.outdated() and not session.redone()
    wetgate.restore(reel, tmp_path / "out", **DIRT)
    assert [speck_is_gone(tmp_path / "out", frame) for frame in range(2, 6)] == [True, True, False, False]
    wetgate.restore(reel, tmp_path / "out", **DIRT, strength=0, frames=on(1), overwrite=True)
    assert session.redone()


def test_video_keeps_all_its_frames(reel, tmp_path):
    out = tmp_path / "out.mkv"
    wetgate.restore(reel, out, **DIRT)
    wetgate.restore(reel, out, **DIRT, strength=0, frames=on(2, 3), overwrite=True)
    wetgate.restore(reel, tmp_path / "whole.mkv", **DIRT, range=[{"frames": str(on(2, 3)), "strength": 0}])
    assert out.read_bytes() == (tmp_path / "whole.mkv").read_bytes()
    assert not wetgate.undo(out, tmp_path / "back.mkv").inexact


def test_redo_that_is_refused_or_stopped_changes_nothing(tmp_path):
    def stop(done, total):
        raise KeyboardInterrupt

    scan, session = restored(tmp_path)
    out, options = session.record.out, {**DIRT, "strength": 0, "frames": on(2, 3), "overwrite": True}
    before = contents(out), session.record.job()
    with pytest.raises(KeyboardInterrupt):
        wetgate.restore(scan, out, **options, progress=stop)
    with pytest.raises(wetgate.BadInput, match="of the source is not the one"):
        wetgate.restore(write_dpx_reel(tmp_path / "other", dirty_clip(7, seed=1)), out, **options)
    assert (contents(out), session.record.job()) == before
    shutil.copy(scan / f"reel.{FIRST + 2:07}.dpx", out)
    with pytest.raises(wetgate.BadInput, match="was edited"):
        wetgate.restore(scan, out, **options)


@given(st.lists(st.tuples(st.integers(0, 20), st.integers(0, 9), st.integers(0, 2)), max_size=5))
def test_the_job_says_which_settings_made_each_frame(redos):
    job, expected = Job("scan", "8x8 grey", Form.FOLDER, settings_from(), "", ""), np.ones(30)
    for first, more, strength in redos:
        job = job.redoing(Span(first, first + more), settings_from(strength=strength))
        expected[first : first + more + 1] = strength
    job = Job.from_json(json.loads(job.as_json()))
    told = [plain["strength"] for span, plain in job.stretches(Span(0, 29)) for _ in range(span.first, span.last + 1)]
    assert told == [job.at(frame).tuning.strength for frame in range(30)] == expected.tolist()


def test_transport_is_checked_and_recorded(reel, tmp_path):
    out, file = tmp_path / "out", tmp_path / "side.toml"
    file.write_text('transport = "Horizontal"')
    assert "vertical, horizontal" in refusal("restore", reel, out, "--transport", "sideways")
    wetgate_says("restore", reel, out, *SROD, "--transport", "horizontal")
    assert Record(out).job().settings.transport == "horizontal"
    assert wetgate.restore(reel, out, **DIRT, settings=file).resumed == 6
    assert "different transport" in refusal("restore", reel, out, *SROD)
