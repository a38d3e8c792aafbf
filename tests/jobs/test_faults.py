"""A bad night. `--kills` and `--mutations` set how long it lasts."""

import json
import multiprocessing
import os
import signal
import struct
import sys
import time
from contextlib import suppress

import numpy as np
import pytest
from reels import FIRST, contents, dirty_clip, dpx_bytes, quantised, refusal, some_edit, wetgate_says, write_dpx_reel

import wetgate
from wetgate.cli import app
from wetgate.media.dpx import frame as dpx
from wetgate.media.reel import Unreadable
from wetgate.media.sequence import read_file
from wetgate.record.folder import Record

resource = pytest.importorskip("resource", reason="these tests need signals and resource limits")

MOST_SECONDS = 120
FIELDS = {4: "I", 768: "H", 770: "H", 772: "I", 776: "I", 800: "B", 803: "B", 804: "H", 806: "H", 808: "I", 812: "I"}


def started(work, *arguments):
    process = multiprocessing.get_context("spawn").Process(target=work, args=arguments)
    process.start()
    return process


def under_way(log, scan, out):
    """A run in a process of its own, from the moment that it first writes anything."""
    process = started(command, log, ["restore", scan, out, "--workers", 2])
    while process.is_alive() and not Record(out).path.exists():
        time.sleep(0.002)
    return process


def status_of(process):
    process.join(MOST_SECONDS)
    status = process.exitcode
    process.kill()
    return status


def command(log, words, largest_file=None):
    with log.open("w", buffering=1) as sys.stderr:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        if largest_file:
            resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))
        app(list(map(str, words)))


@pytest.fixture(scope="module")
def night(tmp_path_factory):
    """A reel of three blocks, what unbroken runs make of it, and how long one takes."""
    folder = tmp_path_factory.mktemp("night")
    scan = write_dpx_reel(folder / "scan", dirty_clip(24), range(FIRST + 12, FIRST + 36))
    wetgate.restore(scan, folder / "out.mkv")
    process, began = under_way(folder / "log", scan, folder / "out"), time.perf_counter()
    assert status_of(process) == 0
    return scan, time.perf_counter() - began


def assert_resumes(scan, out):
    whole = scan.parent / out.name
    recorded = {entry.name for shard in Record(out).shards() for entry in shard.entries()}
    if out.is_dir():
        assert contents(out).items() <= contents(whole).items()
        assert contents(out).keys() <= recorded
    wetgate_says("restore", scan, out)
    assert contents(out) == contents(whole) if out.is_dir() else out.read_bytes() == whole.read_bytes()
    assert contents(Record(out).path / "shards") == contents(Record(whole).path / "shards")
    return len(recorded)


def test_after_a_kill_at_any_moment_the_same_command_ends_with_the_same_bytes(tmp_path, night, request):
    (scan, seconds), rng = night, np.random.default_rng(0)
    source, killed, recorded = contents(scan), 0, []
    while killed < request.config.getoption("kills"):
        out = tmp_path / str(len(recorded)) / ("out.mkv" if killed % 3 == 2 else "out")
        process = under_way(tmp_path / "log", scan, out)
        time.sleep(rng.uniform(0, seconds))
        process.kill()
        killed += status_of(process) == -signal.SIGKILL
        recorded.append(assert_resumes(scan, out))
    print("frames in the record at each kill:", sorted(recorded))
    assert contents(scan) == source


def test_ctrl_c_stops_with_one_line_and_resumes(tmp_path, night):
    scan, out = night[0], tmp_path / "out"
    process = under_way(tmp_path / "log", scan, out)
    time.sleep(night[1] / 10)
    os.kill(process.pid, signal.SIGINT)
    assert status_of(process) == 130
    assert (tmp_path / "log").read_text() == "wetgate: interrupted\n"
    assert_resumes(scan, out)


@pytest.mark.parametrize("name", ["out", "out.mkv"])
def test_a_disk_that_takes_no_more_stops_with_one_line_and_resumes(tmp_path, night, name):
    assert status_of(started(command, tmp_path / "log", ["restore", night[0], tmp_path / name], 40_000)) == 1
    (line,) = (tmp_path / "log").read_text().splitlines()
    assert "stopped: File too large" in line
    assert_resumes(night[0], tmp_path / name)


def test_a_worker_that_dies_stops_the_run_and_it_resumes(tmp_path, night, monkeypatch):
    save = dpx.DpxFrame.save

    def starved(frame, *arguments):
        if frame.number == FIRST + 33:
            raise MemoryError
        return save(frame, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr(dpx.DpxFrame, "save", starved)
        assert "out of memory" in wetgate_says("restore", night[0], tmp_path / "out", status=1)
    assert assert_resumes(night[0], tmp_path / "out") > 0


def test_a_second_run_on_the_same_output_is_turned_away(tmp_path, night):
    scan, out, lines = night[0], tmp_path / "out", []

    def intrude(done, total):
        if done == 10:
            lines.append(refusal("restore", scan, out, "--overwrite"))

    wetgate.restore(scan, out, progress=intrude)
    assert "another wetgate is working" in lines[0]
    assert contents(out) == contents(scan.parent / "out")


def mutated(data, rng):
    data, order = bytearray(data), ">" if data[:1] == b"S" else "<"
    for _ in range(rng.integers(1, 4)):
        at = int(rng.choice(list(FIELDS)))
        most = 256 ** struct.calcsize(FIELDS[at])
        (value,) = struct.unpack_from(order + FIELDS[at], data, at)
        telling = [0, 1, 2, 6, 8, 10, 12, 16, 32, 50, 51, 52, 100, 101, 103, 1665, 16384, 16385, most // 2, most - 1]
        chosen = rng.choice([rng.choice(telling), rng.choice(telling), value + rng.integers(-3, 4), rng.integers(most)])
        struct.pack_into(order + FIELDS[at], data, at, int(chosen) % most)
    if rng.random() < 0.3:
        data[rng.choice([rng.integers(4), rng.integers(1664)])] = rng.integers(256)
    return bytes(data[: rng.integers(len(data))] if rng.random() < 0.1 else data)


def fuzz(folder, count):
    with suppress(FileNotFoundError), open("/proc/self/statm") as pages:  # noqa: PTH123
        most = int(pages.read().split()[0]) * resource.getpagesize() + 2**30
        resource.setrlimit(resource.RLIMIT_AS, (most, most))
    rng, picture, read = np.random.default_rng(0), dirty_clip(1, 9, 11)[0], 0
    seeds = [
        dpx_bytes(quantised(picture[..., :channels], bits), bits, packing, order, runs_on=runs_on, junk=junk)
        for bits, packing, channels, runs_on in [
            (10, 1, 3, 0),
            (10, 2, 1, 1),
            (12, 0, 3, 0),
            (8, 0, 1, 0),
            (16, 0, 3, 0),
        ]
        for order, junk in ((">", None), ("<", 1))
    ]
    for number in range(count):
        data, path, patched, undone = mutated(seeds[number % len(seeds)], rng), *(folder / f"{n}.dpx" for n in "abc")
        path.write_bytes(data)
        frame = read_file(path, 0)
        if not isinstance(frame, Unreadable):
            read += 1
            samples, edit = frame.samples(frame.box), some_edit(frame)
            assert frame.luma(1).shape == samples.shape[:2]
            frame.save(patched, [edit])
            dpx.read(patched, 0).save(undone, [edit._replace(samples=samples[edit.rows, edit.columns])])
            assert undone.read_bytes() == data
        assert path.read_bytes() == data
        for each in (path, patched, undone):
            each.unlink(missing_ok=True)
    (folder / "read.json").write_text(json.dumps(read))


def test_a_damaged_header_is_refused_or_read_and_undone_exactly(tmp_path, request):
    count = request.config.getoption("mutations")
    assert status_of(started(fuzz, tmp_path, count)) == 0
    read = json.loads((tmp_path / "read.json").read_text())
    print(f"{read} of {count} were read, patched and undone; the rest were refused")
    assert 0.1 < read / count < 0.9
