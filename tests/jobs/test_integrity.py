"""Success is never reported over something lost: in OUT, in the record or in the source."""

import json
import os

import av
import cv2
import numpy as np
import pytest
from reels import FIRST, contents, dirty_clip, quantised, refusal, wetgate_says, write_dpx_reel
from videos import COUNT, cut, numbered, packet_places, zeroed

import wetgate
from wetgate.record.folder import Record


class Stop(Exception):
    pass


def stop_at(frame):
    def progress(done, total):
        if done >= frame:
            raise Stop

    return progress


def frames_in(video):
    with av.open(video) as container:
        return sum(1 for _ in container.decode(video=0))


@pytest.fixture(scope="module")
def scan(tmp_path_factory):
    """40 frames, in three blocks."""
    return write_dpx_reel(tmp_path_factory.mktemp("long") / "scan", dirty_clip(40))


@pytest.mark.parametrize(
    ("words", "cause"),
    [(("--frames", f"{FIRST + 3}-{FIRST + 5}"), f"holds frames {FIRST}-{FIRST + 5}"), (("--fps", 18), "without --fps")],
)
def test_a_finished_video_is_replaced_only_with_overwrite(tmp_path, reel, words, cause):
    video = tmp_path / "v.mkv"
    wetgate.restore(reel, video)
    before = video.read_bytes()
    line = refusal("restore", reel, video, *words)
    assert cause in line and "--overwrite" in line and video.read_bytes() == before
    wetgate_says("restore", reel, video, *words, "--overwrite")
    assert video.read_bytes() != before and not wetgate.undo(video, tmp_path / "back.mkv").inexact


@pytest.mark.parametrize("ending", ["restore", "review"])
def test_the_old_video_stays_until_the_new_one_is_whole(tmp_path, reel, ending):
    video, options = tmp_path / "v.mkv", {"frames": (FIRST, FIRST + 3), "strength": 0, "fps": 18}
    wetgate.restore(reel, video)
    before = video.read_bytes()
    if ending == "restore":
        with pytest.raises(Stop):
            wetgate.restore(reel, video, **options, overwrite=True, progress=stop_at(3))
    else:
        wetgate.restore(reel, video, **options, overwrite=True, detect_only=True)
    assert video.read_bytes() == before
    assert "to finish it" in refusal("undo", video, tmp_path / "back.mkv")
    assert wetgate.restore(reel, video, **options) if ending == "restore" else wetgate.apply(video)
    assert frames_in(video) == 4 and not wetgate.undo(video, tmp_path / "back.mkv").inexact


@pytest.mark.parametrize("name", ["out", "out.mkv"])
@pytest.mark.parametrize(("shard", "lost"), [(1, range(16, 32)), (2, range(32, 40))])
def test_undo_names_the_frames_of_a_shard_that_is_gone(tmp_path, scan, name, shard, lost):
    wetgate.restore(scan, tmp_path / name)
    Record(tmp_path / name).shards()[shard].path.unlink()
    said = wetgate_says("undo", tmp_path / name, tmp_path / f"back-{name}", status=3)
    assert f"{40 - len(lost)} of 40 frames" in said
    assert [n for n in range(40) if f"frame {FIRST + n} is not as the source had it: the record" in said] == list(lost)


def test_undo_names_what_a_stopped_run_did_not_reach_but_not_what_was_never_asked_for(tmp_path, scan):
    with pytest.raises(Stop):
        wetgate.restore(scan, tmp_path / "out", progress=stop_at(36))
    undone = wetgate.undo(tmp_path / "out", tmp_path / "back")
    done = len(contents(tmp_path / "back"))
    assert 0 < done < undone.frames == 40
    assert list(undone.inexact) == [f"frame {FIRST + n}" for n in range(done, 40)]
    wetgate.restore(scan, tmp_path / "part", frames=(FIRST + 3, FIRST + 5))
    assert "3 of 3" in wetgate_says("undo", tmp_path / "part", tmp_path / "part-back")


def test_undo_resumes_and_clears_what_a_kill_left(tmp_path, scan):
    out, back = tmp_path / "out", tmp_path / "back"
    wetgate.restore(scan, out)
    with pytest.raises(Stop):
        wetgate.undo(out, back, progress=stop_at(5))
    done = {path: path.stat().st_ino for path in back.iterdir()}
    assert 5 <= len(done) < 40
    (back / "wetgate-partial/left").mkdir(parents=True)
    assert "40 of 40" in wetgate_says("undo", out, back)
    assert sorted(os.listdir(back)) == sorted(os.listdir(scan)) and contents(back) == contents(scan)  # noqa: PTH208
    assert all(path.stat().st_ino == inode for path, inode in done.items())


def test_undo_does_not_mix_its_frames_into_another_reel_of_the_same_names(tmp_path, reel):
    wetgate.restore(reel, tmp_path / "out")
    other = write_dpx_reel(tmp_path / "other", dirty_clip(2, seed=1))
    before = contents(other)
    assert "exists already" in refusal("undo", tmp_path / "out", other)
    assert contents(other) == before


def test_a_frame_cut_short_in_the_output_is_written_again(tmp_path, reel):
    out = tmp_path / "out"
    wetgate.restore(reel, out, manifest=True)
    before, manifest, frame = contents(out), Record(out).manifest.read_bytes(), max(out.iterdir())
    frame.write_bytes(frame.read_bytes()[:-100])
    wetgate_says("restore", reel, out, "--manifest")
    assert contents(out) == before and Record(out).manifest.read_bytes() == manifest


@pytest.mark.parametrize("words", [(), ("--frames", FIRST + 39)])
def test_the_manifest_vouches_for_no_frame_that_was_changed(tmp_path, scan, words):
    out = tmp_path / "out"
    wetgate.restore(scan, out)
    frame = min(out.iterdir())
    frame.write_bytes(changed := frame.read_bytes()[:-4] + bytes(4))
    assert json.loads(wetgate_says("restore", scan, out, "--json"))["edited"] == [frame.name]
    assert f"{frame.name} is not as it was written" in wetgate_says(
        "restore", scan, out, "--manifest", *words, status=3
    )
    listed = Record(out).manifest.read_text()
    assert frame.name not in listed and len(listed.splitlines()) == 39 and frame.read_bytes() == changed


@pytest.mark.parametrize("name", ["out", "out.mkv"])
def test_a_damaged_output_is_named_and_left(tmp_path, reel, name):
    wetgate.restore(reel, out := tmp_path / name)
    file = min(out.iterdir()) if out.is_dir() else out
    file.write_bytes(damaged := bytes(512) + file.read_bytes()[512:])
    assert f"{file.name} is not as it was written" in wetgate_says("restore", reel, out, status=3)
    assert file.read_bytes() == damaged


def test_a_frame_is_on_the_disk_before_it_takes_its_name(tmp_path, reel, monkeypatch):
    synced, fsync = set(), os.fsync

    def watched(descriptor):
        if (inode := os.fstat(descriptor).st_ino) not in {path.stat().st_ino for path in tmp_path.glob("out/*")}:
            synced.add(inode)
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", watched)
    wetgate.restore(reel, tmp_path / "out")
    assert len({path.stat().st_ino for path in tmp_path.glob("out/*")} & synced) == 6


@pytest.mark.parametrize("role", ["source", "infrared", "mask"])
def test_an_input_that_links_into_the_output_is_refused(tmp_path, reel, role):
    out, linked = tmp_path / "out", write_dpx_reel(tmp_path / "linked", 0 * dirty_clip(6))
    wetgate.restore(reel, out)
    before = contents(out)
    for path in sorted(linked.iterdir())[3:]:
        path.unlink()
        path.symlink_to(out / path.name)
    words = [linked, out] if role == "source" else [reel, out, f"--{role}", linked]
    assert f"is the {role}" in refusal("restore", *words, "--overwrite")
    assert contents(out) == before


@pytest.mark.parametrize(
    ("harm", "cause"),
    [
        (lambda text: "", "it is empty"),
        (lambda text: text[:90], "not JSON from line"),
        (lambda text: text.replace('"picture"', '"pitcher"'), "lacks 'picture'"),
        (lambda text: text.replace('"default"', '"magic"'), "wrong value (dirt_detector)"),
        (lambda text: "[]", "wrong value"),
        (None, "lost its job.json"),
    ],
)
def test_a_broken_job_file_is_explained_with_the_way_out(tmp_path, reel, harm, cause):
    wetgate.restore(reel, out := tmp_path / "out", strength=0)
    job = Record(out).path / "job.json"
    job.write_text(harm(job.read_text())) if harm else job.unlink()
    for words in (("restore", reel, out, "--overwrite"), ("undo", out, tmp_path / "back"), ("report", out)):
        line = refusal(*words)
        assert cause in line and "put back a copy" in line


def test_a_cut_video_ends_with_status_3_and_names_each_lost_frame_and_the_sound_again_on_a_second_run(tmp_path):
    source = cut(numbered(tmp_path / "in.mkv", "ffv1", "pcm_s16le"))
    for _ in range(2):
        said = wetgate_says("restore", source, tmp_path / "out.mkv", "--strength", 0, status=3)
        assert f"frame {COUNT - 1} could not be read" in said and "Sound track 1 breaks off" in said
    assert frames_in(tmp_path / "out.mkv") == COUNT


def test_sound_found_damaged_while_writing_is_named_again_on_a_second_run(tmp_path):
    source = numbered(tmp_path / "in.mov", "h264", "ac3")
    place, data = packet_places(source, audio=0)[10]
    zeroed(source, place, len(data))
    for _ in range(2):
        assert "Sound track 1 is damaged" in wetgate_says("restore", source, tmp_path / "out.mkv", status=3)


@pytest.mark.parametrize("detect_only", [False, True])
def test_infrared_does_not_make_a_delivery_see_through(tmp_path, detect_only):
    (tmp_path / "scan").mkdir()
    for number, frame in enumerate(quantised(dirty_clip(3), 8)):
        cv2.imwrite(str(tmp_path / f"scan/{number}.png"), np.dstack([frame, np.full_like(frame[..., 0], 90)]))
    summary = wetgate.restore(tmp_path / "scan", tmp_path / "out.mov", infrared="alpha", detect_only=detect_only)
    assert summary.left_out == ["the infrared channel"] and wetgate.apply(tmp_path / "out.mov") == 3 * detect_only
    with av.open(tmp_path / "out.mov") as video:
        assert (next(video.decode()).to_ndarray(format="rgba")[..., 3] == 255).all()
