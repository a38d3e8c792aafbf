"""A model taught by an operator's decisions. Its file is JSON, and only data.

For each kind of damage it holds a `Correction` to the detector's confidence, or Licsár's own classifier, `Retrained`.
"""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from wetgate.array import Array
from wetgate.errors import BadInput
from wetgate.image.features import squashed, unsquashed
from wetgate.kinds import Kind
from wetgate.papers.licsar.classifiers import Network, Svm
from wetgate.teaching.correction import Correction

FORMAT = 2  # the newest. A model without a retrained classifier is written as 1, which every version reads.
WHAT = "wetgate taught model"
UNTAUGHT = "untaught_confidence"  # the feature that keeps the detector's own confidence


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
