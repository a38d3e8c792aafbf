"""However the work is split on one machine or between jobs, it ends with the same frames and one record."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reels import FIRST, contents, dirty_clip, quantised, refusal, write_dpx_reel
from splits import LAST, START, awkward_clip, recorded, shard_files, stored, write_awkward_reel

import wetgate
from wetgate.image.frame import ArrayFrame
from wetgate.kinds import Kind
from wetgate.options.checks import settings_from
from wetgate.pipeline.stages import find_repairs, overlap
from wetgate.pipeline.threads import worker_pool
from wetgate.record.decisions import Act, Decision
from wetgate.record.folder import Record
from wetgate.settings import EVERY_FRAME, Span
from wetgate.timeline import pictures

MOST_SECONDS = 120


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """The awkward reel, and what one run with one worker makes of it."""
    folder = tmp_path_factory.mktemp("whole")
    summary = wetgate.restore(write_awkward_reel(folder / "scan"), folder / "out", workers=1, manifest=True)
    assert summary.shots == 3
    assert min(summary.repeats, summary.dirt, summary.scratches) > 10
    return folder / "scan", folder / "out"


def assert_as_one_run(out, whole):
    assert contents(out) == contents(whole[1])
    assert recorded(out) == recorded(whole[1])
    assert not (Record(out).path / "partial").exists()


@contextmanager
def paused(scan, out, frames, **options):
    """A job that has started on its frames, and goes on when the block ends."""
    started, go_on = threading.Event(), threading.Event()

    def pause(done, total):
        started.set()
        go_on.wait(MOST_SECONDS)

    with ThreadPoolExecutor(1) as pool:
        job = pool.submit(wetgate.restore, scan, out, frames=frames, progress=pause, **options)
        try:
            assert started.wait(MOST_SECONDS)
            yield
        finally:
            go_on.set()
        job.result()


@pytest.mark.parametrize("workers", [2, 7])
def test_the_number_of_workers_changes_no_byte(tmp_path, whole, workers):
    wetgate.restore(whole[0], tmp_path / "out", workers=workers)
    assert contents(tmp_path / "out") == contents(whole[1])
    assert shard_files(tmp_path / "out") == shard_files(whole[1])


def test_ranges_of_whole_blocks_give_the_same_shards(tmp_path, whole):
    for frames in [(FIRST + 48, FIRST + 999), (FIRST, FIRST + 15), (FIRST + 16, FIRST + 47)]:
        wetgate.restore(whole[0], tmp_path / "out", frames=frames)
    assert contents(tmp_path / "out") == contents(whole[1])
    assert shard_files(tmp_path / "out") == shard_files(whole[1])


@settings(max_examples=3)
@given(st.sets(st.integers(START + 1, LAST), min_size=2, max_size=4), st.integers(0, 5), st.randoms())
def test_any_ranges_in_any_order_give_the_same_frames_and_record(tmp_path_factory, whole, starts, handles, random):
    out = tmp_path_factory.mktemp("ranges") / "out"
    ranges = [(first, stop - 1 + handles) for first, stop in pairwise([START, *sorted(starts), LAST + 1])]
    for frames in random.sample(ranges, len(ranges)):
        wetgate.restore(whole[0], out, frames=frames)
    assert_as_one_run(out, whole)


def test_jobs_in_processes_of_their_own_at_the_same_time_end_with_one_record(tmp_path, whole):
    command = [sys.executable, "-m", "wetgate", "restore", whole[0], tmp_path / "out", "--manifest", "--frames"]
    ranges = [(START, START + 20), (START + 21, START + 50), (START + 45, LAST)]
    jobs = [subprocess.Popen([*command, f"{first}-{last}"], stdout=subprocess.DEVNULL) for first, last in ranges]
    assert [job.wait(MOST_SECONDS) for job in jobs] == [0, 0, 0]
    assert_as_one_run(tmp_path / "out", whole)
    assert Record(tmp_path / "out").manifest.read_text() == Record(whole[1]).manifest.read_text()
    assert not wetgate.undo(tmp_path / "out", tmp_path / "back").inexact
    assert contents(tmp_path / "back") == contents(whole[0])


def test_a_job_works_beside_another_but_not_with_other_settings_or_film_nor_on_the_whole_reel(tmp_path, reel):
    out, rest = tmp_path / "out", f"{FIRST + 3}-{FIRST + 5}"
    with paused(reel, out, (FIRST, FIRST + 2)):
        assert "different strength" in refusal("restore", reel, out, "--frames", rest, "--strength", 2, "--overwrite")
        other = write_dpx_reel(tmp_path / "other", dirty_clip(6, seed=1))
        assert "different source" in refusal("restore", other, out, "--frames", rest)
        assert "another wetgate is working" in refusal("restore", reel, out)
        assert wetgate.restore(reel, out, frames=rest).frames == 3
        assert "another wetgate is working" in refusal("review", out, "--apply")
    assert contents(out).keys() == contents(reel).keys()


def test_a_job_waits_for_one_that_has_any_of_its_frames_and_takes_over_its_work(tmp_path, reel):
    with ThreadPoolExecutor(1) as pool:
        with paused(reel, tmp_path / "out", (FIRST, FIRST + 3)):
            second = pool.submit(wetgate.restore, reel, tmp_path / "out", frames=(FIRST + 2, FIRST + 5))
            with pytest.raises(TimeoutError):
                second.result(0.5)
        assert second.result().resumed == 2
    assert [shard.span for shard in Record(tmp_path / "out").shards()] == [(FIRST, FIRST + 3), (FIRST + 4, FIRST + 5)]


def test_a_job_holds_the_whole_of_a_shard_that_it_redoes(tmp_path, reel):
    wetgate.restore(reel, tmp_path / "out")
    with paused(reel, tmp_path / "out", (FIRST, FIRST), overwrite=True):
        assert Record(tmp_path / "out").claims.live() == [(FIRST, FIRST + 5)]


def test_a_job_that_will_apply_decisions_holds_the_whole_record(tmp_path, reel):
    record = Record(tmp_path / "out")
    wetgate.restore(reel, record.out, frames=(FIRST, FIRST + 2))
    record.decisions.add(Decision(Act.SIGN_OFF, Span(FIRST, FIRST)))
    with paused(reel, record.out, (FIRST + 3, FIRST + 5)):
        assert record.claims.live() == [EVERY_FRAME]


def test_a_killed_job_holds_up_no_other_and_its_rerun_clears_what_it_left(tmp_path, reel):
    out, script = tmp_path / "out", "import os, sys, wetgate; wetgate.restore(*sys.argv[1:3], frames=sys.argv[3], {})"
    dying = script.format("progress=lambda done, total: done and os._exit(9)")
    assert subprocess.call([sys.executable, "-c", dying, reel, out, f"0-{FIRST + 2}"]) == 9
    wetgate.restore(reel, out, frames=(FIRST + 3, FIRST + 5))
    assert any((Record(out).path / "partial").iterdir())
    wetgate.restore(reel, out, frames=(0, FIRST + 2))
    assert contents(out).keys() == contents(reel).keys()
    assert not (Record(out).path / "partial").exists()


def test_a_job_from_another_scan_is_refused_however_far_off_its_frames_are(tmp_path):
    numbers = [1, 2, 3, 501, 502, 503]
    ours, other = (write_dpx_reel(tmp_path / str(seed), dirty_clip(6, seed=seed), numbers) for seed in (0, 1))
    wetgate.restore(ours, tmp_path / "out", frames="1-3")
    assert "of the source is not" in refusal("restore", other, tmp_path / "out", "--frames", "501-503")


def found(clip, numbers, span, **options):
    frames = (ArrayFrame(number, quantised(clip[number], 8)) for number in numbers)
    with worker_pool(2) as pool:
        results = find_repairs(frames, settings_from(**options), pool, span)
        return [(each.frame.number, each.starts_shot, each.repeats, stored(each.repairs)) for each in results]


@cache
def found_whole(options):
    return found(awkward_clip(), range(len(awkward_clip())), EVERY_FRAME, **dict(options))


@settings(max_examples=10)
@given(st.integers(0, LAST - START), st.integers(0, 3))
@pytest.mark.parametrize(
    "options", [{}, {"only": "dirt"}, {"only": "scratches", "scratch_detector": "kalman"}], ids=str
)
def test_a_span_has_the_repairs_that_it_has_in_the_whole_reel(options, first, more):
    span, clip = Span(first, first + more), awkward_clip()
    numbers = filter(span.grown(overlap(settings_from(**options))).holds, range(len(clip)))
    assert found(clip, numbers, span, **options) == found_whole(tuple(options.items()))[first : span.last + 1]


def test_a_span_follows_motion_only_within_its_reach_and_stops_reading_there(monkeypatch):
    pairs, motion, numbers = [], pictures.motion, iter(range(60))
    monkeypatch.setattr(pictures, "motion", lambda *proxies: pairs.append(1) or motion(*proxies))
    assert len(found(dirty_clip(60), numbers, Span(30, 30), only="dirt")) == 1
    assert len(pairs) == 2 * Kind.DIRT.traits.reach
    assert next(numbers) <= 34 + Kind.DIRT.traits.reach
