"""Grain samples: small squares of a large frame. They tell a surround's grain from its texture."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from wetgate.fill.grain import strengths_of
from wetgate.frame import Frame
from wetgate.kernels import STEADY, kernel
from wetgate.repair import Array
from wetgate.timeline.scene import Picture

SIDE = 14  # pixels
ACROSS = 7  # samples, each way over a picture
NEAREST = 7  # samples: those nearest to a tone, which give its usual grain
TEXTURED = 1.4  # times the usual grain, beyond which fine detail is picture, such as grass


class Swatches(NamedTuple):
    tones: Array  # (n,): mean values
    grains: Array  # (n, 3), as `grain.strengths_of` gives them

    @classmethod
    def at(cls, frame: Frame, middles: Array) -> Swatches:
        """Around (n, 2) pixels."""
        tops, lefts = np.array((middles - SIDE // 2).T, np.int32, order="C")
        return cls(*_measured(frame.values_in(tops, lefts, SIDE)))

    @classmethod
    def over(cls, picture: Picture) -> Swatches:
        shares = (np.indices((ACROSS, ACROSS)).reshape(2, -1).T + 0.5) / ACROSS
        return cls.at(picture.frame, shares * picture.area.shape + picture.area[:2])

    def limit(self, tones: Array, grains: Array) -> Array:
        """(n, 3) grains, each no stronger than is likely at its tone. Shadows may have far less than a face."""
        nearest = np.abs(tones[:, None] - self.tones).argsort(kind="stable")[:, :NEAREST]
        return np.minimum(grains, TEXTURED * np.sort(self.grains[nearest], 1)[:, NEAREST // 2])


@kernel(nogil=True, fastmath=STEADY)
def _measured(squares: Array) -> tuple[Array, Array]:
    tones, grains = np.empty(len(squares), np.float32), np.empty((len(squares), 3), np.float32)
    known = np.ones(squares.shape[1:3], np.bool_)
    for i in range(len(squares)):
        tones[i], grains[i] = squares[i].mean(), strengths_of(squares[i], known)
    return tones, grains
