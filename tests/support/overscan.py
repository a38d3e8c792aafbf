"""Shots whose weave and flicker are known, alone or on a strip of film of any gauge, and what is left of them."""

from typing import NamedTuple

import cv2
import numpy as np
from scans import loaded

HEIGHT, WIDTH, ROOM = 150, 200, 60  # of the picture; and around it, for the camera to move in
BORDER, HOLE = 0.04, 0.98


class Gauge(NamedTuple):
    """In pixels. A perforation is its left, its middle's depth below the top of a picture, its width and height."""

    left: int
    right: int
    line: int  # between two pictures
    perforations: tuple[tuple[int, int, int, int], ...] = ()


GAUGES = {
    "super 8": Gauge(46, 14, 4, ((10, 75, 32, 40),)),
    "regular 8": Gauge(74, 14, 5, ((8, -2, 62, 44),)),
    "16 mm": Gauge(52, 52, 6, ((10, -3, 36, 26), (258, -3, 36, 26))),
    "35 mm": Gauge(44, 44, 26, tuple((x, 9 + 44 * n, 26, 18) for x in (9, 253) for n in range(4))),
    "frame's edge": Gauge(16, 16, 10),
}


def scenery(seed=0):
    """Its tones lie from 0.25 to 0.75, far from those of any border."""
    rng, shape = np.random.default_rng(seed), (HEIGHT + 2 * ROOM, WIDTH + 2 * ROOM)
    texture = sum(size * cv2.GaussianBlur(rng.normal(size=shape), (0, 0), size) for size in (1.2, 3, 8))
    return (0.5 + 0.25 * np.tanh(texture / texture.std() / 2)).astype(np.float32)


def moved(image, dx, dy, degrees=0):
    matrix = cv2.getRotationMatrix2D((image.shape[1] / 2, image.shape[0] / 2), degrees, 1)
    matrix[:, 2] += dx, dy
    return cv2.warpAffine(image, matrix, image.shape[1::-1], flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


def shot(camera, seed=0):
    """A picture for each (dx, dy) by which the scene has moved."""
    scene = scenery(seed)
    return np.stack([moved(scene, dx, dy)[ROOM:-ROOM, ROOM:-ROOM] for dx, dy in camera])


def still(count, seed=0):
    return shot(np.zeros((count, 2)), seed)


def on_film(pictures, gauge, slices=22):
    pitch, strips = HEIGHT + gauge.line, []
    for picture in pictures:
        strip = np.tile(np.pad(picture, ((0, gauge.line), gauge[:2]), constant_values=BORDER), (3, 1))
        for x, y, wide, tall in gauge.perforations:
            for top in range(y - tall // 2, 3 * pitch, pitch):
                strip[max(0, top) : top + tall, x : x + wide] = HOLE
        strips.append(cv2.GaussianBlur(strip[pitch - gauge.line - slices : 2 * pitch + slices], (0, 0), 0.7))
    return np.stack(strips)


def scanned(pictures, weave=1.5, jumps=(), seed=0):
    """With grain, and with weave of this deviation. `jumps` are frames that are also 12 pixels low."""
    rng = np.random.default_rng(seed)
    poses = rng.normal(0, (weave, weave, weave / 10), (len(pictures), 3))
    poses[list(jumps), 1] += 12
    frames = np.stack([moved(picture, *pose) for picture, pose in zip(pictures, poses, strict=True)])
    return frames + rng.normal(0, 0.008, frames.shape).astype(np.float32)


def grey(folder):
    return (loaded(folder).mean(3) / 255).astype(np.float32)


def path_of(frames, seed=0):
    """(n, 2): how far the scene has moved in each, from where it is in the first."""
    scene, places = scenery(seed), []
    for frame in frames:
        scores = cv2.matchTemplate(scene, frame[10:-10, 10:-10], cv2.TM_CCOEFF_NORMED)
        y, x = np.unravel_index(scores.argmax(), scores.shape)
        lines = scores[y, x - 1 : x + 2], scores[y - 1 : y + 2, x]
        places.append(np.add((x, y), [(a - c) / (2 * (a - 2 * b + c)) for a, b, c in lines]))
    return places[0] - np.array(places)


def unrest(series):
    """The deviation of white noise that has the same second differences."""
    return float(np.sqrt(np.mean(np.square(np.diff(series, 2, axis=0))) / 6))
