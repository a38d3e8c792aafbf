"""A picture with its true neighbours: all that a detector or remover is given."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from wetgate.frame import Frame
from wetgate.motion.flow import Flow, warp
from wetgate.motion.warp import aligned, extremes
from wetgate.repair import Array, Box
from wetgate.timeline.flicker import Flicker
from wetgate.timeline.sketch import Sketch


@dataclass(frozen=True)
class Picture:
    """One frame of the film. A transfer may show it on several frames of the reel."""

    copies: tuple[Frame, ...]
    sketch: Sketch
    area: Box  # in the frame's pixels: what is not bars or overscan
    back: Flow | None = None  # to the picture before; None at the start of a shot
    arriving: Flow | None = None  # from the picture before

    @property
    def frame(self) -> Frame:
        return self.copies[0]


@dataclass(frozen=True)
class Neighbour:
    picture: Picture
    offset: int  # in pictures; negative is earlier
    flow: Flow  # from the scene's own picture to this one
    flicker: Flicker

    def aligned_luma(self, box: Box | None = None) -> Array:
        """Its sketch, or any box of it, moved onto the scene's picture and matched in brightness."""
        luma = self.picture.sketch.luma
        box = box or Box(0, 0, *luma.shape)
        return aligned(luma, self.flow.grid, self.flicker.gain, self.flicker.lift, box.top, box.left, *box.shape)

    def aligned_values(self, box: Box, motion: Array | None = None) -> Array:
        """(h, w, channels) at full size, moved onto a box of the scene's picture; brightness is not matched.

        `motion`, a grid of any size over the box with (dx, dy) in the frame's pixels, replaces the coarse flow.
        """
        frame = self.picture.frame
        motion = self.flow.over(box, frame.box.shape) if motion is None else motion
        dy_least, dx_least, dy_most, dx_most = extremes(motion)
        top = min(max(box.top + dy_least - 2, 0), frame.height - 1)
        left = min(max(box.left + dx_least - 2, 0), frame.width - 1)
        bottom, right = max(box.bottom + dy_most + 2, top + 1), max(box.right + dx_most + 2, left + 1)
        source = frame.values(Box(top, left, min(bottom, frame.height), min(right, frame.width)))
        within = cv2.resize(motion + np.array([box.left - left, box.top - top], np.float32), box.shape[::-1])
        sharp = self.picture.sketch.step == 1  # a large scan has no picture detail for the dearer filter to keep
        return warp(source, within, cv2.INTER_CUBIC if sharp else cv2.INTER_LINEAR).reshape(*box.shape, frame.channels)


@dataclass(frozen=True)
class Scene:
    picture: Picture
    neighbours: tuple[Neighbour, ...]  # of the same shot, nearest first, earlier before later; none for a still

    @classmethod
    def of(cls, shot: Sequence[Picture], index: int) -> Scene:
        """Around `shot[index]`, with every other picture given as a neighbour. They must follow on without a cut."""
        picture, neighbours = shot[index], []
        for direction, others in ((-1, range(index - 1, -1, -1)), (1, range(index + 1, len(shot)))):
            flow = None
            for other in others:
                hop = shot[other + 1].back if direction < 0 else shot[other].arriving
                assert hop is not None
                flow = hop if flow is None else flow.then(hop)
                flicker = Flicker.between(picture.sketch.thumbnail, warp(shot[other].sketch.thumbnail, flow.grid))
                neighbours.append(Neighbour(shot[other], other - index, flow, flicker))
        return cls(picture, tuple(sorted(neighbours, key=lambda each: (abs(each.offset), each.offset))))

    @property
    def frame(self) -> Frame:
        return self.picture.frame

    @property
    def sketch(self) -> Sketch:
        return self.picture.sketch
