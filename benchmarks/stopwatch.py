"""What `paths.py` times with, and the rows of its tables."""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from films import LOOP, VIDEOS, Film

import wetgate
from wetgate.media.opening import open_reel
from wetgate.media.outputs import FileOutput, Form, Prepared
from wetgate.media.reel import Edit, StoredFrame
from wetgate.media.video.output import VideoOutput
from wetgate.pipeline.threads import worker_pool

COMPRESSED = ("exr", "png", "jpg", *VIDEOS)
WETGATE = [sys.executable, "-m", "wetgate"]
QUICK_PEER = ["descratch+spotless"], ["null", "--set", "widths=5", "radius=1", "blksize=32", "pel=1"]
TYPICAL = Film()


class Timed(NamedTuple):
    """A row of the first table. Times are seconds for a frame."""

    path: str
    seconds: float
    floor: float
    peer: float | None = None
    repairs: float | None = None  # on a frame

    HEADS = "Path", "Repairs a frame", "ms a frame", "Floor, ms", "Time against floor", "Peer, ms", "Speed against peer"

    def cells(self) -> list[str]:
        peer = [_ms(self.peer), f"{self.peer / self.seconds:.1f}x"] if self.peer else ["", ""]
        repairs = "" if self.repairs is None else f"{self.repairs:.0f}"
        return [self.path, repairs, _ms(self.seconds), _ms(self.floor), f"{self.seconds / self.floor:.1f}x", *peer]


class Figure(NamedTuple):
    """A row of the second."""

    measure: str
    value: str
    basis: str = ""


Rows = Iterator[Timed | Figure]


@dataclass
class Stopwatch:
    home: Path
    peers: list[str] | None
    frames: int
    repeats: int
    _rows: dict[tuple[Film, str], Timed] = field(default_factory=dict)

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        with TemporaryDirectory(dir=self.home) as folder:
            yield Path(folder)

    def best(self, work: Callable[[Path], Any], clock: Callable[[], float] = time.perf_counter) -> tuple[float, Any]:
        """The least time that it takes, given an empty folder, and what it returns."""
        runs = []
        for _ in range(self.repeats):
            with self.scratch() as folder:
                began = clock()
                result = work(folder)
                runs.append((clock() - began, result))
        return min(runs, key=lambda run: run[0])

    def restoring(
        self, reel: Path, clock: Callable[[], float] = time.perf_counter, **options: Any
    ) -> tuple[float, Any]:
        return self.best(lambda folder: wetgate.restore(reel, folder / f"out{reel.suffix}", **options), clock)

    def command(self, reel: Path, *options: str) -> float:
        return self.best(lambda folder: run_command("restore", reel, folder / f"out{reel.suffix}", *options))[0]

    def warm(self, reel: Path) -> Path:
        """Loads the kernels, the networks and the files."""
        with self.scratch() as folder:
            wetgate.restore(reel, folder / f"out{reel.suffix}", frames=(0, 2))
        return reel

    def path(self, name: str, film: Film = TYPICAL, suffix: str = "dpx") -> Timed:
        if (film, suffix) not in self._rows:
            count = self.frames // 2 if suffix in COMPRESSED else self.frames
            reel = self.warm(film.reel(self.home, suffix, count))
            (seconds, summary), (floor, _) = self.restoring(reel), self.best(partial(_rewrite, reel))
            repairs = (summary.dirt + summary.scratches) / count
            peer = self._peer(film) if suffix == "dpx" else None
            self._rows[film, suffix] = Timed(name, seconds / count, floor / count, peer, repairs)
        return self._rows[film, suffix]._replace(path=name)

    def typical(self) -> Timed:
        return self.path("2K")

    def against_typical(self, measure: str, row: Timed) -> Figure:
        """Timed again just after the row, as a machine's speed drifts."""
        return against(measure, row.seconds, self.restoring(self.reel())[0] / self.frames)

    def reel(self, count: int | None = None) -> Path:
        return self.warm(TYPICAL.reel(self.home, "dpx", count or self.frames))

    def _peer(self, film: Film) -> float | None:
        if not self.peers:
            return None
        command = [*self.peers, *QUICK_PEER[0], film.reel(self.home, "png", 2 * LOOP), *QUICK_PEER[1]]
        reports = [json.loads(subprocess.check_output(command)) for _ in range(self.repeats)]
        return min(report["filter_seconds"] / report["frames"] for report in reports)


def _rewrite(source: Path, folder: Path) -> None:
    """With one pixel put in its own place, so that a file is encoded and not just copied."""
    out = folder / f"out{source.suffix}"
    form, corner = Form.of(out), np.zeros(1, np.int32)
    with worker_pool() as pool:
        reel = open_reel(source, threads=pool.size, for_video=form.is_video, progressive=True)
        shape = reel.survey(reel.numbers)
        if form.is_video:
            output = VideoOutput(out, reel, reel.numbers, shape, None, pool.size)
        else:
            output = FileOutput(out, form, out)

        def prepare(frame: StoredFrame) -> Prepared:
            edits = [] if form.is_video else [Edit(corner, corner, frame.samples_at(corner, corner))]
            return output.prepare(frame, reel.name(frame.number), edits)

        with closing(output):
            for prepared in pool.map(prepare, reel.read(reel.numbers, pool.map)):
                output.append(prepared)
            output.finish()


def run_command(*words: str | Path, env: dict[str, str] | None = None) -> None:
    subprocess.run([*WETGATE, *words], env=env, stdout=subprocess.DEVNULL, check=True)


def against(measure: str, one: float, other: float) -> Figure:
    return Figure(measure, f"{one / other:.2f}x", f"{_ms(one)} and {_ms(other)} ms a frame")


def _ms(seconds: float) -> str:
    return f"{1000 * seconds:.1f}"
