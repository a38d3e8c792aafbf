"""Dense motion and smoothing over one box of the picture, for the fills that align neighbours pixel by pixel."""

from __future__ import annotations

import cv2
import numpy as np

from wetgate.array import Array
from wetgate.image.frame import brightness
from wetgate.timeline.proxy import Proxy

LEAST_SIDE = 48  # of the pictures in which dense motion is sought


def levelled(values: Array, proxy: Proxy) -> Array:
    """uint8 brightness at the proxy's size, as `dense_motion` takes it."""
    luma = resized(brightness(values), np.maximum(np.array(values.shape[:2]) // proxy.step, LEAST_SIDE))
    return np.clip((luma - proxy.black) * (225 / proxy.contrast) + 15, 0, 255).astype(np.uint8)


def dense_motion(here: Array, there: Array, start: Array) -> Array:
    """(h, w, 2) of (dx, dy) between two `levelled` pictures, sought from `start`, and in its size and its pixels."""
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    zoom = np.divide(start.shape[1::-1], here.shape[::-1], dtype=np.float32)
    return resized(search.calc(here, there, resized(start, here.shape) / zoom) * zoom, start.shape)


def resized(picture: Array, shape: Array | tuple[int, ...]) -> Array:
    """With its channels as they were."""
    height, width = max(1, int(shape[0])), max(1, int(shape[1]))
    way = cv2.INTER_AREA if height < len(picture) else cv2.INTER_LINEAR
    return cv2.resize(picture, (width, height), interpolation=way).reshape(height, width, *picture.shape[2:])


def blurred(picture: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(picture, (0, 0), sigma).reshape(picture.shape)
