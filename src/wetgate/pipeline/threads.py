"""Starts the worker pool, and keeps libraries from starting threads of their own beside it."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from threading import Lock

import cv2
from threadpoolctl import threadpool_limits

from wetgate.errors import BadInput
from wetgate.models import networks
from wetgate.pipeline.pool import WorkerPool

MOST_WORKERS = 1024


class _Limits:
    """They are the whole process's, and pools may overlap in it: the first sets them, and the last lifts them."""

    def __init__(self) -> None:
        self._lock, self._pools, self._limits = Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._pools:
                self._limits.callback(cv2.setNumThreads, cv2.getNumThreads())
                cv2.setNumThreads(1)
                self._limits.enter_context(threadpool_limits(1))
            self._pools += 1

    def __exit__(self, *raised: object) -> None:
        with self._lock:
            self._pools -= 1
            if not self._pools:
                self._limits.close()


_LIMITS = _Limits()


@contextmanager
def worker_pool(workers: int | None = None, device: str = "cpu") -> Iterator[WorkerPool]:
    """By default one for each core that the process may use: OpenCV's count heeds affinity and container quotas."""
    size = cv2.getNumberOfCPUs() if workers is None else workers
    if not 1 <= size <= MOST_WORKERS:
        raise BadInput(f"workers must be 1 to {MOST_WORKERS}, not {workers}")
    networks.check(device)
    spare = size > 1  # one more thread keeps the cores busy while another waits for the disk
    executor = ThreadPoolExecutor(size + spare, "wetgate", networks.DEVICE.set, (device,))
    with _LIMITS:
        try:
            yield WorkerPool(executor, size, device)
        finally:
            executor.shutdown(cancel_futures=True)
