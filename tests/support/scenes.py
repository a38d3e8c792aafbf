"""Small shots with grain, on which a test plants exactly the damage or the action that it is about."""

import cv2
import numpy as np

import wetgate
from wetgate.lab.simulation.backdrops import painted_set
from wetgate.lab.simulation.film import shifted

HEIGHT, WIDTH = 240, 320


def scenery(count=7, *, pan=0, seed=0, shape=(HEIGHT, WIDTH)):
    """(count, h, w, 3) float32 in the middle tones, panning by whole pixels."""
    height, width = shape
    wide = painted_set(np.random.default_rng(seed), (height, width + abs(pan) * count)) / np.float32(255)
    wide = 0.3 + 0.45 * cv2.GaussianBlur(wide, (0, 0), 0.8)
    return np.stack([wide[:, abs(pan) * t :][:, :width] for t in range(count)])[:: -1 if pan < 0 else 1].copy()


def filmed(shot, *, weave=0.0, grain=0.012, seed=0):
    rng = np.random.default_rng(seed)
    moved = np.stack([shifted(frame, *rng.normal(0, weave, 2)) for frame in shot]) if weave else shot
    return np.clip(moved + grain * rng.standard_normal((*shot.shape[:3], 1), np.float32), 0, 1)


def lay(frame, cover, tone):
    frame += cv2.GaussianBlur(cover.astype(np.float32), (0, 0), 0.6)[..., None] * (tone - frame)


def speck(frame, x, y, *, radius=4, tone=0.03, opacity=1.0, seed=0):
    """A ragged blotch. Returns the slices of its core."""
    turns = np.linspace(0, 2 * np.pi, 7, endpoint=False)
    rim = radius * np.random.default_rng(seed).uniform(0.7, 1.4, (7, 1)) * np.stack([np.cos(turns), np.sin(turns)], 1)
    lay(
        frame,
        opacity * cv2.fillPoly(np.zeros(frame.shape[:2]), [np.rint(rim + np.array([x, y])).astype(np.int32)], 1),
        tone,
    )
    return np.s_[max(y - 1, 0) : y + 2, max(x - 1, 0) : x + 2]


def stroke(frame, points, thickness, tone, *, closed=False):
    fine = np.rint(16 * np.array(points)).astype(np.int32)
    cover = cv2.polylines(np.zeros(frame.shape[:2], np.uint8), [fine], closed, 255, thickness, cv2.LINE_AA, 4)
    lay(frame, cover / 255, tone)


def scratch(frame, x, *, width=2.5, tone=0.0, opacity=0.35, slope=0.0, rows=np.s_[:]):
    """`width` is at half height."""
    down, across = np.ogrid[: frame.shape[0], : frame.shape[1]]
    alpha = opacity * np.exp(-(((across - x - slope * down) * 2.355 / width) ** 2) / 2)
    frame[rows] += alpha[rows, :, None] * (np.float32(tone) - frame[rows])


def as_bytes(film):
    return np.rint(255 * np.clip(film, 0, 1)).astype(np.uint8)


def restored(film, **options):
    """Through 8 bits, and back to float32."""
    return wetgate.restore(as_bytes(film), **options) / np.float32(255)


def repairs(frames, **options):
    """Each frame's applied repairs."""
    results = wetgate.restore_frames(frames, **options)
    return [[repair for repair in result.repairs if repair.state == "applied"] for result in results]


def visible(got, wanted):
    """The largest difference in 8-bit levels, once grain is discounted. Up to about 10 cannot be seen."""
    differences = np.reshape(got - wanted, (-1, *got.shape[-3:]))
    return 255 * max(np.abs(cv2.GaussianBlur(each.astype(np.float32), (0, 0), 1)).max() for each in differences)


def error_left(got, damaged, clean):
    """The share of the damage's energy that remains."""
    return np.square(got - clean).sum() / np.square(damaged - clean).sum()
