"""What the infrared and the mask say of one picture, joined with what the ordinary detectors find in it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from wetgate.array import Array
from wetgate.findings.line import Line
from wetgate.findings.speck import Speck
from wetgate.gate.painted import with_lasting
from wetgate.image.box import Box
from wetgate.image.coding import YCbCr
from wetgate.image.frame import Frame, Remark, brightness
from wetgate.infrared.attenuation import Attenuation, attenuation_of
from wetgate.infrared.lines import lines_in
from wetgate.infrared.painted import painted_specks
from wetgate.infrared.specks import as_pictured, look, marks_in, with_skirt
from wetgate.kinds import MARKED, Kind
from wetgate.media.paint import paint_of
from wetgate.timeline.window import Picture, TemporalWindow

# The odds of what infrared does not show fall by these: it is damage only if printed in.
UNSEEN_DIRT, UNSEEN_SCRATCH = 3.0, 10.0
SAME_LINE = 1.5  # widths between two lines that are one
EXPLAINED = 0.3  # share of a detector's speck that marks must cover for it to be theirs
HIDDEN = 0.4  # share of a hole that a neighbour's own marks may cover before it is of no use there
MOST_MARKED = 0.3  # of the picture: a scan that marks more is not showing damage

Found = TypeVar("Found", Speck, Line)


@dataclass(frozen=True)
class KnownDamage:
    scanned: bool = False  # whether there is usable infrared
    graded: bool = False
    lines: Sequence[Line] = ()
    specks: Sequence[Speck] = ()  # as `marks_in` gives them
    painted: Sequence[Speck] = ()
    remarks: tuple[Remark, ...] = ()

    @classmethod
    def of(cls, picture: Picture, in_alpha: bool) -> KnownDamage:
        """A mask on any copy of a picture holds for them all."""
        masks = [paint_of(copy.companions.mask) for copy in picture.copies if copy.companions.mask]
        painted = painted_specks(np.maximum.reduce(masks)) if masks else []
        scan = scan_of(picture.frame, in_alpha)
        if scan is None:
            return cls(painted=painted, remarks=(Remark.INFRARED_UNREADABLE,) if in_alpha else ())
        if scan.min() == scan.max():  # an alpha that holds nothing, or a matte of a clean frame
            return cls(painted=painted)
        attenuation = picture_attenuation(scan, picture)
        if attenuation is None:
            return cls(painted=painted, remarks=(Remark.SILVER,))
        lines, rest = lines_in(attenuation, picture.frame, picture.proxy.step)
        specks = marks_in(rest, picture.proxy.step)
        if sum(each.features["area"] for each in specks) > MOST_MARKED * picture.area.area:
            return cls(painted=painted, remarks=(Remark.SILVER,))
        return cls(True, attenuation.graded, lines, specks, painted)

    def joined(self, kind: Kind, window: TemporalWindow, found: Sequence[Any]) -> Sequence[Any]:
        """What a detector found, with what the scan shows of that kind. It tells only lines from other marks, so
        those others, and what is painted, are left to the stage for dirt."""
        if kind is Kind.SCRATCH:
            return self._with_lines(found)
        if kind is MARKED:
            return self._with_specks(window, found)
        return [each for each in found if _share(each, [*self.specks, *self.painted]) < EXPLAINED]

    def _with_lines(self, found: Sequence[Line]) -> list[Line]:
        """Infrared traces a line better than a detector does, but only the detector has followed it through time."""
        lines, others = [], list(found)
        for line in self.lines:
            same = [each for each in others if each.distance(line) < SAME_LINE * max(line.width, each.width)]
            others = [each for each in others if not any(each is one for one in same)]
            if same:
                best = max(same, key=lambda each: each.confidence)
                line = replace(line, confidence=max(line.confidence, best.confidence), course=best.course)
            lines.append(line)
        return lines + self._doubted(others, UNSEEN_SCRATCH)

    def _with_specks(self, window: TemporalWindow, found: Sequence[Speck]) -> list[Speck]:
        marked = as_pictured(window, self.specks, self.graded)
        marked = [each for each in marked if _share(each, self.painted) < 1 - EXPLAINED]
        sure = [each for each in marked if each.confidence >= 0.5] + list(self.painted)
        marked = [with_skirt(each, window) for each in marked]
        return marked + self._doubted([each for each in found if _share(each, sure) < EXPLAINED], UNSEEN_DIRT)

    def painted_on(self, window: TemporalWindow) -> list[Speck]:
        return [with_lasting(window, replace(each, bright=look(window, each).change > 0)) for each in self.painted]

    def hide(self, speck: Speck) -> bool:
        """Whether they cover the place of another picture's speck."""
        return _share(speck, [*self.specks, *self.painted]) > HIDDEN

    def _doubted(self, found: Sequence[Found], factor: float) -> list[Found]:
        if not self.scanned:
            return list(found)
        return [replace(each, confidence=_lowered(each.confidence, factor)) for each in found]


def scan_of(frame: Frame, in_alpha: bool) -> Array | None:
    """(h, w) float32: the frame's own infrared channel, or its sidecar's."""
    holder = frame if in_alpha else frame.companions.infrared
    if holder is None:
        return None
    channel = holder.infrared()
    if not in_alpha and (channel is None or channel.min() == channel.max()):
        samples = holder.samples(holder.box)
        channel = samples[..., 0] if isinstance(holder.coding, YCbCr) else brightness(samples.astype(np.float32))
    if channel is None:
        return None
    scan = np.nan_to_num(channel.astype(np.float32), posinf=holder.peak, neginf=0)
    return scan / np.float32(max(holder.peak, scan.max()))


def picture_attenuation(scan: Array, picture: Picture) -> Attenuation | None:
    frame, proxy = picture.frame, picture.proxy
    return attenuation_of(scan, frame.values(frame.box), picture.area.cut_to(frame.box), proxy.step, proxy.contrast)


def _lowered(confidence: float, factor: float) -> float:
    return confidence / (confidence + factor * (1 - confidence))


def _share(speck: Speck, others: Sequence[Speck]) -> float:
    """Of its pixels that the others cover."""
    covered = np.zeros(speck.box.shape, bool)
    for other in others:
        if other.box.meets(speck.box):
            both: Box = other.box.cut_to(speck.box)
            covered[both.inside(speck.box)] |= other.matte[both.inside(other.box)]
    return float(covered[speck.matte].mean())
