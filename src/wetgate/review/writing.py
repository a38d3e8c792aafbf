"""Writes to OUT in the background, while the page goes on asking and deciding."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable
from typing import Any

from wetgate.errors import BadInput
from wetgate.pipeline.pool import Progress
from wetgate.review.views import printable


class _Stopped(Exception):
    pass


class Writing:
    """How the last press of Apply, or of Keep on a shot, is going. One runs at a time."""

    def __init__(self) -> None:
        self._thread, self._stopping = threading.Thread(), False
        self._done = self._total = 0
        self._problem: str | None = None

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    def told(self) -> dict[str, Any]:
        return {"running": self.running, "done": self._done, "total": self._total, "problem": self._problem}

    def start(self, work: Callable[[Progress], int]) -> None:
        """`work` returns the number of frames that it wrote."""
        if self.running:
            raise BadInput("the output is being written; wait for that to end")
        self._done, self._total, self._problem = 0, 0, None
        self._thread = threading.Thread(target=self._run, args=(work,), daemon=True)
        self._thread.start()

    def stop(self) -> None:
        """After the frame that is in hand. OUT and its record still agree."""
        self._stopping = True
        if self.running:
            self._thread.join()

    def _progress(self, done: int, total: int) -> None:
        if self._stopping:
            raise _Stopped
        self._done, self._total = done, total

    def _run(self, work: Callable[[Progress], int]) -> None:
        try:
            self._done = work(self._progress)
        except _Stopped:
            logging.getLogger("wetgate").warning("wetgate: writing was interrupted; the decisions are saved")
        except (BadInput, OSError) as error:
            self._problem = printable(error)
        except Exception:
            self._problem = "writing stopped unexpectedly; see the terminal"
            raise
