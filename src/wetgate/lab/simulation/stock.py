"""The outside material that the simulator may draw on: clean clips, mattes of real dirt, and real marks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from wetgate.array import Array
from wetgate.errors import BadInput
from wetgate.lab.simulation.real_marks import marks_of

VIDEOS = {".mp4", ".mkv", ".mov", ".avi"}
MOST_FRAMES = 240  # kept from each clip


@dataclass(frozen=True)
class Stock:
    """Any list may be empty: the simulator then generates everything."""

    clips: list[list[Array]] = field(default_factory=list)  # uint8 RGB frames
    shapes: list[Array] = field(default_factory=list)  # float32 opacity
    marks: list[Array] = field(default_factory=list)  # float32 opacity, at the size and strength they were found

    @classmethod
    def load(cls, clips: Path | None = None, shapes: Path | None = None, damaged: Sequence[Path] = ()) -> Stock:
        """From a folder of clean videos, a folder of grey PNG mattes in which dirt is white, and damaged videos."""
        videos = [path for path in sorted(clips.iterdir()) if path.suffix.lower() in VIDEOS] if clips else []
        mattes = [path for path in sorted(shapes.iterdir()) if path.suffix.lower() == ".png"] if shapes else []
        read = [cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_GRAYSCALE) for path in mattes]
        return cls(
            [_frames(path) for path in videos],
            [each / np.float32(255) for each in read if each is not None],
            [mark for path in damaged for mark in marks_of(_frames(path))],
        )


def _frames(path: Path) -> list[Array]:
    import av

    try:
        with av.open(str(path)) as video:
            return [frame.to_ndarray(format="rgb24") for frame in islice(video.decode(video=0), MOST_FRAMES)]
    except (av.FFmpegError, IndexError) as error:
        raise BadInput(f"{path} is not a video that can be read") from error
