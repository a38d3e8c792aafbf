"""Starts the crew, and keeps libraries from starting threads of their own beside it."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import cv2
from threadpoolctl import threadpool_limits

from wetgate.errors import BadInput
from wetgate.pipeline.crew import Crew

MOST_WORKERS = 1024


@contextmanager
def hired(workers: int | None = None) -> Iterator[Crew]:
    """By default one for each core that the process may use: OpenCV's count heeds affinity and container quotas."""
    size = cv2.getNumberOfCPUs() if workers is None else workers
    if not 1 <= size <= MOST_WORKERS:
        raise BadInput(f"workers must be 1 to {MOST_WORKERS}, not {workers}")
    pool, threads = ThreadPoolExecutor(size, "wetgate"), cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with threadpool_limits(1):
            yield Crew(pool, size)
    finally:
        pool.shutdown(cancel_futures=True)
        cv2.setNumThreads(threads)
