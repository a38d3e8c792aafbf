"""Shifts with a slight rotation.

A *pose* is (dx, dy, turn): where a point lies in one frame, against where it is meant to be. The turn is in radians,
clockwise about the frame's centre, and is small enough that poses add.
"""

from __future__ import annotations

import cv2
import numpy as np

from wetgate.array import Array


def centre_of(shape: tuple[int, ...]) -> Array:
    """(x, y), of a frame of (height, width)."""
    return (np.array(shape[1::-1]) - 1) / 2


def shifts(poses: Array, points: Array) -> Array:
    """(..., n, 2): how far (..., 3) poses move (n, 2) points, given as (x, y) from the centre."""
    return poses[..., None, :2] + poses[..., None, 2:] * (points[:, ::-1] * (-1, 1))


def moved(image: Array, pose: Array) -> Array:
    """Brought back from this pose, bilinearly: for measuring, not for showing."""
    corner = shifts(pose, -centre_of(image.shape)[None])[0]
    matrix = np.array([[1, -pose[2], corner[0]], [pose[2], 1, corner[1]]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, matrix, image.shape[1::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)
