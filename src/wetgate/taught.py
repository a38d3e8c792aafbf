"""A model taught by an operator's decisions. Its file is JSON, and only data.

For each kind of damage it holds a `Correction` to the detector's confidence, or Licsár's own classifier, `Retrained`.
"""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

from wetgate.errors import BadInput
from wetgate.kinds import Kind
from wetgate.repair import Array

FORMAT = 2  # the newest. A model without a retrained classifier is written as 1, which every version reads.
WHAT = "wetgate taught model"
UNTAUGHT = "untaught_confidence"  # the feature that keeps the detector's own confidence
SUREST = 0.002  # a confidence is held this far from 0 and 1, so that evidence can overturn it
FURTHEST = 3  # deviations: a feature further than this from what was seen in teaching says no more
GAMMA = 0.2  # Licsár's eq. 3
LARGEST = 1e30  # of any number in a model's file, so that no sum overflows


def squashed(features: Array) -> Array:
    """Features as a model reads them and the index holds them: long tails drawn in, to fit half floats."""
    return np.arcsinh(features).astype(np.float16)


def unsquashed(features: Array) -> Array:
    return np.sinh(features.astype(float))


def log_odds(confidence: Array) -> Array:
    held = np.clip(confidence, SUREST, 1 - SUREST)
    return np.log(held / (1 - held)).astype(np.float32)


def chance(odds: Array) -> Array:
    return (1 + np.tanh(odds / 2)) / 2


@dataclass(frozen=True)
class Correction:
    """Adds to the detector's log odds a weighted sum of: 1, those odds, each feature, and bumps round some examples."""

    detector: str
    names: tuple[str, ...]
    mean: Array  # (names,)
    deviation: Array
    centres: Array  # (bumps, names), in deviations
    weights: Array  # (2 + names + bumps,)
    networks: tuple[str, ...] = ()  # hashes of the shipped networks whose findings it learnt from; 0.1.0 wrote none

    def standard(self, features: Array) -> Array:
        """Of (n, names) `squashed` features. One that is missing is taken to be usual."""
        standard = features.astype(np.float32)
        standard -= self.mean
        standard /= self.deviation
        np.copyto(standard, 0, where=np.isnan(standard))
        return np.clip(standard, -FURTHEST, FURTHEST, out=standard)

    def terms(self, features: Array, confidence: Array) -> list[Array]:
        standard, scale = self.standard(features), np.float32(1 / max(1, len(self.names)))
        bumps = standard @ (2 * scale * self.centres.T)
        bumps -= scale * np.einsum("ij,ij->i", standard, standard)[:, None]
        bumps -= scale * np.square(self.centres).sum(1)
        odds = log_odds(confidence)[:, None]
        return [np.ones_like(odds), odds, standard, np.exp(bumps, out=bumps)]

    def __call__(self, features: Array, confidence: Array) -> Array:
        if not self.weights.any():
            return confidence
        terms = self.terms(features, confidence)
        weights = np.split(self.weights, np.cumsum([term.shape[1] for term in terms[:-1]]))
        return chance(log_odds(confidence) + sum(term @ weight for term, weight in zip(terms, weights, strict=True)))

    def plain(self) -> dict[str, Any]:
        words = {"detector": self.detector, "networks": self.networks, "names": self.names}
        return words | {key: getattr(self, key).tolist() for key in ("mean", "deviation", "centres", "weights")}

    @classmethod
    def of(cls, plain: dict[str, Any]) -> Correction:
        names, bumps = tuple(map(str, plain["names"])), len(plain["centres"])
        centres = _numbers(np.reshape(plain["centres"], (bumps, len(names))), bumps, len(names))
        arrays = *_scale(plain, len(names)), centres, _numbers(plain["weights"], 2 + len(names) + bumps)
        mean, deviation, centres, weights = (each.astype(np.float32) for each in arrays)
        networks = tuple(map(str, plain.get("networks", ())))
        return cls(str(plain["detector"]), names, mean, deviation, centres, weights, networks)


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
        layers = [[_rounded(weights), _rounded(biases)] for weights, biases in self.layers]
        return {"mean": self.mean.tolist(), "deviation": self.deviation.tolist(), "layers": layers}

    @classmethod
    def of(cls, plain: dict[str, Any], inputs: int) -> Network:
        sizes = pairwise([inputs, *(len(biases) for _, biases in plain["layers"][:-1]), 1])
        pairs = zip(plain["layers"], sizes, strict=True)
        layers = tuple((_numbers(weights, *size), _numbers(biases, size[1])) for (weights, biases), size in pairs)
        return cls(*_scale(plain, inputs), layers)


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
        learnt = {key: _rounded(getattr(self, key)) for key in ("vectors", "coefficients", "intercept")}
        return {"mean": self.mean.tolist(), "deviation": self.deviation.tolist()} | learnt

    @classmethod
    def of(cls, plain: dict[str, Any], inputs: int) -> Svm:
        count = len(plain["vectors"])
        vectors, coefficients = _numbers(plain["vectors"], count, inputs), _numbers(plain["coefficients"], count)
        return cls(*_scale(plain, inputs), vectors, coefficients, float(_numbers(plain["intercept"])))


def radial_kernel(these: Array, those: Array) -> Array:
    """(n, k), between the rows of (n, m) and (k, m)."""
    squares = np.square(these).sum(1)[:, None] + np.square(those).sum(1) - 2 * these @ those.T
    return np.exp(-GAMMA * np.maximum(squares, 0))


@dataclass(frozen=True)
class Retrained:
    """Takes the place of the classifier that one of Licsár's detectors comes with."""

    detector: str
    names: tuple[str, ...]
    classify: Network | Svm

    def __call__(self, features: Array, confidence: Array) -> Array:
        """What lacks the features was painted on a mask, and keeps its confidence."""
        chances = self.classify(unsquashed(features))
        return np.where(np.isnan(chances), confidence, chances)

    def plain(self) -> dict[str, Any]:
        return {"detector": self.detector, "names": self.names} | self.classify.plain()

    @classmethod
    def of(cls, plain: dict[str, Any]) -> Retrained:
        names = tuple(map(str, plain["names"]))
        return cls(str(plain["detector"]), names, (Network if "layers" in plain else Svm).of(plain, len(names)))


Classifier = Correction | Retrained
"""Either takes (n, names) `squashed` features and the detector's (n,) confidences, and gives its own."""

Model = Mapping[Kind, Classifier]


def confidences(classifier: Classifier, findings: Sequence[Any]) -> list[float]:
    names = classifier.names
    features = np.array([[each.features.get(name, np.nan) for name in names] for each in findings], np.float32)
    confidence = np.array([each.confidence for each in findings])
    return classifier(squashed(features.reshape(len(findings), len(names))), confidence).tolist()


def model_text(model: Model) -> str:
    classifiers = {kind.value: each.plain() for kind, each in model.items()}
    needed = 2 if any(isinstance(each, Retrained) for each in model.values()) else 1
    return json.dumps({"what": WHAT, "format": needed, "classifiers": classifiers}, separators=(",", ":")) + "\n"


@lru_cache(4)
def model_from(text: str) -> Model:
    try:
        plain = json.loads(text)
        if plain["what"] != WHAT:
            raise ValueError
        newer = plain["format"] > FORMAT
        model = {} if newer else {Kind(kind): _classifier(each) for kind, each in plain["classifiers"].items()}
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise BadInput("it is not a model made by `wetgate teach`") from error
    if newer:
        raise BadInput("it was made by a newer wetgate; upgrade to use it")
    return model


def _classifier(plain: dict[str, Any]) -> Classifier:
    return Correction.of(plain) if "centres" in plain else Retrained.of(plain)


def _numbers(plain: Any, *shape: int) -> Array:
    numbers = np.array(plain, float)
    if numbers.shape != shape or not (np.abs(numbers) < LARGEST).all():
        raise ValueError
    return numbers


def _scale(plain: dict[str, Any], count: int) -> tuple[Array, Array]:
    mean, deviation = _numbers(plain["mean"], count), _numbers(plain["deviation"], count)
    if (deviation < 1 / LARGEST).any():
        raise ValueError
    return mean, deviation


def _rounded(numbers: Array) -> Any:
    return np.round(numbers, 5).tolist()
