"""A picture with its true neighbours: all that a detector or remover is given."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from wetgate.frame import Frame
from wetgate.motion.flow import Flow, warp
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

    def aligned_luma(self) -> Array:
        """Its whole sketch, moved onto the scene's picture and matched in brightness."""
        sketch = self.picture.sketch
        return self.flicker.applied(warp(sketch.luma, self.flow.everywhere(sketch.shape)))

    def aligned_values(self, box: Box, motion: Array | None = None) -> Array:
        """(h, w, channels) at full size, moved onto a box of the scene's picture; brightness is not matched.

        `motion` (h, w, 2), in the frame's pixels, replaces the coarse flow.
        """
        frame = self.picture.frame
        motion = self.flow.over(box, frame.box.shape) if motion is None else motion
        least, most = np.floor(motion.min((0, 1))).astype(int), np.ceil(motion.max((0, 1))).astype(int)
        reached = Box(box.top + least[1], box.left + least[0], box.bottom + most[1], box.right + most[0]).grown(2)
        top, left = min(max(reached.top, 0), frame.height - 1), min(max(reached.left, 0), frame.width - 1)
        source = Box(top, left, max(reached.bottom, top + 1), max(reached.right, left + 1)).cut_to(frame.box)
        within = cv2.add(motion, (float(box.left - left), float(box.top - top), 0, 0))  # type: ignore[call-overload]
        return warp(frame.values(source), within, cv2.INTER_CUBIC).reshape(*box.shape, frame.channels)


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
                aligned = warp(shot[other].sketch.thumbnail, flow.grid)
                flicker = Flicker.between(picture.sketch.thumbnail, aligned)
                neighbours.append(Neighbour(shot[other], other - index, flow, flicker))
        return cls(picture, tuple(sorted(neighbours, key=lambda each: (abs(each.offset), each.offset))))

    @property
    def frame(self) -> Frame:
        return self.picture.frame

    @property
    def sketch(self) -> Sketch:
        return self.picture.sketch
