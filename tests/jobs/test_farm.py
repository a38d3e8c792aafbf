"""Dask, with a real scheduler and worker processes on the loopback address."""

import json
import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import pairwise

import cv2
import dask
import numpy as np
import onnxruntime
import pytest
from distributed import Client
from hypothesis import given
from hypothesis import strategies as st
from reels import FIRST, HEIGHT, WIDTH, contents, dirty_clip, refusal, wetgate_says
from splits import LAST, START, shard_files, write_awkward_reel

import wetgate
from wetgate.jobs import farm, farm_tasks
from wetgate.jobs.blocks import BLOCK
from wetgate.media.reel import runs
from wetgate.models import networks
from wetgate.pipeline.threads import worker_pool
from wetgate.record.folder import Record

MOST_SECONDS = 120
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]

without_gpu = pytest.mark.skipif("CUDAExecutionProvider" in onnxruntime.get_available_providers(), reason="it has CUDA")


def until(condition):
    deadline = time.monotonic() + MOST_SECONDS
    while not (met := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return met


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes = folder, []
        note = folder / "scheduler.json"
        self.scheduler = self.start("scheduler", "--port", 0, "--scheduler-file", note)
        self.address = json.loads(until(lambda: note.exists() and note.read_text()))["address"]

    def start(self, *words, **environment):
        command = [sys.executable, "-m", "dask", *map(str, words), *LOOPBACK]
        environment = os.environ | {"DASK_TEMPORARY_DIRECTORY": str(self.folder)} | environment
        self.processes.append(subprocess.Popen(command, cwd=self.folder, env=environment, stderr=subprocess.DEVNULL))
        return self.processes[-1]

    def add_worker(self, threads=1, **environment):
        """A worker, once the scheduler knows of it."""
        with Client(self.address, set_as_default=False) as client:
            known = client.nthreads().keys()
            worker = self.start("worker", self.address, "--nthreads", threads, "--no-nanny", **environment)
            until(lambda: client.nthreads().keys() - known)
        return worker


@contextmanager
def cluster_in(folder):
    cluster = Cluster(folder)
    try:
        yield cluster
    finally:
        for process in cluster.processes:
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with cluster_in(tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.add_worker(threads=2)
        yield cluster


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    """The awkward reel, and what a run without Dask makes of it."""
    folder = tmp_path_factory.mktemp("local")
    wetgate.restore(write_awkward_reel(folder / "scan"), folder / "out")
    return folder / "scan", folder / "out"


def assert_same(out, wanted):
    assert contents(out) == contents(wanted) if wanted.is_dir() else out.read_bytes() == wanted.read_bytes()
    assert shard_files(out) == shard_files(wanted)
    assert not (Record(out).path / "partial").exists()


def test_a_farm_gives_the_bytes_of_a_local_run_though_a_worker_is_killed_at_work(tmp_path, cluster, local):
    doomed, out, begun = cluster.add_worker(), tmp_path / "out", set()
    with ThreadPoolExecutor(1) as pool:
        run = pool.submit(wetgate.restore, local[0], out, scheduler=cluster.address)
        while len(begun) < 3 and not run.done():  # until each thread has begun a task
            with suppress(FileNotFoundError):
                begun.update(Record(out).path.glob("partial/*/*/"))
            time.sleep(0.01)
        doomed.kill()
        assert run.result().frames == LAST - START + 1
    assert len(begun) == 3
    assert_same(out, local[1])


def test_a_farm_takes_up_a_local_run_and_a_local_run_takes_up_a_farms(tmp_path, cluster, local, monkeypatch):
    monkeypatch.chdir(local[0].parent)
    out, seen = tmp_path / "out", []
    wetgate.restore("scan", out, frames=(FIRST + 16, FIRST + 31))
    min(out.iterdir()).unlink()
    wetgate.restore("scan", out, frames=(0, FIRST + 47), scheduler=cluster.address, progress=lambda *n: seen.append(n))
    assert seen == sorted(seen)
    assert seen[-1] == (43, 43)
    assert wetgate.restore("scan", out).resumed == 43
    assert_same(out, local[1])


@pytest.mark.parametrize("name", ["out.mkv", "out"])
def test_a_farm_reads_and_writes_video_and_searches_without_writing(tmp_path, cluster, reel, name):
    wetgate.restore(reel, tmp_path / "scan.mkv", strength=0)
    here, there, searched = (tmp_path / each / name for each in ("here", "there", "searched"))
    wetgate.restore(tmp_path / "scan.mkv", here)
    wetgate_says("restore", tmp_path / "scan.mkv", there, "--scheduler", cluster.address)
    assert_same(there, here)
    wetgate.restore(tmp_path / "scan.mkv", searched, scheduler=cluster.address, detect_only=True)
    assert shard_files(searched) == shard_files(here)
    assert not searched.exists()


def test_the_workers_get_every_setting_and_the_masks(tmp_path, cluster, reel):
    painted = np.zeros((HEIGHT, WIDTH), np.uint8)
    painted[40:44, 50:54] = 255
    cv2.imwrite(str(tmp_path / "painted.png"), painted)
    options = {
        "mask": tmp_path / "painted.png",
        "keep_out": [np.tri(HEIGHT, WIDTH, -20)],
        "range": [{"frames": FIRST + 2, "strength": 0}],
        "cuts": [FIRST + 3],
    }
    assert wetgate.restore(reel, tmp_path / "here", **options).shots == 2
    wetgate.restore(reel, tmp_path / "there", scheduler=cluster.address, workers=2, **options)
    assert_same(tmp_path / "there", tmp_path / "here")


def test_a_run_that_is_stopped_leaves_no_worker_writing_and_resumes(tmp_path, cluster, local, monkeypatch):
    def stop(done, total):
        if done:
            raise KeyboardInterrupt

    monkeypatch.setattr(farm, "MOST_BLOCKS", 1)
    with pytest.raises(KeyboardInterrupt):
        wetgate.restore(local[0], tmp_path / "out", scheduler=cluster.address, progress=stop)
    assert wetgate.restore(local[0], tmp_path / "out", scheduler=cluster.address).resumed
    assert_same(tmp_path / "out", local[1])


def test_a_task_is_tried_again_after_a_passing_fault_of_the_disk(tmp_path, cluster, reel):
    def fail_once(mark):
        from wetgate.jobs.blocks import BlockRunner

        def restore(runner, numbers, usual=BlockRunner.restore):
            BlockRunner.restore = usual
            if mark.exists():
                return usual(runner, numbers)
            mark.touch()
            raise OSError(116, "Stale file handle")

        BlockRunner.restore = restore

    with Client(cluster.address, set_as_default=False) as client:
        client.run(fail_once, tmp_path / "failed")
    wetgate.restore(reel, tmp_path / "here")
    wetgate.restore(reel, tmp_path / "there", scheduler=cluster.address)
    assert (tmp_path / "failed").exists()
    assert_same(tmp_path / "there", tmp_path / "here")


def test_workers_that_see_other_files_are_refused(tmp_path, cluster, reel):
    def rescan(done, total):
        max(reel.iterdir()).rename(reel / "reel.0086409.dpx")

    with pytest.raises(wetgate.BadInput, match="sees other files"):
        wetgate.restore(reel, tmp_path / "out", scheduler=cluster.address, progress=rescan)
    assert not contents(tmp_path / "out")


def test_a_worker_without_the_files_or_with_other_models_says_which(tmp_path):
    with pytest.raises(wetgate.BadInput, match=r"cannot see .*unmounted"):
        farm_tasks.inspect(farm_tasks.models_hash(), "cpu", [tmp_path / "unmounted"])
    with pytest.raises(wetgate.BadInput, match="other trained models"):
        farm_tasks.inspect("0" * 64, "cpu", [tmp_path])


def test_a_worker_with_another_version_and_a_scheduler_that_dies_get_one_line_and_lose_nothing(tmp_path, reel, caplog):
    (tmp_path / "old").mkdir()
    (tmp_path / "old" / "wetgate.py").write_text("__version__ = '0.0.1'")
    wetgate.restore(reel, tmp_path / "out")
    before = contents(tmp_path / "out"), shard_files(tmp_path / "out")
    with cluster_in(tmp_path) as cluster, ThreadPoolExecutor(1) as pool:
        early = pool.submit(wetgate.restore, reel, tmp_path / "early", scheduler=cluster.address)
        until(lambda: "no workers yet" in caplog.text)
        worker = cluster.add_worker(PYTHONPATH=str(tmp_path / "old"))
        assert "it has 0.0.1" in str(early.exception(MOST_SECONDS))
        assert "it has 0.0.1" in refusal(
            "restore", reel, tmp_path / "out", "--overwrite", "--scheduler", cluster.address
        )
        assert (contents(tmp_path / "out"), shard_files(tmp_path / "out")) == before

        worker.kill()
        command = [sys.executable, "-m", "wetgate", "restore", reel, tmp_path / "late", "--scheduler", cluster.address]
        environment = os.environ | {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "1s"}
        with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as run:
            until(lambda: list(Record(tmp_path / "late").path.glob("partial/*/job.json")))
            cluster.scheduler.kill()
            said = run.communicate(timeout=MOST_SECONDS)[1].splitlines()
        assert (run.returncode, said[1:]) == (1, [f"wetgate: stopped: the scheduler at {cluster.address} went away"])


@pytest.mark.parametrize("address", ["tcp://127.0.0.1:{}", "pigeon://127.0.0.1:{}", "127.0.0.1:port", " "])
def test_an_address_with_no_scheduler_gets_one_line_and_nothing_is_written(tmp_path, reel, address):
    with socket.socket() as deaf, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        deaf.bind(("127.0.0.1", 0))
        line = refusal("restore", reel, tmp_path / "out", "--scheduler", address.format(deaf.getsockname()[1]))
    assert "scheduler" in line
    assert list(tmp_path.iterdir()) == [reel]


def test_without_the_extra_a_scheduler_is_refused_with_the_way_out(tmp_path, reel, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "farm extra" in refusal("restore", reel, tmp_path / "out", "--scheduler", "127.0.0.1:0")


@given(st.lists(st.integers(0, 3000), min_size=2, max_size=8, unique=True), st.integers(1, 300))
def test_tasks_cover_each_frame_once_are_cut_between_blocks_and_keep_every_worker_busy(edges, slots):
    edges.sort()
    wanted = [range(first, stop) for first, stop in zip(edges[::2], edges[1::2], strict=False)]
    spans = farm_tasks.tasks(wanted, slots, farm.MOST_BLOCKS)
    numbers = [number for run in wanted for number in run]
    assert [number for span in spans for number in range(span.first, span.last + 1)] == numbers
    assert all(one.last + 1 < other.first or other.first % BLOCK == 0 for one, other in pairwise(spans))
    assert all(span.last - span.first < BLOCK * farm.MOST_BLOCKS for span in spans)
    assert len(spans) >= min(slots, sum(last // BLOCK - first // BLOCK + 1 for first, last in runs(numbers)))


def test_a_local_run_imports_nothing_of_dask(tmp_path, reel):
    script = (
        "import sys, wetgate; wetgate.restore(*sys.argv[1:]); sys.exit(bool({'dask', 'distributed'} & {*sys.modules}))"
    )
    assert subprocess.run([sys.executable, "-c", script, reel, tmp_path / "out"], check=False).returncode == 0


@without_gpu
def test_cuda_where_there_is_none_gets_one_line_and_nothing_is_written(tmp_path, cluster, reel):
    words = "restore", reel, tmp_path / "out", "--device"
    assert "onnxruntime-gpu" in refusal(*words, "cuda")
    assert "the worker on" in refusal(*words, "CUDA", "--scheduler", cluster.address)
    assert "one of cpu, cuda" in refusal(*words, "tpu")
    assert list(tmp_path.iterdir()) == [reel]
    with pytest.raises(wetgate.BadInput, match="onnxruntime-gpu"):
        wetgate.restore(dirty_clip(3), device="cuda")


@without_gpu
@pytest.mark.filterwarnings("ignore:Specified provider")
def test_a_cuda_provider_that_does_not_start_is_never_replaced_by_the_processor(monkeypatch):
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CUDAExecutionProvider"])
    with pytest.raises(wetgate.BadInput, match="cuda cannot be used"):
        wetgate.restore(dirty_clip(3), device="cuda")


def test_a_pool_runs_the_networks_on_its_own_device(monkeypatch):
    monkeypatch.setitem(networks.PROVIDERS, "second", networks.PROVIDERS["cpu"])
    with worker_pool(1, "second") as second, worker_pool(1) as first:
        (there,), (here,) = (pool.map(networks.shipped, ["scratch"]) for pool in (second, first))
    assert there is not here
    assert here is networks.shipped("scratch")
