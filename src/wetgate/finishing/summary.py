"""What a run of `finish` reports."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from wetgate.settings import Span


@dataclass(frozen=True)
class Finished:
    destination: str
    frames: int  # written
    width: int
    height: int
    crop: tuple[int, ...]  # X, Y, width and height, in the steadied frame
    steadied_by: str | None
    fps: str | None  # of a video
    shots: int
    repeats: int  # frames of the source that are copies of the one before
    dropped: int  # of those
    unreadable: dict[str, str]  # each frame's name, and why
    gaps: list[Span]  # numbers that the source lacks
    left_out: list[str]
    notes: list[str]
    faults: list[str]  # whatever else is lost or damaged in the source
    seconds: float
    resumed: bool = False  # whether an earlier run had done it all

    @classmethod
    def earlier(cls, noted: dict[str, Any]) -> Finished:
        """From its fields, as JSON gives them back."""
        return replace(
            cls(**noted), crop=tuple(noted["crop"]), gaps=[Span(*gap) for gap in noted["gaps"]], resumed=True
        )
