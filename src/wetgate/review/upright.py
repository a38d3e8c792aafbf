"""Detectors and removers take film to run down the frame. Where it ran sideways, review transposes what they see."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from wetgate.image.frame import Frame
from wetgate.image.repair import Repair
from wetgate.image.transposed import TransposedFrame, transposed_repair
from wetgate.record.decisions import Decision
from wetgate.settings import HORIZONTAL, Settings


class Upright(NamedTuple):
    sideways: bool

    @classmethod
    def of(cls, settings: Settings) -> Upright:
        return cls(settings.transport == HORIZONTAL)

    def frame(self, frame: Frame) -> Frame:
        return TransposedFrame(frame) if self.sideways else frame

    def settings(self, settings: Settings) -> Settings:
        return settings.transposed() if self.sideways else settings

    def repair(self, repair: Repair) -> Repair:
        """It also takes one back to the frame as it is stored."""
        return transposed_repair(repair) if self.sideways else repair

    def mark(self, mark: Decision) -> Decision:
        if not self.sideways:
            return mark
        return replace(mark, details=mark.details | {"points": [(y, x) for x, y in mark.details["points"]]})
