"""Times every path through wetgate on generated film, and prints Markdown tables.

    python benchmarks/paths.py FOLDER [GROUP ...] [--peers PYTHON SCRIPT] [--frames N] [--repeats N]

FOLDER keeps the generated reels for the next time, and takes the outputs while they are timed.
Unless a row says otherwise, it is `--frames` frames of 2048x1556 10-bit colour DPX with 15 specks and 2 scratches on
each, restored with default settings in this process, once warm. Compressed formats get half as many, and workers and
farms two and three times as many. The floor is reading and writing the same frames, with no search.
The peer is DeScratch with SpotLess at cheap settings: filters alone, on 8-bit frames in memory.
"""

import argparse
import json
import logging
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from films import LOOP, VIDEOS, Film

import wetgate
from wetgate.jobs.blocks import BLOCK
from wetgate.media.opening import open_reel
from wetgate.media.outputs import FileOutput, Form, Prepared
from wetgate.media.reel import Edit, StoredFrame
from wetgate.media.video.output import VideoOutput
from wetgate.pipeline.threads import worker_pool

FRAMES = 64  # so that filling and draining the stages is a small part of a run
COMPRESSED = ("exr", "png", *VIDEOS)
TINY_FRAMES, FEATURE = 512, 130_000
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
        return self.best(lambda folder: _run("restore", reel, folder / "out", *options))[0]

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
        return _against(measure, row.seconds, self.restoring(self.reel())[0] / self.frames)

    def reel(self, count: int | None = None) -> Path:
        return self.warm(TYPICAL.reel(self.home, "dpx", count or self.frames))

    def _peer(self, film: Film) -> float | None:
        if not self.peers:
            return None
        command = [*self.peers, *QUICK_PEER[0], film.reel(self.home, "png", 2 * LOOP), *QUICK_PEER[1]]
        reports = [json.loads(subprocess.check_output(command)) for _ in range(self.repeats)]
        return min(report["filter_seconds"] / report["frames"] for report in reports)


def sizes(watch: Stopwatch) -> Rows:
    yield from (rows := [watch.path(size, Film(size)) for size in ("SD", "HD", "2K", "4K")])
    yield watch.against_typical("4K time a frame, against 2K", rows[-1])


def formats(watch: Stopwatch) -> Rows:
    for suffix, name in {"tif": "TIFF, 16-bit", "png": "PNG, 8-bit", "exr": "OpenEXR, half, ZIP"}.items():
        yield watch.path(name, TYPICAL, suffix)
    for suffix, name in {"mkv": "FFV1, HD 4:2:2", "mov": "ProRes HQ, HD"}.items():
        yield watch.path(name, Film("HD"), suffix)
    yield watch.path("Grey", Film(grey=True))


def damage(watch: Stopwatch) -> Rows:
    yield watch.path("Clean", Film(damage="clean"))
    yield (filthy := watch.path("Filthy: 500 specks, 20 scratches", Film(damage="filthy")))
    yield watch.against_typical("Filthy 2K time a frame, against typical", filthy)


def motion(watch: Stopwatch) -> Rows:
    yield watch.path("Still", Film(motion="still"))
    yield watch.path("Violent motion", Film(motion="violent"))


def interfaces(watch: Stopwatch) -> Rows:
    typical, reel, count = watch.typical(), watch.reel(), watch.frames
    yield typical._replace(path="Command line, with start-up", seconds=watch.command(reel) / count)

    clip = np.tile(TYPICAL.frames(watch.home), (max(1, count // 2 // LOOP), 1, 1, 1))
    wetgate.restore(clip[:3])
    seconds, floor = (watch.best(lambda _, work=work: work(clip))[0] / len(clip) for work in (wetgate.restore, np.copy))
    yield Timed(f"Array of {len(clip)} frames, 16-bit", seconds, floor, typical.peer)

    with watch.scratch() as kept:
        wetgate.restore(reel, kept / "out")
        seconds, _ = watch.best(lambda folder: wetgate.undo(kept / "out", folder / "back"))
        yield Timed("`undo`", seconds / count, typical.floor)
        report = wetgate.report  # imported before the clock starts
        seconds, _ = watch.best(lambda folder: report(kept / "out", folder / "report.html"))
        yield Timed("`report`", seconds / count, watch.best(lambda _: _read(reel))[0] / count)


def workers(watch: Stopwatch) -> Rows:
    reel = watch.reel(count := 2 * watch.frames)
    one, two = (watch.restoring(reel, workers=size)[0] / count for size in (1, 2))
    yield _against(f"Speed of two workers, against one ({count} frames)", one, two)


def farm(watch: Stopwatch) -> Rows:
    from distributed import LocalCluster

    reel = watch.reel(count := 3 * watch.frames)
    tiny = Film("tiny", "clean").reel(watch.home, "dpx", TINY_FRAMES)
    local = watch.command(reel, "--workers", "2")
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        silence_logs=logging.ERROR,
    ) as cluster:
        address = cluster.scheduler_address
        watch.restoring(reel, frames=(BLOCK - 2, BLOCK + 1), scheduler=address)  # warms both workers
        farmed = watch.command(reel, "--scheduler", address)
        serial, _ = watch.restoring(tiny, time.thread_time, scheduler=address)
    measure = f"Speed of Dask with two workers, against the local pool (whole commands, {count} frames)"
    yield _against(measure, local / count, farmed / count)
    measure = "Processor time of a farm's `restore` command, for a frame"
    yield Figure(measure, f"{1000 * serial / TINY_FRAMES:.2f} ms", f"{TINY_FRAMES} frames of 64x48")


def overheads(watch: Stopwatch) -> Rows:
    reel = watch.reel(8 * BLOCK)

    def spent(blocks: int) -> float:
        span = 2 * BLOCK, (2 + blocks) * BLOCK - 1
        return watch.restoring(reel, time.process_time, frames=span, workers=1)[0]

    one, four = (spent(1) + spent(1)) / 2, spent(4)
    block = (four - one) / 3
    yield Figure("Processor time of a block of 16 frames", f"{block:.2f} s", "ranges of one block and of four")
    overlap = one - block
    yield Figure("Processor time of a range's overlap", f"{overlap:.2f} s", f"{overlap / block * BLOCK:.1f} frames")

    names = [watch.home / "feature" / f"reel.{number:07}.dpx" for number in range(FEATURE)]
    names[0].parent.mkdir(exist_ok=True)
    for name in () if names[-1].exists() else names:
        name.touch()
    seconds, _ = watch.best(lambda _: open_reel(names[0].parent), time.process_time)
    yield Figure(f"Processor time to list a reel of {FEATURE:,} frames", f"{seconds:.2f} s")


def start(watch: Stopwatch) -> Rows:
    reel = watch.reel(2 * BLOCK)

    def first_frame(folder: Path) -> float:
        began = time.perf_counter()
        with subprocess.Popen([*WETGATE, "restore", reel, folder / "out"], stdout=subprocess.DEVNULL) as run:
            while run.poll() is None and not any(folder.glob("out/*")):
                time.sleep(0.005)
            seconds = time.perf_counter() - began
        if run.returncode:
            raise subprocess.CalledProcessError(run.returncode, run.args)
        return seconds

    seconds = min(watch.best(lambda _: _run("--help"))[0] for _ in range(5))
    yield Figure("`wetgate --help`", f"{seconds:.2f} s", "best of 5")
    seconds = min(watch.best(first_frame)[1] for _ in range(3))
    yield Figure("The first restored frame is in OUT", f"{seconds:.2f} s", "best of 3")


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


def _read(source: Path) -> None:
    reel = open_reel(source)
    with worker_pool() as pool:
        list(pool.map(lambda frame: frame.checksum, reel.read(reel.numbers, pool.map)))


def _run(*words: str | Path) -> None:
    subprocess.run([*WETGATE, *words], stdout=subprocess.DEVNULL, check=True)


def _against(measure: str, one: float, other: float) -> Figure:
    return Figure(measure, f"{one / other:.2f}x", f"{_ms(one)} and {_ms(other)} ms a frame")


def _ms(seconds: float) -> str:
    return f"{1000 * seconds:.1f}"


def _print_table(heads: Sequence[str], rows: Iterable[Iterable[str]]) -> None:
    if lines := [f"| {' | '.join(row)} |" for row in rows]:
        print(f"| {' | '.join(heads)} |", "|---" * len(heads) + "|", *lines, "", sep="\n")


def main() -> None:
    every = sizes, formats, damage, motion, interfaces, workers, farm, overheads, start
    groups = {each.__name__: each for each in every}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"{', '.join(groups)}; by default, all")
    parser.add_argument("--peers", nargs=2, metavar=("PYTHON", "SCRIPT"), help="the peers' script, and its Python")
    parser.add_argument("--frames", type=int, default=FRAMES, metavar="N", help=f"in a reel; by default, {FRAMES}")
    parser.add_argument("--repeats", type=int, default=1, metavar="N", help="take the best of N runs")
    arguments = parser.parse_intermixed_args()
    if unknown := set(arguments.groups) - groups.keys():
        parser.error(f"there is no group {min(unknown)}; choose from {', '.join(groups)}")
    arguments.folder.mkdir(parents=True, exist_ok=True)
    frames, repeats = max(BLOCK, arguments.frames), max(1, arguments.repeats)
    watch, rows = Stopwatch(arguments.folder.absolute(), arguments.peers, frames, repeats), []
    for name in arguments.groups or groups:
        began = time.perf_counter()
        rows += groups[name](watch)
        print(f"{name}: {time.perf_counter() - began:.0f} s", file=sys.stderr)
    _print_table(Timed.HEADS, (row.cells() for row in rows if isinstance(row, Timed)))
    _print_table(["Measure", "Result", "From"], (row for row in rows if isinstance(row, Figure)))


if __name__ == "__main__":
    main()
