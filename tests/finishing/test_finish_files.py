"""What `finish` and `batch` read and write, and what they refuse to."""

import json
import shutil

import av
import numpy as np
import pytest
from overscan import GAUGES, on_film, scanned, still
from reels import FIRST, contents, dirty_clip, refusal, wetgate_says, write_dpx_reel
from scans import coded, loaded, saved
from videos import beep_lags, numbered

import wetgate


@pytest.fixture
def scan(tmp_path):
    return saved(tmp_path / "scan", scanned(still(4))[:, :72, :96])


def stream_of(path):
    with av.open(str(path)) as file:
        picture = file.streams.video[0]
        return (
            picture.codec_context.width,
            picture.codec_context.height,
            picture.average_rate,
            len([*file.decode(picture)]),
            len(file.streams.audio),
        )


def transfer(path):
    """Twelve frames at 24 a second, of nine frames of film at 18, with sound."""
    film = coded(scanned(still(9))[:, :72, :96])
    with av.open(str(path), "w") as file:
        stream = file.add_stream("ffv1", 24, width=96, height=72, pix_fmt="gray")
        track = file.add_stream("pcm_s16le", 48000, layout="mono")
        for number in range(12):
            file.mux(stream.encode(av.VideoFrame.from_ndarray(film[number * 3 // 4], "gray")))
            sound = av.AudioFrame.from_ndarray(np.zeros((1, 2000), np.int16), "s16", "mono")
            sound.sample_rate, sound.pts = 48000, 2000 * number
            file.mux(track.encode(sound))
        file.mux(stream.encode(None))
    return path


def test_jpeg_frames_with_overscan_become_an_mp4_that_players_take(tmp_path):
    frames = scanned(on_film(still(5), GAUGES["super 8"]))[..., None] * (1, 0.9, 0.8)
    scan, out = saved(tmp_path / "my scan", frames, "Frame {}.JPG", 8), tmp_path / "film.MP4"
    summary = json.loads(wetgate_says("finish", scan, out, "--fps", 18, "--size", "160x120", "--json"))
    assert stream_of(out) == (160, 120, 18, 5, 0)
    assert (summary["frames"], summary["fps"], summary["steadied_by"]) == (5, "18", "perforations")


def test_a_lower_quality_makes_a_smaller_file(scan, tmp_path):
    sizes = []
    for quality in (10, 35):
        wetgate.finish(scan, tmp_path / "film.mp4", quality=quality, overwrite=True)
        sizes.append((tmp_path / "film.mp4").stat().st_size)
    assert sizes[0] > 2 * sizes[1]


def test_a_size_of_another_shape_has_bars(scan, tmp_path):
    wetgate.finish(scan, tmp_path / "out", size=(128, 48))
    frames = loaded(tmp_path / "out")
    assert frames.shape[1:3] == (48, 128)
    assert not frames[:, :, :28].any() and not frames[:, :, -28:].any() and frames[:, :, 36:-36].all()


def test_the_films_own_rate_drops_repeats_and_keeps_the_sound_and_another_leaves_it_out(tmp_path):
    source = transfer(tmp_path / "transfer.mkv")
    summary = wetgate.finish(source, tmp_path / "18.mov", fps=18)
    assert (summary.dropped, summary.left_out, *stream_of(tmp_path / "18.mov")[2:]) == (3, [], 18, 9, 1)
    summary = wetgate.finish(source, tmp_path / "9.mov", fps=9)
    assert (summary.left_out, *stream_of(tmp_path / "9.mov")[2:]) == (["sound track 1"], 9, 9, 0)
    wetgate.finish(source, tmp_path / "all")
    frames = loaded(tmp_path / "all")
    assert len(frames) == 12 and np.array_equal(frames[0], frames[1])


def test_sound_stays_in_step_in_a_clip_of_a_video(tmp_path):
    source, out = numbered(tmp_path / "in.mov", "h264", "pcm_s16le"), tmp_path / "out.mkv"
    wetgate.finish(source, out, frames=(27, 33), deflicker=False, crop="none")
    assert beep_lags(out) == [pytest.approx(0, abs=0.003)]


def test_an_unreadable_frame_is_named_and_the_one_before_is_held(scan, tmp_path):
    (scan / "0003.png").write_bytes(b"not a picture")
    assert "0003.png could not be read" in wetgate_says("finish", scan, tmp_path / "out", status=3)
    frames = loaded(tmp_path / "out")
    assert len(frames) == 4 and np.array_equal(frames[1], frames[2])


def test_the_output_does_not_depend_on_the_workers(tmp_path):
    reel = write_dpx_reel(tmp_path / "scan", dirty_clip(5))
    for workers in (1, 3):
        wetgate.finish(reel, tmp_path / f"out-{workers}", workers=workers)
    assert contents(tmp_path / "out-1") == contents(tmp_path / "out-3")
    assert f"reel.{FIRST:07}.dpx" in contents(tmp_path / "out-1")


@pytest.mark.parametrize("shape", [(1, 1, 1), (2, 9, 7), (3, 20, 300), (3, 48, 64)])
def test_blank_and_tiny_reels_come_through(tmp_path, shape):
    summary = wetgate.finish(saved(tmp_path / "scan", np.zeros(shape)), tmp_path / "out", balance=True)
    assert (summary.frames, loaded(tmp_path / "out").max() < 8) == (shape[0], True)


def test_only_its_own_earlier_work_is_replaced_and_only_when_asked(scan, tmp_path):
    out = tmp_path / "out"
    assert not wetgate.finish(scan, out).resumed and wetgate.finish(scan, out).resumed
    assert "--overwrite" in refusal("finish", scan, out, "--balance")
    (out / "notes.txt").write_text("mine")
    wetgate.finish(scan, out, frames="1-2", overwrite=True)
    assert sorted(contents(out)) == ["0001.png", "0002.png", "notes.txt"]
    (out / "0002.png").write_bytes(b"retouched")
    assert "0002.png" in refusal("finish", scan, out, "--overwrite")
    assert (out / "0002.png").read_bytes() == b"retouched"


def test_an_interrupted_run_leaves_the_earlier_film(scan, tmp_path):
    def interrupt(done, total):
        if done == total - 1:
            raise KeyboardInterrupt

    wetgate.finish(scan, tmp_path / "film.mkv")
    before = contents(tmp_path)
    with pytest.raises(KeyboardInterrupt):
        wetgate.finish(scan, tmp_path / "film.mkv", balance=True, overwrite=True, progress=interrupt)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["scan", "--overwrite"], "never written to"),
        (["master", "--overwrite"], "restored master"),
        (["mine.mp4", "--overwrite"], "mine.mp4 exists"),
        (["out", "--crop", "1,2,3"], "crop must be"),
        (["out", "--crop", "50,0,50,50"], "outside the 96x72"),
        (["out", "--size", "99999x5"], "size must be"),
        (["out.mp4", "--size", "101x75"], "even"),
        (["out.mp4", "--fps", "0"], "fps must be"),
        (["out.mp4", "--quality", "90"], "quality must be"),
        (["out.mkv", "--quality", "20"], "only for an .mp4"),
        (["out", "--frames", "50-60"], "none of 50-60"),
        (["out.png"], "one .png still"),
    ],
)
def test_bad_input_is_refused_in_one_line_and_nothing_is_written(scan, tmp_path, monkeypatch, words, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "master.wetgate").mkdir()
    (tmp_path / "mine.mp4").write_text("mine")
    before = sorted(tmp_path.rglob("*"))
    assert cause in refusal("finish", "scan", *words)
    assert sorted(tmp_path.rglob("*")) == before


def test_a_batch_goes_on_past_a_bad_reel_and_resumes(scan, tmp_path):
    box, out = tmp_path / "box", tmp_path / "box" / "done"
    shutil.copytree(scan, box / "reel 10")
    transfer(box / "reel 2.MKV")
    (box / "reel 1.avi").write_text("not a video")
    (box / "list.txt").write_text("1962")
    words = "batch", box, out, "--finish", "--fps", 18
    said = wetgate_says(*words, status=3).splitlines()
    assert [line.split("  ")[0] for line in said[:4]] == ["Reel", "reel 1.avi", "reel 2.MKV", "reel 10"]
    assert "failed" in said[1] and "Not reels: list.txt." in said
    assert stream_of(out / "reel 2.mp4")[2:] == (18, 9, 1) and stream_of(out / "reel 10.mp4")[3] == 4
    (box / "reel 1.avi").unlink()
    assert wetgate_says(*words).count("done earlier") == 2
    reels = json.loads(wetgate_says("batch", box, out, "--json"))["reels"]
    assert [(each["restored"]["resumed"], each["finished"]) for each in reels] == [(12, None), (4, None)]


def test_a_batch_refuses_at_once_what_would_stop_every_reel(scan, tmp_path):
    assert "wetgate restore" in refusal("batch", scan, tmp_path / "out")
    assert "among the reels" in refusal("batch", tmp_path, tmp_path)
    assert "--finish" in refusal("batch", tmp_path, tmp_path / "out", "--fps", 18)
    assert "size must be" in refusal("batch", tmp_path, tmp_path / "out", "--finish", "--size", "big")
