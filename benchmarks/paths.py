"""Times every path through wetgate on generated film, and prints Markdown tables.

    python benchmarks/paths.py FOLDER [GROUP ...] [--peers PYTHON SCRIPT] [--frames N] [--repeats N]

FOLDER keeps the generated reels for the next time, and takes the outputs while they are timed.
Unless a row says otherwise, it is `--frames` frames of 2048x1556 10-bit colour DPX with 15 specks and 2 scratches on
each, restored with default settings in this process, once warm. Compressed formats get half as many, and transcodes and
farms three times as many. The floor is reading and writing the same frames, with no search.
The peer is DeScratch with SpotLess at cheap settings: filters alone, on 8-bit frames in memory.
"""

import argparse
import logging
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from films import LOOP, Film
from stopwatch import TYPICAL, WETGATE, Figure, Rows, Stopwatch, Timed, against, run_command

import wetgate
from wetgate.api.page_work import PageWork
from wetgate.jobs.blocks import BLOCK
from wetgate.jobs.processes import LEAST_FRAMES
from wetgate.kinds import Kind
from wetgate.media.opening import open_reel
from wetgate.pipeline.threads import worker_pool
from wetgate.record.decisions import Act
from wetgate.review.marking import save_mark
from wetgate.review.session import ReviewSession
from wetgate.review.tuning import Preview
from wetgate.settings import Span

FRAMES = 64  # so that filling and draining the stages is a small part of a run
TINY_FRAMES, FEATURE = 512, 130_000
ENCODERS = {"mp4": ("H.264", "libx264 -crf 14 -preset fast -tune grain"), "mov": ("ProRes", "prores_aw -profile:v 3")}


def sizes(watch: Stopwatch) -> Rows:
    yield from (rows := [watch.path(size, Film(size)) for size in ("SD", "HD", "2K", "4K")])
    yield watch.against_typical("4K time a frame, against 2K", rows[-1])


def formats(watch: Stopwatch) -> Rows:
    stills = {"tif": "TIFF, 16-bit", "png": "PNG, 8-bit", "jpg": "JPEG, to PNG", "exr": "OpenEXR, half, ZIP"}
    for suffix, name in stills.items():
        yield watch.path(name, TYPICAL, suffix)
    for suffix, name in {"mkv": "FFV1, HD 4:2:2", "mov": "ProRes HQ, HD"}.items():
        yield watch.path(name, Film("HD"), suffix)
    yield watch.path("Grey", Film(grey=True))


def transcodes(watch: Stopwatch) -> Rows:
    """Whole commands, so it needs `ffmpeg`."""
    for suffix, (name, encoder) in ENCODERS.items():
        reel = watch.warm(Film("HD").reel(watch.home, suffix, count := 3 * watch.frames))
        ffmpeg = ["ffmpeg", "-v", "error", "-i", reel, "-c:v", *encoder.split(), reel.name]
        theirs, _ = watch.best(lambda folder, words=ffmpeg: subprocess.run(words, cwd=folder, check=True))
        yield against(f"Time for HD {name} to {name}, against FFmpeg's", watch.command(reel) / count, theirs / count)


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


def after_restoring(watch: Stopwatch) -> Rows:
    for size in ("SD", "2K"):
        reel, count = watch.warm(Film(size).reel(watch.home, "dpx", watch.frames)), watch.frames
        with watch.scratch() as kept:
            out, floor = kept / "out", watch.path(size, Film(size)).floor
            (kept / "box").mkdir()
            for name in "ab":
                (kept / "box" / name).symlink_to(reel)
            wetgate.restore(reel, out)
            wetgate.finish(out, kept / "warm", frames=(0, 3))
            jobs = {
                "`finish`": (count, lambda to, out=out: wetgate.finish(out, to / "out")),
                "`batch` of two reels": (2 * count, lambda to, box=kept / "box": wetgate.batch(box, to / "out")),
            }
            for name, (frames, job) in jobs.items():
                yield Timed(f"{name}, {size}", watch.best(job)[0] / frames, floor)
            with worker_pool() as pool:
                yield from _page_tools(ReviewSession(out), Preview(PageWork(pool).search), size)
            summary = wetgate.restore(reel, out, frames=(BLOCK, 2 * BLOCK - 1), strength=2, overwrite=True)
            yield Timed(f"Redoing {BLOCK} frames, {size}", summary.seconds / BLOCK, floor)


def _page_tools(session: ReviewSession, preview: Preview, size: str) -> Rows:
    """The server's part. Each is done first on another frame, to load its kernels."""
    width, height = session.source_cache.width, session.source_cache.height
    lasso = [(width * x, height * y) for x, y in ((0.3, 0.3), (0.6, 0.3), (0.6, 0.6), (0.3, 0.6))]

    def marking(act: Act, **how: Any) -> Callable[[int], Any]:
        return lambda number: save_mark(session, act, number, Span(number, number), lasso, 3, shape="lasso", **how)

    tools = {
        "Preview of another strength": lambda number: preview.repairs(session, number, {Kind.DIRT: 2}),
        "Rebuilding a tenth of a frame": marking(Act.REBUILD),
        "Revealing a tenth of a frame": marking(Act.REVEAL, offset=-1),
    }
    for number, (name, tool) in enumerate(tools.items(), 2):
        tool(number)
        began = time.perf_counter()
        tool(number + BLOCK // 2)
        yield Figure(f"{name}, {size}", f"{time.perf_counter() - began:.2f} s")


def workers(watch: Stopwatch) -> Rows:
    for count, how in ((2 * watch.frames, "threads"), (4 * LEAST_FRAMES, "processes")):
        reel = watch.reel(count)
        one, two = (watch.restoring(reel, workers=size)[0] / count for size in (1, 2))
        yield against(f"Speed of two workers, against one ({count} frames, in {how})", one, two)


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
    yield against(measure, local / count, farmed / count)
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

    seconds = min(watch.best(lambda _: run_command("--help"))[0] for _ in range(5))
    yield Figure("`wetgate --help`", f"{seconds:.2f} s", "best of 5")
    seconds = min(watch.best(first_frame)[1] for _ in range(3))
    yield Figure("The first restored frame is in OUT", f"{seconds:.2f} s", "best of 3")

    def first_run(folder: Path) -> None:
        run_command("restore", reel, folder / "out", env=os.environ | {"NUMBA_CACHE_DIR": str(folder)})

    yield Figure("An installation's first `restore`", f"{watch.best(first_run)[0]:.0f} s", f"{2 * BLOCK} frames")


def _read(source: Path) -> None:
    reel = open_reel(source)
    with worker_pool() as pool:
        list(pool.map(lambda frame: frame.checksum, reel.read(reel.numbers, pool.map)))


def _print_table(heads: Sequence[str], rows: Iterable[Iterable[str]]) -> None:
    if lines := [f"| {' | '.join(row)} |" for row in rows]:
        print(f"| {' | '.join(heads)} |", "|---" * len(heads) + "|", *lines, "", sep="\n")


def main() -> None:
    every = sizes, formats, transcodes, damage, motion, interfaces, after_restoring, workers, farm, overheads, start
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
