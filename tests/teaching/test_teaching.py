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
from wetgate.dirt import detector as default
from wetgate.image.features import squashed
from wetgate.image.repair import State
from wetgate.kinds import Kind
from wetgate.models.odds import chance
from wetgate.papers.licsar import detector as licsar
from wetgate.papers.licsar.classifiers import Network, Svm
from wetgate.record.decisions import Act
from wetgate.review.session import MODEL, ReviewSession
from wetgate.teaching.model import model_from, model_text
from wetgate.teaching.training import Examples, learn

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
    return snow_reviewed(tmp_path_factory.mktemp("snow"))


def snow_reviewed(folder, **options):
    """The operator has said that every bright thing is snow."""
    _, session = restored(folder, snowy(10), **DIRT | options)
    bright = session.index.feature("bright", session.index.heads) > 0.5
    session.decide(Act.REJECT, session.index.heads[bright])
    session.decide(Act.PROMOTE, session.index.heads[~bright])
    return session


def repaired(clip, **options):
    """How many dark specks, and how many bright."""
    repairs = (repair for each in wetgate.restore_frames(clip, **DIRT | options) for repair in each.repairs)
    return np.bincount([int(each.features["bright"]) for each in repairs if each.state is State.APPLIED], minlength=2)


def test_model_spares_the_snow_on_the_next_reel_and_still_removes_its_dirt(reviewed, tmp_path):
    assert "cross-validated" in wetgate_says("teach", reviewed.record.out, "-o", tmp_path / "snow.json")
    assert set(licsar.FEATURES) < set(model_from((tmp_path / "snow.json").read_text())[Kind.DIRT].names)
    (dirt, snow), (taught_dirt, taught_snow) = (
        repaired(snowy(6, seed=5), model=each) for each in (None, tmp_path / "snow.json")
    )
    assert snow > 10 and taught_snow <= snow / 4 and taught_dirt >= 0.9 * dirt > 0


@pytest.mark.parametrize(("detector", "own"), [("licsar", Network), ("licsar-svm", Svm)])
def test_licsars_own_classifier_is_retrained_and_takes_the_place_of_the_shipped_one(detector, own, tmp_path):
    session, model = snow_reviewed(tmp_path, dirt_detector=detector), tmp_path / "snow.json"
    wetgate_says("teach", session.record.out, "-o", model)
    text = model.read_text()
    taught = model_from(text)[Kind.DIRT]
    assert isinstance(taught.classify, own) and taught.names == licsar.FEATURES
    assert json.loads(text)["format"] == 2 and model_text(model_from(text)) == text

    (dirt, snow), (taught_dirt, taught_snow) = (
        repaired(snowy(6, seed=5), dirt_detector=detector, model=each) for each in (None, model)
    )
    assert snow > 10 and taught_snow <= snow / 4 and taught_dirt >= 0.9 * dirt > 0

    wetgate.restore(
        session.source_cache.source, tmp_path / "again", **DIRT | {"dirt_detector": detector, "model": model}
    )
    index = ReviewSession(tmp_path / "again").index
    features = np.column_stack([index.feature(name, index.heads) for name in licsar.FEATURES])
    assert index.confidence[index.heads] == pytest.approx(taught.classify(features), abs=1e-4)

    session.teach()
    assert (session.record.path / MODEL).read_text() == text
    assert ((session.queue.confidence >= 0.5) == (session.index.feature("bright", session.index.heads) < 0.5)).all()


@pytest.mark.parametrize("detector", ["licsar", "licsar-svm"])
def test_decisions_that_the_features_cannot_explain_leave_licsars_classifier_alone(detector):
    rng, shipped = np.random.default_rng(0), licsar.trained()[detector == "licsar-svm"]
    features = rng.normal(shipped.mean, shipped.deviation, (100, 8))
    confidence = shipped(features)
    decided = Examples(licsar.FEATURES, squashed(features), confidence, rng.random(100) < confidence, np.arange(100))
    classifier, effect = learn(Kind.DIRT, detector, decided)
    assert "no model did better" in str(effect)
    assert np.array_equal(classifier(decided.features, confidence), confidence)
    assert json.loads(model_text({Kind.DIRT: classifier}))["format"] == 1


@pytest.mark.parametrize("detector", ["sdip", "srod", "licsar", "licsar-svm"])
def test_papers_detector_does_not_run_the_default_one(detector, monkeypatch):
    monkeypatch.delattr(default, "detect")
    assert repaired(snowy(3), dirt_detector=detector).sum() > 0


def test_model_of_format_1_still_has_the_defaults_opinion_but_does_not_pass_it_on(tmp_path, monkeypatch):
    old, new = tmp_path / "old.json", tmp_path / "new.json"
    old.write_text(json.dumps(FORMAT_1).replace("a feature that is no longer computed", "default share"))
    session = snow_reviewed(tmp_path, model=old)
    assert session.index.feature("default share", session.index.heads).max() > 0.2
    wetgate.teach(session.record.out, new)
    assert json.loads(new.read_text())["format"] == 1
    monkeypatch.delattr(default, "detect")
    assert repaired(snowy(3), model=new)[0] > 0


@pytest.mark.parametrize(
    "learnt",
    [
        {"layers": []},
        {"layers": [[[[1, 1]], [0, 0]]]},
        {"layers": [[[[1, 1]], [0, 0]], [[[1]], [0]]]},
        {"layers": [[[[1e308]], [0]]]},
        {"layers": [[[[1]], [0]]], "deviation": [0]},
        {"vectors": [[1, 2]], "coefficients": [1], "intercept": 0},
        {"vectors": [[1]], "coefficients": [1, 2], "intercept": 0},
        {"vectors": [[1]], "coefficients": [1], "intercept": None},
    ],
)
def test_retrained_classifier_whose_numbers_do_not_fit_is_refused(learnt):
    def opened(numbers):
        classifier = {"detector": "licsar", "names": ["gradient"], "mean": [0], "deviation": [1]} | numbers
        return model_from(json.dumps(FORMAT_1 | {"format": 2, "classifiers": {"dirt": classifier}}))[Kind.DIRT]

    assert opened({"layers": [[[[1]], [0]]]}).classify(np.zeros((1, 1))) == 0.5
    with pytest.raises(wetgate.BadInput, match="not a model"):
        opened(learnt)


def test_record_holds_the_model_and_notices_another(reviewed, tmp_path):
    scan, model = reviewed.source_cache.source, tmp_path / "model.json"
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
        (json.dumps(FORMAT_1 | {"format": 3}).encode(), "newer wetgate"),
    ],
    ids=["empty", "pickle", "nested", "short", "nan", "newer"],
)
def test_file_that_is_no_model_is_refused(reel, tmp_path, text, complaint):
    (tmp_path / "model").write_bytes(text)
    assert complaint in refusal("restore", reel, tmp_path / "clean", *SROD, "--model", tmp_path / "model")


def test_too_few_one_sided_or_unseen_decisions_teach_nothing(tmp_path):
    _, session = restored(tmp_path, snowy(6))
    command, heads = ("teach", session.record.out, "-o", tmp_path / "model"), session.index.heads
    session.decide(Act.REJECT, heads[::2], seen=False)
    assert "nothing has been" in refusal(*command)
    session.decide(Act.ACCEPT, heads)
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
    assert not {"fastapi", "uvicorn", "jinja2", "wetgate.review", "wetgate.teaching.model", "wetgate.lab"} & set(loaded)
