"""Registers a frame on the edges of its perforations and of its picture, to a fraction of a pixel.

Each edge is sought along short normals, and one pose is fitted to them all, as in Harris's RAPiD tracker. An edge is
placed by the centroid of its gradient, which does not depend on how bright the picture beside it is.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from wetgate.array import Array
from wetgate.finishing.pose import centre_of, shifts
from wetgate.image.box import Box

LENGTH = 10  # pixels of an edge that are averaged for one normal
LEAST_STEP = 0.012  # of the contrast, for each pixel across an edge
BAND = 0.012  # of the width, on each side of the picture's edge
REACH, FAR = 0.02, 0.06  # of the width, for the first search: from a rough pose, and from none
NEAR = 2  # pixels, for the last
STRAY = 1.5  # pixels: an edge that is further from the others' pose is the scanner's, or something in the picture
LEAST_SHARE = 0.3  # of the edges that run each way
SPREAD = 3  # pixels on each side of an edge's steepest point
FEWEST, MOST = 8, 400
NOISE = 0.2  # pixels, in the place of an edge
USUAL_TURN = 0.002  # radians: what is expected where only one perforation shows


class Edges(NamedTuple):
    points: Array  # (n, 2): (x, y) from the centre
    normals: Array  # (n, 2): along x or y, towards the brighter side
    least: float  # gradient

    @classmethod
    def of(cls, reference: Array, area: Box, margins: Sequence[slice], contrast: float) -> Edges | None:
        """Those of a reference frame that lie in these margins, or along this picture's edge."""
        band, allowed = max(2, round(BAND * reference.shape[1])), np.zeros(reference.shape, bool)
        allowed[area.grown(band).cut_to(Box(0, 0, *reference.shape)).slices] = True
        allowed[area.grown(-band).slices] = False
        for margin in margins:
            allowed[:, margin] = True
        least = LEAST_STEP * contrast
        upright, level = _steps(reference, allowed), _steps(reference.T, allowed.T)
        points = np.vstack([upright[0], level[0][:, ::-1]]) - centre_of(reference.shape)
        gradients = np.vstack([upright[1][:, None] * (1, 0), level[1][:, None] * (0, 1)])
        strengths = np.abs(gradients).sum(1)
        chosen = np.flatnonzero(strengths > 2 * least)
        if len(chosen) < FEWEST:
            return None
        chosen = chosen[:: -(-len(chosen) // MOST)]
        edges = cls(points[chosen], np.sign(gradients[chosen]), least)
        offsets = edges.offsets(reference, np.zeros(3), NEAR)
        return edges._replace(points=edges.points + offsets[:, None] * edges.normals).only(np.isfinite(offsets))

    def only(self, kept: Array) -> Edges | None:
        return Edges(self.points[kept], self.normals[kept], self.least) if kept.sum() >= FEWEST else None

    def pose(self, luma: Array, rough: Array | None) -> Array | None:
        """None if too few of the edges show. Without a rough pose to start from, more are needed."""
        pose = start = np.zeros(3) if rough is None else rough
        for reach in (max(NEAR, round((FAR if rough is None else REACH) * luma.shape[1])), NEAR):
            offsets = self.offsets(luma, pose, reach)
            found = np.isfinite(offsets)
            if found.sum() < FEWEST:
                return None
            slopes = (shifts(np.eye(3), self.points[found]) * self.normals[found]).sum(2).T
            prior, change = np.diag([1e-3, 1e-3, (NOISE / USUAL_TURN) ** 2]), np.zeros(3)
            for scale in np.geomspace(reach / 2, NOISE, 8):
                weighted = slopes.T / (1 + np.square((offsets[found] - slopes @ change) / scale))
                change = np.linalg.solve(weighted @ slopes + prior, weighted @ offsets[found] - prior @ (pose - start))
            pose = pose + change
        agreeing = (np.abs(offsets) < STRAY) @ np.abs(self.normals)
        return None if rough is None and (agreeing < LEAST_SHARE * np.abs(self.normals).sum(0)).any() else pose

    def offsets(self, luma: Array, pose: Array, reach: int) -> Array:
        """(n,): how far along its normal each edge lies from where this pose puts it, or NaN."""
        starts = self.points + shifts(pose, self.points) + centre_of(luma.shape)
        across, along = np.arange(-reach - SPREAD - 1, reach + SPREAD + 2), np.arange(LENGTH) - (LENGTH - 1) / 2
        whole, normals = starts.round(), self.normals.T[..., None, None]  # so that no edge is blurred more than another
        x, y = (whole.T[..., None, None] + normals * across + normals[::-1] * along[:, None]).astype(np.float32)
        rows = len(starts) * LENGTH
        samples = cv2.remap(
            luma, x.reshape(rows, -1), y.reshape(rows, -1), cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
        )
        profiles = samples.reshape(x.shape).mean(1)
        gradients = (profiles[:, 2:] - profiles[:, :-2]) / 2
        within = gradients[:, SPREAD:-SPREAD]
        peaks = (within / (1 + np.square(np.arange(-reach, reach + 1) / reach))).argmax(1)
        around = np.take_along_axis(gradients, peaks[:, None] + np.arange(2 * SPREAD + 1), 1)
        weights = np.maximum(around - 0.25 * around[:, SPREAD, None], 0)
        centroids = weights @ np.arange(-SPREAD, SPREAD + 1) / np.maximum(weights.sum(1), 1e-12)
        offsets = peaks - reach + centroids + ((whole - starts) * self.normals).sum(1)
        return np.where(around[:, SPREAD] > self.least, offsets, np.nan)


def _steps(image: Array, allowed: Array) -> tuple[Array, Array]:
    """The (x, y) and gradient of each upright edge, in every LENGTH rows."""
    rows = np.arange(LENGTH, len(image) - LENGTH, LENGTH)
    means = cv2.blur(np.ascontiguousarray(image), (1, LENGTH))[rows] if len(rows) else image[:0]
    gradients = np.zeros_like(means)
    gradients[:, SPREAD:-SPREAD] = (np.roll(means, -1, 1) - np.roll(means, 1, 1))[:, SPREAD:-SPREAD] / 2
    sizes = np.abs(gradients)
    at, columns = np.nonzero((sizes > np.roll(sizes, 1, 1)) & (sizes >= np.roll(sizes, -1, 1)) & allowed[rows])
    return np.column_stack([columns, rows[at]]), gradients[at, columns]
