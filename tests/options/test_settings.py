import cv2
import numpy as np
import pytest
from reels import FIRST, HEIGHT, WIDTH, contents, dirty_clip, read_dpx_reel, refusal, wetgate_says
from scenes import visible

import wetgate
from wetgate.image.box import Box
from wetgate.kinds import Kind
from wetgate.media.paint import paint_of
from wetgate.media.sequence import read_file
from wetgate.options.checks import settings_from
from wetgate.settings import KeepOut, Settings, Tuning

FILE = """
strength = 1.5
only = "dirt"
cuts = [10]
keep-out = ["0, 0, 8, 4 @ 5-6"]

[[range]]
frames = "10-19"
strength = 0.5
only = "both"

[[range]]
frames = 12
polarity = "Dark"
"""


def changes(reel, out, *words):
    wetgate_says("restore", reel, out, *words)
    return (read_dpx_reel(out) != read_dpx_reel(reel)).any(3)


def test_a_file_from_windows_gives_settings_by_range_and_options_win(tmp_path):
    (tmp_path / "s.toml").write_bytes(FILE.replace("\n", "\r\n").encode("utf-8-sig"))
    settings = settings_from(tmp_path / "s.toml", strength=2, cuts=[20], only=None)
    assert [settings.at(n) for n in (9, 10, 12)] == [Tuning("dirt", 2), Tuning(None, 0.5), Tuning(None, 0.5, "dark")]
    assert settings.cuts == {10, 20}
    assert [bool(settings.kept_out(n, np.array([3]), np.array([7]))[0]) for n in (4, 5, 6, 7)] == [0, 1, 1, 0]


def test_a_kinds_strength_multiplies_the_strength_and_a_range_can_change_either(tmp_path):
    ranges = '[[range]]\nframes = 5\nstrength = 0\n[[range]]\nframes = 6\ndirt-strength = 1\nlargest_dirt = "Any"'
    (tmp_path / "s.toml").write_text(f"dirt_strength = 3\nlargest-dirt = 40\n{ranges}")
    settings = settings_from(tmp_path / "s.toml", strength=2, scratch_strength=0.25)
    tunings = [settings.at(number) for number in (4, 5, 6)]
    assert [[each.strength_for(kind) for kind in Kind] for each in tunings] == [[6, 0.5, 2, 2], [0] * 4, [2, 0.5, 2, 2]]
    assert [each.largest_dirt for each in tunings] == [40, 40, None]


def test_a_record_keeps_a_kinds_strength_and_the_largest_dirt(tmp_path, reel):
    words = "restore", reel, tmp_path / "out", "--largest-dirt", "2"
    assert not changes(*words[1:], "--dirt-strength", "1.5", "--scratch-strength", "0").any()
    wetgate_says(*words, "--dirt-strength", "1.5", "--scratch-strength", "0")
    assert "dirt_strength" in refusal(*words, "--scratch-strength", "0")


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"dirt_strength = 1,5", "write a decimal with a point"),
        (b"scratch_strength = -1", "scratch_strength must be a number"),
        (b"largest_dirt = 0", "whole number of pixels"),
        (b"strenght = 2", "'strenght' is not a setting"),
        (b"\r\nstrength = 1,5\r\n", "line 2 (strength = 1,5): write a decimal with a point"),
        (b"cuts = 1,2", "put a list in brackets"),
        (b"cuts = 0086400", "without leading zeros"),
        (b'mask = "C:\\Users\\film.png"', "Windows path in single quotes"),
        (b'keep_out = ["D:\\takes\\bars.png"]', "Windows path in single quotes"),
        ("only = \u201cdirt\u201d".encode(), "curly quotes"),
        (b"[[range]]\nframes = 10-20", "line 2 (frames = 10-20): put text, and a range of frames, in quotes"),
        (b"strength = 1\nstrength = 2\n", "line 2 sets a key for the second time"),
        (b'strength = "high"', "a number"),
        (b"cuts = [1.5]", "frame numbers"),
        (b"[[range]]\nstrength = 2", "needs its frames"),
        (b'[[range]]\nframes = "1-2"\ncuts = [1]', "'cuts' is not a setting here"),
        ("strength = 2".encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, reel, data, reason):
    (tmp_path / "s.toml").write_bytes(data)
    assert reason in refusal("restore", reel, tmp_path / "out", "--settings", tmp_path / "s.toml")


@pytest.mark.parametrize("words", ["--strength 0", "--only scratches", "--polarity bright"])
def test_dark_specks_stay_when_not_asked_for(tmp_path, reel, words):
    wetgate_says("restore", reel, tmp_path / "out", *words.split())
    assert contents(tmp_path / "out") == contents(reel)


def test_a_range_can_turn_dirt_on_for_its_own_frames(tmp_path, reel):
    (tmp_path / "s.toml").write_text(
        f'only = "scratches"\n[[range]]\nframes = "{FIRST + 1}-{FIRST + 3}"\nonly = "dirt"'
    )
    changed = changes(reel, tmp_path / "out", "--settings", tmp_path / "s.toml").any((1, 2))
    assert changed[1:4].any()
    assert not changed[[0, 4, 5]].any()


@pytest.mark.parametrize("repaired", [0, 1])
def test_a_range_that_starts_on_the_second_copy_of_a_picture_is_obeyed(repaired):
    clip = dirty_clip(6)[[0, 1, 2, 2, 3, 4, 5]]
    whole = wetgate.restore(clip)
    split = wetgate.restore(clip, strength=1 - repaired, range=[{"frames": "3-6", "strength": repaired}])
    assert np.abs(whole[2] - clip[2]).max() > 0.3 and np.array_equal(split[3 - repaired], clip[2])
    assert visible(split[2 + repaired], whole[2]) < 10  # its added grain is seeded by its own number


def test_frames_named_outside_the_reel_are_warned_of(tmp_path, reel, caplog):
    ranges = [{"frames": "1-5", "strength": 0}, {"frames": (0, FIRST), "strength": 0}]
    wetgate.restore(reel, tmp_path / "out", cuts=[3, FIRST + 3], range=ranges, keep_out="0,0,5,5@7")
    assert caplog.messages == [
        f"wetgate: outside the reel's frames {FIRST}-{FIRST + 5}, and so unused: cut 3, range 1-5, keep-out on frames 7"
    ]


@pytest.mark.parametrize("given", [[(1, 2, 30, 40)], (1, 2, 30, 40), np.array([1, 2, 30, 40]), [Box(2, 1, 42, 31)]])
def test_a_keep_out_box_may_be_four_numbers(given):
    assert settings_from(keep_out=given) == settings_from(keep_out="1,2,30,40")


def test_nothing_is_borrowed_across_a_known_cut():
    clip = dirty_clip(8)
    assert np.array_equal(wetgate.restore(clip, cuts=[4])[:4], wetgate.restore(clip[:4]))


def test_a_keep_out_box_is_untouched_on_its_frames(tmp_path, reel):
    changed = changes(reel, tmp_path / "out", "--keep-out", f"0,0,64,96@{FIRST}-{FIRST + 2}")
    assert not changed[:3, :, :64].any()
    assert changed[2, :, 64:].any()
    assert changed[3:].any()


@pytest.mark.parametrize("paint", [(255,), (255, 255, 255), (0, 0, 0, 255)])
def test_a_keep_out_mask_is_found_beside_its_settings_file(tmp_path, reel, paint):
    mask = np.zeros((HEIGHT, WIDTH, len(paint)), np.uint8)
    mask[:30] = paint
    cv2.imwrite(str(tmp_path / "my mask.png"), mask)
    (tmp_path / "s.toml").write_text('keep_out = "my mask.png"')
    changed = changes(reel, tmp_path / "out", "--settings", tmp_path / "s.toml")
    assert not changed[:, :30].any()
    assert changed[:, 30:].any()
    cv2.imwrite(str(tmp_path / "my mask.png"), mask[:50])
    assert "128x50, but the frames are 128x96" in refusal(
        "restore", reel, tmp_path / "b", "--settings", tmp_path / "s.toml"
    )


@pytest.mark.parametrize("suffix", [".png", ".bmp", ".tif"])
@pytest.mark.parametrize(("ground", "paint"), [(0, 255), (255, 0), (240, 30), (0, 1)])
def test_paint_marks_the_same_pixels_as_a_keep_out_and_as_a_mask(tmp_path, suffix, ground, paint):
    painted = cv2.circle(np.zeros((HEIGHT, WIDTH), np.uint8), (30, 40), 12, 1, -1) > 0
    cv2.imwrite(str(path := tmp_path / f"mask{suffix}"), np.where(painted, paint, ground).astype(np.uint8))
    assert np.array_equal(settings_from(keep_out=path).keep_out[0].mask, painted)
    assert suffix == ".bmp" or np.array_equal(paint_of(read_file(path, 0)) > 0, painted)


@pytest.mark.parametrize("rows", [40, 60, HEIGHT])
def test_white_is_kept_where_a_mask_has_no_plain_ground(tmp_path, rows):
    white = np.arange(HEIGHT)[:, None].repeat(WIDTH, 1) < rows
    cv2.imwrite(str(tmp_path / "mask.png"), 255 * white.view(np.uint8))
    assert np.array_equal(settings_from(keep_out=tmp_path / "mask.png").keep_out[0].mask, white)


def test_a_pixel_that_shares_chroma_with_a_kept_one_is_kept():
    settings = Settings(keep_out=(KeepOut(Box(1, 3, 2, 4)),), cell=(2, 2))
    kept = settings.kept_out(0, *np.indices((4, 6)).reshape(2, -1)).reshape(4, 6)
    assert np.argwhere(kept).tolist() == [[0, 2], [0, 3], [1, 2], [1, 3]]
