"""Coarse dense motion between two pictures, and warping by it."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from wetgate.repair import Array, Box

SMALLEST_SIDE = 32  # DIS needs room for its patches on two levels


@dataclass(frozen=True)
class Flow:
    """Where each point of one picture lies in another, held on a coarse grid and read at any size."""

    grid: Array  # (h, w, 2) float32: (dx, dy) in cells of the grid

    @classmethod
    def between(cls, here: Array, there: Array) -> Flow:
        """By dense inverse search, on two uint8 (h, w) pictures of at least `SMALLEST_SIDE` a side."""
        search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        search.setFinestScale(0)
        search.setGradientDescentIterations(8)
        return cls(search.calc(here, there, None))  # type: ignore[call-overload]

    def reversed(self) -> Flow:
        """The way back, by fixed-point iteration: a tenth of the cost of estimating it."""
        back = -self.grid
        for _ in range(2):
            back = -warp(self.grid, back)
        return Flow(back)

    def smoothed(self) -> Flow:
        """With nothing left of any one small object, speck or line."""
        coarse = self.grid[4::8, 4::8]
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
