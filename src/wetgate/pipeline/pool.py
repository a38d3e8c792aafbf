"""Lazy, ordered stages over a stream, sharing one pool of threads, in bounded memory."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from dataclasses import dataclass
from typing import TypeVar

In = TypeVar("In")
Out = TypeVar("Out")

Progress = Callable[[int, int], None]
"""Is told the frames done, and their total."""


@dataclass(frozen=True)
class WorkerPool:
    """A pool of threads. The heavy work releases the interpreter's lock, so they share frames and still scale."""

    executor: Executor
    size: int
    device: str = "cpu"  # on which its threads run the networks

    def map(self, work: Callable[[In], Out], items: Iterable[In]) -> Iterator[Out]:
        """In order, never more than `size` items ahead of the consumer."""
        waiting: deque[Future[Out]] = deque()
        for item in items:
            waiting.append(self.executor.submit(work, item))
            del item
            if len(waiting) >= self.size:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


def sliding(items: Iterable[In], reach: int, starts: Callable[[In], bool]) -> Iterator[tuple[tuple[In, ...], int]]:
    """Each item among up to `reach` others on each side, and its place there. No window spans a start."""
    held: deque[In] = deque()
    place = 0

    def emit(down_to: int) -> Iterator[tuple[tuple[In, ...], int]]:
        nonlocal place
        while len(held) - place > down_to:
            yield tuple(held), place
            place += 1
            if place > reach:
                held.popleft()
                place -= 1

    for item in items:
        if starts(item):
            yield from emit(0)
            held.clear()
            place = 0
        held.append(item)
        yield from emit(reach)
    yield from emit(0)
