"""Decisions change exactly what they name, and `undo` stays exact after any of them."""

import hashlib
import os
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reels import (
    FIRST,
    HEIGHT,
    WIDTH,
    clean_clip,
    contents,
    dirty_clip,
    quantised,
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
    reject_all,
    restored,
    scratched,
    speck_is_gone,
    speck_row,
)

import wetgate
from wetgate.image.box import Box
from wetgate.image.repair import State
from wetgate.kinds import Kind
from wetgate.media.opening import open_reel
from wetgate.record.decisions import Act
from wetgate.record.folder import Record
from wetgate.record.index import Index
from wetgate.review.marking import save_mark
from wetgate.review.queue import Filter
from wetgate.review.session import ReviewSession
from wetgate.settings import Span


def test_rejecting_rewrites_only_the_frame_that_it_touches(tmp_path):
    scan, session = restored(tmp_path)
    out = session.record.out
    files = {path.name: path.stat().st_ino for path in out.iterdir()}
    session.decide(Act.REJECT, speck_row(session, 3))
    assert speck_is_gone(out, 3) and session.unapplied() == 1
    assert apply(session) == 1
    assert [path.name for path in out.iterdir() if path.stat().st_ino != files[path.name]] == ["reel.0086403.dpx"]
    assert not speck_is_gone(out, 3) and session.unapplied() == apply(session) == 0
    assert_undoes_exactly(out, scan)


def test_undoing_an_applied_decision_gives_back_the_first_output(tmp_path):
    _, session = restored(tmp_path)
    first = contents(session.record.out)
    reject_all(session)
    apply(session)
    rejected = contents(session.record.out)
    session.record.decisions.undo()
    apply(session)
    assert contents(session.record.out) == first != rejected
    session.record.decisions.redo()
    apply(session)
    assert contents(session.record.out) == rejected == contents(tmp_path / "scan")


def test_promoted_near_miss_is_repaired_and_an_accepted_one_is_not(tmp_path):
    scan, session = restored(tmp_path, **DIRT, strength=0)
    session.decide(Act.PROMOTE, speck_row(session, 2))
    session.decide(Act.ACCEPT, speck_row(session, 3))
    assert apply(session) == 1
    assert speck_is_gone(session.record.out, 2) and not speck_is_gone(session.record.out, 3)
    assert_undoes_exactly(session.record.out, scan)


@pytest.mark.parametrize("act", [Act.CLICK, Act.BRUSH])
def test_speck_marked_by_hand_is_repaired_and_nothing_else(tmp_path, act):
    scan, session = restored(tmp_path, only="scratches", strength=0)
    y, x = speck_at(2)
    session.mark(
        act, on(2), [(x + 2, y - 1)] if act is Act.CLICK else [(x - 2, y), (x + 2, y)], 1 if act is Act.CLICK else 7
    )
    apply(session)
    result = read_dpx_reel(session.record.out)
    assert np.abs(result[2] - clean_clip(7)[2]).max() < 0.15
    frames, rows, columns = np.nonzero((result != read_dpx_reel(scan)).any(3))
    assert set(frames) == {2} and np.hypot(rows - y, columns - x).max() < 12


def test_scratch_drawn_roughly_is_found_and_repaired_on_a_range_of_frames(tmp_path):
    clean = clean_clip(5)
    scan, session = restored(tmp_path, scratched(clean), only="dirt", strength=0)
    session.mark(Act.LINE, Span(FIRST + 1, FIRST + 3), [(SCRATCH_COLUMN + 3, 0), (SCRATCH_COLUMN - 2, HEIGHT)], 0)
    assert apply(session) == 3
    before, after = (
        np.abs(read_dpx_reel(each) - clean)[:, :, SCRATCH_COLUMN].mean((1, 2)) for each in (scan, session.record.out)
    )
    assert (after[1:4] < before[1:4] / 3).all() and (after[[0, 4]] == before[[0, 4]]).all()


def test_rejected_scratch_returns_on_its_whole_track_and_dirt_over_it_is_repaired_anew(tmp_path):
    scan, session = restored(tmp_path, scratched(dirty_clip(7)), **BOTH)
    (head,) = (
        row for row in session.index.heads if session.index.of_kind(Kind.SCRATCH)[row] and session.index.applied[row]
    )
    session.decide(Act.REJECT, np.array([head]))
    assert apply(session) == 7
    result, source = read_dpx_reel(session.record.out), read_dpx_reel(scan)
    assert (result[:, 30:60, SCRATCH_COLUMN] == source[:, 30:60, SCRATCH_COLUMN]).all()
    row, column = speck_at(6)
    assert column == SCRATCH_COLUMN and abs(result[6, row, column].mean() - source[5, row, column].mean()) < 0.1
    assert_undoes_exactly(session.record.out, scan)


def test_one_decision_covers_the_copies_of_a_repeated_frame(tmp_path):
    _, session = restored(tmp_path, dirty_clip(7)[[0, 1, 2, 3, 3, 4, 5]])
    session.decide(Act.REJECT, speck_row(session, 3))
    session.mark(Act.BRUSH, on(4), [(60, 40), (70, 44)], 3)
    assert apply(session) == 2
    result = read_dpx_reel(session.record.out)
    assert (result[3] == result[4]).all() and not speck_is_gone(session.record.out, 3)


def test_keep_out_cuts_repairs_at_its_edge_on_its_frames_until_it_is_erased(tmp_path):
    scan, session = restored(tmp_path)
    first, (_, x) = read_dpx_reel(session.record.out), speck_at(2)
    region = session.keep_out(Span(FIRST + 2, FIRST + 3), Box(0, x, HEIGHT, WIDTH))
    assert apply(session) == 1
    expected = first.copy()
    expected[2, :, x:] = read_dpx_reel(scan)[2, :, x:]
    assert (read_dpx_reel(session.record.out) == expected).all() and (expected != first).any()
    session.erase(region.id)
    apply(session)
    assert (read_dpx_reel(session.record.out) == first).all()


@pytest.fixture(scope="module")
def overlapping(tmp_path_factory):
    folder = tmp_path_factory.mktemp("overlapping")
    _, session = restored(folder, scratched(dirty_clip(7)), **BOTH)
    assert session.queue  # so that the index is written before the folder is copied
    return folder


POINTS = st.lists(st.tuples(st.integers(-9, WIDTH + 9), st.integers(-9, HEIGHT + 9)), min_size=2, max_size=2)
STEPS = st.tuples(st.sampled_from([*Act, "undo", "redo", "apply", "apply"]), st.integers(0, 6), POINTS)


@settings(max_examples=20)
@given(st.lists(STEPS, min_size=3, max_size=10))
def test_any_decisions_leave_undo_exact_however_often_they_are_applied(overlapping, tmp_path_factory, steps):
    folder = Path(shutil.copytree(overlapping, tmp_path_factory.mktemp("copy"), dirs_exist_ok=True))
    session = ReviewSession(folder / "clean")
    for act, index, points in steps:
        if act in ("undo", "redo"):
            getattr(session.record.decisions, act)()
        elif act == "apply":
            apply(session)
        elif act in (Act.CLICK, Act.BRUSH, Act.LINE):
            session.mark(act, on(index), points, 5)
        elif act in (Act.GATE, Act.REBUILD, Act.REVEAL):
            with suppress(wetgate.BadInput):
                save_mark(session, act, FIRST + index, on(index, min(6, index + 1)), points, 5)
        elif act is Act.KEEP_OUT:
            session.keep_out(on(index), Box(10 * index, 0, HEIGHT, 64 + index))
        elif act is Act.SIGN_OFF:
            session.sign_off(FIRST + index)
        elif act in (Act.SPLIT, Act.JOIN):
            with suppress(wetgate.BadInput):
                session.cut(FIRST + index, act is Act.SPLIT)
        elif act is not Act.ERASE:
            session.decide(act, session.index.heads[index % 3 :: 3])
        elif drawn := session.decision_state().drawn:
            session.erase(min(drawn))
    apply(session)
    assert_undoes_exactly(folder / "clean", folder / "scan")
    stepwise = contents(folder / "clean")
    for name in ("clean", "clean.wetgate/revised"):
        shutil.rmtree(folder / name, ignore_errors=True)
    apply(ReviewSession(folder / "clean"))
    assert contents(folder / "clean") == stepwise


@pytest.mark.parametrize("moves", range(4))
def test_apply_cut_short_at_any_step_leaves_undo_exact(tmp_path, monkeypatch, moves):
    scan, session = restored(tmp_path)
    session.decide(Act.REJECT, np.concatenate([speck_row(session, 2), speck_row(session, 3)]))
    allowed, replace = iter(range(moves)), Path.replace

    def failing(path, target):
        if next(allowed, None) is None:
            raise OSError("the disk has gone")
        return replace(path, target)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="has gone"):
        patch.setattr(Path, "replace", failing)
        apply(session)
    assert_undoes_exactly(session.record.out, scan)
    assert ReviewSession(session.record.out).unapplied() == 0 and not speck_is_gone(session.record.out, 3)


def test_frame_edited_by_someone_else_is_not_overwritten(tmp_path):
    _, session = restored(tmp_path)
    with (session.record.out / "reel.0086403.dpx").open("ab") as file:
        file.write(b"graded")
    before = contents(session.record.out)
    reject_all(session)
    assert "was edited" in refusal("review", session.record.out, "--apply")
    assert contents(session.record.out) == before


def test_moved_source_can_be_named_and_another_is_refused(tmp_path):
    scan, session = restored(tmp_path)
    reject_all(session)
    moved, other = scan.rename(tmp_path / "moved"), write_dpx_reel(tmp_path / "other", dirty_clip(7, seed=1))
    assert "--source" in refusal("review", session.record.out, "--no-browser")
    assert "not the one" in refusal("review", session.record.out, "--apply", "--source", other)
    wetgate_says("review", session.record.out, "--apply", "--source", moved)
    assert contents(session.record.out) == contents(moved)


@pytest.mark.parametrize("name", ["clean", "clean.mkv"])
def test_detect_only_writes_no_picture_and_applying_it_equals_a_plain_run(reel, tmp_path, name):
    plain, later = tmp_path / "plain" / name, tmp_path / "later" / name
    wetgate_says("restore", reel, plain, *SROD)
    assert "wetgate review" in wetgate_says("restore", reel, later, *SROD, "--detect-only")
    assert [path.name for path in later.parent.iterdir()] == [f"{name}.wetgate"] and ReviewSession(later).missing()
    assert wetgate.apply(later) == 6
    assert contents(later) == contents(plain) if later.is_dir() else later.read_bytes() == plain.read_bytes()


def test_video_is_rewritten_whole_and_still_undoes(reel, tmp_path):
    def checksums(path):
        video = open_reel(path, for_video=True)
        return [frame.checksum for frame in video.read(video.numbers)]

    source, out = tmp_path / "source.mkv", tmp_path / "clean.mkv"
    wetgate.restore(reel, source, strength=0)
    wetgate.restore(source, out, **DIRT, manifest=True)
    session = ReviewSession(out)
    reject_all(session)
    y, x = speck_at(4)
    session.mark(Act.CLICK, Span(4, 4), [(x, y)], 4)
    assert apply(session) == 6
    assert [a == b for a, b in zip(checksums(out), checksums(source), strict=True)] == [True] * 4 + [False, True]
    assert not wetgate.undo(out, tmp_path / "back.mkv").inexact
    assert session.record.manifest.read_text() == f"{hashlib.md5(out.read_bytes()).hexdigest()}  clean.mkv\n"
    assert [session.source_cache.frame(number).number for number in (5, 0, 3, 2)] == [5, 0, 3, 2]


def test_manifest_follows_the_rewritten_frames(tmp_path):
    _, session = restored(tmp_path, **DIRT, manifest=True)
    session.decide(Act.REJECT, speck_row(session, 3))
    apply(session)
    lines = [f"{hashlib.md5(data).hexdigest()}  {name}" for name, data in sorted(contents(session.record.out).items())]
    assert session.record.manifest.read_text().splitlines() == lines


def test_restoring_again_applies_decisions_and_never_drops_them_unasked(tmp_path):
    scan, session = restored(tmp_path, **DIRT, detect_only=True)
    out = session.record.out
    session.decide(Act.REJECT, speck_row(session, 3))
    wetgate_says("restore", scan, out, *SROD)
    assert speck_is_gone(out, 2) and not speck_is_gone(out, 3)
    decided = contents(out)
    (out / "reel.0086403.dpx").unlink()
    wetgate_says("restore", scan, out, *SROD)
    assert "--discard-decisions" in refusal("restore", scan, out, *SROD, "--overwrite")
    os.utime(scan / "reel.0086400.dpx", (0, 0))
    assert "--discard-decisions" in refusal("restore", scan, out, *SROD)
    assert contents(out) == decided
    wetgate_says("restore", scan, out, *SROD, "--discard-decisions")
    assert speck_is_gone(out, 3) and not session.record.decisions.standing()
    with pytest.raises(wetgate.BadInput, match="reload the page"):
        reject_all(session)


def test_unreadable_frame_ends_a_shot_and_is_left_as_it_is(reel, tmp_path):
    (reel / "reel.0086403.dpx").write_bytes(b"torn")
    wetgate.restore(reel, tmp_path / "clean", **DIRT, detect_only=True)
    session = ReviewSession(tmp_path / "clean")
    assert session.index.pictures(FIRST + 2, 2) == [on(0), on(1), on(2)]
    session.mark(Act.LINE, Span(FIRST, FIRST + 5), [(40, 0), (40, HEIGHT)], 0)
    apply(session)
    assert_undoes_exactly(session.record.out, reel)


def test_still_with_no_repairs_can_be_painted_reported_and_undone(tmp_path):
    photograph, out = tmp_path / "photograph.png", tmp_path / "clean.png"
    cv2.imwrite(str(photograph), quantised(dirty_clip(1)[0], 16))
    wetgate.restore(photograph, out, only="dirt")
    session, (y, x) = ReviewSession(out), speck_at(0)
    assert session.queue.page(session.decision_state(), Filter(), 0, 9)[1] == 0
    assert "Nothing was repaired" in wetgate.report(out)[0].read_text()
    number = int(session.index.numbers[0])
    session.mark(Act.CLICK, Span(number, number), [(x, y)], 1)
    assert wetgate.apply(out) == 1 and cv2.imread(str(out))[y, x].mean() > 90
    assert not wetgate.undo(out, tmp_path / "back.png").inexact


def test_two_reviews_see_each_others_decisions(tmp_path):
    _, one = restored(tmp_path)
    other = ReviewSession(one.record.out)
    one.decide(Act.REJECT, speck_row(one, 2))
    assert other.decision_state().changed.tolist() == [FIRST + 2]
    one.record.decisions.undo()
    one.decide(Act.REJECT, speck_row(one, 3))
    assert other.decision_state().changed.tolist() == [FIRST + 3]
    assert other.record.decisions.redo() is None


def test_decisions_of_format_1_open_and_a_newer_format_is_refused(tmp_path):
    _, session = restored(tmp_path)
    ((frame, place),) = session.index.named(speck_row(session, 3)).tolist()
    with closing(sqlite3.connect(session.record.decisions.path)) as database:
        database.executescript(f"""
            CREATE TABLE decisions (id INTEGER PRIMARY KEY AUTOINCREMENT, made, undone, act, first, last, details);
            INSERT INTO decisions VALUES
                (1, '', 0, 'reject', {frame}, {frame}, '{{"repairs":[[{frame},{place}]],"seen":true}}'),
                (2, '', 0, 'brush', 86401, 86401, '{{"points":[[60,40]],"radius":4}}');
            PRAGMA user_version = 1;""")
        assert apply(session) == 2
        database.execute("PRAGMA user_version = 99")
    assert "newer wetgate" in refusal("review", session.record.out, "--apply")


def test_index_agrees_with_the_shards_and_is_rebuilt_when_damaged(overlapping):
    record = Record(overlapping / "clean")
    (shard,) = record.found()
    (Index.of(record, [shard]).folder / "frame.npy").write_bytes(b"")
    repairs = [repair for entry in shard.entries() for repair in shard.repairs(entry.number)]
    for index in (Index.of(record, [shard]), Index.of(record, [shard])):
        assert len(index.frame) == len(repairs)
        for row, repair in enumerate(repairs):
            told = index.frame[row], index.box(row), index.of_kind(Kind.SCRATCH)[row], index.applied[row]
            assert told == (repair.frame, repair.box, repair.kind is Kind.SCRATCH, repair.state is State.APPLIED)
            assert not repair.follows or index.head[row] == index.head[index.rows_of(np.array([repair.follows]))]


@given(st.integers(1, 5), st.sampled_from(["risk", "size", "frame"]), st.integers(0, 150))
def test_pages_of_the_queue_hold_each_passing_track_once(overlapping, size, order, least):
    session, wanted = ReviewSession(overlapping / "clean"), Filter(order=order, least_pixels=least)
    whole, total = session.queue.page(session.decision_state(), wanted, 0, 500)
    pages = [
        row
        for skip in range(0, total, size)
        for row in session.queue.page(session.decision_state(), wanted, skip, size)[0]
    ]
    assert pages == whole.tolist()
    assert sorted(pages) == [row for row in session.index.heads if session.index.pixels[row] >= least]
