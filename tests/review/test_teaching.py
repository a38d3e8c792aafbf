"""Teaching corrects a detector that is wrong, and leaves alone one that is right."""

import json
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reels import contents, refusal, wetgate_says
from reviewed import DIRT, restored, snowy

import wetgate
from wetgate.dirt import licsar
from wetgate.record.decisions import Act
from wetgate.repair import Kind, State
from wetgate.review.teaching import Examples, learn
from wetgate.taught import chance, model_from, squashed

SROD = ("--dirt-detector", "srod", "--only", "dirt")
FORMAT_1 = {
    "what": "wetgate taught model",
    "format": 1,
    "classifiers": {
        "dirt": {
            "detector": "srod",
            "names": ["bright", "a feature that is no longer computed"],
            "mean": [0.44, 0],
            "deviation": [0.44, 1],
            "centres": [[1, 0]],
            "weights": [0.5, -1, -4, 9, -1],
        }
    },
}


@pytest.fixture(scope="module")
def reviewed(tmp_path_factory):
    """The operator has said that every bright thing is snow."""
    _, desk = restored(tmp_path_factory.mktemp("snow"), snowy(10))
    bright = desk.index.feature("bright", desk.index.heads) > 0.5
    desk.decide(Act.REJECT, desk.index.heads[bright])
    desk.decide(Act.ACCEPT, desk.index.heads[~bright])
    return desk


def repaired(clip, **options):
    """How many dark specks, and how many bright."""
    repairs = (repair for each in wetgate.restore_frames(clip, **DIRT, **options) for repair in each.repairs)
    return np.bincount([int(each.features["bright"]) for each in repairs if each.state is State.APPLIED], minlength=2)


def test_model_spares_the_snow_on_the_next_reel_and_still_removes_its_dirt(reviewed, tmp_path):
    assert "cross-validated" in wetgate_says("teach", reviewed.record.out, "-o", tmp_path / "snow.json")
    assert set(licsar.FEATURES) < set(model_from((tmp_path / "snow.json").read_text())[Kind.DIRT].names)
    (dirt, snow), (taught_dirt, taught_snow) = (
        repaired(snowy(6, seed=5), model=each) for each in (None, tmp_path / "snow.json")
    )
    assert snow > 10 and taught_snow <= snow / 4 and taught_dirt >= 0.9 * dirt > 0


def test_record_holds_the_model_and_notices_another(reviewed, tmp_path):
    scan, model = reviewed.footage.source, tmp_path / "model.json"
    model.write_text(json.dumps(FORMAT_1))
    wetgate_says("restore", scan, tmp_path / "clean", *SROD, "--model", model, "--frames", "86400-86401")
    assert "different model" in refusal("restore", scan, tmp_path / "clean", *SROD)
    assert "taught on the dirt detector 'srod'" in refusal("restore", scan, tmp_path / "other", "--model", model)


def test_model_of_format_1_gives_the_same_confidence_as_ever():
    classifier = model_from(json.dumps(FORMAT_1))[Kind.DIRT]
    confidence = classifier(squashed(np.array([[0, np.nan], [1, np.nan]])), np.array([0.7, 0.9]))
    assert confidence == pytest.approx(chance(np.array([4.5 - np.exp(-2), -4.5])), abs=1e-3)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (b"", "not a model"),
        (b"\x80\x04\x95 a pickle", "not a model"),
        (b"[" * 100_000, "not a model"),
        (json.dumps(FORMAT_1).replace("-4, ", "").encode(), "not a model"),
        (json.dumps(FORMAT_1).replace("-4", "NaN").encode(), "not a model"),
        (json.dumps(FORMAT_1 | {"format": 2}).encode(), "newer wetgate"),
    ],
    ids=["empty", "pickle", "nested", "short", "nan", "newer"],
)
def test_file_that_is_no_model_is_refused(reel, tmp_path, text, complaint):
    (tmp_path / "model").write_bytes(text)
    assert complaint in refusal("restore", reel, tmp_path / "clean", *SROD, "--model", tmp_path / "model")


def test_too_few_one_sided_or_unseen_decisions_teach_nothing(tmp_path):
    _, desk = restored(tmp_path, snowy(6))
    command, heads = ("teach", desk.record.out, "-o", tmp_path / "model"), desk.index.heads
    desk.decide(Act.REJECT, heads[::2], seen=False)
    assert "nothing has been" in refusal(*command)
    desk.decide(Act.ACCEPT, heads)
    assert "0 picture) are too few" in refusal(*command)
    assert not (tmp_path / "model").exists()


def test_teaching_replaces_no_file_unasked(reviewed, tmp_path):
    (tmp_path / "notes").write_text("mine")
    assert "exists already" in refusal("teach", reviewed.record.out, "-o", tmp_path / "notes")
    assert contents(tmp_path) == {"notes": b"mine"}


def examples(rng, count, rule):
    """`rule` gives the true log odds, from the detector's and the features."""
    features, odds = rng.normal(size=(count, 12)), rng.normal(1, 3, count)
    damage = rng.random(count) < chance(rule(odds, features))
    return Examples(tuple("abcdefghijkl"), squashed(features), chance(odds), damage, np.arange(count))


def errors(seed, rule):
    """Of the detector and of the model, on examples that neither has seen."""
    rng = np.random.default_rng(seed)
    classifier, _ = learn(Kind.DIRT, "any", examples(rng, 200, rule))
    fresh = examples(rng, 4000, rule)
    return [
        ((each >= 0.5) != fresh.damage).mean()
        for each in (fresh.confidence, classifier(fresh.features, fresh.confidence))
    ]


@settings(max_examples=10)
@given(st.integers(0, 2**32))
def test_detector_that_cannot_be_bettered_is_not_made_worse(seed):
    before, after = errors(seed, lambda odds, features: odds)
    assert after <= before + 0.005


@settings(max_examples=10)
@given(st.integers(0, 2**32), st.integers(0, 11))
def test_feature_that_the_detector_ignores_is_learnt(seed, feature):
    before, after = errors(seed, lambda odds, features: odds + 12 * features[:, feature])
    assert after < before / 2


def test_plain_restore_and_help_load_nothing_of_review(reel, tmp_path):
    script = "import sys, wetgate, wetgate.cli; wetgate.restore(*sys.argv[1:]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, reel, tmp_path / "clean"], text=True).split()
    assert not {"fastapi", "uvicorn", "jinja2", "wetgate.review", "wetgate.taught", "wetgate.lab"} & set(loaded)
