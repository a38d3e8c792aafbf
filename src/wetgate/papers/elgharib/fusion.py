"""Chooses among each pixel's candidate mattes so that neighbours agree, by fusion moves on a Markov random field.

Follows Elgharib, section 3.3: eight neighbours, squared differences of opacity and of picture (eq. 7 and 8),
and one of two pairs of weights for each block, by its texture. Clean pixels round the hole take part,
fixed at zero opacity.

Departure: the weight on opacity in textured blocks is 20, the other value that the paper tries. Its 0.01 only
breaks ties, and `matting` leaves none; 20 measures 1 dB better.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from wetgate.array import Array
from wetgate.papers.elgharib.matting import BLOCK, Layers, Site
from wetgate.papers.elgharib.qpbo import qpbo

TEXTURED = (20.0, 0.0)  # weights on opacity and picture: smoothing a texture would make it bleed
FLAT = (0.0, 1.0)
EDGE = 3.0  # levels of Roberts's gradient
MOST_EDGES = 2  # pixels in a block that is still flat: the paper's T


@dataclass(frozen=True)
class Field:
    """Each pair of neighbours of which one or both are in the hole. Indices from n up are clean pixels."""

    pairs: Array  # (m, 2)
    weights: Array  # (m, 4), on opacity and on each channel
    clean: Array  # (count, 4): the opacity and picture of the clean pixels

    @classmethod
    def of(cls, site: Site, weights: Array | tuple[float, float]) -> Field:
        """`weights` is a pair, or (n, 2) with a pair for each pixel of the hole."""
        rows, columns = np.nonzero(site.hole)
        index = np.full(np.add(site.hole.shape, 2), -1)
        ring = (cv2.dilate(site.hole.view(np.uint8), np.ones((3, 3), np.uint8)) > 0) & site.clean
        index[1:-1, 1:-1][site.hole] = np.arange(len(rows))
        index[1:-1, 1:-1][ring] = len(rows) + np.arange(ring.sum())
        down, across = np.indices((3, 3)).reshape(2, -1)
        others = index[rows[:, None] + down, columns[:, None] + across]
        own, side = np.nonzero(others > np.arange(len(rows))[:, None])
        each = np.broadcast_to(weights, (len(rows), 2))[own][:, [0, 1, 1, 1]]
        return cls(np.stack([own, others[own, side]], 1), each, np.pad(site.picture[ring], ((0, 0), (1, 0))))

    def energy(self, layers: Layers) -> float:
        """The negative logarithm of eq. 3."""
        return float(layers.cost.sum() + self._roughness(*self._ends(layers)).sum())

    def fused(self, current: Layers, proposal: Layers) -> Layers:
        """One fusion move. Where QPBO cannot decide, a pixel keeps its current answer."""
        count, both = len(current.cost), Layers(*(np.stack(each, 1) for each in zip(current, proposal, strict=True)))
        ends = self._ends(current), self._ends(proposal)
        costs = np.array([[self._roughness(first[0], second[1]) for second in ends] for first in ends])
        inner = self.pairs[:, 1] < count
        rim = np.stack([np.bincount(self.pairs[~inner, 0], costs[label, 0, ~inner], count) for label in (0, 1)], 1)
        labels = qpbo(both.cost + rim, self.pairs[inner], costs[..., inner].transpose(2, 0, 1))
        return both.chosen(np.maximum(labels, 0))

    def best(self, candidates: Layers, order: Iterable[int] | None = None) -> Layers:
        """Fuses (n, k) candidates by each pixel's rank of likelihood: the likeliest first, unless `order` is given."""
        ranks = np.argsort(candidates.cost, 1, kind="stable")
        ranks = np.where(np.isfinite(np.take_along_axis(candidates.cost, ranks, 1)), ranks, ranks[:, :1])
        current, *others = (candidates.chosen(ranks[:, rank]) for rank in order or range(ranks.shape[1]))
        for proposal in others:
            current = self.fused(current, proposal)
        return current

    def _ends(self, layers: Layers) -> tuple[Array, Array]:
        states = np.concatenate([np.column_stack([layers.opacity, layers.picture]), self.clean])
        return states.take(self.pairs[:, 0], 0), states.take(self.pairs[:, 1], 0)

    def _roughness(self, first: Array, second: Array) -> Array:
        return np.einsum("ij,ij->i", self.weights, np.square(first - second))


def weights_by_texture(site: Site, rough: Layers) -> Array:
    """(n, 2) for `Field.of`, judged on a rough restoration."""
    grey = cv2.medianBlur((site.under(rough) @ np.full(3, 1 / site.channels)).astype(np.float32), 5)
    known = (
        cv2.erode((site.hole | site.clean).view(np.uint8), np.ones((3, 3), np.uint8)) > 0
    )  # other dirt is no texture
    gradient = np.hypot(grey[1:, 1:] - grey[:-1, :-1], grey[1:, :-1] - grey[:-1, 1:])
    rows, columns = np.nonzero((gradient > EDGE) & known[1:, 1:])
    edges = np.zeros(np.array(grey.shape) // BLOCK + 1, int)
    np.add.at(edges, (rows // BLOCK, columns // BLOCK), 1)
    rows, columns = np.nonzero(site.hole)
    return np.where(edges[rows // BLOCK, columns // BLOCK, None] > MOST_EDGES, TEXTURED, FLAT)
