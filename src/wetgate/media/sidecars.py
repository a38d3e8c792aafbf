"""The infrared scans and painted masks that go with a reel, matched to its frames."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from wetgate.errors import BadInput
from wetgate.image.frame import Companions, Mapper, Remark
from wetgate.media.opening import open_reel
from wetgate.media.paint import paint_of
from wetgate.media.reel import Reel, Shape, StoredFrame, Unreadable
from wetgate.media.sequence import FileReel
from wetgate.settings import ALPHA, ARRAY, Settings

ASPECT_SLACK = 0.01  # share by which the shape of an infrared scan of another size may differ from the picture's


@dataclass(frozen=True)
class Sidecar:
    reel: Reel
    numbers: dict[int, int]  # its own number for each frame of the picture that it has

    @classmethod
    def of(cls, path: Path, picture: Reel, role: str, *, one_for_all: bool = False) -> Sidecar:
        """Matched by number, or in order if it is the picture's sequence renumbered."""
        try:
            reel = open_reel(path, progressive=True, upright=picture.upright)
        except BadInput as error:
            raise BadInput(f"{role}: {error}") from error
        own, theirs = reel.numbers, picture.numbers
        unnumbered = not any(each.isdigit() for each in Path(reel.name(own[0])).stem)
        if one_for_all and len(own) == 1 and (path.is_file() or unnumbered):
            return cls(reel, dict.fromkeys(theirs, own[0]))
        if len(own) == len(theirs) and len({ours - its for ours, its in zip(own, theirs, strict=True)}) == 1:
            return cls(reel, dict(zip(theirs, own, strict=True)))
        if not (shared := set(own).intersection(theirs)):
            ranges = f"is numbered {own[0]}-{own[-1]}, and the picture {theirs[0]}-{theirs[-1]}"
            raise BadInput(f"{role}: {path} {ranges}; give it the picture's numbers, or as many frames")
        return cls(reel, {number: number for number in shared})

    def own(self, numbers: Iterable[int]) -> list[int]:
        return sorted({self.numbers[number] for number in numbers if number in self.numbers})

    def shape(self, numbers: Sequence[int], role: str) -> Shape | None:
        """Of the first readable frame. Painting programs change depth and channels from file to file, so only
        the size must hold."""
        shapes, problem = {}, None
        files = {self.reel.file(number): number for number in reversed(self.own(numbers))}
        for path, number in reversed(files.items()):
            try:
                shapes[path] = self.reel.survey([number])
            except BadInput as error:
                problem = problem or error
        if problem and not shapes:
            raise BadInput(f"{role}: {problem}")
        first = next(iter(shapes), None)
        for path, shape in shapes.items():
            if first and shape[:2] != shapes[first][:2]:
                raise BadInput(f"{role}: {first.name} is {shapes[first]}, but {path.name} is {shape}")
        return shapes[first] if first else None

    def read(self, numbers: Sequence[int], each: Mapper = map) -> Iterator[StoredFrame | Unreadable | None]:
        """One for each of the picture's numbers."""
        frames, frame = self.reel.read(self.own(numbers), each), None
        for number in numbers:
            if number in self.numbers and (frame is None or frame.number != self.numbers[number]):
                frame = next(frames)
            yield frame if number in self.numbers else None


@dataclass(frozen=True)
class Sidecars:
    infrared: Sidecar | None = None
    mask: Sidecar | None = None

    @classmethod
    def of(cls, settings: Settings, picture: Reel) -> Sidecars:
        infrared, mask = settings.infrared, settings.mask
        if ARRAY in (infrared, mask):
            raise BadInput("infrared and mask must be paths when the source is one; arrays go with arrays")
        return cls(
            Sidecar.of(Path(infrared), picture, "infrared") if infrared and infrared != ALPHA else None,
            Sidecar.of(Path(mask), picture, "mask", one_for_all=True) if mask else None,
        )

    def check(
        self, settings: Settings, picture: Reel, wanted: Sequence[int], read: Sequence[int], shape: Shape
    ) -> None:
        """Refuses what cannot belong to this picture. `read` are the `wanted` frames and their neighbours."""
        size = f"the frames are {shape.width}x{shape.height}"
        if settings.infrared == ALPHA:
            first = next((frame for frame in picture.read(read) if isinstance(frame, StoredFrame)), None)
            if first and first.infrared() is None:
                name = picture.file(first.number).name
                raise BadInput(f"infrared: {name} has no fourth channel or infrared page; give the scan's path")
        if self.infrared:
            if missing := [number for number in wanted if number not in self.infrared.numbers]:
                raise BadInput(f"infrared: {settings.infrared} has no frame {missing[0]}; --frames can leave it out")
            scan = self.infrared.shape(read, "infrared")
            if scan and not same_aspect(scan[:2], shape[:2]):
                raise BadInput(f"infrared: {settings.infrared} is {scan.width}x{scan.height}, but {size}")
        if self.mask and (mask := self.mask.shape(read, "mask")) and mask[:2] != shape[:2]:
            raise BadInput(f"mask: {settings.mask} is {mask.width}x{mask.height}, but {size}")
        if self.mask and isinstance(one := next(filter(None, self.mask.read(read)), None), StoredFrame):
            paint_of(one)  # refuses a picture that was named by mistake

    @property
    def ignored(self) -> list[str]:
        """What lies beside their frames, and is not used."""
        roles = {"infrared": self.infrared, "mask": self.mask}
        files = {role: each.reel for role, each in roles.items() if each and isinstance(each.reel, FileReel)}
        return [f"{name} of the {role}" for role, reel in files.items() for name in reel.ignored]

    def files(self, numbers: Sequence[int]) -> list[Path]:
        return [each.reel.file(own) for each in (self.infrared, self.mask) if each for own in each.own(numbers)]

    def read(self, picture: Reel, numbers: Sequence[int], each: Mapper = map) -> Iterator[StoredFrame | Unreadable]:
        """The picture's frames, each with its companions."""
        frames = picture.read(numbers, each)
        return frames if self.infrared is None and self.mask is None else self._accompanied(frames, numbers, each)

    def _accompanied(
        self, frames: Iterator[StoredFrame | Unreadable], numbers: Sequence[int], each: Mapper
    ) -> Iterator[StoredFrame | Unreadable]:
        streams = [one.read(numbers, each) if one else [None] * len(numbers) for one in (self.infrared, self.mask)]
        for frame, *given in zip(frames, *streams, strict=True):
            if isinstance(frame, StoredFrame):
                infrared, mask = (one if isinstance(one, StoredFrame) else None for one in given)
                faults = zip((Remark.INFRARED_UNREADABLE, Remark.MASK_UNREADABLE), given, strict=True)
                remarks = tuple(remark for remark, one in faults if isinstance(one, Unreadable))
                checksum = None if remarks else b"/".join(one.checksum if one else b"" for one in (infrared, mask))
                frame.companions = Companions(infrared, mask, checksum, remarks)
            yield frame


def same_aspect(scan: tuple[int, ...], picture: tuple[int, ...]) -> bool:
    """Whether a scan of this (height, width) is the picture's at another resolution. A crop of it is not."""
    zoom = scan[0] / picture[0]
    near_miss = scan != picture and abs(zoom - 1) < 0.1
    return not near_miss and abs(scan[1] / picture[1] / zoom - 1) <= ASPECT_SLACK
