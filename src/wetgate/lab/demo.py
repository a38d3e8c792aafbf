"""Makes a short damaged clip, restores it, and shows before, mask and after side by side."""

from __future__ import annotations

from pathlib import Path

import cv2
import numpy as np

from wetgate.api.restoring import Progress, Summary, restore
from wetgate.array import Array
from wetgate.lab.simulation.film import Look, exposed
from wetgate.lab.simulation.samples import write_png, write_takes
from wetgate.lab.simulation.simulator import damaged
from wetgate.lab.simulation.street import street

FRAMES, SHOWN = 32, 7
RATE = 16
PICTURE, VIDEO = "before-mask-after.png", "before-mask-after.mp4"
MARK = (255, 60, 160)


def demo(folder: Path, progress: Progress) -> Summary:
    rng = np.random.default_rng(3)
    take = damaged(rng, exposed(rng, street(rng, FRAMES), Look()), dirt=22, scratches=3)
    write_takes([take], folder)
    summary = restore(folder / "damaged", folder / "restored", progress=progress)
    files = sorted((folder / "restored").iterdir())
    results = (np.asarray(cv2.imdecode(np.fromfile(file, np.uint8), cv2.IMREAD_COLOR))[..., ::-1] for file in files)
    panels = [before_mask_after(before, after) for before, after in zip(take.damaged, results, strict=True)]
    write_png(folder / PICTURE, panels[SHOWN])
    _write_video(folder / VIDEO, panels)
    return summary


def before_mask_after(before: Array, after: Array) -> Array:
    """Of two uint8 RGB pictures. The mask marks every pixel that changed."""
    mask = np.where((before != after).any(2, keepdims=True), np.array(MARK, np.uint8), before // 3)
    panels = [np.array(each) for each in (before, mask, after)]
    for panel, label in zip(panels, ("before", "mask", "after"), strict=True):
        cv2.rectangle(panel, (0, 0), (80, 26), (0, 0, 0), -1)
        cv2.putText(panel, label, (8, 19), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (255, 255, 255), 1, cv2.LINE_AA)
    return np.hstack(panels)


def _write_video(path: Path, pictures: list[Array]) -> None:
    import av

    with av.open(str(path), "w") as video:
        stream = video.add_stream("h264", RATE, {"crf": "16", "preset": "veryfast"})
        stream.codec_context.height, stream.codec_context.width = pictures[0].shape[:2]
        for picture in pictures:
            video.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        video.mux(stream.encode())
