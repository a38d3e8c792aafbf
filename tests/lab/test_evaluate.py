"""`wetgate evaluate`, `wetgate reference`, and the simulator's mattes and infrared."""

import json
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reels import refusal, wetgate_says
from scans import HEIGHT, WIDTH, coded, dusty, film, line, loaded, saved, specks

from wetgate.lab.evaluation.metrics import Score
from wetgate.lab.evaluation.reference import fit_opacity


@pytest.fixture(scope="module")
def shot():
    return film().under(0.6 * specks(3, softness=1.2), 0.0)


@pytest.fixture
def reels(tmp_path, shot):
    pictures = {"damaged": shot.damaged, "clean": shot.clean, "mask": shot.opacity, "ir": shot.infrared(blur=0.3)}
    return {name: saved(tmp_path / name, frames) for name, frames in pictures.items()}


def figures(*words):
    return json.loads(wetgate_says("evaluate", *words, "--json"))


@pytest.mark.parametrize(("option", "truth"), [("--clean", "clean"), ("--mask", "mask"), ("--infrared", "ir")])
def test_every_kind_of_truth_tells_a_perfect_result_from_doing_nothing(reels, option, truth):
    perfect, idle = (figures(reels["damaged"], reels[result], option, reels[truth]) for result in ("clean", "damaged"))
    assert perfect["detection_%"] > 99 and perfect["false_alarms_%"] == perfect["corrections_per_frame"] == 0
    assert idle["detection_%"] == 0 and 4 < idle["corrections_per_frame"] <= 6
    assert perfect["opacity_error"] < 0.05 < 0.25 < idle["opacity_error"]
    if option == "--mask":
        assert perfect["psnr_dB"] is None
    else:
        assert perfect["psnr_dB"] > idle["psnr_dB"] + 12 and perfect["ssim"] > 0.8 > idle["ssim"]


def test_planted_faults_are_counted_exactly():
    clean = np.full((40, 60, 1), 0.5, np.float32)
    opacity, damaged, result = np.zeros((40, 60), np.float32), clean.copy(), clean.copy()
    opacity[5:9, 5:9] = opacity[25:29, 5:9] = 0.5
    damaged[opacity > 0] = 0.25
    result[25:29, 5:9], result[10:15, 40:45] = 0.25, 0.9
    score = Score()
    score.add(damaged, result, opacity, clean)
    got = score.figures()
    assert (got["detection_%"], got["objects_found_%"], got["corrections_per_frame"]) == (50, 50, 2)
    assert got["false_alarms_%"] == pytest.approx(100 * 25 / (2400 - 2 * 12**2), abs=1e-3)
    assert (got["opacity_error"], got["psnr_before_dB"], got["psnr_dB"]) == (0.25, 12.04, 15.05)


@settings(max_examples=15)
@given(st.integers(0, 999), st.floats(0, 0.3))
def test_the_roc_only_rises_and_ends_at_the_reported_rates(seed, noise):
    shot, score = dusty(1), Score()
    result = shot.clean[0] + np.random.default_rng(seed).normal(0, noise, shot.clean[0].shape).astype(np.float32)
    score.add(shot.damaged[0], result, shot.opacity[0])
    assert (np.diff(score.roc(), axis=0) >= 0).all()
    assert score.roc()[-1] == pytest.approx(
        [score.figures()[key] for key in ("false_alarms_%", "detection_%")], abs=1e-3
    )


def test_another_tools_depth_and_numbering_do_not_matter_and_the_plot_is_svg(reels, tmp_path, shot):
    theirs = saved(tmp_path / "theirs", coded(shot.clean).astype(np.uint16) * 257, "out{}.TIF", first=0)
    said = wetgate_says("evaluate", reels["damaged"], theirs, "--clean", reels["clean"], "--roc", tmp_path / "roc.svg")
    assert said == wetgate_says("evaluate", reels["damaged"], reels["clean"], "--clean", reels["clean"])
    assert "SSIM on the damage" in said
    assert ElementTree.parse(tmp_path / "roc.svg").find("{*}polyline").get("points")


def test_only_the_frames_that_have_a_clean_version_are_measured(reels, tmp_path, shot):
    clean, mask = (
        saved(tmp_path / name, each[1:2], first=2) for name, each in (("c", shot.clean), ("m", shot.opacity))
    )
    got = figures(reels["damaged"], reels["clean"], "--clean", clean, "--mask", mask)
    assert (got["frames"], got["corrections_per_frame"], got["ssim"]) == (1, 0, 1)


def test_what_cannot_be_compared_is_refused(reels, tmp_path, shot):
    pair, small = (reels["damaged"], reels["clean"]), saved(tmp_path / "small", shot.clean[:, ::2, ::2])
    assert "give --clean, --mask or --infrared" in refusal("evaluate", *pair)
    assert "96x72, but the damaged reel is 192x144" in refusal("evaluate", *pair, "--clean", small)
    assert "roc.svg" in refusal("evaluate", *pair, "--clean", reels["clean"], "--roc", tmp_path / "roc.png")
    silver = saved(tmp_path / "silver", shot.infrared(ghost=0.95))
    assert "silver" in refusal("reference", reels["damaged"], tmp_path / "truth", "--infrared", silver)
    assert not (tmp_path / "truth").exists()


def test_the_fit_recovers_a_quadratic_among_failed_estimates():
    rng = np.random.default_rng(0)
    stopped = rng.uniform(0, 0.8, 4000)
    opacities = np.where(rng.random(4000) < 0.1, rng.random(4000), 0.6 * stopped**2 + 0.7 * stopped)
    assert fit_opacity(stopped, opacities) == pytest.approx((0.6, 0.7, 0), abs=0.05)


def test_inverting_the_fitted_infrared_gives_a_near_clean_reference(tmp_path, shot):
    shot = shot.under(line(3, 150), 1.0)
    source, scan = saved(tmp_path / "in", shot.damaged), saved(tmp_path / "ir", shot.infrared(depth=0.6, blur=0.3))
    wetgate_says("reference", source, tmp_path / "truth", "--infrared", scan)
    assert shot.error_left(loaded(tmp_path / "truth" / "reference") / 65535) < 0.03
    opacity = loaded(tmp_path / "truth" / "opacity")[..., 0] / 65535
    assert np.abs(opacity - shot.opacity)[shot.opacity > 0.1].mean() < 0.05


def test_simulate_lays_mattes_over_clean_film_and_scans_them(reels, tmp_path, shot):
    out, mattes = tmp_path / "made", saved(tmp_path / "two", shot.opacity[:2])
    wetgate_says(
        "simulate", out, "--over", reels["clean"], "--mattes", mattes, "--dirt", 0, "--scratches", 0, "--infrared"
    )
    laid = loaded(mattes)[[0, 1, 0]]
    assert np.array_equal(loaded(out / "opacity"), laid)
    assert np.abs(loaded(out / "damaged") - loaded(reels["clean"]) * (1 - laid / 255)).max() <= 0.51
    scan = loaded(out / "infrared")
    assert scan.shape == (3, HEIGHT, WIDTH, 1) and scan[laid > 128].mean() < 0.9 * scan[laid == 0].mean()
