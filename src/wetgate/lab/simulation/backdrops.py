"""What the simulated camera looks at, and how it moves: real clips, or generated sets."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.random import Generator

from wetgate.array import Array
from wetgate.lab.simulation.distributions import clouds, colour, spread
from wetgate.lab.simulation.stock import Stock


def backdrop(rng: Generator, stock: Stock, count: int, shape: tuple[int, int], nearness: float = 1) -> Array:
    """(count, h, w, 3) uint8: one shot. Below a `nearness` of 1 it is seen from further off, with finer detail."""
    if stock.clips and rng.random() < 0.88:
        variety = np.sqrt([len(clip) for clip in stock.clips])
        clip = stock.clips[rng.choice(len(variety), p=variety / variety.sum())]
        stride = min(rng.choice([0, 1, 1, 2, 2, 3, 4]), (len(clip) - 1) // count)
        first = rng.integers(len(clip) - stride * (count - 1))
        frames = [clip[first + stride * t] for t in range(count)][:: rng.choice([-1, 1])]
        zoom = max(shape) / max(frames[0].shape) * spread(rng, 0.5, 2.2)
    else:
        frames, zoom = [painted_set(rng, (480, 640))] * count, max(shape) / 640 * spread(rng, 0.8, 1.6)
    zoom *= nearness
    if zoom < 0.65:  # warping alone would alias
        frames, zoom = [cv2.resize(frame, None, fx=0.5, fy=0.5) for frame in frames], 2 * zoom
    if rng.random() < 0.4:
        frames = _with_uprights(rng, frames)
    if rng.random() < 0.3:
        vividness = rng.uniform(1.3, 2.5)
        frames = [cv2.transform(frame, vividness * np.eye(3) + (1 - vividness) / 3) for frame in frames]
    return _filmed(rng, frames, shape, zoom)[..., rng.permutation(3) if rng.random() < 0.4 else slice(None)]


def sky(rng: Generator, count: int, shape: tuple[int, int]) -> Array:
    """As `backdrop`: clear or cloudy, by day or by night, and perhaps over a skyline. Motion is hard to find in it."""
    size, light = (480, 640), rng.uniform(0.6, 1) if rng.random() < 0.7 else spread(rng, 0.05, 0.4)
    cloud = sum(clouds(rng, size, cells) / cells**0.7 for cells in (3, 7, 16, 40, 90))
    cover = np.clip(spread(rng, 0.05, 1.5) * cloud + rng.uniform(0, 0.6) * np.linspace(0, 1, size[0])[:, None], 0, 1)
    blue = 1 - rng.uniform(0, 0.8) * np.array([1, rng.uniform(0.3, 1), 0.15])
    canvas = (255 * light * (blue + cover[..., None] * (1 - blue))).astype(np.uint8)
    ground = np.arange(size[0])[:, None] > size[0] * (rng.uniform(0.6, 1.3) + 0.04 * clouds(rng, (1, size[1]), 30))
    canvas[ground] = painted_set(rng, size)[ground] * light**2
    return _filmed(rng, [canvas] * count, shape, max(shape) / 640 * spread(rng, 0.9, 1.4))


def painted_set(rng: Generator, shape: tuple[int, int]) -> Array:
    """uint8 RGB: overlapping shapes of every size under uneven light, which has the statistics of real scenes."""
    height, width = shape
    canvas = np.full((height, width, 3), 255 * colour(rng), np.uint8)
    largest = max(shape) / 3
    for size in sorted((spread(rng, 3, largest) for _ in range(int(spread(rng, 15, 500)))), reverse=True):
        centre, paint = rng.uniform(0, (width, height)), (40 + 175 * colour(rng)).tolist()
        sides = (size * rng.uniform(0.3, 1), size * spread(rng, 0.1, 1.5))
        outline = (centre.tolist(), sides, float(rng.choice([0, 0, rng.uniform(0, 180)])))
        if rng.random() < 0.4:
            cv2.ellipse(canvas, outline, paint, -1, cv2.LINE_AA)
        else:
            cv2.fillConvexPoly(canvas, cv2.boxPoints(outline).astype(np.int32), paint, cv2.LINE_AA)
    light = 1 + 0.12 * clouds(rng, shape, 4) + rng.uniform(0, 0.06) * clouds(rng, shape, spread(rng, 20, 300))
    return np.clip(canvas * light[..., None], 0, 255).astype(np.uint8)


def _with_uprights(rng: Generator, frames: list[Array]) -> list[Array]:
    """Posts, railings, wires and door frames: real picture that looks like scratches."""
    height, width = frames[0].shape[:2]
    cover, paint = np.zeros((height, width), np.uint8), np.zeros((height, width, 3), np.uint8)
    shading = rng.random() < 0.4  # seams, panelling and folds only shade what they lie in, and end where it does
    for _ in range(rng.integers(1, 4)):
        x, lean = rng.uniform(0, width), rng.normal(0, 0.06) * (rng.random() < 1 / 3)
        top, bottom = height * np.sort(rng.uniform(-0.1, 1.1, 2)) + np.array([-0.13, 0.13]) * height
        if shading or rng.random() < 0.5:
            top, bottom = (top + bottom) / 2 + np.array([-1, 1]) * height * rng.uniform(0.08, 0.22)
        thickness, gap, tone = spread(rng, 1, 9), rng.uniform(2, 8), (255 * colour(rng)).tolist()
        if not shading and rng.random() < 0.2:
            top, bottom, thickness = 0, height, spread(rng, 0.3, 2.5)
        for bar in range(rng.choice([1, 1, 2, int(rng.integers(3, 25))])):
            left = x + bar * gap * thickness + lean * np.array([top, top, bottom, bottom])
            corners = np.stack([left + thickness * np.array([0, 1, 1, 0]), [top, top, bottom, bottom]], 1)
            cv2.fillConvexPoly(cover, (16 * corners).astype(np.int32), 255, cv2.LINE_AA, 4)
            cv2.polylines(paint, [corners.astype(np.int32)], True, tone, int(thickness) + 4)
    weight = cv2.GaussianBlur(cover / np.float32(255), (0, 0), rng.uniform(0.3, 0.9))
    if shading:
        weight *= np.float32(spread(rng, 0.05, 0.4)) * np.clip(1 + clouds(rng, (height, width), 5), 0, 2)
    return [cv2.blendLinear(paint, frame, weight, 1 - weight) for frame in frames]


def _filmed(rng: Generator, frames: list[Array], shape: tuple[int, int], zoom: float) -> Array:
    """Through a camera that stands still, or pans, rolls, zooms and shakes."""
    height, width = shape
    source = np.array(frames[0].shape[1::-1], float)
    still = rng.random() < 0.45
    angle = rng.choice([0, 0, 0, 180, 90, rng.normal(0, 4)])
    slack = np.maximum(source - np.array([width, height]) / zoom, 0) / 2
    centre = source / 2 + rng.uniform(-1, 1, 2) * slack
    pan = np.zeros(2) if still else rng.normal(0, 1, 2) * (1, 0.4) * spread(rng, 0.0005, 0.03) * max(shape) / zoom
    roll, push = (0, 0) if still or rng.random() < 0.5 else (rng.normal(0, 0.4), rng.normal(0, 0.012))
    shake = 0 if still or rng.random() < 0.6 else spread(rng, 0.3, 3)
    mirror, shot = rng.choice([-1, 1]), np.empty((len(frames), height, width, 3), np.uint8)
    for t, frame in enumerate(frames):
        time = t - len(frames) / 2
        matrix = cv2.getRotationMatrix2D((0, 0), angle + roll * time, zoom * np.exp(push * time)) * ((mirror,), (1,))
        matrix[:, 2] = np.array([width, height]) / 2 - matrix[:, :2] @ (centre + pan * time) + rng.normal(0, shake, 2)
        shot[t] = cv2.warpAffine(frame, matrix, (width, height), borderMode=cv2.BORDER_REFLECT)
    return shot
