"""Elgharib's estimates of what lies under a site: from the picture round it, from other pictures, and from both.

Follows sections 3.2 to 3.5.

Departures:
- Block matching ignores all damage. The paper weighs it by a spatial estimate of opacity, whose errors then
  steer the match: that measures up to 2 dB worse.
- Blocks are sought near the median of the timeline's flow and matched in brightness, since film flickers.
- The paper does not say between which pictures eq. 10's difference is taken. The damaged one cannot
  serve, so it is between the other two, averaged over 3x3 pixels to discount grain.
- Time is never switched off by hand, as the paper does for pathological motion.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wetgate.array import Array
from wetgate.image.box import Box
from wetgate.lazy import Lazy, once
from wetgate.papers.elgharib.block_matching import SEARCH, matched
from wetgate.papers.elgharib.clusters import SAMPLES, Gaussians, nearby_colours
from wetgate.papers.elgharib.fusion import Field, weights_by_texture
from wetgate.papers.elgharib.matting import Layers, Site, in_levels, layer_hypotheses

MOTION_FAULT = 30.0  # levels: eq. 10's Q. Time is trusted where the pictures differ by under half of it.
TEMPORAL_WEIGHT = 1.0  # eq. 10's beta_t


@dataclass(frozen=True)
class Estimates(Lazy):
    """Each is worked out when first asked for."""

    site: Site
    others: Sequence[Array] = ()
    """The values of up to two other pictures over `reach(site)`, roughly aligned and matched in contrast."""
    opaque: bool = False  # the paper's ablation

    @once
    def layer_hypotheses(self) -> Layers:
        site = self.site
        if not site.clean.any():
            return Layers(*(each[:, None] for each in site.untouched()))
        return layer_hypotheses(site, nearby_colours(site.picture, site.hole, site.clean), opaque=self.opaque)

    @once
    def matting(self) -> Layers:
        """BBM."""
        return self.layer_hypotheses.likeliest()

    @once
    def field(self) -> Field:
        return Field.of(self.site, weights_by_texture(self.site, self.matting))

    @once
    def spatial(self) -> Layers:
        """BTBR-S."""
        return self.field.best(self.layer_hypotheses)

    @once
    def compensated(self) -> Array:
        """(n, others, 9, 3): each other picture's 3x3 pixels round the match of each pixel of the hole."""
        site = self.site
        rows, columns = np.nonzero(site.hole)
        down, across = np.indices((3, 3)).reshape(2, -1) - 1
        height, width = site.box.shape
        around = np.clip(rows[:, None] + down, 0, height - 1), np.clip(columns[:, None] + across, 0, width - 1)
        others = (in_levels(each, site.level) for each in self.others)
        moved = (matched(site.picture, each, site.hole, site.clean, SAMPLES) for each in others)
        return np.stack([each[around] for each in moved], 1)

    @once
    def temporal(self) -> Layers:
        """BTBR-T, or BTBR-S where there is no other picture."""
        if not self.others:
            return self.spatial
        samples = self.compensated.reshape(len(self.compensated), 1, 9 * len(self.others), 3)
        mean = samples.mean(2)
        apart = samples - mean[:, :, None]
        prior = Gaussians(mean, apart.swapaxes(2, 3) @ apart / samples.shape[2], np.ones((len(mean), 1)))
        return layer_hypotheses(self.site, prior, opaque=self.opaque).likeliest()

    @once
    def fused(self) -> Layers:
        """BTBR-F."""
        if len(self.others) < 2:
            return self.field.fused(self.temporal, self.spatial)
        return self.by_motion(self.temporal, *self.compensated.swapaxes(0, 1))

    def by_motion(self, temporal: Layers, earlier: Array, later: Array) -> Layers:
        """Eq. 9 and 10: `temporal` fused with BTBR-S, by how well two (n, 9, 3) compensations agree."""
        difference = np.abs((earlier - later).mean(1)).sum(1) / self.site.channels
        return self.field.fused(
            temporal._replace(cost=temporal.cost + TEMPORAL_WEIGHT * difference**2 / 2),
            self.spatial._replace(cost=self.spatial.cost + (difference - MOTION_FAULT) ** 2 / 2),
        )


def reach(site: Site) -> Box:
    """What block matching needs of another picture."""
    return site.box.grown(SEARCH)
