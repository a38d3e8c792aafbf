import json
import os
import sqlite3
from contextlib import closing
from dataclasses import asdict, replace

import cv2
import numpy as np
import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st
from reels import FIRST, contents, dirty_clip, quantised, refusal, wetgate_says, write_dpx_reel

import wetgate
from wetgate.image.box import Box
from wetgate.image.features import Features
from wetgate.image.repair import Repair, State
from wetgate.kinds import Kind
from wetgate.media.stills import pages
from wetgate.models.networks import models_hash
from wetgate.options.checks import settings_from
from wetgate.record.folder import Record
from wetgate.record.packing import pack, unpack
from wetgate.record.shard import Entry, Row, Shard, write_shard
from wetgate.settings import Span


@given(st.sampled_from(["uint8", "uint16", "float16", "float32"]), st.sampled_from([1, 3]), st.integers(0, 999))
def test_a_repair_comes_back_from_a_shard_bit_for_bit(tmp_path, kind, channels, seed):
    rng = np.random.default_rng(seed)
    rows, columns = np.divmod(np.unique(rng.integers(0, 2**28, rng.integers(1, 50), np.int32)), 2**14)
    size = 2 * len(rows) * channels * np.dtype(kind).itemsize
    old, new = np.frombuffer(rng.bytes(size), kind).reshape(2, -1, channels)
    matte = rng.integers(0, 256, len(rows), np.uint8)
    repair = Repair(7, Kind.SCRATCH, rows, columns, matte, old, new, 0.75, features={"it's; wide": 2.5}, follows=(6, 0))
    repairs = [repair, replace(repair, kind=Kind.DIRT, state=State.NEAR_MISS, features={}, follows=None)]
    entry = Entry(7, os.fsdecode(b"caf\xe9 '7'.dpx"), b"source", b"written", None, True, False)
    (tmp_path / "shard").unlink(missing_ok=True)
    write_shard(tmp_path / "shard", b"context", [entry], [Row.of(*each) for each in enumerate(repairs)])
    shard = Shard(tmp_path / "shard", Span(7, 7))

    def plain(repair):
        return {key: (v.dtype, v.shape, v.tobytes()) if hasattr(v, "dtype") else v for key, v in asdict(repair).items()}

    assert list(map(plain, shard.repairs(7))) == list(map(plain, repairs))
    assert (shard.entries(), shard.context()) == ([entry], b"context")


def test_a_shard_that_cannot_be_written_is_an_error_of_the_disk(tmp_path):
    with pytest.raises(OSError, match="could not be written"):
        write_shard(tmp_path / "gone" / "shard", b"context", [], [])


def test_features_read_as_a_mapping_and_refuse_bytes_that_do_not_fit():
    features = Features.of({"area": 9, "peak": 0.5}).after({"motion": 2, "area": 1})
    assert list(features.items()) == [("motion", 2), ("area", 9), ("peak", 0.5)]
    assert features.get("other") is None
    with pytest.raises(ValueError, match="do not fit"):
        Features(features.names, features.packed[:-4])


def test_samples_are_still_packed_and_read_as_format_1_has_them():
    """If this fails, records in archives no longer open."""
    packed = bytes.fromhex(
        "28b52ffd24221101000201000000000000ff070206fcf9f7fafefffb00feff0007070e070703030b0c07076c36598b"
    )
    rows, columns, matte, old, new = unpack(packed, Box(10, 20, 12, 23), 2, np.dtype(np.uint16))
    assert (rows.tolist(), columns.tolist(), matte.tolist()) == ([10, 11], [22, 20], [255, 7])
    assert (old.tolist(), new.tolist()) == ([[1, 1023, 3], [900, 5, 6]], [[512, 0, 3], [899, 6, 6]])
    again = pack(Repair(7, Kind.DIRT, rows, columns, matte, old, new, 1.0))
    assert zstandard.decompress(again) == zstandard.decompress(packed)


def test_the_record_holds_the_settings_the_version_and_the_models_hash(tmp_path, reel):
    mask = np.eye(96, 128)
    options = {
        "strength": 2,
        "cuts": [5],
        "keep_out": ["1,2,3,4@5-6", mask],
        "range": [{"frames": "1-2", "only": "dirt"}],
    }
    wetgate.restore(reel, tmp_path / "out", frames=(FIRST, FIRST), **options)
    job = Record(tmp_path / "out").job()
    assert (job.settings, job.version, job.models) == (settings_from(**options), wetgate.__version__, models_hash())
    assert np.array_equal(job.settings.keep_out[1].mask, mask)
    assert wetgate.restore(reel, tmp_path / "out", frames=(FIRST, FIRST), **options).resumed == 1


def test_other_settings_are_refused_until_overwrite_which_spares_the_users_files(tmp_path, reel):
    out = tmp_path / "out"
    wetgate.restore(reel, out)
    (out / "notes.txt").write_text("Reel 2 looks good")
    before = contents(out)
    assert "different strength" in refusal("restore", reel, out, "--strength", "0")
    assert contents(out) == before
    wetgate_says("restore", reel, out, "--strength", "0", "--overwrite")
    assert contents(out) == contents(reel) | {"notes.txt": b"Reel 2 looks good"}


def test_overwriting_a_range_loses_no_frame_outside_it(tmp_path, reel):
    out, words = tmp_path / "out", ("--overwrite", "--frames", f"{FIRST + 2}-{FIRST + 3}")
    wetgate.restore(reel, out)
    before = contents(out)
    wetgate_says("restore", reel, out, *words)
    assert contents(out) == before
    wetgate_says("restore", reel, out, *words, "--strength", "0")
    wetgate_says("restore", reel, out, *words)
    assert contents(out) == before


def test_a_frame_retouched_by_hand_is_never_replaced(tmp_path, reel):
    wetgate.restore(reel, tmp_path / "out")
    retouched = max((tmp_path / "out").iterdir())
    retouched.write_bytes(retouched.read_bytes()[:-4] + bytes(4))
    before = contents(tmp_path / "out")
    wetgate_says("restore", reel, tmp_path / "out")
    assert f"{retouched.name} was edited" in refusal("restore", reel, tmp_path / "out", "--overwrite")
    assert contents(tmp_path / "out") == before


def test_a_users_file_with_the_name_of_a_frame_to_come_is_not_replaced(tmp_path, reel):
    wetgate.restore(reel, tmp_path / "out", frames=(FIRST, FIRST))
    (tmp_path / "out" / max(reel.iterdir()).name).write_text("mine")
    assert "did not write" in refusal("restore", reel, tmp_path / "out", "--overwrite")


def test_a_changed_source_is_noticed_and_a_copied_one_is_not_taken_for_it(tmp_path, reel):
    wetgate.restore(reel, tmp_path / "out")
    before = contents(tmp_path / "out")
    wetgate.restore(write_dpx_reel(tmp_path / "copy", dirty_clip(6)), tmp_path / "out")
    write_dpx_reel(tmp_path / "copy", dirty_clip(1, seed=1), [FIRST + 3])
    assert f"frame {FIRST + 3} of the source is not" in refusal("restore", tmp_path / "copy", tmp_path / "out")
    assert contents(tmp_path / "out") == before


def test_a_frame_rescanned_later_is_taken_in_as_if_it_had_always_been_there(tmp_path, reel):
    wetgate.restore(reel, tmp_path / "whole")
    path = sorted(reel.iterdir())[2]
    good = path.read_bytes()
    path.write_bytes(good[:5000])
    assert wetgate.restore(reel, tmp_path / "out").unreadable
    path.write_bytes(good)
    assert not wetgate.restore(reel, tmp_path / "out").unreadable
    assert contents(tmp_path / "out") == contents(tmp_path / "whole")


def test_frames_lost_from_the_output_are_written_again_from_the_record(tmp_path, reel):
    wetgate.restore(reel, tmp_path / "out")
    before, (_, removed, emptied, *_) = contents(tmp_path / "out"), sorted((tmp_path / "out").iterdir())
    removed.unlink()
    emptied.write_bytes(b"")
    assert wetgate.restore(reel, tmp_path / "out").resumed == 6
    assert contents(tmp_path / "out") == before


def test_frames_that_a_later_version_encodes_in_other_bytes_are_not_taken_for_edited(tmp_path, monkeypatch):
    (tmp_path / "scan").mkdir()
    for number, frame in enumerate(quantised(dirty_clip(5), 8)):
        cv2.imwrite(str(tmp_path / "scan" / f"{number}.png"), frame)
    with monkeypatch.context() as earlier:
        earlier.setattr(pages, "_PNG_FILTER_UP", 0)
        assert wetgate.restore(tmp_path / "scan", tmp_path / "out", detect_only=True).dirt
    assert wetgate.apply(tmp_path / "out") == 5
    assert wetgate.undo(tmp_path / "out", tmp_path / "back").inexact == {}


@pytest.mark.parametrize("harm", ["newer", "cut short", "pixels", "name"])
def test_a_record_that_cannot_be_trusted_is_refused(tmp_path, reel, harm):
    record = Record(tmp_path / "out")
    wetgate.restore(reel, record.out)
    (shard,) = record.shards()
    if harm == "newer":
        (record.path / "job.json").write_text(json.dumps({"format": 99, "version": "9.0"}))
    elif harm == "cut short":
        shard.path.write_bytes(shard.path.read_bytes()[:1500])
    else:
        change = "repairs SET pixels = 1000 * pixels" if harm == "pixels" else "frames SET name = CAST('../a' AS BLOB)"
        with closing(sqlite3.connect(shard.path)) as database, database:
            assert database.execute(f"UPDATE {change}").rowcount
    assert ("newer wetgate" if harm == "newer" else "is damaged") in refusal("undo", record.out, tmp_path / "back")
