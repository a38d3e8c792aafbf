"""A drawn street for the demo, with what a dirt remover must not touch: a walker, a ball in flight, lamp posts."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.random import Generator

from wetgate.array import Array
from wetgate.lab.simulation.distributions import clouds

HEIGHT, WIDTH, PAN = 400, 640, 2  # pixels; the camera pans this far on each frame
KERB = 300


def street(rng: Generator, count: int) -> Array:
    """(count, HEIGHT, WIDTH, 3) uint8."""
    scenery = _scenery(rng, WIDTH + PAN * count)
    shot = np.stack([scenery[:, PAN * t : PAN * t + WIDTH] for t in range(count)])
    for t, frame in enumerate(shot):
        _walker(frame, 150 + 5 * t, 0.55 * t)
        flight = t % 16
        cv2.circle(frame, (90 + 30 * flight, 330 - 4 * flight * (15 - flight)), 6, (245, 240, 225), -1, cv2.LINE_AA)
    return shot


def _scenery(rng: Generator, width: int) -> Array:
    haze = np.linspace((120, 160, 205), (225, 215, 195), HEIGHT)[:, None]
    sky = haze + 9 * clouds(rng, (HEIGHT, width), 7)[..., None]
    canvas, left = sky.clip(0, 255).astype(np.uint8), -20
    while left < width:
        right, roof, wall = left + int(rng.integers(90, 150)), int(rng.integers(70, 170)), rng.uniform(120, 200)
        cv2.rectangle(canvas, (left, roof), (right, KERB), (wall, wall * rng.uniform(0.7, 0.9), wall * 0.65), -1)
        cv2.rectangle(canvas, (left - 3, roof - 8), (right + 3, roof), (75, 60, 55), -1)
        for y in range(roof + 16, KERB - 34, 42):
            for x in range(left + 14, right - 24, 32):
                cv2.rectangle(canvas, (x, y), (x + 15, y + 24), (50, 62, 78), -1)
                cv2.rectangle(canvas, (x, y), (x + 15, y + 24), (228, 222, 208), 1)
        left = right + int(rng.integers(0, 14))
    canvas[KERB:], canvas[KERB + 26 :] = (168, 160, 150), (112, 108, 106)
    for x in range(70, width, 260):
        cv2.line(canvas, (x, KERB + 18), (x, 130), (38, 44, 42), 3, cv2.LINE_AA)
        cv2.circle(canvas, (x, 124), 8, (240, 228, 180), -1, cv2.LINE_AA)
    wear = 1 + 0.03 * clouds(rng, (HEIGHT, width), 90) * (np.arange(HEIGHT) > 160)[:, None]
    return cv2.GaussianBlur(canvas * wear[..., None], (0, 0), 0.7).clip(0, 255).astype(np.uint8)


def _walker(frame: Array, x: int, stride: float) -> None:
    for side in (-1, 1):
        swing = round(side * 20 * np.sin(stride))
        cv2.line(frame, (x, 305), (x + swing, 358), (42, 44, 62), 9, cv2.LINE_AA)
        cv2.line(frame, (x, 266), (x - swing, 300), (128, 48, 42), 7, cv2.LINE_AA)
        cv2.circle(frame, (x - swing, 304), 4, (228, 186, 156), -1, cv2.LINE_AA)
    cv2.line(frame, (x, 266), (x, 300), (150, 56, 48), 20, cv2.LINE_AA)
    cv2.circle(frame, (x, 245), 10, (228, 186, 156), -1, cv2.LINE_AA)
