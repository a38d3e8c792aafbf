"""The frames that a run of `finish` reads, checked."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from wetgate.errors import BadInput
from wetgate.finishing.film import Sample
from wetgate.image.frame import Mapper
from wetgate.media.opening import open_for
from wetgate.media.reel import StoredFrame, Unreadable
from wetgate.media.sequence import FileReel
from wetgate.settings import Span

FEWEST_SAMPLES, MOST_SAMPLES, FRAMES_TO_A_SAMPLE = 12, 32, 24


class Source:
    def __init__(self, path: Path, out: Path, frames: Span | None, threads: int, progressive: bool) -> None:
        self.reel, self.numbers = open_for(out, path, frames, threads, progressive)
        self.shape = self.reel.survey(self.numbers)
        self.unreadable: dict[str, str] = {}  # each frame's name, and why

    @property
    def levels(self) -> tuple[float, float]:
        """The values of black and of white."""
        if not self.reel.has_video_levels(self.shape):
            return 0, 1
        peak = self.shape.coding.peak
        return 16 * (peak + 1) / 256 / peak, 235 * (peak + 1) / 256 / peak

    def frames(self, numbers: Sequence[int], each: Mapper) -> Iterator[StoredFrame]:
        """Those that can be read, or of which a decoder makes something. Any that is damaged is noted."""
        for frame in self.reel.read_as_stored(numbers, each):
            if isinstance(frame, Unreadable):
                is_file = isinstance(self.reel, FileReel)
                self.unreadable[self.reel.file(frame.number).name if is_file else f"frame {frame.number}"] = (
                    frame.problem
                )
            if found := frame.remains if isinstance(frame, Unreadable) else frame:
                yield found

    def samples(self, each: Mapper) -> list[Sample]:
        """Frames spread over the reel."""
        total = len(self.numbers)
        count = min(total, int(np.clip(total // FRAMES_TO_A_SAMPLE, FEWEST_SAMPLES, MOST_SAMPLES)))
        spread = [self.numbers[(2 * n + 1) * total // (2 * count)] for n in range(count)]
        if found := list(each(Sample.of, self.frames(spread, each))):
            return found
        if first := next(self.frames(self.numbers, map), None):
            return [Sample.of(first)]
        name, problem = next(iter(self.unreadable.items()))
        raise BadInput(f"{name} cannot be read: {problem}{'; nor can any other frame' * (total > 1)}")
