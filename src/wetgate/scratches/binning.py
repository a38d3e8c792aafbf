"""The pixels along a line, reduced to what a fit needs: cross-sections, in brightness and two colour differences.

Sections are float32 (channels, columns, groups of rows), so that every loop over them runs down the line and is
vectorised. A picture's colour is much smoother than its brightness, so the three are weighed apart.
"""

from __future__ import annotations

import numpy as np

from wetgate._compiled.kernels import STEADY, kernel
from wetgate.array import Array

TO_RGB = np.array([[1, -0.5, 1], [1, 1, 0], [1, -0.5, -1]])
DARKEST, BRIGHTEST = 0.01, 0.99  # values: film reaches these, however flat its picture
LEAST_GAP = 0.05  # of the contrast, between the picture and the layer's colour
NOISE_FLOOR = 0.02  # of the contrast: the least that the picture beside a line is taken to vary
GREY_MARGIN = 1.5  # times as much of the line's height must a grey layer explain as a black or white one
MOST_GREY = 0.6  # opacity of a grey layer


@kernel(nogil=True, fastmath=STEADY)
def binned(values: Array, rows: int, columns: int) -> Array:
    """Of (h, w, channels) values, as means over cells of this many rows and columns."""
    height, width, channels = values.shape
    sections = np.zeros((channels, width // columns, -(-height // rows)), np.float32)
    total, flat = np.empty(width * channels, np.float32), values.reshape(height, -1)
    for g in range(sections.shape[2]):
        stop = min(height, (g + 1) * rows)
        total[:] = 0
        for y in range(g * rows, stop):
            for i in range(len(total)):
                total[i] += flat[y, i]
        share = np.float32(1 / (columns * (stop - g * rows)))
        for x in range(sections.shape[1]):
            for i in range(x * columns, (x + 1) * columns):
                if channels == 1:
                    sections[0, x, g] += share * total[i]
                else:
                    red, green, blue = share * total[3 * i], share * total[3 * i + 1], share * total[3 * i + 2]
                    grey = (red + green + blue) * np.float32(1 / 3)
                    sections[0, x, g] += grey
                    sections[1, x, g] += green - grey
                    sections[2, x, g] += (red - blue) * np.float32(0.5)
    return sections


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def initial_layer(
    sections: Array, crests: Array, first: int, stop: int, sigma: float, black: float, white: float
) -> tuple[float, Array]:
    """Opacity and colour of the least opaque layer, of a colour that film can have, that gives the line its height
    over these groups. A coloured scratch on a grey scan is grey: it is known by how its height follows the tone."""
    channels, columns, _ = sections.shape
    side, contrast, darkest, brightest = int(2 * sigma + 1), white - black, min(black, DARKEST), max(white, BRIGHTEST)
    tones, heights, tone, height = np.empty(stop - first), np.empty(stop - first), np.zeros(3), np.zeros(3)
    total = mean_tone = mean_height = squares = products = 0.0
    for c in range(channels):
        for g in range(first, stop):
            x = int(crests[g] + 0.5)
            left, right = sections[c, max(x - side, 0), g], sections[c, min(x + side, columns - 1), g]
            t, h = (left + right) / 2, sections[c, x, g] - (left + right) / 2
            tones[g - first], heights[g - first] = t, h
            activity = (left - right) ** 2 + (sections[c, 0, g] - left) ** 2 + (sections[c, -1, g] - right) ** 2
            w = 1 / ((NOISE_FLOOR * contrast) ** 2 + activity)
            total, mean_tone, mean_height = total + w, mean_tone + w * t, mean_height + w * h
            squares, products = squares + w * t * t, products + w * t * h
        tone[c], height[c] = np.median(tones), np.median(heights)
    opacity = 0.01
    for c in range(3):
        t, h = tone[0] + TO_RGB[c, 1] * tone[1] + TO_RGB[c, 2] * tone[2], height[0] + TO_RGB[c, 1] * height[1]
        h += TO_RGB[c, 2] * height[2]
        opacity = min(max(opacity, abs(h) / max(brightest - t if h > 0 else t - darkest, LEAST_GAP * contrast)), 1)
    if channels == 1:
        t, h, products = mean_tone / total, mean_height / total, products / total
        variance, explained = squares / total - t * t + (NOISE_FLOOR * contrast) ** 2, 0.0
        for extreme in (darkest, brightest):
            explained = max(explained, max(extreme * h - products, 0) ** 2 / ((extreme - t) ** 2 + variance))
        slope = (h * t - products) / variance
        if slope > 0 and h * h + slope * slope * variance > GREY_MARGIN * explained:
            opacity, tone[0], height[0] = min(max(slope, 0.01), MOST_GREY), t, h
    for c in range(3):
        tone[c] += height[c] / opacity
    return opacity, tone
