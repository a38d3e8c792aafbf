import hashlib
import json
import subprocess
import sys
import unicodedata

import numpy as np
import pytest
from reels import (
    FIRST,
    cleaned,
    contents,
    dirty_clip,
    dpx_bytes,
    quantised,
    read_dpx_reel,
    refusal,
    wetgate_says,
    write_dpx_reel,
)
from scenes import visible

import wetgate
from wetgate.kinds import METHODS
from wetgate.record.folder import Record


def repairs_in(out):
    return [each for shard in Record(out).shards() for entry in shard.entries() for each in shard.repairs(entry.number)]


def test_only_recorded_samples_change_and_undo_gives_the_same_bytes(tmp_path):
    scan, out = tmp_path / "scan", tmp_path / "out"
    scan.mkdir()
    samples = quantised(dirty_clip(5), 10)
    for number, frame in enumerate(samples):
        (scan / f"{number}.dpx").write_bytes(dpx_bytes(frame, junk=number + 1))
    source = contents(scan)
    wetgate_says("restore", scan, out)
    for repair in repairs_in(out):
        assert np.array_equal(samples[repair.frame, repair.rows, repair.columns], repair.old)
        samples[repair.frame, repair.rows, repair.columns] = repair.new
    assert cleaned(samples / 1023)
    assert contents(out) == {f"{n}.dpx": dpx_bytes(frame, junk=n + 1) for n, frame in enumerate(samples)}
    wetgate_says("undo", out, tmp_path / "back")
    assert contents(tmp_path / "back") == contents(scan) == source


def test_workers_and_ranges_do_not_change_a_byte(tmp_path):
    scan = write_dpx_reel(tmp_path / "scan", dirty_clip(20))
    whole = wetgate.restore(scan, tmp_path / "whole", workers=1)
    wetgate.restore(scan, tmp_path / "parts", frames=(FIRST + 9, FIRST + 17), workers=3)
    assert len(contents(tmp_path / "parts")) == 9
    rest = wetgate.restore(scan, tmp_path / "parts", workers=2)
    assert contents(tmp_path / "parts") == contents(tmp_path / "whole")
    assert (rest.resumed, rest.dirt, rest.shots) == (9, whole.dirt, 1)


def test_unreadable_frames_are_copied_and_named_and_the_rest_restored(tmp_path):
    clip = dirty_clip(14)
    scan = write_dpx_reel(tmp_path / "scan", clip)
    paths = sorted(scan.iterdir())
    data = paths[0].read_bytes()
    broken = {paths[5]: b"", paths[6]: data[2112:], paths[13]: data[:-100]}
    for path, remains in broken.items():
        path.write_bytes(remains)
    said = wetgate_says("restore", scan, tmp_path / "out", status=3)
    assert all(path.name in said and (tmp_path / "out" / path.name).read_bytes() == broken[path] for path in broken)
    wetgate.restore(write_dpx_reel(tmp_path / "first", clip[:5]), tmp_path / "alone")
    assert cleaned(read_dpx_reel(tmp_path / "alone"))
    assert contents(tmp_path / "alone").items() <= contents(tmp_path / "out").items()
    wetgate_says("undo", tmp_path / "out", tmp_path / "back")
    assert contents(tmp_path / "back") == contents(scan)


def test_a_gap_is_reported_and_nothing_is_borrowed_across_it(tmp_path):
    clip = dirty_clip(8)
    scan = write_dpx_reel(tmp_path / "scan", clip, [1, 2, 3, 4, 9, 10, 11, 12])
    assert "frames 5-8" in wetgate_says("restore", scan, tmp_path / "out")
    assert contents(tmp_path / "out").keys() == contents(scan).keys()
    wetgate.restore(write_dpx_reel(tmp_path / "first", clip[:4], range(1, 5)), tmp_path / "alone")
    assert contents(tmp_path / "alone").items() <= contents(tmp_path / "out").items()


@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        ("{}.DPX", ""),
        ("R2 l'été [b]100%_{}_v3.Dpx", ""),
        ("reel-{:04}.dpx", "reel-%04d.dpx"),
        ("reel.{}.DPX", "reel.#.dpx"),
        (unicodedata.normalize("NFD", "été {}.dpx"), "été ####.dpx"),
        ("a{}.dpx", "a*.dpx"),
    ],
)
def test_sequences_are_found_as_they_are_really_named(tmp_path, name, pattern):
    scan = write_dpx_reel(tmp_path / "my scan?#", dirty_clip(4), range(8, 12), name)
    for stray in (".DS_Store", "sound.wav", "sums.md5", "poster.png", "._" + name.format(9)):
        (scan / stray).write_bytes(b"stray")
    summary = wetgate.restore(scan / pattern, tmp_path / "my out?#%20")
    assert (summary.frames, summary.shots, summary.gaps) == (4, 1, [])
    assert contents(tmp_path / "my out?#%20").keys() == {name.format(number) for number in range(8, 12)}


def test_two_sequences_in_a_folder_are_both_named(tmp_path, reel):
    write_dpx_reel(reel, dirty_clip(2), name="matte.{:07}.dpx")
    line = refusal("restore", reel, tmp_path / "out")
    assert "reel.#.dpx" in line
    assert "matte.#.dpx" in line
    assert wetgate.restore(reel / "matte.#.dpx", tmp_path / "out").frames == 2


BAD = {
    "does not exist": "nowhere out",
    "holds no frames": "empty out",
    "cannot be read as a video or a still": "notes.txt out",
    "not an image": "fake.png out",
    "frames differ": "mixed out",
    "are both frame 1": "twice out",
    "is the source": "scan scan/../scan",
    "holds letter.txt, which wetgate did not write": "scan taken --overwrite",
    "exists, and wetgate did not write it": "scan notes.txt --overwrite",
    "is not a folder": "scan notes.txt/out",
    "name a folder, or a .mkv": "scan out.avi",
    "none of 1-2": "scan out --frames 1-2",
    "rising order": "scan out --frames 9-2",
    "strength must be": "scan out --strength nan",
    "only must be one of": "scan out --only dust",
    "dirt_remover must be one of default": "scan out --dirt-remover magic",
    "lies outside": "scan out --keep-out 500,0,9,9",
    "neither X,Y": "scan out --keep-out 1,2,3",
    "workers must be": "scan out --workers 0",
    "fps must be": "scan out.mkv --fps fast",
    "fps is only for": "scan out --fps 24",
    "No such file": "scan out --settings none.toml",
}


@pytest.mark.parametrize("reason", BAD)
def test_bad_input_gets_one_line_and_nothing_is_written(tmp_path, reel, monkeypatch, reason):
    monkeypatch.chdir(tmp_path)
    for folder in ("empty", "taken"):
        (tmp_path / folder).mkdir()
    for text in ("notes.txt", "fake.png", "taken/letter.txt"):
        (tmp_path / text).write_text("Dear archivist")
    write_dpx_reel(tmp_path / "mixed", [np.zeros((8, 8, 3)), np.zeros((8, 9, 3))])
    write_dpx_reel(tmp_path / "twice", np.zeros((2, 8, 8, 3)), ["1", "01"], "{}.dpx")
    before = sorted(tmp_path.rglob("*")), contents(tmp_path)
    assert reason in refusal("restore", *BAD[reason].split())
    assert (sorted(tmp_path.rglob("*")), contents(tmp_path)) == before


def test_the_manifest_is_as_md5sum_writes_it(tmp_path, reel):
    summary = json.loads(wetgate_says("restore", reel, tmp_path / "out", "--manifest", "--json"))
    lines = [f"{hashlib.md5(data).hexdigest()}  {name}\n" for name, data in sorted(contents(tmp_path / "out").items())]
    assert (tmp_path / summary["manifest"]).read_text() == "".join(lines)


def test_undo_names_frames_that_were_edited_or_removed_since(tmp_path, reel):
    wetgate.restore(reel, tmp_path / "out")
    edited, removed, *others = sorted((tmp_path / "out").iterdir())
    edited.write_bytes(edited.read_bytes()[:-4] + bytes(4))
    removed.unlink()
    said = wetgate_says("undo", tmp_path / "out", tmp_path / "back", status=3)
    assert f"{edited.name} is not as the source had it: it was edited" in said
    assert f"{removed.name} is not as the source had it: it is missing" in said
    assert all((tmp_path / "back" / each.name).read_bytes() == (reel / each.name).read_bytes() for each in others)


def test_undo_needs_a_record_and_writes_over_nothing(tmp_path, reel):
    assert "has no record" in refusal("undo", reel, tmp_path / "back")
    wetgate.restore(reel, tmp_path / "out")
    assert "exists already" in refusal("undo", tmp_path / "out", reel)


def test_methods_lists_every_method():
    said = wetgate_says("methods")
    assert all(method.good_for in said for slot in METHODS.values() for method in slot.values())


def test_help_and_a_dpx_run_import_only_what_they_need(tmp_path, reel):
    script = """if True:
        import sys, wetgate.cli
        assert not {"numpy", "cv2", "numba"} & set(sys.modules)
        wetgate.restore(*sys.argv[1:])
        assert not {"av", "OpenImageIO", "torch"} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", script, reel, tmp_path / "out"], check=True)


def test_the_command_writes_the_same_bytes_as_the_library(tmp_path, reel):
    wetgate.restore(reel, tmp_path / "library")
    said = subprocess.check_output([sys.executable, "-m", "wetgate", "restore", reel, tmp_path / "command", "--json"])
    assert json.loads(said)["frames"] == 6
    assert contents(tmp_path / "command") == contents(tmp_path / "library")


def test_the_process_ends_with_its_commands_status(tmp_path, reel):
    run = subprocess.run([sys.executable, "-m", "wetgate", "undo", reel, tmp_path], capture_output=True, text=True)
    assert run.returncode == 2
    assert "has no record" in run.stderr


def test_frames_numbered_in_twos_are_restored_as_those_numbered_in_ones(tmp_path):
    clip = dirty_clip(11)[[0, 1, 2, 3, 3, *range(4, 11)]]
    ones = wetgate.restore(write_dpx_reel(tmp_path / "ones", clip), tmp_path / "whole")
    scan = write_dpx_reel(tmp_path / "twos", clip, range(1, 25, 2))
    wetgate.restore(scan, tmp_path / "out", frames=(7, 12))
    summary = wetgate.restore(scan, tmp_path / "out")
    assert (summary.shots, summary.repeats, summary.gaps, summary.unsearched) == (1, 1, [], {})
    apart = visible(read_dpx_reel(tmp_path / "out"), read_dpx_reel(tmp_path / "whole"))
    assert summary.dirt == ones.dirt > 6 and apart < 10  # added grain is seeded by the frame's number
    wetgate.restore(scan, tmp_path / "at once")
    assert contents(tmp_path / "at once") == contents(tmp_path / "out")
    assert "12 of 12" in wetgate_says("undo", tmp_path / "out", tmp_path / "back")


def test_the_summary_names_the_frames_on_which_no_dirt_could_be_sought(tmp_path):
    clip = dirty_clip(9)[[0, 1, 2, 3, 4, 5, 5, 5, 5, 5, 6, 7, 8]]
    scan = write_dpx_reel(tmp_path / "scan", clip, [1, 2, *range(11, 22)])
    said = wetgate_says("restore", scan, tmp_path / "out")
    assert "On frames 1-2, no dirt could be sought, as that takes three pictures" in said
    assert "On frames 14-18, no dirt could be sought, as one picture is held" in said
    assert not wetgate.restore(scan, tmp_path / "lines", only="scratches").unsearched
