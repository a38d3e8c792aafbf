"""Draws a fixed random sample of the repairs made on real damaged clips, and of their frames, to be judged by eye.

repairs-N.png has 40 repairs, each as five panels: the picture before, this one, the pixels that changed, the result,
and the picture after. A scratch is shown at one random place along it. frame-N.png has one frame before and after.
A repair on the copies of a repeated frame counts once.
"""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np

import wetgate
from wetgate.array import Array
from wetgate.image.box import Box
from wetgate.image.frame import ArrayFrame
from wetgate.image.repair import Repair, State
from wetgate.kinds import Kind
from wetgate.timeline.pictures import pictures

REPAIRS, FRAMES, SEED = 200, 20, 0
PANEL, ACROSS, DOWN = 96, 4, 10  # pixels; repairs on a sheet
FRAME_WIDTH = 960


class Clip(NamedTuple):
    name: str
    before: list[Array]  # one grey frame for each picture
    after: list[Array]
    repairs: list[tuple[int, Repair]]  # with the picture that each is on


def restored(path: Path) -> Clip:
    with av.open(str(path)) as video:
        frames = [frame.to_ndarray(format="gray") for frame in video.decode(video=0)]
    results = list(wetgate.restore_frames(frames))
    firsts = [
        each.frame.number for each in pictures(ArrayFrame(at, frame[..., None]) for at, frame in enumerate(frames))
    ]
    made = [(at, repair) for at, first in enumerate(firsts) for repair in results[first].repairs]
    applied = [each for each in made if each[1].state is State.APPLIED]
    return Clip(path.stem, [frames[at] for at in firsts], [results[at].frame for at in firsts], applied)


def panels(rng: np.random.Generator, clip: Clip, at: int, repair: Repair, title: str) -> Array:
    box, pick = repair.box, rng.integers(len(repair.rows))
    if repair.kind is Kind.SCRATCH:
        box = Box.around(repair.rows[pick : pick + 1], repair.columns[pick : pick + 1]).grown(25)
    y, x = (box.top + box.bottom) // 2, (box.left + box.right) // 2
    view, changed = Box(y, x, y, x).grown(max(20, round(0.9 * max(box.shape)))), np.zeros_like(clip.before[at])
    changed[repair.rows, repair.columns] = np.clip(
        60 + 4 * np.abs(repair.new[:, 0] - repair.old[:, 0].astype(int)), 0, 255
    )
    earlier, later = (
        clip.before[other] if 0 <= other < len(clip.before) else 0 * changed for other in (at - 1, at + 1)
    )
    shown = earlier, clip.before[at], changed, clip.after[at], later
    strip = np.hstack([cv2.resize(view.crop(each), (PANEL, PANEL), interpolation=cv2.INTER_CUBIC) for each in shown])
    cv2.putText(strip, title, (2 * PANEL + 1, 10), cv2.FONT_HERSHEY_SIMPLEX, 0.35, 255)
    return np.pad(strip, ((0, 4), (0, 12)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clips", type=Path, help="a folder of damaged black-and-white videos")
    parser.add_argument("sheets", type=Path, help="where to write the pictures")
    arguments = parser.parse_args()
    arguments.sheets.mkdir(parents=True, exist_ok=True)
    clips, rng = [restored(path) for path in sorted(arguments.clips.iterdir())], np.random.default_rng(SEED)
    for clip in clips:
        print(f"{clip.name}: {len(clip.before)} pictures, {len(clip.repairs)} repairs")

    everything = [(clip, *each) for clip in clips for each in clip.repairs]
    strips = []
    for number, pick in enumerate(np.sort(rng.choice(len(everything), REPAIRS, replace=False))):
        clip, at, repair = everything[pick]
        strips.append(panels(rng, clip, at, repair, f"{number} {clip.name[:3]} {repair.frame} {repair.kind[0]}"))
    for number, sheet in enumerate(np.reshape(strips, (-1, DOWN, ACROSS, *strips[0].shape))):
        cv2.imwrite(str(arguments.sheets / f"repairs-{number}.png"), np.vstack([np.hstack(row) for row in sheet]))

    rng = np.random.default_rng(SEED)
    for number in range(FRAMES):
        clip = clips[number % len(clips)]
        at = rng.integers(len(clip.before))
        pair, zoom = np.hstack([clip.before[at], clip.after[at]]), FRAME_WIDTH / clip.before[at].shape[1]
        enlarged = cv2.resize(pair, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
        cv2.imwrite(str(arguments.sheets / f"frame-{number}.png"), enlarged)


if __name__ == "__main__":
    main()
