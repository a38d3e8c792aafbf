"""Times `wetgate finish` beside FFmpeg's vidstab and deflicker, and measures its memory on a short and a long reel.

    python benchmarks/finish.py REEL

REEL is a folder of 2K 10-bit DPX frames. Both tools go from those files to such files, as processes of their own.
Processor time is user and system together. Linux only.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

from footprint import resized

DETECT = "format=yuv444p,vidstabdetect=accuracy=15:stepsize=2"
TRANSFORM = "format=yuv444p,vidstabtransform=smoothing=5:interpol=bicubic,deflicker=size=7"


def cost(scratch: Path, *commands: list[str | Path]) -> dict[str, float]:
    began, uses = time.perf_counter(), []
    for command in commands:
        _, status, use = os.wait4(subprocess.Popen(command, cwd=scratch, stdout=subprocess.DEVNULL).pid, 0)
        if status:
            raise SystemExit(f"{command} failed")
        uses.append(use)
    return {
        "seconds": round(time.perf_counter() - began, 1),
        "processor_seconds": round(sum(use.ru_utime + use.ru_stime for use in uses), 1),
        "peak_MB": max(use.ru_maxrss for use in uses) // 1024,
    }


def finish(source: Path, out: str, *options: str) -> list[str | Path]:
    return [sys.executable, "-m", "wetgate", "finish", source, out, "--workers", "2", *options]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("reel", type=Path)
    reel = parser.parse_args().reel.resolve()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        cost(scratch, finish(reel, "warm"))  # compiles the kernels, and fills the disk's cache
        print("wetgate", json.dumps(cost(scratch, finish(reel, "out"))), flush=True)
        ffmpeg = ["ffmpeg", "-v", "error", "-pattern_type", "glob", "-i", reel / "*.dpx", "-vf"]
        passes = [*ffmpeg, DETECT, "-f", "null", "-"], [*ffmpeg, TRANSFORM, "-pix_fmt", "gbrp10le", "%d.dpx"]
        print("ffmpeg", json.dumps(cost(scratch, *passes)), flush=True)
        frames = resized(reel, scratch, (320, 244), 48)
        for count in (200, 2000):
            scan = scratch / f"scan-{count}"
            scan.mkdir()
            for number, frame in enumerate(islice(cycle(frames + frames[-2:0:-1]), count)):  # to and fro: one long shot
                (scan / f"{number}.tif").symlink_to(frame)
            print(count, "small frames", json.dumps(cost(scratch, finish(scan, f"{count}.mp4"))), flush=True)


if __name__ == "__main__":
    main()
