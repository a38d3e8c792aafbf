"""The two classifiers of Licsár, Szirányi and Czúni, section 5, as they are run and stored."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from wetgate.array import Array
from wetgate.models.odds import chance
from wetgate.models.stored import checked_array, checked_scale, rounded

GAMMA = 0.2  # eq. 3


@dataclass(frozen=True)
class Network:
    """Licsár's feed-forward network of sigmoids. Of (n, m) features, it gives each row's chance of being dirt."""

    mean: Array  # (m,)
    deviation: Array
    layers: tuple[tuple[Array, Array], ...]  # weights (inputs, outputs) and biases; the last has one output

    def signals(self, features: Array) -> list[Array]:
        """What enters each layer, and what leaves the last."""
        signals = [(features - self.mean) / self.deviation]
        for weights, biases in self.layers:
            signals.append(chance(signals[-1] @ weights + biases))
        return signals

    def __call__(self, features: Array) -> Array:
        return self.signals(features)[-1][:, 0]

    def plain(self) -> dict[str, Any]:
        layers = [[rounded(weights), rounded(biases)] for weights, biases in self.layers]
        return {"mean": self.mean.tolist(), "deviation": self.deviation.tolist(), "layers": layers}

    @classmethod
    def of(cls, plain: dict[str, Any], inputs: int) -> Network:
        sizes = pairwise([inputs, *(len(biases) for _, biases in plain["layers"][:-1]), 1])
        pairs = zip(plain["layers"], sizes, strict=True)
        layers = tuple(
            (checked_array(weights, *size), checked_array(biases, size[1])) for (weights, biases), size in pairs
        )
        return cls(*checked_scale(plain, inputs), layers)


@dataclass(frozen=True)
class Svm:
    """Licsár's support vector machine, called as `Network` is. Its margin is passed through a sigmoid."""

    mean: Array  # (m,)
    deviation: Array
    vectors: Array  # (k, m), in deviations
    coefficients: Array  # (k,), positive for dirt
    intercept: float

    def __call__(self, features: Array) -> Array:
        kernel = radial_kernel((features - self.mean) / self.deviation, self.vectors)
        return chance(2 * (kernel @ self.coefficients + self.intercept))

    def plain(self) -> dict[str, Any]:
        learnt = {key: rounded(getattr(self, key)) for key in ("vectors", "coefficients", "intercept")}
        return {"mean": self.mean.tolist(), "deviation": self.deviation.tolist()} | learnt

    @classmethod
    def of(cls, plain: dict[str, Any], inputs: int) -> Svm:
        count = len(plain["vectors"])
        vectors, coefficients = (
            checked_array(plain["vectors"], count, inputs),
            checked_array(plain["coefficients"], count),
        )
        return cls(*checked_scale(plain, inputs), vectors, coefficients, float(checked_array(plain["intercept"])))


def radial_kernel(these: Array, those: Array) -> Array:
    """(n, k), between the rows of (n, m) and (k, m)."""
    squares = np.square(these).sum(1)[:, None] + np.square(those).sum(1) - 2 * these @ those.T
    return np.exp(-GAMMA * np.maximum(squares, 0))
