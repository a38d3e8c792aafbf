"""The frame's own pixels around each blob's peak. Dust is sharper than any picture, and a dye spot more coloured."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from wetgate._compiled.kernels import STEADY, kernel
from wetgate.array import Array
from wetgate.dirt.blobs import Blobs
from wetgate.timeline.window import TemporalWindow

BRIGHTNESS, TINT, PLANES = range(3)
MEASURED_SIDE = 10  # pixels of the frame
RIM = 3  # of those, on each side, in which the peak does not lie
LEAST_ROOM = 0.1  # of the contrast: the least that a picture is taken to lie from black or white


class _Measured(NamedTuple):
    """The ring is the outermost pixels. A spot is the mean of four."""

    point: float
    spot: float
    sharpness: float  # the deepest pixel against the four that are two away
    grain: float  # the mean step from pixel to pixel along the ring
    ring_spread: float
    tint: float
    ring_tint: float


CLOSE_FEATURES = tuple(f"close_{name}" for name in _Measured._fields)


def close_ups(window: TemporalWindow, spikes: Array, blobs: Blobs, side: int) -> Array:
    """(blobs, PLANES, side, side), in shares of the contrast: brightness less its mean, turned so that each blob is
    dark; and how far the colour is from any mixture of its mean with black, or with white if the blob is bright."""
    proxy = window.proxy
    tops, lefts = blobs.peaks(spikes) * proxy.step + (proxy.step - side) // 2
    ends = np.where(blobs.sign > 0, np.float32(proxy.white), np.float32(proxy.black))
    return _planes(window.frame.values_in(tops, lefts, side), ends, -blobs.sign / np.float32(proxy.contrast))


def close_features(window: TemporalWindow, spikes: Array, blobs: Blobs) -> Array:
    """(blobs, len(CLOSE_FEATURES)) float32."""
    return _measure(close_ups(window, spikes, blobs, MEASURED_SIDE))


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def _planes(values: Array, ends: Array, units: Array) -> Array:
    count, side, _, channels = values.shape
    out, pixels = np.empty((count, PLANES, side * side), np.float32), values.reshape(count, side * side, channels)
    third, middle, last = np.float32(1 / 3), channels // 2, channels - 1
    for i in range(count):
        red = green = blue = np.float32(0)
        for j in range(side * side):
            red, green, blue = red + pixels[i, j, 0], green + pixels[i, j, middle], blue + pixels[i, j, last]
        red, green, blue = red / np.float32(side**2), green / np.float32(side**2), blue / np.float32(side**2)
        grey = (red + green + blue) * third
        per_room = np.float32(1) / max((grey - ends[i]) * units[i], np.float32(LEAST_ROOM))
        for j in range(side * side):
            r, g, b = pixels[i, j, 0] - red, pixels[i, j, middle] - green, pixels[i, j, last] - blue
            out[i, BRIGHTNESS, j] = change = (r + g + b) * third * units[i]
            r, g, b = r - change * per_room * red, g - change * per_room * green, b - change * per_room * blue
            out[i, TINT, j] = (max(r, g, b) - min(r, g, b)) * abs(units[i])
    return out.reshape(count, PLANES, side, side)


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def _measure(planes: Array) -> Array:
    out, last = np.empty((len(planes), len(CLOSE_FEATURES)), np.float32), planes.shape[2] - 1
    for i in range(len(planes)):
        tones, tints = planes[i, BRIGHTNESS], planes[i, TINT]
        ring = squares = grain = ring_tint = 0.0
        for j in range(last):
            for y, x, v, u in ((0, j, 0, 1), (j, last, 1, 0), (last, last - j, 0, -1), (last - j, 0, -1, 0)):
                ring, squares, ring_tint = ring + tones[y, x], squares + tones[y, x] ** 2, ring_tint + tints[y, x]
                grain += abs(tones[y, x] - tones[y + v, x + u])
        point = spot = sharpness = 1e9
        tint, count = 0.0, 4 * last
        for y in range(RIM, last + 1 - RIM):
            for x in range(RIM, last + 1 - RIM):
                around = (tones[y - 2, x] + tones[y + 2, x] + tones[y, x - 2] + tones[y, x + 2]) / 4
                point, sharpness = min(point, tones[y, x]), min(sharpness, tones[y, x] - around)
                spot = min(spot, (tones[y, x] + tones[y + 1, x] + tones[y, x + 1] + tones[y + 1, x + 1]) / 4)
                tint = max(tint, tints[y, x])
        out[i] = _Measured(
            point=ring / count - point,
            spot=ring / count - spot,
            sharpness=-sharpness,
            grain=grain / count,
            ring_spread=np.sqrt(abs(squares / count - (ring / count) ** 2)),
            tint=tint,
            ring_tint=ring_tint / count,
        )
    return out
