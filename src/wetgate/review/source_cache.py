"""A recorded job's source, read in any order, and checked against the record."""

from __future__ import annotations

import threading
from bisect import bisect_left, bisect_right
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from wetgate.errors import BadInput
from wetgate.image.box import Box
from wetgate.image.frame import Frame, RepairedFrame
from wetgate.image.repair import Repair
from wetgate.lazy import Lazy, once
from wetgate.media.naming import origins
from wetgate.media.opening import open_reel
from wetgate.media.reel import Reel, StoredFrame, Unreadable
from wetgate.media.sequence import FileReel
from wetgate.media.sidecars import Sidecars
from wetgate.record.folder import Record
from wetgate.record.shard import Entry, Shard
from wetgate.review.display import crop_around
from wetgate.review.playback import Presentation
from wetgate.review.upright import Upright
from wetgate.settings import ALPHA, Settings
from wetgate.timeline.joins import motion
from wetgate.timeline.pictures import pictures
from wetgate.timeline.window import Picture

HELD = 24  # frames
RUN_UP = 6  # frames decoded before the one wanted, when stepping back through a video


class Showing(NamedTuple):
    """A frame with some of the repairs that were found on it."""

    number: int
    places: tuple[int, ...]
    upright: Upright


class SourceCache(Lazy):
    """Safe to share between threads. The source is opened only when a picture is wanted."""

    def __init__(self, record: Record, source: Path | None = None, reel: Reel | None = None) -> None:
        job, self.shards = record.job(), record.found()
        if job is None and record.out.suffix == record.path.suffix:
            raise BadInput(f"{record.out} is a record; name its output, {record.out.with_suffix('')}")
        if job is None or not self.shards:
            raise BadInput(f"{record.out} has no record of repairs: run `wetgate restore` first")
        self.record, self.job, self.source = record, job, source or (reel.path if reel else Path(job.source))
        width, height = job.picture.split()[0].split("x")
        self.height, self.width = int(height), int(width)
        self._reel, self._lock, self._firsts = reel, threading.RLock(), [shard.span.first for shard in self.shards]
        self._held: OrderedDict[int, StoredFrame | Unreadable] = OrderedDict()
        self._playing: Iterator[StoredFrame | Unreadable] = iter(())
        self._played = -1
        self.found = lru_cache(4 * HELD)(self._found)
        self.picture, self.picture_after = lru_cache(HELD)(self._picture), lru_cache(HELD)(self._picture_after)
        self._sidecars = lru_cache(4)(lambda infrared: Sidecars.of(Settings(infrared=infrared), self.reel))
        self._entries = lru_cache(HELD)(lambda shard: {entry.number: entry for entry in shard.entries()})

    @once
    def reel(self) -> Reel:
        with self._lock:
            try:
                self._reel = self._reel or open_reel(
                    self.source, for_video=self.job.form.is_video, progressive=True, format_1=self.job.format_1
                )
            except BadInput as error:
                raise BadInput(f"the source is needed: {error}; if it has moved, add --source") from error
            return self._reel

    @once
    def presentation(self) -> Presentation:
        """Two frames of a sequence tell it, which spares listing them all."""
        note, first = self.record.video(), self.shards[0].entries()[:2]
        reel = FileReel(self._folder, {each.number: each.name for each in first}) if self._folder else self.reel
        if self._folder and reel.step > 1:  # there may be a gap between those two
            reel = self.reel
        return Presentation.of(reel, self.width, planes=self.job.form.is_video, fps=note and note.fps)

    def crop_around(self, repair: Repair) -> Box:
        return crop_around(repair, Box(0, 0, self.height, self.width), float(self.presentation.aspect))

    def accompanied(self, numbers: Sequence[int], settings: Settings) -> dict[int, StoredFrame]:
        """Some rising numbers' frames, each with its infrared."""
        if settings.infrared == ALPHA:
            return {number: self.frame(number) for number in numbers}
        frames = self._sidecars(settings.infrared).read(self.reel, numbers)
        return {frame.number: frame for frame in frames if isinstance(frame, StoredFrame)}

    def check(self) -> None:
        """Refuses a source that is missing or is plainly another. The first picture is then quick to show."""
        readable = (entry for shard in self.shards for entry in shard.entries() if entry.source)
        for entry in islice(readable, 1):
            self.frame(entry.number).samples(Box(0, 0, 1, 1))

    def shard(self, number: int) -> Shard:
        return self.shards[max(0, bisect_right(self._firsts, number) - 1)]

    def entry(self, number: int) -> Entry:
        entry = self._entries(self.shard(number)).get(number)
        if entry is None:
            raise BadInput(f"the record has no frame {number}")
        return entry

    def _found(self, number: int) -> list[Repair]:
        return self.shard(number).repairs(number)

    def shown(self, showing: Showing) -> Frame:
        found = self.found(showing.number)
        return showing.upright.frame(RepairedFrame(self.frame(showing.number), [found[at] for at in showing.places]))

    def _picture(self, showing: Showing) -> Picture:
        """These are kept, as the windows of frames in a row share all but one."""
        return next(pictures([self.shown(showing)]))

    def _picture_after(self, earlier: Showing, later: Showing) -> Picture:
        back, arriving = motion(self.picture(earlier).proxy, self.picture(later).proxy)
        return replace(self.picture(later), back=back, arriving=arriving)

    def frame(self, number: int) -> StoredFrame:
        entry = self.entry(number)
        if entry.problem:
            raise BadInput(f"frame {number} could not be read: {entry.problem}")
        with self._lock:
            frame = self._held.get(number) or (None if self._folder else self._played_to(number))
        frame = self._checked(frame or next(self.read([number])))
        assert isinstance(frame, StoredFrame)
        self._hold(frame)
        return frame

    def read(self, numbers: Sequence[int]) -> Iterator[StoredFrame | Unreadable]:
        """Some rising numbers in one pass."""
        if self._folder is None:
            return map(self._checked, self.reel.read([self._present(number) for number in numbers]))
        return map(self._checked, map(partial(self._from_file, self._folder), numbers))

    def _from_file(self, folder: Path, number: int) -> StoredFrame | Unreadable:
        """The record has the frame's name in OUT. A JPEG has another, and is known by its checksum."""
        entry, job = self.entry(number), self.job

        def read(name: str) -> StoredFrame | Unreadable:
            reel = FileReel(folder, {number: name}, as_planes=job.form.is_video, format_1=job.format_1)
            return next(reel.read([number]))

        first = None
        for frame in map(read, () if job.format_1 else origins(folder, entry.name)):
            if getattr(frame, "checksum", None) == entry.source:
                return frame
            first = first or frame
        frame = first or read(entry.name)
        if job.format_1 and entry.problem and isinstance(frame, StoredFrame):  # damaged metadata then counted too
            return Unreadable(number, entry.problem, folder / entry.name)
        return frame

    @once
    def _folder(self) -> Path | None:
        """Of a source with a file for each frame. The record has their names, and listing a feature takes seconds."""
        if self.source.is_dir():
            return self.source
        return self.reel.path if isinstance(self.reel, FileReel) else None

    def _present(self, number: int) -> int:
        at = bisect_left(self.reel.numbers, number)
        if number not in self.reel.numbers[at : at + 1]:
            raise BadInput(f"{self.source} has no frame {number}; if the source has moved, add --source")
        return number

    def _checked(self, frame: StoredFrame | Unreadable) -> StoredFrame | Unreadable:
        if getattr(frame, "checksum", None) != self.entry(frame.number).source:
            trouble = getattr(frame, "problem", "it is not the one that the record was made from")
            raise BadInput(f"frame {frame.number} of {self.source}: {trouble}; if the source has moved, add --source")
        return frame

    def _played_to(self, number: int) -> StoredFrame | Unreadable:
        if not 0 <= self._played < self._present(number) <= self._played + HELD:
            self._playing = self.reel.read(self.reel.numbers[max(0, number - RUN_UP * (number + 1 in self._held)) :])
        self._played = -1
        while (frame := next(self._playing)).number < number:
            self._hold(frame)
        self._played = number
        return frame

    def _hold(self, frame: StoredFrame | Unreadable) -> None:
        with self._lock:
            self._held[frame.number] = frame
            self._held.move_to_end(frame.number)
            if len(self._held) > HELD:
                self._held.popitem(last=False)
