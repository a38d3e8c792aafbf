"""Grain samples: small squares of a large frame. They tell a surround's grain from its texture."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from wetgate._compiled.kernels import STEADY, kernel
from wetgate.array import Array
from wetgate.fill.grain import measure_grain
from wetgate.image.frame import Frame
from wetgate.timeline.window import Picture

SIDE = 14  # pixels
ACROSS = 7  # samples, each way over a picture
NEAREST = 7  # samples: those nearest to a tone, which give its usual grain
TEXTURED = 1.4  # times the usual grain, beyond which fine detail is picture, such as grass


class GrainSamples(NamedTuple):
    tones: Array  # (n,): mean values
    grains: Array  # (n, 3), as `grain.measure_grain` gives them

    @classmethod
    def at(cls, frame: Frame, middles: Array) -> GrainSamples:
        """Around (n, 2) pixels."""
        tops, lefts = np.array((middles - SIDE // 2).T, np.int32, order="C")
        return cls(*_measured(frame.values_in(tops, lefts, SIDE)))

    @classmethod
    def over(cls, picture: Picture) -> GrainSamples:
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
        tones[i], grains[i] = squares[i].mean(), measure_grain(squares[i], known)
    return tones, grains
