"""A long reel is shared among processes, and a first run compiles in several."""

import subprocess
import sys
import time
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from reels import contents
from splits import LAST, START, shard_files, write_awkward_reel

import wetgate
from wetgate._compiled.kernels import is_yet_to_cache
from wetgate.image.coding import Toned
from wetgate.jobs import compiling, processes
from wetgate.media.reel import Shape
from wetgate.record.folder import Record

SCRIPT = """
import sys, psutil, wetgate
from wetgate.jobs import processes

processes.LEAST_FRAMES = 16
print("begun", flush=True)

def progress(done, total):
    if done:
        print(*(each.pid for each in psutil.Process().children()), flush=True)
        sys.stdin.read()

wetgate.restore(*sys.argv[1:], workers=2, progress=progress)
"""


@pytest.fixture(scope="module")
def threaded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("threaded")
    wetgate.restore(write_awkward_reel(folder / "scan"), folder / "out", workers=1)
    return folder / "scan", folder / "out"


def test_processes_give_the_bytes_of_one_thread(tmp_path, threaded, monkeypatch):
    monkeypatch.setattr(processes, "LEAST_FRAMES", 16)
    out, done = tmp_path / "out", []
    wetgate.restore(threaded[0], out, workers=2, progress=lambda *counts: done.append(counts[0]))
    assert max(np.diff(done)) == 16 and done[-1] == LAST - START + 1
    assert contents(out) == contents(threaded[1]) and shard_files(out) == shard_files(threaded[1])
    assert not (Record(out).path / "partial").exists()


def test_a_script_is_run_once_and_its_processes_die_with_it_and_it_resumes(tmp_path, threaded):
    (tmp_path / "script.py").write_text(SCRIPT)
    command = [sys.executable, tmp_path / "script.py", threaded[0], tmp_path / "out"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as run:
        assert run.stdout.readline() == "begun\n"
        children = [psutil.Process(int(each)) for each in run.stdout.readline().split()]
        run.kill()
    deadline = time.monotonic() + 60
    while any(map(_alive, children)):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert len(children) >= 2
    assert wetgate.restore(threaded[0], tmp_path / "out").resumed > 0
    assert contents(tmp_path / "out") == contents(threaded[1])


def _alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize(
    "frames, width, workers, gigabytes, shared",
    [
        (100, 2048, 8, 64, None),
        (9000, 2048, 1, 64, None),
        (9000, 2048, 32, 64, (32, 1)),
        (800, 2048, 16, 64, (4, 4)),
        (9000, 2048, 16, 8, (4, 4)),
        (9000, 2048, 16, 2, None),
        (9000, 4096, 2, 64, None),
        (9000, 4096, 16, 64, (4, 4)),
    ],
)
def test_the_reel_and_the_memory_limit_the_processes(monkeypatch, frames, width, workers, gigabytes, shared):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=gigabytes << 30))
    shape = Shape(width * 3 // 4, width, 3, Toned(np.dtype(np.uint16), 65535))
    chosen = processes.Processes.sharing(frames, shape, workers, "cpu")
    assert (chosen and (chosen.count, chosen.threads)) == shared


@pytest.mark.parametrize("module", compiling.PARTS)
def test_each_scrap_of_film_reaches_the_part_that_it_is_to_compile(module):
    assert compiling.restore_scrap(compiling.PARTS[module][1]) > 0
    assert not is_yet_to_cache(module)
