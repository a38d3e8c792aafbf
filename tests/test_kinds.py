"""A new kind of damage is one package and one row, as `docs/architecture.md` says."""

import json
import subprocess
import sys

STAINS = """
import numpy as np
from wetgate.findings.speck import Speck
from wetgate.image.repair import Patch
from wetgate.image.box import Box

def detect(scene):
    return [Speck(Box(2, 3, 6, 7), np.ones((4, 4), bool), bright=False, confidence=0.9)]

def remove(scene, speck):
    return Patch.of(speck.box, speck.matte, np.ones((4, 4, 3), np.float32))
"""
ROW = """
    STAIN = "stain", Traits("stains", 0, 1, "#a0ff00", {"default": Method("stains:detect", "", "")},
                            {"default": Method("stains:remove", "", "")})
"""
WITH_THE_ROW = """
import pathlib, sys, types, wetgate
folder, row = sys.argv[1:]
wetgate.__path__.append(folder)
table = pathlib.Path(wetgate.__file__).with_name("kinds.py").read_text("utf-8")
sys.modules["wetgate.kinds"] = kinds = types.ModuleType("wetgate.kinds")
exec(table.replace("\\n    DIRT = ", row + "    DIRT = "), vars(kinds))

from wetgate.cli import app
from wetgate.record.decisions import Act
from wetgate.review import views
from wetgate.review.session import ReviewSession
from wetgate.review.queue import Filter

def run(*words):
    assert not app(words, standalone_mode=False)

run("restore", "scan", "out", "--stain-remover", "default", "--json")
run("restore", "scan", "alone", "--only", "stains")
session = ReviewSession(pathlib.Path("out"))
rows, total = session.queue.page(session.decision_state(), Filter(kind="stain"), 0, 1)
print(total, views.job(session)["kinds"]["stain"]["colour"], views.timeline(session)["repairs"]["stain"])
session.decide(Act.REJECT, rows)
run("review", "out", "--apply")
run("report", "out")
run("undo", "out", "back")
"""


def test_a_package_and_a_row_give_a_kind_its_stage_options_counts_review_and_report(tmp_path, reel):
    (tmp_path / "stains.py").write_text(STAINS)
    said = subprocess.check_output([sys.executable, "-c", WITH_THE_ROW, tmp_path, ROW], cwd=tmp_path, text=True)
    summary = json.loads(said.splitlines()[0])
    assert summary["stains"] == 6 and summary["dirt"] >= 4
    assert "Made 0 dirt repairs, 0 scratch repairs and 6 stain repairs" in said and f"6 #a0ff00 {[1.0] * 6}" in said
    assert "Wrote 1 frame." in said and "6 of 6 frames" in said
    report = (tmp_path / "out.report.html").read_text()
    assert "<b>5</b><span>stain repairs" in report and report.count(": stain, 16 pixels") == 5
