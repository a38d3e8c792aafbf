"""Coarse dense motion between two pictures, and warping by it."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from wetgate.array import Array
from wetgate.image.box import Box
from wetgate.lazy import Lazy, once
from wetgate.motion.block_matching import BORDER, CELL, match_blocks

SMALLEST_SIDE = 32  # of a picture whose motion is sought
COARSEST_SIDE = 10  # of the last level of its pyramid


def pyramid_of(picture: Array) -> tuple[Array, ...]:
    """Of a float32 (h, w) picture in shares of its contrast, whose sides are whole CELLs. The smallest level first."""
    levels = [picture]
    while min(levels[-1].shape) >= 2 * COARSEST_SIDE:
        levels.append(cv2.pyrDown(levels[-1]))
    return tuple(
        cv2.copyMakeBorder(level, BORDER, BORDER, BORDER, BORDER, cv2.BORDER_REPLICATE) for level in reversed(levels)
    )


@dataclass(frozen=True)
class Flow(Lazy):
    """Where each point of one picture lies in another, held on a coarse grid and read at any size."""

    grid: Array  # (h, w, 2) float32: (dx, dy) in cells of the grid

    @classmethod
    def between(cls, here: tuple[Array, ...], there: tuple[Array, ...]) -> Flow:
        """From two pyramids."""
        vectors = np.zeros((1, 1, 2), np.float32)
        for levels in zip(here, there, strict=True):
            vectors = match_blocks(*levels, vectors)
        return cls(vectors / np.float32(CELL))

    @once
    def smoothed(self) -> Flow:
        """With nothing left of any one small object, speck or line."""
        coarse = self.grid[1::2, 1::2]
        planes = [cv2.medianBlur(np.ascontiguousarray(coarse[..., axis]), 5) for axis in (0, 1)]
        return Flow(cv2.resize(np.dstack(planes), self.grid.shape[1::-1]))

    def then(self, onward: Flow) -> Flow:
        return Flow(self.grid + warp(onward.grid, self.grid))

    def over(self, box: Box, shape: tuple[int, int]) -> Array:
        """(h, w, 2) in pixels, over any box of a picture that is `shape` in all."""
        y_zoom, x_zoom = shape[0] / self.grid.shape[0], shape[1] / self.grid.shape[1]
        x, y = (box.left + 0.5) / x_zoom - 0.5, (box.top + 0.5) / y_zoom - 0.5
        to_grid = np.array([[1 / x_zoom, 0, x], [0, 1 / y_zoom, y]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        cells = cv2.warpAffine(self.grid, to_grid, box.shape[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)
        return cv2.multiply(cells, (x_zoom, y_zoom, 0, 0))  # type: ignore[call-overload]


def warp(there: Array, motion: Array, interpolation: int = cv2.INTER_LINEAR) -> Array:
    """`there` read at each pixel plus its (dx, dy) in `motion`, which sets the size of the result."""
    flags = interpolation | cv2.WARP_RELATIVE_MAP
    return cv2.remap(there, motion, None, flags, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload]
