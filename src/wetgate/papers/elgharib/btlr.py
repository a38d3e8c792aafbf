"""Removes a scratch by matting against neighbouring pictures that have been restored first.

Follows Elgharib, section 3.6. A restoration is carried forwards from a picture without the scratch, each
picture matted against the one before as in `btbr-t`; another is carried backwards; the two are fused
with the weight on the picture's smoothness, and the result is fused with `btbr-s`.

Departures:
- Each picture runs its own recursion, from at most `reach` pictures away, so that its result does not depend
  on where the work was split. The paper runs one over 30 frames.
- Where the scratch is still there at that distance, or at the end of the shot, the recursion starts from `btbr-s`.
- The paper is given its mask. Ours holds the pixels within one width of the crest.
- Where the detector gives no course for the scratch, it is followed by its cross-section.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from wetgate.array import Array
from wetgate.findings.line import WANDER, Line
from wetgate.findings.rectify import CORE, half_width, matte_of
from wetgate.image.box import Box
from wetgate.image.encoding import as_repairs
from wetgate.image.frame import RepairedFrame
from wetgate.image.repair import Patch
from wetgate.kinds import Kind
from wetgate.papers.elgharib.block_matching import steady_motion
from wetgate.papers.elgharib.fusion import FLAT, Field
from wetgate.papers.elgharib.matting import Site
from wetgate.papers.elgharib.priors import Estimates, reach
from wetgate.papers.ridge_fit import Rows, refine_line
from wetgate.timeline.window import Neighbour, Picture, TemporalWindow

FADED = 0.3  # of a scratch's height on its own picture: a fainter line on another is not it


@dataclass(frozen=True)
class Recursion:
    reach: int = 4  # pictures on each side
    opaque: bool = False  # the paper's ablation

    def __call__(self, window: TemporalWindow, line: Line) -> Patch:
        site = _site(window.picture, line, window.damage)
        own = Estimates(site, opaque=self.opaque)
        carried = [found for way in (-1, 1) if (found := self._carried(window, line, site, way))]
        if len(carried) < 2:
            return site.patch(own.field.fused(carried[0].temporal, own.spatial) if carried else own.spatial)
        forwards, backwards = carried
        both = Field.of(site, FLAT).fused(forwards.temporal, backwards.temporal)
        return site.patch(own.by_motion(both, forwards.compensated[:, 0], backwards.compensated[:, 0]))

    def _carried(self, window: TemporalWindow, line: Line, site: Site, way: int) -> Estimates | None:
        """The site's estimates against the next picture that way, once the recursion has restored that."""
        done = None
        for neighbour, there in reversed(_course(window, line, way, self.reach)):
            picture = neighbour.picture
            if there:
                others = [each.course.get(neighbour.offset, each) for each in window.damage if each is not line]
                found = self._against(_site(picture, there, others), picture, done, way)
                picture = _patched(picture, found.site.patch(found.temporal))
            done = picture
        return self._against(site, window.picture, done, way) if done else None

    def _against(self, site: Site, picture: Picture, other: Picture | None, way: int) -> Estimates:
        if other is None:
            return Estimates(site, opaque=self.opaque)
        (near,), box = TemporalWindow.of([picture, other][::way], int(way < 0)).neighbours, reach(site)
        values = near.aligned_values(box, steady_motion(near.flow, box, picture.frame.box.shape))
        return Estimates(site, [near.flicker.gain * values], self.opaque)


def _course(window: TemporalWindow, line: Line, way: int, most: int) -> list[tuple[Neighbour, Line | None]]:
    """The pictures that way with the scratch on each, nearest first, up to the first that is free of it."""

    def sought(near: Line, picture: Picture, search: float) -> Line | None:
        proxy = picture.proxy
        return refine_line(near, Rows.of(proxy.luma, proxy.step), max(2, search * proxy.shape[1]), keep_polarity=True)

    own, last = sought(line, window.picture, 0), line
    course: list[tuple[Neighbour, Line | None]] = []
    for neighbour in (each for each in window.neighbours if own and 0 < each.offset * way <= most):
        there = line.course.get(neighbour.offset)
        if there is None:
            there = sought(last, neighbour.picture, WANDER)
            if not (own and there and there.features["height"] >= FADED * own.features["height"]):
                return [*course, (neighbour, None)]
            there = replace(there, centres=there.centres.clip(0, window.frame.width - 1), width=line.width)
        course.append((neighbour, last := there))
    return course


def _site(picture: Picture, line: Line, others: Iterable[Line]) -> Site:
    frame = picture.frame.box
    return Site.of(picture, *_matte(line, frame), line.bright, (_matte(each, frame) for each in others))


def _matte(line: Line, frame: Box) -> tuple[Box, Array]:
    """Not rounded up to whole columns: matting changes every pixel that it is given, clean ones too."""
    box, matte = matte_of(line, half_width(line, CORE), frame)
    return box, matte & (np.abs(np.arange(box.left, box.right) - line.centres[:, None]) <= max(1, CORE * line.width))


def _patched(picture: Picture, patch: Patch) -> Picture:
    return replace(picture, copies=(RepairedFrame(picture.frame, as_repairs(picture.frame, [patch], Kind.SCRATCH)),))


REMOVER = Recursion()
