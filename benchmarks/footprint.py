"""Measures memory, the record's size, and the cost of reading and writing, from a folder of 2K DPX frames.

    python benchmarks/footprint.py REEL [length] [4k] [record] [media]

Memory is the peak resident size of a process of its own, with two workers. Linux only.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np

import wetgate
from wetgate.media.dpx import frame as dpx
from wetgate.media.reel import applying
from wetgate.record.folder import Record
from wetgate.record.shard import Row

RUN = """
import sys, wetgate.cli.process
wetgate.cli.process.tune()
wetgate.restore(sys.argv[1], sys.argv[2], workers=2)
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


def resized(reel: Path, folder: Path, size: tuple[int, int], count: int) -> list[Path]:
    """As uncompressed 16-bit TIFF."""
    paths = []
    for source in sorted(reel.iterdir())[:count]:
        frame = dpx.read(source, 0)
        picture = cv2.resize(frame.samples(frame.box).astype(np.uint16) << 6, size)
        paths.append(folder / f"{source.stem}.tif")
        cv2.imwrite(str(paths[-1]), picture, [cv2.IMWRITE_TIFF_COMPRESSION, 1])
    return paths


def peak_megabytes(frames: list[Path], count: int, scratch: Path) -> int:
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        scan = Path(folder, "scan")
        scan.mkdir()
        for number, frame in enumerate(islice(cycle(frames + frames[-2:0:-1]), count)):  # to and fro: one long shot
            (scan / f"{number}.tif").symlink_to(frame)
        return int(subprocess.check_output([sys.executable, "-c", RUN, scan, Path(folder, "out")])) // 1024


def length(reel: Path, scratch: Path) -> dict[str, float]:
    frames = resized(reel, scratch, (320, 244), 48)
    peak_megabytes(frames, 5, scratch)  # compiles the kernels, which takes memory of its own
    return {f"peak_MB_{count}_frames": peak_megabytes(frames, count, scratch) for count in (200, 2000)}


def four_k(reel: Path, scratch: Path) -> dict[str, float]:
    return {"peak_MB_4096x3112_16_bit": peak_megabytes(resized(reel, scratch, (4096, 3112), 12), 48, scratch)}


def record(reel: Path, scratch: Path) -> dict[str, float]:
    summary = wetgate.restore(reel, scratch / "out")
    kept, whole = (sum(path.stat().st_size for path in Path(each).rglob("*.*")) for each in (summary.record, reel))
    return {"record_%": round(100 * kept / whole, 2), "dirt": summary.dirt, "scratches": summary.scratches}


def media(reel: Path, scratch: Path) -> dict[str, float]:
    """Processor time for each frame, in all that is not finding its repairs."""
    summary, spent = wetgate.restore(reel, scratch / "out"), Counter[str]()

    @contextmanager
    def timed(step: str) -> Iterator[None]:
        began = time.process_time()
        yield
        spent[step] += time.process_time() - began

    for shard in Record(scratch / "out").shards():
        for entry in shard.entries():
            repairs = shard.repairs(entry.number)
            with timed("read_and_checksum_ms"):
                frame = dpx.read(reel / entry.name, entry.number)
                assert frame.checksum == entry.source
            with timed("luma_ms"):
                frame.luma(2)
            with timed("record_ms"):
                [Row.of(*each) for each in enumerate(repairs)]
            with timed("write_ms"):
                frame.save(scratch / "frame", applying(repairs))
            (scratch / "frame").unlink()
    return {step: round(1000 * seconds / summary.frames, 2) for step, seconds in spent.items()}


def main() -> None:
    measures = {"length": length, "4k": four_k, "record": record, "media": media}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("reel", type=Path)
    parser.add_argument("measures", nargs="*", default=list(measures))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.measures:
            print(json.dumps(measures[name](arguments.reel, Path(scratch))), flush=True)


if __name__ == "__main__":
    main()
