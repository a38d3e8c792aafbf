"""What each release stored still opens whole. `released/make.py` made the archives, with the release's own code."""

import json
import tarfile
from pathlib import Path

import pytest
from reels import FIRST, contents, refusal, wetgate_says

import wetgate
from wetgate.kinds import Kind
from wetgate.models.networks import models_hash
from wetgate.record.decisions import Act
from wetgate.record.manifest import manifest_of
from wetgate.review import views
from wetgate.review.display import Grade
from wetgate.review.queue import Filter
from wetgate.review.session import ReviewSession
from wetgate.teaching.model import UNTAUGHT, model_from

ARCHIVES = sorted((Path(__file__).parents[1] / "released").glob("*.tar.xz"))
SETTINGS = {"keep_out": [f"0,0,8,8@{FIRST}"], "range": [{"frames": FIRST - 3, "strength": 0}]}


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.name.removesuffix(".tar.xz"), autouse=True)
def stored(request, tmp_path, monkeypatch):
    """Works in a folder with `clean`, its record, `model.json`, and the `scan` that undoing gives."""
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    assert_undoes_to_the_scan("scan")
    job = Path("clean.wetgate/job.json")
    job.write_text(json.dumps(json.loads(job.read_text()) | {"models": "those of the release"}))
    Path("model.json").write_text(Path("model.json").read_text().replace(models_hash(), "those of the release"))


def assert_undoes_to_the_scan(folder):
    assert not wetgate.undo("clean", folder).inexact
    assert manifest_of(sorted(Path(folder).iterdir())) == Path("scan.md5").read_bytes()


def session():
    return ReviewSession(Path("clean"), Path("scan"))


def test_review_shows_every_kind_of_decision_and_has_nothing_to_apply():
    opened = session()
    decision_state = opened.decision_state()
    later = {Act.SPLIT, Act.JOIN, Act.GATE, Act.REBUILD, Act.REVEAL} if opened.record.job().format_1 else set()
    assert {each.act for each in opened.record.decisions.standing()} == set(Act) - later
    rows, total = opened.queue.page(decision_state, Filter(show="all"), 0, 500)
    assert len(views.cards(opened, rows, decision_state)) == total > 20
    shown = views.frame(opened, FIRST, Grade(), 1)
    assert shown["signed_off"] and sum("mark" in each for each in shown["repairs"]) == 3
    assert opened.taught and opened.unapplied() == wetgate.apply("clean", source="scan") == 0


def test_report_and_exports_say_what_the_release_said():
    wetgate.report("clean", "report.html", csv="now.csv", mattes="mattes", source="scan")
    assert Path("now.csv").read_bytes() == Path("repairs.csv").read_bytes()
    assert json.loads(Path("clean.wetgate/job.json").read_text())["version"] in Path("report.html").read_text()
    assert len(contents(Path("mattes"))) == len(contents(Path("clean")))


def test_signed_off_frame_is_exported_as_it_was_seen_and_not_made_anew(monkeypatch):
    monkeypatch.delattr("wetgate.review.session.revised")
    wetgate.report("clean", truth="truth", source="scan")
    ((name, frame),) = contents(Path("truth/reference")).items()
    assert frame == Path("clean", name).read_bytes()


def test_a_new_decision_rewrites_its_frame_alone_and_undo_stays_exact():
    before, redone = contents(Path("clean")), session().record.decisions.redo()
    assert wetgate.apply("clean", source="scan") == 1
    changed = [name for name, frame in contents(Path("clean")).items() if frame != before[name]]
    assert changed == [f"reel.{redone.frames.first:07}.dpx"]
    assert manifest_of(sorted(Path("clean").iterdir())) == Path("clean.wetgate/manifest.md5").read_bytes()
    assert_undoes_to_the_scan("back")


def test_lost_frames_are_written_again_as_the_release_made_them():
    before = contents(Path("clean"))
    for frame in Path("clean").iterdir():
        frame.unlink()
    wetgate.apply("clean", source="scan")
    assert contents(Path("clean")) == before


def test_work_of_other_networks_is_not_resumed_and_its_decisions_are_not_lost_unasked():
    before = contents(Path("clean"))
    with pytest.raises(wetgate.BadInput, match="--overwrite"):
        wetgate.restore("scan", "clean", **SETTINGS)
    assert "--discard-decisions" in refusal("restore", "scan", "clean", "--overwrite")
    assert contents(Path("clean")) == before and session().decision_state().signed_off == {FIRST}


def test_its_decisions_teach_the_model_that_they_taught_then():
    wetgate_says("teach", "clean", "-o", "again.json")
    then, now = (model_from(Path(name).read_text())[Kind.DIRT] for name in ("model.json", "again.json"))
    assert then.weights.any() and now.names == then.names
    assert now.weights == pytest.approx(then.weights, abs=0.05)
    assert now.networks == ("those of the release",)


def test_its_model_is_used_with_a_warning_and_one_taught_on_these_networks_without(caplog):
    wetgate.restore("scan", "taught", model="model.json", only="dirt")
    assert "another version of wetgate" in caplog.text
    index = ReviewSession(Path("taught")).index
    assert abs(index.confidence[index.heads] - index.feature(UNTAUGHT, index.heads)).max() > 0.01

    caplog.clear()
    model = json.loads(Path("model.json").read_text())
    model["classifiers"]["dirt"]["networks"] = [models_hash()]
    Path("current.json").write_text(json.dumps(model))
    wetgate.restore("scan", "current", model="current.json", only="dirt")
    assert not caplog.text
