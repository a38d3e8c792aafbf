"""The report and the exports say what OUT holds."""

import csv
import json
import re
from datetime import date

import av
import cv2
import numpy as np
import pytest
from reels import FIRST, contents, dirty_clip, read_dpx_reel, refusal, wetgate_says, write_dpx_reel
from reviewed import BOTH, DIRT, apply, restored, scratched, speck_row

import wetgate
from wetgate.record.decisions import Act
from wetgate.review.session import ReviewSession
from wetgate.settings import Span


@pytest.fixture(scope="module")
def reviewed(tmp_path_factory):
    _, session = restored(tmp_path_factory.mktemp("report"), scratched(dirty_clip(7)), **BOTH, keep_out="0,90,9,6")
    session.decide(Act.REJECT, speck_row(session, 3))
    session.mark(Act.BRUSH, Span(FIRST + 2, FIRST + 2), [(30, 50)], 4)
    for number in (FIRST + 2, FIRST + 3):
        session.sign_off(number)
    apply(session)
    return session


def test_report_is_one_file_with_the_settings_the_version_and_pictures(reviewed):
    wetgate_says("report", reviewed.record.out)
    page = reviewed.record.out.with_name("clean.report.html").read_text()
    assert all(each in page for each in (wetgate.__version__, "orientation", "0,90,9,6", "<th>Rejected</th><td>1<"))
    assert {link[:22] for link in re.findall(r'(?:src|href)="([^"]*)', page)} == {"data:image/png;base64,"}
    assert page.count(": scratch, ") == 1 and str(reviewed.record.out.parent) not in page


def test_tables_agree_and_name_each_decision(reviewed, tmp_path):
    wetgate_says("report", reviewed.record.out, "--csv", tmp_path / "r.csv", "--json", tmp_path / "r.json")
    rows, listed = (
        csv.DictReader((tmp_path / "r.csv").read_text().splitlines()),
        json.loads((tmp_path / "r.json").read_text()),
    )
    assert list(rows) == [{key: "" if value is None else str(value) for key, value in each.items()} for each in listed]
    decided = [
        (each["frame"], each["decision"], each["state"])
        for each in listed
        if each["decision"] in ("rejected", "by hand")
    ]
    assert decided == [(FIRST + 2, "by hand", "repaired"), (FIRST + 3, "rejected", "left alone")]


def test_output_laid_over_the_source_through_the_mattes_is_the_output(reviewed, tmp_path):
    wetgate.report(reviewed.record.out, mattes=tmp_path / "mattes")
    mattes = np.stack([cv2.imread(str(tmp_path / "mattes" / f"matte.{FIRST + index:07}.png")) for index in range(7)])
    source, result = read_dpx_reel(reviewed.source_cache.source), read_dpx_reel(reviewed.record.out)
    assert (np.where(mattes, result, source) == result).all() and 0 < mattes.mean() < 50


def test_signed_off_frames_are_ground_truth_for_evaluate(reviewed, tmp_path):
    scan, truth = reviewed.source_cache.source, tmp_path / "truth"
    wetgate_says("report", reviewed.record.out, "--truth", truth)
    signed = {name: data for name, data in contents(reviewed.record.out).items() if name[-5] in "23"}
    assert contents(truth / "reference") == signed
    wetgate.restore(scan, tmp_path / "other", frames=(FIRST + 2, FIRST + 3), **DIRT)
    said = wetgate_says(
        "evaluate", scan, tmp_path / "other", "--clean", truth / "reference", "--mask", truth / "masks", "--json"
    )
    assert json.loads(said)["frames"] == 2


def test_truth_of_a_video_is_stills(reel, tmp_path):
    wetgate.restore(reel, tmp_path / "clean.mkv", **DIRT)
    assert "signed off" in refusal("report", tmp_path / "clean.mkv", "--truth", tmp_path / "truth")
    ReviewSession(tmp_path / "clean.mkv").sign_off(FIRST)
    wetgate.report(tmp_path / "clean.mkv", truth=tmp_path / "truth")
    picture = cv2.imread(str(tmp_path / "truth/reference/reel.0086400.png"), cv2.IMREAD_UNCHANGED)[..., ::-1]
    assert np.abs(picture / 65535 - read_dpx_reel(reel)[0])[40:].max() < 0.002


def test_file_name_is_no_formula_in_the_csv(tmp_path):
    wetgate.restore(
        write_dpx_reel(tmp_path / "scan", dirty_clip(3), name='=SUM(1,"2").{}.dpx'), tmp_path / "out", **DIRT
    )
    (path,) = wetgate.report(tmp_path / "out", csv=tmp_path / "r.csv")
    assert next(csv.DictReader(path.read_text().splitlines()))["file"] == '\'=SUM(1,"2").86400.dpx'


def test_report_waits_for_decisions_to_be_applied(tmp_path):
    _, session = restored(tmp_path, out="reel one")
    session.decide(Act.REJECT, speck_row(session, 3))
    assert f"`wetgate review '{session.record.out}' --apply`" in refusal("report", session.record.out)


def test_no_export_replaces_the_source_the_output_or_a_users_file(reviewed, tmp_path):
    out, scan, notes = reviewed.record.out, reviewed.source_cache.source, tmp_path / "notes"
    notes.write_text("mine")
    before = contents(scan), contents(out)
    assert "exists already" in refusal("report", out, "--csv", tmp_path / "new.csv", "--json", notes)
    assert "new or empty" in refusal("report", out, "--mattes", tmp_path, "--overwrite")
    for folder in (scan, out):
        refusal("report", out, "-o", folder / "reel.0086400.dpx", "--overwrite")
    assert (contents(scan), contents(out), contents(tmp_path)) == (*before, {"notes": b"mine"})


def test_no_export_replaces_a_frame_of_a_source_that_was_given_as_a_pattern(reel, tmp_path):
    before = contents(reel)
    wetgate.restore(reel / "reel.%07d.dpx", tmp_path / "clean", **DIRT)
    command = "report", tmp_path / "clean", "--csv", reel / "reel.0086400.dpx", "--overwrite"
    assert "part of the source" in refusal(*command)
    assert contents(reel) == before


def test_naming_the_record_in_place_of_its_output_is_explained(reviewed):
    assert refusal("report", reviewed.record.path).endswith(f"name its output, {reviewed.record.out}")


def test_report_adds_up_and_says_who_when_and_at_what_time_code(reviewed, tmp_path):
    wetgate_says("report", reviewed.record.out, "-o", tmp_path / "r.html", "--operator", "A & B", "--notes", "<wet>")
    page = (tmp_path / "r.html").read_text()
    lines = {name: int(count) for name, count in re.findall(r"<th>([^<]+)</th><td>(\d+)</td><td>", page)}
    repairs = json.loads(wetgate.report(reviewed.record.out, json=tmp_path / "r.json")[0].read_text())
    made = sum(each["state"] == "repaired" for each in repairs)
    assert made == lines["Repaired"] == sum(map(lines.get, ("Accepted", "Promoted", "Not reviewed", "By hand")))
    assert made == sum(map(int, re.findall(r"<b>(\d+)</b><span>\w+ repairs", page)))
    assert made == sum(map(int, re.findall(r'<td class="number">(\d+)', page)))
    assert lines["Found and left"] == len(repairs) - made
    told = f"{date.today()}, by A &amp; B", "&lt;wet&gt;", "01:00:00:00 to 01:00:00:06", "matched the record"
    assert all(each in page for each in told)
    assert "print it from a browser" in refusal("report", reviewed.record.out, "-o", tmp_path / "r.PDF")


def test_report_does_not_vouch_for_frames_that_were_retouched_or_lost(tmp_path):
    _, session = restored(tmp_path)
    first, second, *_ = sorted(session.record.out.iterdir())
    first.write_bytes(second.read_bytes())
    second.unlink()
    page = wetgate.report(session.record.out)[0].read_text()
    assert f"wrote them: {first.name}." in page and f"date: {second.name}." in page and "Every sample" not in page


def test_split_screen_has_the_source_on_the_left_and_the_output_on_the_right(reviewed, tmp_path):
    wetgate_says("report", reviewed.record.out, "--video", tmp_path / "client.mp4")
    with av.open(tmp_path / "client.mp4") as video:
        shown = np.stack([each.to_ndarray(format="rgb24") for each in video.decode(video=0)]) / 255
    both = np.concatenate([read_dpx_reel(each) for each in (reviewed.source_cache.source, reviewed.record.out)], 2)
    assert np.abs(shown - both)[:, 20:].mean(3).max() < 0.1
    assert ".mp4 or a .mov" in refusal("report", reviewed.record.out, "--video", tmp_path / "client.gif")
