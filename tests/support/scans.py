"""Small grainy shots with their infrared, and ways to save them as users do."""

from typing import NamedTuple

import cv2
import numpy as np

from wetgate.lab.simulation.backdrops import painted_set
from wetgate.lab.simulation.scanner import Scanner

HEIGHT, WIDTH = 144, 192


class Shot(NamedTuple):
    """Float32, from 0 to 1."""

    clean: np.ndarray
    damaged: np.ndarray
    opacity: np.ndarray

    def infrared(self, **faults):
        rng, scanner = np.random.default_rng(1), Scanner(**faults)
        return np.stack([scanner.scan(rng, *each) for each in zip(self.clean, self.opacity, strict=True)])

    def error_left(self, result):
        """The share of the damage's energy that remains, once grain is discounted."""
        return np.square(smooth(result - self.clean)).sum() / np.square(smooth(self.damaged - self.clean)).sum()

    def under(self, opacity, tone):
        damaged = self.damaged + opacity[..., None] * (tone - self.damaged)
        return Shot(self.clean, damaged.astype(np.float32), (1 - (1 - self.opacity) * (1 - opacity)).astype(np.float32))


def smooth(frames):
    return np.stack([cv2.GaussianBlur(each.astype(np.float32), (0, 0), 1) for each in frames])


def film(count=3, *, grain=0.012, grey=False, seed=0):
    rng = np.random.default_rng(seed)
    scenery = 0.25 + 0.55 * cv2.GaussianBlur(
        painted_set(rng, (HEIGHT, WIDTH + 2 * count)) / np.float32(255), (0, 0), 0.8
    )
    scenery = scenery.mean(2, keepdims=True) if grey else scenery
    clean = np.stack([scenery[:, 2 * t :][:, :WIDTH] for t in range(count)])
    clean = (clean + grain * rng.standard_normal((count, HEIGHT, WIDTH, 1))).astype(np.float32)
    return Shot(clean, clean, np.zeros(clean.shape[:3], np.float32))


def specks(count, each=6, *, radius=3, softness=0.7, seed=0):
    """(count, h, w) opacity."""
    rng, layers = np.random.default_rng(seed), np.zeros((count, HEIGHT, WIDTH), np.float32)
    for layer in layers:
        for x, y, stretch, turn in rng.integers([8, 8, 0, 0], [WIDTH - 8, HEIGHT - 8, 3, 180], (each, 4)).tolist():
            cv2.ellipse(layer, (x, y), (radius + stretch, radius), turn, 0, 360, 1, -1)
        layer[:] = cv2.GaussianBlur(layer, (0, 0), softness)
    return np.where(layers > 0.01, np.minimum(layers, 1), 0)


def dusty(count=3, **look):
    return film(count, **look).under(0.9 * specks(count), 0.03)


def line(count, x, *, depth=0.35, slope=0.0, sigma=1.1):
    down, across = np.ogrid[:HEIGHT, :WIDTH]
    return np.stack([depth * np.exp(-(((across - x - slope * down) / sigma) ** 2) / 2)] * count).astype(np.float32)


def coded(values, kind=np.uint8):
    return np.rint(np.iinfo(kind).max * np.clip(values, 0, 1)).astype(kind)


def saved(folder, frames, name="{:04}.png", first=1):
    folder.mkdir(exist_ok=True)
    for number, frame in enumerate(frames, first):
        frame = coded(frame) if frame.dtype.kind == "f" else frame
        frame = frame[..., [2, 1, 0, 3][: frame.shape[2]]] if frame.ndim == 3 and frame.shape[2] > 1 else frame
        (folder / name.format(number)).write_bytes(cv2.imencode(name[name.rindex(".") :].lower(), frame)[1].tobytes())
    return folder


def loaded(folder):
    frames = np.stack([np.atleast_3d(cv2.imread(str(path), cv2.IMREAD_UNCHANGED)) for path in sorted(folder.iterdir())])
    return frames[..., [2, 1, 0, 3][: frames.shape[3]]] if frames.shape[3] > 1 else frames
