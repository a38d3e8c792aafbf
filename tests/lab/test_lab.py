"""The simulator, the demo and training, through the command line."""

import subprocess
import sys

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reels import refusal
from typer.testing import CliRunner

import wetgate
from wetgate.cli import app
from wetgate.lab.simulation.film import Look
from wetgate.lab.simulation.simulator import scanned, simulate
from wetgate.models import networks


def run(*words):
    return CliRunner().invoke(app, [str(word) for word in words])


def frames(folder):
    return np.stack([cv2.imread(str(file)) for file in sorted(folder.iterdir())]).astype(float)


@settings(max_examples=25)
@given(st.integers(0, 2**16), st.integers(32, 120), st.integers(32, 120))
def test_the_opacity_marks_the_damage_in_any_simulated_shot(seed, height, width):
    rng = np.random.default_rng(seed)
    take = simulate(rng, count=3, shape=(height, width), dirt=4, scratches=0, look=Look.any(rng))
    assert np.array_equal(take.clean[take.opacity == 0], take.damaged[take.opacity == 0])
    assert (np.abs(take.damaged.astype(int) - take.clean).max(3) <= 255 * take.opacity + 1).all()
    assert scanned(rng, take).damaged.shape == take.damaged.shape


def test_a_seed_gives_the_same_film_and_a_clean_reel_can_be_damaged(tmp_path):
    for name in "ab":
        assert run("simulate", tmp_path / name, "--count", 3, "--size", "96x64", "--seed", 7).exit_code == 0
    assert np.array_equal(frames(tmp_path / "a/damaged"), frames(tmp_path / "b/damaged"))
    assert run("simulate", tmp_path / "c", "--over", tmp_path / "a/clean").exit_code == 0
    assert np.array_equal(frames(tmp_path / "c/clean"), frames(tmp_path / "a/clean"))
    assert not np.array_equal(frames(tmp_path / "c/damaged"), frames(tmp_path / "c/clean"))


@pytest.mark.parametrize("command", ["demo", "simulate"])
def test_a_folder_with_other_work_is_refused(tmp_path, command):
    (tmp_path / "mine.txt").write_text("keep")
    assert "already holds something" in refusal(command, tmp_path)
    assert [file.name for file in tmp_path.iterdir()] == ["mine.txt"]


@pytest.mark.parametrize("size", ["9x9", "64x31", "4097x64", "64", "wide"])
def test_a_bad_size_is_refused(tmp_path, size):
    assert "--size must be like 720x540" in refusal("simulate", tmp_path, "--size", size, "--count", 1)
    assert not any(tmp_path.iterdir())


def test_the_demo_takes_out_most_of_its_damage(tmp_path):
    assert run("demo", tmp_path).exit_code == 0
    clean, damaged, restored = (frames(tmp_path / name) for name in ("clean", "damaged", "restored"))
    assert np.square(restored - clean).sum() < 0.15 * np.square(damaged - clean).sum()
    assert cv2.imread(str(tmp_path / "before-mask-after.png")).shape[1] == 3 * clean.shape[2]
    assert (tmp_path / "before-mask-after.mp4").stat().st_size > 10_000


def test_training_writes_networks_that_the_product_can_run(tmp_path, monkeypatch):
    pytest.importorskip("torch", reason="training needs the train extra")
    names = ("dirt-matte", "dirt-verdict", "dirt-fill", "scratch", "large", "gate")
    result = run("train", tmp_path, "--effort", 0.0003, *(f"--only={name}" for name in names))
    assert result.exit_code == 0, result.exception
    assert sorted(file.stem for file in tmp_path.iterdir()) == sorted(names)
    trained, used, shipped = (
        {name: networks.load(tmp_path / f"{name}.onnx") for name in names},
        set(),
        networks._shipped,
    )
    monkeypatch.setattr(networks, "_shipped", lambda name, at: used.add(name) or trained.get(name) or shipped(name, at))
    film = simulate(np.random.default_rng(0), count=5, shape=(120, 160), dirt=9, scratches=2, large=1).damaged
    assert (wetgate.restore(film, mask=np.eye(120, 160, dtype=bool)) != film).any()
    assert used >= set(names)


def test_the_shipped_networks_are_under_three_megabytes():
    assert 0 < sum(file.stat().st_size for file in networks.FOLDER.iterdir() if file.is_file()) < 3e6


def test_a_command_that_succeeds_leaves_nothing_on_standard_error(tmp_path):
    run("simulate", tmp_path, "--count", 3, "--size", "96x64")
    command = [sys.executable, "-m", "wetgate", "restore", tmp_path / "damaged", tmp_path / "out"]
    assert subprocess.run(command, capture_output=True, check=True).stderr == b""
