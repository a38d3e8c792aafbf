"""Strip projections, as in Joyeux's paper: averaging down a few rows keeps a scratch and loses grain and texture."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from wetgate._compiled.kernels import STEADY, kernel
from wetgate.array import Array
from wetgate.image.box import Box
from wetgate.timeline.window import TemporalWindow

STRIPS = 64
CELL = 16  # columns of a strip that move as one


class Strips(NamedTuple):
    """Pictures are (STRIPS, proxy's width) float32, in shares of the contrast above black."""

    luma: Array
    colours: list[Array]  # green against magenta and red against blue, or none for grey film
    aligned: list[Array]  # the two nearest neighbours, moved onto this picture; fewer if there are fewer
    unaligned: list[Array]  # and as they stand in the gate
    motions: list[Array]  # (STRIPS, cells, 2): the scene's towards each of them, in columns and strips

    @classmethod
    def of(cls, window: TemporalWindow) -> Strips:
        proxy, nearest = window.proxy, window.neighbours[:2]

        def project(luma: Array, gain: float = 1.0) -> Array:
            return _project(luma, gain / proxy.contrast, -proxy.black / proxy.contrast)

        luma, cells = project(proxy.luma), Box(0, 0, STRIPS, -(-proxy.shape[1] // CELL))
        unaligned = [project(each.picture.proxy.luma, each.flicker.gain) for each in nearest]
        motions = [each.flow.smoothed.over(cells, cells.shape) for each in nearest]  # a line biases the raw flow
        for motion in motions:
            motion[..., 0] *= proxy.shape[1] / cells.right
        aligned = [_warped(*each, luma) for each in zip(unaligned, motions, strict=True)]
        return cls(luma, _colours(window), aligned, unaligned, motions)


def _colours(window: TemporalWindow) -> list[Array]:
    """The proxy has no colour. One row of each strip is enough, since a picture has little fine detail in it;
    a frame that is larger than its proxy has as many samples in one row for two strips."""
    frame, proxy = window.frame, window.proxy
    if frame.channels == 1:
        return []
    count = STRIPS // min(proxy.step, 2)
    tops = ((2 * row + 1) * frame.height // (2 * count) for row in range(count))
    rows = [frame.samples(Box(top, 0, top + 1, frame.width)) for top in tops]
    return list(_differences(frame.decode(np.concatenate(rows)), proxy.step, 1 / proxy.contrast))


@kernel(nogil=True, fastmath=STEADY)
def _differences(values: Array, step: int, gain: float) -> Array:
    colours, share = np.empty((2, STRIPS, values.shape[1] // step), np.float32), np.float32(gain / step)
    greens, reds = np.empty(values.shape[1], np.float32), np.empty(values.shape[1], np.float32)
    repeats = STRIPS // len(values)
    for y in range(len(values)):
        row = values[y].reshape(-1)
        for x in range(len(reds)):
            greens[x] = share * np.float32(0.4) * (row[3 * x + 1] + row[3 * x + 1] - row[3 * x] - row[3 * x + 2])
            reds[x] = share * np.float32(0.6) * (row[3 * x] - row[3 * x + 2])
        for x in range(colours.shape[2]):
            green = red = np.float32(0)
            for k in range(step):
                green, red = green + greens[np.uint32(x * step + k)], red + reds[np.uint32(x * step + k)]
            for s in range(y * repeats, (y + 1) * repeats):
                colours[0, s, x], colours[1, s, x] = green, red
    return colours


@kernel(nogil=True, fastmath=STEADY)
def _project(picture: Array, gain: float, offset: float) -> Array:
    strips = np.full((STRIPS, picture.shape[1]), offset, np.float32)
    for s in range(STRIPS):
        top = s * len(picture) // STRIPS
        bottom = max((s + 1) * len(picture) // STRIPS, top + 1)
        share, total = np.float32(gain / (bottom - top)), strips[s]
        for y in range(top, bottom):
            row = picture[y]
            for x in range(len(row)):
                total[x] += share * row[x]
    return strips


@kernel(nogil=True, fastmath=STEADY)
def _warped(there: Array, motion: Array, here: Array) -> Array:
    """What lies beyond the neighbour's sides is taken to be as it is here."""
    warped, width = here.copy(), here.shape[1]
    for s in range(STRIPS):
        for cell in range(motion.shape[1]):
            down = min(max(s + motion[s, cell, 1], 0), STRIPS - 1.001)
            y, shift = np.uint32(down), int(np.floor(motion[s, cell, 0]))
            right, lower = np.float32(motion[s, cell, 0] - shift), np.float32(down - y)
            first, stop = max(cell * CELL, -shift), min((cell + 1) * CELL, width, width - shift - 1)
            for k in range(stop - first):
                x, beside = np.uint64(first + shift + k), np.uint64(first + shift + k + 1)
                above = there[y, x] + right * (there[y, beside] - there[y, x])
                below = there[y + 1, x] + right * (there[y + 1, beside] - there[y + 1, x])
                warped[s, np.uint64(first + k)] = above + lower * (below - above)
    return warped
