"""The list of shots, the frames that need attention, and marks that are tried before they are saved."""

import json
import shutil
import sqlite3
from contextlib import closing
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from reels import FIRST, HEIGHT, clean_clip, quantised, read_dpx_reel, wetgate_says
from reviewed import DIRT, SCRATCH_COLUMN, apply, on, restored, scratched, two_shots

import wetgate
from wetgate.record.decisions import Act
from wetgate.record.folder import Record
from wetgate.review import views
from wetgate.review.attention import attention
from wetgate.review.display import Grade, frame_image
from wetgate.review.marking import save_mark
from wetgate.review.session import ReviewSession

LINE = [(SCRATCH_COLUMN + 2, 0), (SCRATCH_COLUMN - 1, HEIGHT)]


def test_shots_are_listed_with_what_was_left_on_them(tmp_path):
    clip = np.concatenate([two_shots(4), clean_clip(2, seed=2)])
    cv2.circle(clip[2], (60, 50), 11, (0, 0, 0), -1)
    scan, session = restored(tmp_path, clip, **DIRT, largest_dirt=20)
    out = session.record.out
    shots = json.loads(wetgate_says("shots", out, "--json"))
    assert [each["frames"] for each in shots] == [list(on(0, 3)), list(on(4, 7)), list(on(8, 9))]
    assert shots[1]["timecode"] == ["01:00:00:04", "01:00:00:07"]
    assert sum(each["repairs"]["dirt"] for each in shots) == session.index.applied.sum() > 6
    assert sum(each["undecided"] for each in shots) == len(session.index.heads)
    needs = [[(need["frames"], need["damage"]) for need in each["attention"]] for each in shots]
    assert needs == [[(list(on(2)), True)], [], [(list(on(8, 9)), False)]]
    said = wetgate_says("shots", out)
    assert f"Needs attention, {FIRST + 2}: damage over a large area" in said and "largest-dirt 20" in said

    session.sign_off(FIRST + 2)
    session.cut(FIRST + 4, starts=False)
    shutil.rmtree(scan)
    joined, _ = json.loads(wetgate_says("shots", out, "--json"))
    assert (joined["frames"], joined["attention"], joined["timecode"]) == (list(on(0, 7)), [], None)


@pytest.mark.parametrize(("doubtful", "listed"), [([3], []), ([1, 2, 5], [on(1, 2), on(5)])])
def test_the_odd_doubtful_frame_is_not_a_shot_where_the_detector_held_back(reel, tmp_path, doubtful, listed):
    wetgate.restore(reel, tmp_path / "out", **DIRT)
    with closing(sqlite3.connect(Record(tmp_path / "out").found()[0].path)) as shard, shard:
        shard.executemany("UPDATE frames SET remarks = 'DOUBTFUL' WHERE number = ?", [(FIRST + n,) for n in doubtful])
    assert [each.frames for each in attention(ReviewSession(tmp_path / "out").decision_state(), 10**6)] == listed


def test_scratch_is_repaired_only_in_its_shot_where_it_is_and_not_on_signed_off_frames(tmp_path):
    clip = np.concatenate([clean_clip(6), scratched(clean_clip(3, seed=1))])
    clip[:4] = scratched(clip[:4])
    clip[5, :, SCRATCH_COLUMN:] *= 0.5  # the edge of a door
    scan, session = restored(tmp_path, clip, only="dirt", strength=0)
    with pytest.raises(wetgate.BadInput, match="no line can be seen"):
        save_mark(session, Act.LINE, FIRST + 4, on(4), LINE, 0)
    assert not session.record.decisions.standing()
    session.sign_off(FIRST + 2)
    mark = save_mark(session, Act.LINE, FIRST + 1, on(1, 8), LINE, 0)
    assert mark.frames == on(1, 5) and views.decision(session, mark)["absent"] == [on(2), on(4, 5)]
    assert apply(session) == 2
    assert np.flatnonzero((read_dpx_reel(session.record.out) != read_dpx_reel(scan)).any((1, 2, 3))).tolist() == [1, 3]


def test_click_takes_its_outline_from_the_infrared(tmp_path):
    clip = clean_clip(3)
    clip[1, 44:56, 54:66] *= 0.985  # too faint to outline in the picture
    scans = np.full(clip.shape[:3], 0.8) + np.random.default_rng(0).normal(0, 0.003, clip.shape[:3])
    scans[1, 44:56, 54:66] = 0.3
    for number, scan in enumerate(quantised(scans, 16), FIRST):
        cv2.imwrite(str(tmp_path / f"{number}.png"), scan)
    _, session = restored(tmp_path, clip, **DIRT, strength=0, infrared=tmp_path / "%d.png")
    save_mark(session, Act.CLICK, FIRST + 1, on(1), [(55, 45)], 1)
    assert session.repairs(FIRST + 1).repairs[-1].box.holds(54, 64)


@pytest.mark.parametrize(("matrix", "tag"), [("ITU709", 1), ("ITU601", 6)])
def test_video_is_shown_by_its_own_matrix_range_and_shape(tmp_path, matrix, tag):
    bars = np.array([(0, 191, 0), (191, 0, 0), (0, 0, 0), (255, 255, 255)], np.uint8)
    with av.open(tmp_path / "bars.mov", "w") as video:
        stream = video.add_stream("libx264", 25, {"qp": "0"}, width=128, height=32, pix_fmt="yuv444p")
        stream.codec_context.colorspace, stream.codec_context.color_range = tag, 1
        stream.codec_context.color_primaries = stream.codec_context.color_trc = tag
        stream.codec_context.sample_aspect_ratio = Fraction(2)
        picture = av.VideoFrame.from_ndarray(np.tile(bars.repeat(32, 0), (32, 1, 1)), "rgb24")
        video.mux(
            [
                *stream.encode(picture.reformat(format="yuv444p", dst_colorspace=matrix, dst_color_range=1)),
                *stream.encode(),
            ]
        )
    wetgate.restore(tmp_path / "bars.mov", tmp_path / "out.mkv", **DIRT, detect_only=True)
    session = ReviewSession(tmp_path / "out.mkv")
    shown = frame_image(session.source_cache.frame(0), Grade(colour=session.source_cache.presentation.colour))
    assert np.abs(shown[16, 16::32] - bars.astype(int)).max() <= 2 and views.job(session)["aspect"] == 2
