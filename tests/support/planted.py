"""Small films with a known answer, for the tests of the papers' methods."""

from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np

from wetgate.findings.line import Line
from wetgate.image.frame import ArrayFrame
from wetgate.lab.evaluation.single_method import true_specks
from wetgate.pipeline.pool import WorkerPool
from wetgate.pipeline.stages import find_repairs
from wetgate.settings import Settings, Tuning

GRAIN = 0.008


def film(count=1, shape=(192, 256), channels=1, pan=2, seed=0, detail=9.0, grain=GRAIN):
    """Float32 frames of a cloudy picture that pans `pan` pixels a frame, each with its own grain."""
    rng = np.random.default_rng(seed)
    size = (shape[0], shape[1] + pan * count)
    clouds = [cv2.GaussianBlur(rng.standard_normal(size), (0, 0), detail) for _ in range(channels + 1)]
    picture = np.dstack([clouds[-1] + 0.4 * each for each in clouds[:-1]])
    picture = np.clip(0.5 + 0.11 * (picture - picture.mean()) / (picture.std() + 1e-9), 0.1, 0.9)
    frames = np.stack([picture[:, pan * t : pan * t + shape[1]] for t in range(count)])
    return (frames + rng.normal(0, grain, frames.shape)).astype(np.float32)


def line(column, slope=0.0, width=3.0, bright=True, top=0, bottom=192):
    """`column` is where it is halfway along."""
    along = np.arange(bottom - top) - (bottom - top) / 2
    return Line(top, (column + slope * along).astype(np.float32), width, bright)


def through_pipeline(frames, only, workers=1, **methods):
    """The frames as `wetgate restore` would leave them, and each one's repairs."""
    with ThreadPoolExecutor(workers) as executor:
        reel = [ArrayFrame(number, frame) for number, frame in enumerate(frames)]
        results = list(find_repairs(reel, Settings(Tuning(only=only), methods), WorkerPool(executor, workers)))
    output = np.array(frames)
    for frame, result in zip(output, results, strict=True):
        for repair in result.repairs:
            frame[repair.rows, repair.columns] = repair.new
    return output, [result.repairs for result in results]


def soiled(frame, row, column, bright=False, radius=5, depth=0.7):
    """A soft round speck: the frame under it, its opacity, and what a perfect detector would give."""
    y, x = np.ogrid[: frame.shape[0], : frame.shape[1]]
    opacity = (depth * np.clip((radius + 1 - np.hypot(y - row, x - column)) / 2, 0, 1)).astype(np.float32)
    damaged = frame + opacity[..., None] * (np.float32(bright) - frame)
    return damaged, opacity, true_specks(opacity, frame, damaged)[0]
