"""A model taught by an operator's decisions: it corrects a detector's confidence. Its file is JSON, and only data."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from wetgate.errors import BadInput
from wetgate.repair import Array, Kind

FORMAT = 1
WHAT = "wetgate taught model"
UNTAUGHT = "untaught_confidence"  # the feature that keeps the detector's own confidence
SUREST = 0.002  # a confidence is held this far from 0 and 1, so that evidence can overturn it
FURTHEST = 3  # deviations: a feature further than this from what was seen in teaching says no more


def squashed(features: Array) -> Array:
    """Features as a model reads them and the index holds them: long tails drawn in, to fit half floats."""
    return np.arcsinh(features).astype(np.float16)


def log_odds(confidence: Array) -> Array:
    held = np.clip(confidence, SUREST, 1 - SUREST)
    return np.log(held / (1 - held)).astype(np.float32)


def chance(odds: Array) -> Array:
    return (1 + np.tanh(odds / 2)) / 2


@dataclass(frozen=True)
class Classifier:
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

    def of_findings(self, findings: Sequence[Any]) -> list[float]:
        features = np.array([[each.features.get(name, np.nan) for name in self.names] for each in findings], np.float32)
        confidence = np.array([each.confidence for each in findings])
        return self(squashed(features.reshape(len(findings), len(self.names))), confidence).tolist()


Model = Mapping[Kind, Classifier]

_ARRAYS = ("mean", "deviation", "centres", "weights")


def model_text(model: Model) -> str:
    classifiers = {kind.value: _plain(each) for kind, each in model.items()}
    return json.dumps({"what": WHAT, "format": FORMAT, "classifiers": classifiers}, separators=(",", ":")) + "\n"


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


def _plain(classifier: Classifier) -> dict[str, Any]:
    words = {"detector": classifier.detector, "networks": classifier.networks, "names": classifier.names}
    return words | {key: getattr(classifier, key).tolist() for key in _ARRAYS}


def _classifier(plain: dict[str, Any]) -> Classifier:
    names = tuple(map(str, plain["names"]))
    mean, deviation, centres, weights = arrays = [np.array(plain[key], np.float32) for key in _ARRAYS]
    centres = centres.reshape(len(centres), len(names))
    fitting = mean.shape == deviation.shape == (len(names),) and weights.shape == (2 + len(names) + len(centres),)
    if not (fitting and all(np.isfinite(each).all() for each in arrays) and (deviation > 0).all()):
        raise ValueError
    networks = tuple(map(str, plain.get("networks", ())))
    return Classifier(str(plain["detector"]), names, mean, deviation, centres, weights, networks)
