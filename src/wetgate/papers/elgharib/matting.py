"""Splits damaged pixels into an opacity and the picture under it, G = aF + (1 - a)I, given Gaussians for I.

Follows Elgharib, section 3.2: eq. 5 for I and eq. 6 for a, in turn, until eq. 4 stops falling.

Departures:
- Eq. 5 is printed for F = 0. With G - aF in place of G it serves bright damage too.
- Iteration starts from the opacity that the Gaussian's mean implies, not from 0.5 or from the pixels before.
  It moves so slowly that the paper's stopping rule otherwise ends it near its start, which costs BTBR-T 6 dB.
- The noise is the picture's grain, not one level, which would read the colour of the grain as opacity.
- A Gaussian's share of the samples counts in its likelihood. In grey, eq. 4 alone fits most of them exactly.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wetgate._compiled.kernels import kernel
from wetgate.array import Array
from wetgate.image.box import Box
from wetgate.image.repair import Patch
from wetgate.lazy import Lazy, once
from wetgate.papers.elgharib.clusters import SEARCH, Gaussians
from wetgate.timeline.window import Picture

LEVELS = 255  # in the picture's range of tones. The paper's constants are in these.
LEAST_NOISE = 1.0  # levels: the paper's sigma in eq. 4
SETTLED = 0.1  # the fall in eq. 4's exponent at which iteration stops
MOST_ITERATIONS = 50
BLOCK = 16  # pixels: the side of the squares whose texture and motion are judged as one


class Layers(NamedTuple):
    """One answer, or k of them, for each of a site's n pixels."""

    opacity: Array  # (n,) or (n, k)
    picture: Array  # the same, with 3 channels, in levels
    cost: Array  # the negative logarithm of its likelihood

    def chosen(self, which: Array) -> Layers:
        """From k answers, the one that `which` (n,) names at each pixel."""
        return Layers(*(each[np.arange(len(which)), which] for each in self))

    def likeliest(self) -> Layers:
        return self.chosen(self.cost.argmin(1))


@dataclass(frozen=True)
class Site(Lazy):
    """A hole and the picture round it. Grey is held as the first of three channels, with zero in the others."""

    box: Box  # starts on the frame's grid of blocks
    picture: Array  # (h, w, 3) float64, in levels
    hole: Array  # (h, w) bool
    clean: Array  # (h, w) bool: under neither this damage nor any other
    damage: Array  # (3,) the paper's F
    channels: int
    level: float  # in the frame's values
    noise: float  # in levels

    @classmethod
    def of(cls, picture: Picture, box: Box, matte: Array, bright: bool, others: Iterable[tuple[Box, Array]]) -> Site:
        """`matte` covers `box`. `others` are the boxes and mattes of the picture's other damage, and may repeat it."""
        frame, contrast, grain = picture.frame, picture.proxy.contrast, picture.proxy.grain
        wide = box.grown(SEARCH)
        wide = wide._replace(top=wide.top // BLOCK * BLOCK, left=wide.left // BLOCK * BLOCK).cut_to(frame.box)
        hole = np.zeros(wide.shape, bool)
        hole[box.inside(wide)] = matte
        clean = ~hole
        for other, covered in others:
            if other.meets(wide):
                both = other.cut_to(wide)
                clean[both.inside(wide)] &= ~covered[both.inside(other)]
        values, level = frame.values(wide), contrast / LEVELS
        damage = np.full(frame.channels, max(1, values.max()) if bright else min(0, values.min()))
        noise = max(LEAST_NOISE, grain / level)
        return cls(wide, in_levels(values, level), hole, clean, in_levels(damage, level), frame.channels, level, noise)

    @once
    def seen(self) -> Array:
        """(n, 3): the paper's G."""
        return self.picture[self.hole]

    def untouched(self) -> Layers:
        return Layers(np.zeros(len(self.seen)), self.seen, np.zeros(len(self.seen)))

    def under(self, layers: Layers) -> Array:
        """(h, w, 3): the picture with the hole restored."""
        picture = self.picture.copy()
        picture[self.hole] = layers.picture
        return picture

    def patch(self, layers: Layers) -> Patch:
        rows, columns = np.nonzero(self.hole)
        values = (layers.picture[:, : self.channels] * self.level).astype(np.float32)
        return Patch(rows + self.box.top, columns + self.box.left, values, layers.opacity.astype(np.float32))


def in_levels(values: Array, level: float) -> Array:
    """(..., 3) float64, from (..., 1 or 3) values."""
    levels = np.zeros((*values.shape[:-1], 3))
    levels[..., : values.shape[-1]] = values / level
    return levels


def layer_hypotheses(site: Site, prior: Gaussians, *, opaque: bool = False) -> Layers:
    """An answer for each Gaussian. `opaque` is the paper's ablation, in which nothing shows through."""
    with np.errstate(divide="ignore"):
        rarity = -np.log(prior.shares)
    if opaque:
        return Layers(np.ones(rarity.shape), prior.means, rarity)
    found = Layers(np.empty(rarity.shape), np.empty(prior.means.shape), np.empty(rarity.shape))
    _solve(site.seen, site.damage, prior.means, prior.covariances, site.noise, *found)
    return found._replace(cost=found.cost + rarity)


@kernel(nogil=True)
def _solve(
    g: Array, f: Array, means: Array, covariances: Array, noise: float, opacity: Array, picture: Array, cost: Array
) -> None:
    """Eq. 5 is solved as I = mean + b R (noise² + b² R)⁻¹ (G - aF - b mean), with b = 1 - a, so R may be singular."""
    for n in range(means.shape[0]):
        for k in range(means.shape[1]):
            mean, r, i = means[n, k], covariances[n, k], picture[n, k]
            a, last = _opacity(g[n], f, mean), np.inf
            for _ in range(MOST_ITERATIONS):
                b = 1 - a
                x = g[n, 0] - a * f[0] - b * mean[0]
                y = g[n, 1] - a * f[1] - b * mean[1]
                z = g[n, 2] - a * f[2] - b * mean[2]
                xx, yy, zz = noise**2 + b * b * r[0, 0], noise**2 + b * b * r[1, 1], noise**2 + b * b * r[2, 2]
                xy, xz, yz = b * b * r[0, 1], b * b * r[0, 2], b * b * r[1, 2]
                cx, cy, cz = yy * zz - yz * yz, xz * yz - xy * zz, xy * yz - xz * yy
                scale, across = 1 / (xx * cx + xy * cy + xz * cz), xy * xz - xx * yz
                u = scale * (cx * x + cy * y + cz * z)
                v = scale * (cy * x + (xx * zz - xz * xz) * y + across * z)
                w = scale * (cz * x + across * y + (xx * yy - xy * xy) * z)
                for c in range(3):
                    i[c] = mean[c] + b * (r[c, 0] * u + r[c, 1] * v + r[c, 2] * w)
                opacity[n, k], cost[n, k] = a, (x * u + y * v + z * w) / 2
                if last - cost[n, k] < SETTLED:
                    break
                a, last = _opacity(g[n], f, i), cost[n, k]


@kernel(nogil=True)
def _opacity(g: Array, f: Array, i: Array) -> float:
    """Eq. 6, kept between 0 and 1."""
    along, length = 0.0, 1e-9
    for c in range(3):
        along += (g[c] - i[c]) * (f[c] - i[c])
        length += (f[c] - i[c]) ** 2
    return min(max(along / length, 0.0), 1.0)
