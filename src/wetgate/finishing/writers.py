"""Writes finished frames into the staging folder: as files like the source's, or as a video."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

import cv2

from wetgate.array import Array
from wetgate.finishing.options import USUAL_QUALITY, Options
from wetgate.media.reel import FileFrame, Reel, Shape, StoredFrame


class Writer(ABC):
    """`shown` are the numbers of the source's frames that the output has, in order."""

    rate: Fraction | None = None
    aspect = 1.0  # of the source's pixels, if the output does not go on stating it
    left_out: Sequence[str] = ()
    notes: Sequence[str] = ()
    faults: Sequence[str] = ()

    @abstractmethod
    def prepare(self, source: StoredFrame, samples: Array, place: int) -> Any:
        """The part of writing that any thread may do, for the frame at this place in `shown`."""

    def append(self, prepared: Any) -> None:
        """Called in the order of the frames."""
        return

    def finish(self) -> None:
        return

    def close(self) -> None:
        return


class FrameWriter(Writer):
    def __init__(self, staging: Path, names: Sequence[str]) -> None:
        self._staging, self._names = staging, names

    def prepare(self, source: StoredFrame, samples: Array, place: int) -> None:
        assert isinstance(source, FileFrame)
        if not place and source.infrared() is not None:
            self.left_out = ["the alpha or infrared channel"]
        source.save_with(self._staging / self._names[place], samples)


class VideoWriter(Writer):
    """Making one checks that frames of this shape can be written."""

    def __init__(
        self,
        path: Path,
        reel: Reel,
        numbers: Sequence[int],
        shown: Sequence[int],
        shape: Shape,
        options: Options,
        threads: int,
    ) -> None:
        from wetgate.media.video.remade import RemadeVideo

        self._shown, quality, square = shown, options.quality or USUAL_QUALITY, options.size is not None
        self._video = video = RemadeVideo(
            path, reel, numbers, shape, threads, rate=options.rate, shown=shown, quality=quality, square=square
        )
        self.rate, self.left_out, self.notes = video.rate, video.left_out, video.notes
        self.aspect = float(video.source_aspect or 1)

    def prepare(self, source: StoredFrame, samples: Array, place: int) -> Any:
        from wetgate.media.video.planes import PlanarFrame

        (tall, wide), (height, width) = source.coding.cell, samples.shape[:2]
        first, *others = cv2.split(samples)
        chroma = (
            cv2.resize(each, (-(-width // wide), -(-height // tall)), interpolation=cv2.INTER_AREA) for each in others
        )
        return self._video.prepare(PlanarFrame(self._shown[place], [first, *chroma], source.coding), "", ())

    def append(self, prepared: Any) -> None:
        self._video.append(prepared)

    def finish(self) -> None:
        self._video.finish()
        self.faults = self._video.damage

    def close(self) -> None:
        self._video.close()
