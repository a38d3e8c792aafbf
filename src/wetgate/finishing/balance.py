"""Sets the black, the white and the colour cast of each shot of faded film.

Each colour is stretched between its own darkest and brightest tones, and its middle tones are then moved half way to
grey. Both are limited, so that a night stays dark and a meadow green.
"""

from __future__ import annotations

import numpy as np

from wetgate.array import Array
from wetgate.finishing.trend import stretches

EXTREMES = 0.003  # of a picture's samples, at each end
USUAL = 0.15  # of a shot's pictures may be darker or brighter than it is set for
BLACK, WHITE = 0.02, 0.96  # where they are put
MOST_GAIN = 2.2
MOST_CAST = 1.6  # one colour's gain over the mean of the three, either way
GREYER, MOST_BEND = 0.5, 0.4
SHORTEST_SHOT = 6  # pictures: a shorter one is a flash or a splice, and is set with the shot before


def tones_of(colours: Array) -> Array:
    """(3, channels): the dark, middle and bright tones of (h, w, channels) values."""
    ordered = np.sort(colours.reshape(-1, colours.shape[2]).T, axis=1)
    end = int(EXTREMES * ordered.shape[1])
    return ordered[:, [end, ordered.shape[1] // 2, -1 - end]].T


def unchanged(channels: int) -> Array:
    return np.eye(3)[1, :, None].repeat(channels, 1)


def curves(tones: Array, follows: Array, black: float, white: float) -> Array:
    """(n, 3, channels): for each picture and colour, the (a, b, c) of `a + b v + c v^2`.

    `tones` are each picture's `tones_of`, and `black` and `white` the values that stand for those.
    """
    follows, found = follows.copy(), np.empty(tones.shape, np.float32)
    for shot in stretches(follows):
        follows[shot.start] = shot.stop - shot.start < SHORTEST_SHOT
    for shot in stretches(follows):
        shares = (tones[shot] - black) / (white - black)
        dark, middle, bright = (np.quantile(shares[:, n], at, axis=0) for n, at in enumerate((USUAL, 0.5, 1 - USUAL)))
        found[shot] = _curve(dark, middle, bright, black, white)
    return found


def _curve(dark: Array, middle: Array, bright: Array, black: float, white: float) -> Array:
    gains = (WHITE - BLACK) / np.maximum(bright - dark, 1e-3)
    mean = np.exp(np.log(gains).mean())
    gains = np.clip(gains / mean, 1 / MOST_CAST, MOST_CAST) * np.clip(mean, 1, MOST_GAIN)
    # A picture of little contrast, such as fog or a blank wall, keeps its place between black and white.
    spare = max(0, WHITE - BLACK - (gains * (bright - dark)).max())
    floor = BLACK + spare * np.clip(dark.mean() / max(1 - (bright - dark).mean(), 1e-3), 0, 1) ** 2
    mids = np.clip(floor + gains * (middle - dark), 0.1, 0.9)
    bends = np.clip(GREYER * (mids.mean() - mids) / (mids * (1 - mids)), -MOST_BEND, MOST_BEND)
    span = white - black
    start, slope = floor - gains * (dark + black / span), gains / span  # of `s`, which becomes s + bend s (1 - s)
    terms = [start + bends * start * (1 - start), slope * (1 + bends * (1 - 2 * start)), -bends * slope**2]
    return span * np.array(terms) + [[black], [0], [0]]
