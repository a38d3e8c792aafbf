"""Times the review page in Chromium: on the record of a feature film, and stepping through 2K frames.

    python benchmarks/review/speed.py REEL [--frames N]

REEL is a folder of 2K DPX frames. Its first 32 are restored. The long record repeats the features and boxes of their
repairs, 20 to a frame; the source is made of links. It takes about 1.5 GB in the temporary folder.
Beside each time is the processor time of the server and the browser together, which a busy machine affects less.
"""

import argparse
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import psutil
from playwright.sync_api import Browser, Page, sync_playwright

import wetgate
from wetgate.jobs.blocks import BLOCK
from wetgate.kinds import Kind
from wetgate.media.opening import open_reel
from wetgate.record.decisions import Act
from wetgate.record.folder import Record
from wetgate.record.shard import Row, write_shard
from wetgate.review.session import ReviewSession

REPAIRS = 20  # on a frame
DECISIONS = 3000  # made before teaching
KEPT = 12  # pixels of each repair, which is all that keeps the long record from taking 25 GB

WHEN = """(ready) => new Promise((resolve, reject) => {
    setTimeout(() => reject(`never ${ready}: ${notice.textContent}`), 120000);
    let wait = 4;
    const test = new Function(`return ${ready}`);
    const done = () => requestAnimationFrame(() => resolve(performance.now()));
    const look = () => (test() ? done() : setTimeout(look, (wait *= 1.01)));
    look();
})"""
NOTE_KEYS = "addEventListener('keydown', (event) => (window.pressed = event.timeStamp), true)"
SAVED = "performance.getEntriesByType('resource').findLast((each) => each.name.endsWith('verdict')).responseEnd"
SCREEN = {"width": 1920, "height": 1080}
OPENING = ("from the command to its address", "from the address to the first frame", "and to the queue")
FRAME = "document.getElementById('viewer').dataset.frame"


def lengthened(short: Record, folder: Path, frames: int) -> Path:
    (folder / "long").mkdir()
    job, record = short.job(), Record(folder / "long-out")
    shard = max(short.shards(), key=lambda each: each.span.last - each.span.first)
    entries = list(islice(cycle(shard.entries()), BLOCK))
    specks = cycle(each for entry in entries for each in shard.repairs(entry.number) if each.kind is Kind.DIRT)
    rows = []
    for frame, place in np.ndindex(BLOCK, REPAIRS):
        speck = next(specks)
        few = np.linspace(0, len(speck.rows) - 1, min(KEPT, len(speck.rows))).astype(int)
        pixels = {name: getattr(speck, name)[few] for name in ("rows", "columns", "matte", "old", "new")}
        rows.append(Row.of(place, replace(speck, frame=frame, follows=None, **pixels)))
    write_shard(folder / "block", b"", [entry._replace(number=at) for at, entry in enumerate(entries)], rows)
    template = (folder / "block").read_bytes()
    with record.held():
        record.begin(replace(job, source=str(folder / "long")))
    for first in range(0, frames, BLOCK):
        with closing(sqlite3.connect(":memory:", isolation_level=None)) as database:
            database.deserialize(template)
            database.execute("UPDATE repairs SET frame = frame + ?", (first,))
            database.execute("UPDATE repairs SET confidence = confidence * (1 - (frame * 7 + place) % 997 * 1e-5)")
            database.execute(
                "UPDATE frames SET number = number + ?, name = printf('%07d.dpx', number + ?)", (first, first)
            )
            (record.path / "shards" / f"{first:07}-{first + BLOCK - 1:07}.sqlite").write_bytes(database.serialize())
        for at, entry in enumerate(entries):
            (folder / "long" / f"{first + at:07}.dpx").symlink_to(Path(job.source, entry.name))
    return record.out


def processor_time() -> float:
    """In seconds, of the server and the browser, but not of what drives them."""
    total = 0.0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            total += sum(process.cpu_times()[:2]) * ("run-driver" not in process.cmdline())
    return total


@contextmanager
def opened(browser: Browser, out: Path, label: str | None = None) -> Iterator[Page]:
    page, command = browser.new_page(viewport=SCREEN), [sys.executable, "-m", "wetgate", "review", out, "--no-browser"]
    began, used = time.perf_counter(), [processor_time()]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address, times = server.stdout.readline().split()[-1], [time.perf_counter() - began]
            used.append(processor_time())
            page.goto(address, wait_until="commit")
            for ready in ("window.viewer?.dataset.frame", "document.querySelector('.card')"):
                times.append(page.evaluate(WHEN, ready) / 1000)
                used.append(processor_time())
            if label:
                print(label)
                spent = used[1] - used[0], used[2] - used[1], used[3] - used[1]
                for what, wall, processor in zip(OPENING, times, spent, strict=True):
                    print(f"  {what}: {wall:.2f} s ({processor:.2f} s)")
            page.evaluate(NOTE_KEYS)
            page.evaluate(WHEN, "!document.querySelector('.crop:not([style])') && reviewed.textContent")
            yield page
            page.close()
        finally:
            server.terminate()


def pressing(page: Page, label: str, presses: Iterable[tuple[str, str]], pause: int, painted: bool = True) -> None:
    """Times each key until its condition holds and, if `painted`, until the page has next been drawn."""
    times, used = [], []
    for key, ready in presses:
        page.wait_for_timeout(pause)
        before = processor_time()
        page.keyboard.press(key)
        reached = page.evaluate(WHEN, ready)
        used.append(1000 * (processor_time() - before))
        times.append((reached if painted else page.evaluate(SAVED)) - page.evaluate("pressed"))
    spread = f", the median of {len(times)}; slowest {max(times):.0f} ms" * (len(times) > 1)
    print(f"{label}: {np.median(times):.0f} ms ({np.median(used):.0f} ms){spread}")


def stepping(page: Page, first: int) -> None:
    page.keyboard.press("Home")
    page.evaluate(WHEN, f"{FRAME} == {first}")
    presses = [("ArrowRight", f"{FRAME} == {number}") for number in range(first + 1, first + 32)]
    pressing(page, "Stepping to the next 2K frame", presses[:12], 400)
    pressing(page, "  with no pause between keys", presses[12:], 0)


def deciding(page: Page) -> None:
    page.evaluate("import('./state.js').then(({state}) => (window.state = state))")
    page.evaluate("performance.setResourceTimingBufferSize(1e5)")
    keys = enumerate("ar" * 15, page.evaluate("state.tally[0]") + 1)
    presses = [(key, f"state.tally[0] == {count}") for count, key in keys]
    pressing(page, "Saving a decision", presses, 700, painted=False)
    pressing(page, "Teaching, and ranking again", [("Shift+T", "taught.open")], 700)


def decided(out: Path) -> None:
    """By a rule that the detector does not follow, so that there is a model to fit and every track to score."""
    session = ReviewSession(out)
    rows = np.random.default_rng(0).choice(session.index.heads, DECISIONS, replace=False)
    feature = session.index.features[rows, 1]
    for act, chosen in zip(
        (Act.REJECT, Act.ACCEPT), np.split(rows[np.argsort(feature)], [DECISIONS // 3]), strict=True
    ):
        for some in np.array_split(chosen, len(chosen) // 4):
            session.decide(act, some)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("reel", type=Path)
    parser.add_argument("--frames", type=int, default=100_000, help="of the long record; 0 times stepping alone")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        folder, first = Path(name), open_reel(options.reel).numbers[0]
        wetgate.restore(options.reel, folder / "short", frames=(first, first + 31), detect_only=True)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        with opened(browser, folder / "short") as page:
            stepping(page, first)
        if not options.frames:
            return
        out = lengthened(Record(folder / "short"), folder, options.frames)
        os.sync()
        print(f"A record of {options.frames:,} frames and {options.frames * REPAIRS:,} repairs")
        with opened(browser, out, "Opening it for the first time"):
            pass
        decided(out)
        with opened(browser, out, f"Opening it with {DECISIONS:,} decisions") as page:
            deciding(page)


if __name__ == "__main__":
    main()
