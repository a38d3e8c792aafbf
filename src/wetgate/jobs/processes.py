"""Shares a long reel among processes on this machine, since threads share one interpreter's lock.

They do a farm's tasks, and their blocks are taken in as they are finished.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, wait
from contextlib import contextmanager
from dataclasses import dataclass

import psutil

from wetgate.jobs.blocks import BlockRunner
from wetgate.jobs.farm_tasks import JOB, restore_into, taken_in, tasks
from wetgate.media.reel import Shape
from wetgate.pipeline.process import become_worker
from wetgate.record.job import Job

LEAST_FRAMES = 192  # for each process: with fewer, its start and its overlap cost more than the lock
MOST_BLOCKS = 64  # to a task
MEMORY = 0.6  # of what is available: the most that the processes may take
LIBRARIES, FRAMES_HELD = 400 << 20, 32  # what each takes: so many bytes, and so many frames
SMALLER_THAN_4K = 5_000_000  # pixels. On larger frames the lock is held little, and memory is dear.
LARGE_FRAME_THREADS = 4
PATIENCE = 0.25  # seconds between looks for finished blocks


@dataclass(frozen=True)
class Processes:
    count: int
    threads: int  # of each
    device: str

    @classmethod
    def sharing(cls, frames: int, shape: Shape, workers: int, device: str) -> Processes | None:
        """None where one process would do as well."""
        pixels = shape.height * shape.width
        memory = LIBRARIES + FRAMES_HELD * pixels * shape.channels * shape.coding.dtype.itemsize
        most = min(frames // LEAST_FRAMES, int(MEMORY * psutil.virtual_memory().available / memory))
        threads = max(-(-workers // max(most, 1)), 1 if pixels < SMALLER_THAN_4K else LARGE_FRAME_THREADS)
        count = min(most, round(workers / threads))
        return cls(count, threads, device) if count > 1 and device == "cpu" else None

    def restore(self, runner: BlockRunner, job: Job, runs: Sequence[Sequence[int]], writing: bool) -> Iterator[int]:
        """As `Farm.restore`."""
        record = runner.record
        (record.staging / JOB).write_text(job.as_json(), "utf-8")
        with process_pool(self.count) as pool:
            running = {}
            for place, span in enumerate(tasks(runs, self.count, MOST_BLOCKS)):
                folder = record.staging / f"task-{place}"
                running[pool.submit(restore_into, folder, span, None, writing, self.threads, self.device)] = folder
            while running:
                finished = wait(running, PATIENCE, FIRST_COMPLETED).done
                for task, folder in list(running.items()):
                    if task in finished:
                        task.result()
                        del running[task]
                    yield from taken_in(folder, record, job.form, writing=writing, finished=task in finished)


@contextmanager
def process_pool(count: int) -> Iterator[Executor]:
    """Unlike the standard library's, it does not run the caller's own script again in each process."""
    from loky import ProcessPoolExecutor

    pool = ProcessPoolExecutor(count, initializer=become_worker, initargs=(os.getpid(),))
    try:
        yield pool
    except BrokenExecutor as error:
        raise OSError("a worker process died; if memory is short, try fewer --workers") from error
    finally:
        pool.shutdown(kill_workers=True)
