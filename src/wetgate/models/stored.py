"""The numbers in a small model's JSON, checked as they are read. Any fault is a `ValueError`."""

from typing import Any

import numpy as np

from wetgate.array import Array

LARGEST = 1e30  # of any number in a model's file, so that no sum overflows


def checked_array(plain: Any, *shape: int) -> Array:
    numbers = np.array(plain, float)
    if numbers.shape != shape or not (np.abs(numbers) < LARGEST).all():
        raise ValueError
    return numbers


def checked_scale(plain: dict[str, Any], count: int) -> tuple[Array, Array]:
    mean, deviation = checked_array(plain["mean"], count), checked_array(plain["deviation"], count)
    if (deviation < 1 / LARGEST).any():
        raise ValueError
    return mean, deviation


def rounded(numbers: Array) -> Any:
    return np.round(numbers, 5).tolist()
