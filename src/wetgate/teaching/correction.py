"""A logistic correction to any detector's confidence."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from wetgate.array import Array
from wetgate.models.odds import chance, log_odds
from wetgate.models.stored import checked_array, checked_scale

FURTHEST = 3  # deviations: a feature further than this from what was seen in teaching says no more
OPINION = "default "  # begins the names of features from the default detector, which only older models read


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
        centres = checked_array(np.reshape(plain["centres"], (bumps, len(names))), bumps, len(names))
        arrays = *checked_scale(plain, len(names)), centres, checked_array(plain["weights"], 2 + len(names) + bumps)
        mean, deviation, centres, weights = (each.astype(np.float32) for each in arrays)
        networks = tuple(map(str, plain.get("networks", ())))
        return cls(str(plain["detector"]), names, mean, deviation, centres, weights, networks)
