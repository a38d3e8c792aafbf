"""A video for a client: the source on the left and the restoration on the right, with the source's sound."""

from __future__ import annotations

from contextlib import closing
from pathlib import Path

import cv2
import numpy as np

from wetgate.array import Array
from wetgate.image.coding import Coding
from wetgate.image.frame import RepairedFrame
from wetgate.media.opening import open_reel
from wetgate.media.outputs import Prepared
from wetgate.media.reel import Shape, StoredFrame, Unreadable
from wetgate.media.video.output import VideoOutput
from wetgate.media.video.planes import PlanarFrame
from wetgate.media.video.reel import VideoReel
from wetgate.pipeline.pool import Progress, WorkerPool
from wetgate.review import display
from wetgate.review.session import ReviewSession

LONGEST = 1920  # pixels along a side of each half; larger frames are reduced
LABEL = 0.035  # the height of its letters, as a share of the picture's
FONT = cv2.FONT_HERSHEY_SIMPLEX

_EIGHT_BITS = Coding(np.dtype(np.uint8), 255)


def write_split_screen(
    session: ReviewSession, path: Path, grade: display.Grade, pool: WorkerPool, progress: Progress
) -> None:
    source_cache, note = session.source_cache, session.record.video()
    numbers, shards = session.index.numbers.tolist(), {each.span: each for each in session.record.shards()}
    zoom = min(1, LONGEST / max(source_cache.height, source_cache.width))
    height, width = (2 * max(1, round(side * zoom / 2)) for side in (source_cache.height, source_cache.width))
    reel = open_reel(source_cache.source, for_video=True, progressive=True, format_1=source_cache.job.format_1)
    if isinstance(reel, VideoReel) and source_cache.reel.upright:
        reel.matrix = None  # the frames have been turned already
    output = VideoOutput(path, reel, numbers, Shape(height, 2 * width, 3, _EIGHT_BITS), note and note.fps, pool.size)

    def prepare(frame: StoredFrame | Unreadable) -> Prepared:
        if isinstance(frame, Unreadable):
            return output.prepare(Unreadable(frame.number, frame.problem), "", [])
        repaired = RepairedFrame(frame, shards[source_cache.shard(frame.number).span].repairs(frame.number))
        halves = (
            _labelled(cv2.resize(display.frame_image(each, grade), (width, height), interpolation=cv2.INTER_AREA), text)
            for each, text in ((frame, "Before"), (repaired, "After"))
        )
        planes = np.moveaxis(np.hstack(list(halves)), 2, 0)
        return output.prepare(PlanarFrame(frame.number, list(planes), _EIGHT_BITS), "", [])

    with closing(output):
        for done, prepared in enumerate(pool.map(prepare, source_cache.read(numbers)), 1):
            output.append(prepared)
            progress(done, len(numbers))
        output.finish()


def _labelled(picture: Array, text: str) -> Array:
    """RGB, of uint8 grey or RGB."""
    picture = cv2.cvtColor(picture, cv2.COLOR_GRAY2RGB) if picture.ndim == 2 else picture
    tall = max(8, round(LABEL * len(picture)))
    scale, thickness = cv2.getFontScaleFromHeight(FONT, tall), 1 + tall // 20
    (wide, _), _ = cv2.getTextSize(text, FONT, scale, thickness)
    picture[: 2 * tall, : wide + tall] //= 4
    return cv2.putText(picture, text, (tall // 2, 3 * tall // 2), FONT, scale, (255,) * 3, thickness, cv2.LINE_AA)
