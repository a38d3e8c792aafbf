"""Infrared and masks as files: how they are named, refused, recorded and resumed."""

import json
import os

import cv2
import numpy as np
import pytest
from reels import contents, dpx_bytes, quantised, refusal, wetgate_says
from scans import HEIGHT, WIDTH, Shot, coded, dusty, film, loaded, saved

import wetgate
from wetgate.media.dpx import frame as dpx
from wetgate.record.folder import Record


@pytest.fixture(scope="module")
def shot():
    return dusty()


@pytest.fixture
def folders(tmp_path, shot):
    return saved(tmp_path / "in", shot.damaged), saved(tmp_path / "ir", shot.infrared()), tmp_path / "out"


def test_every_way_of_storing_the_infrared_gives_the_same_repairs(tmp_path, shot):
    picture, scan = coded(shot.damaged), coded(shot.infrared())
    expected = wetgate.restore(picture, infrared=scan)
    assert shot.error_left(expected / 255) < 0.03
    source = saved(tmp_path / "in", picture, first=0)  # as arrays are numbered, which seeds the grain
    odd = saved(tmp_path / "my IR", scan.astype(np.uint16) * 257, "Scan {}.TIF", first=9)
    (odd / "Thumbs.db").write_bytes(b"stray")
    wetgate.restore(source, tmp_path / "a", infrared=odd)
    assert np.array_equal(loaded(tmp_path / "a"), expected)
    both = np.concatenate([picture, scan[..., None]], 3)
    wetgate_says("restore", saved(tmp_path / "rgbi", both, first=0), tmp_path / "b", "--infrared", "Alpha")
    assert np.array_equal(loaded(tmp_path / "b"), wetgate.restore(both, infrared="alpha"))
    assert np.array_equal(loaded(tmp_path / "b")[..., :3], expected)
    assert np.array_equal(loaded(tmp_path / "b")[..., 3], scan)


def test_infrared_in_a_dpx_is_used_kept_and_undone(tmp_path, shot):
    both = quantised(np.dstack([shot.damaged[0], shot.infrared()[0]]), 10)
    (tmp_path / "in.dpx").write_bytes(dpx_bytes(both))
    wetgate.restore(tmp_path / "in.dpx", tmp_path / "out.dpx", infrared="alpha")
    frame = dpx.read(tmp_path / "out.dpx", 0)
    assert np.array_equal(frame.fourth_channel(), both[..., 3])
    assert Shot(*(each[:1] for each in shot)).error_left(frame.values(frame.box)[None]) < 0.1
    wetgate.undo(tmp_path / "out.dpx", tmp_path / "back.dpx")
    assert (tmp_path / "back.dpx").read_bytes() == (tmp_path / "in.dpx").read_bytes()


def test_infrared_on_a_later_page_of_a_tiff_is_used(tmp_path, shot):
    picture, scan = coded(shot.damaged[0], np.uint16), coded(shot.infrared()[0], np.uint16)
    cv2.imwritemulti(str(tmp_path / "in.tif"), [picture, picture[::4, ::4].copy(), scan])
    assert wetgate.restore(tmp_path / "in.tif", tmp_path / "out.tif", infrared="alpha").dirt >= 5
    assert np.array_equal(cv2.imreadmulti(str(tmp_path / "out.tif"), flags=cv2.IMREAD_UNCHANGED)[1][2], scan)


def test_ranges_and_workers_do_not_change_the_result(tmp_path):
    shot = dusty(5)
    source, options = saved(tmp_path / "in", shot.damaged, first=14), {"only": "dirt"}
    options["infrared"] = saved(tmp_path / "ir", shot.infrared(), first=14)
    wetgate.restore(source, tmp_path / "whole", workers=2, **options)
    for frames in ("17-18", "14-16"):
        wetgate.restore(source, tmp_path / "parts", frames=frames, workers=1, **options)
    assert contents(tmp_path / "parts") == contents(tmp_path / "whole")


def test_silver_film_is_named_in_the_summary_even_when_resumed(tmp_path):
    shot = film(grey=True)
    source, scan = saved(tmp_path / "in", shot.damaged), saved(tmp_path / "ir", shot.infrared(ghost=0.95))
    for _ in range(2):
        said = wetgate_says("restore", source, tmp_path / "out", "--infrared", scan)
        assert "On frames 1-3, the picture shows in the infrared, as on silver" in said
    summary = json.loads(wetgate_says("restore", source, tmp_path / "out", "--infrared", scan, "--json"))
    assert list(summary["remarks"].values()) == [[[1, 3]]]
    assert np.array_equal(loaded(tmp_path / "out"), wetgate.restore(loaded(source)))


@pytest.mark.parametrize("option", ["--infrared", "--mask"])
def test_a_changed_sidecar_is_refused_on_resuming_and_a_moved_or_touched_one_is_not(folders, shot, option):
    source, scan, out = folders
    if option == "--mask":
        saved(scan, shot.opacity)
    wetgate_says("restore", source, out, option, scan)
    assert getattr(Record(out).job().settings, option[2:]) == str(scan)
    made, scan = contents(out), scan.rename(scan.with_name("moved"))
    assert "3 done earlier" in wetgate_says("restore", source, out, option, scan)
    os.utime(scan / "0002.png", (1, 1))
    wetgate_says("restore", source, out, option, scan)
    assert f"different {option[2:]}" in refusal("restore", source, out)
    (scan / "0002.png").write_bytes((scan / "0001.png").read_bytes())
    assert "infrared or mask of frame 2" in refusal("restore", source, out, option, scan)
    assert contents(out) == made


def test_a_damaged_infrared_frame_is_named_and_redone_once_mended(folders):
    source, scan, out = folders
    whole = (scan / "0002.png").read_bytes()
    (scan / "0002.png").write_bytes(whole[:2000])
    assert "On frames 2, the infrared could not be read" in wetgate_says(
        "restore", source, out, "--infrared", scan, status=3
    )
    (scan / "0002.png").write_bytes(whole)
    assert "could not" not in wetgate_says("restore", source, out, "--infrared", scan)


def test_sidecars_that_cannot_belong_are_refused_before_anything_is_written(folders, tmp_path):
    source, scan, out = folders
    blank = np.zeros((2, HEIGHT, WIDTH), np.uint8)
    for option, given, cause in [
        ("--infrared", "alpha", "no fourth channel"),
        ("--infrared", tmp_path / "absent", "does not exist"),
        ("--infrared", scan / "0001.png", "has no frame 2"),
        ("--infrared", saved(tmp_path / "cropped", loaded(scan)[:, :-2, :-2]), "190x142, but the frames are 192x144"),
        ("--mask", saved(tmp_path / "small", blank[:, ::2, ::2]), "96x72, but the frames are 192x144"),
        ("--mask", source, "paint the damage alone"),
        ("--mask", saved(tmp_path / "late", blank, first=50), "numbered 50-51, and the picture 1-3"),
    ]:
        assert cause in refusal("restore", source, out, option, given)
    assert not list(tmp_path.glob("out*"))


def test_masks_from_any_painting_program_mark_the_same_pixels(tmp_path, shot):
    source, hole = saved(tmp_path / "in", shot.damaged), shot.opacity[1] > 0
    white = coded(hole * 1.0)
    styles = {
        "grey": white,
        "labels": white // 255,
        "black on white": 255 - white,
        "red": np.dstack([white, 0 * white, 0 * white]),
        "16-bit": coded(hole * 1.0, np.uint16),
        "layer": np.dstack([0 * white] * 3 + [white]),
        "flattened": np.dstack([white] * 3 + [0 * white + 255]),
    }
    results = []
    for style, mask in styles.items():
        masks = saved(tmp_path / style, [mask], "paint {}.PNG", first=2)
        wetgate.restore(source, tmp_path / f"{style} out", mask=masks, strength=0, only="dirt")
        results.append(loaded(tmp_path / f"{style} out"))
    assert all(np.array_equal(each, results[0]) for each in results)
    changed = (results[0] != loaded(source)).any(3)
    assert not changed[[0, 2]].any() and not changed[1, ~hole].any()
    assert np.abs(results[0][1] / 255 - shot.clean[1])[hole].mean() < 0.04


def test_a_settings_file_names_sidecars_from_its_own_folder(folders, tmp_path):
    source, scan, out = folders
    (tmp_path / "job.toml").write_text('infrared = "ir"\nstrength = 0')
    wetgate.restore(source, out, settings=tmp_path / "job.toml")
    assert Record(out).job().settings.infrared == str(scan)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"infrared": np.ones((2, HEIGHT, WIDTH))}, "no array for frame 2"),
        ({"mask": np.zeros((4, HEIGHT, WIDTH), bool)}, "more arrays than frames"),
        ({"mask": np.zeros((WIDTH, HEIGHT), bool)}, "but the frames are"),
        ({"mask": "mask.png"}, "must be arrays"),
        ({"mask": True}, "must be a path"),
        ({"infrared": "alpha"}, "no fourth channel"),
    ],
)
def test_arrays_that_cannot_belong_are_refused(shot, options, cause):
    with pytest.raises(wetgate.BadInput, match=cause):
        wetgate.restore(shot.damaged, strength=0, only="dirt", **options)
