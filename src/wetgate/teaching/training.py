"""Trains a model on an operator's decisions, after section 5 of Licsár, Szirányi and Czúni.

Licsár's own detectors have their classifier retrained, by `papers.licsar.training`. Any other has no such classifier,
so its confidence is the starting point, and a logistic regression with a radial kernel learns only its errors. The same
is done for Licsár's with infrared, where most findings are the scan's and never reach the classifier.

Departure: the paper judges a classifier on its training set. Here it must beat the detector on held-out decisions, so
that a few decisions cannot undo a good detector.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import logit
from threadpoolctl import threadpool_limits

from wetgate.array import Array
from wetgate.errors import BadInput
from wetgate.image.features import unsquashed
from wetgate.kinds import Kind
from wetgate.models.odds import chance, log_odds
from wetgate.papers.licsar.detector import FEATURES
from wetgate.papers.licsar.training import RETRAINING
from wetgate.record.decision_state import DecisionState
from wetgate.record.index import Index
from wetgate.record.job import Job
from wetgate.teaching.correction import OPINION, Correction
from wetgate.teaching.model import UNTAUGHT, Classifier, Model, Retrained

FEWEST, FEWEST_EACH_WAY = 20, 5  # decisions on a kind of damage
MOST = 3000  # beyond which a sample is taken
BUMPS = 32
FOLDS = 5
FEWEST_SHOTS, LARGEST_FOLD = 3, 0.7  # of the decisions
FREEDOMS = (0.25, 0.5, 1.0, 2.0, 4.0, 8.0)  # log odds: how far the model may be expected to stray from the detector
CLEAR_GAIN = 1.5  # standard errors by which it must beat the detector on held-out decisions
CHUNK = 4096  # rows scored at a time, which keeps them in the processor's cache

Trainer = Callable[[Array], Classifier]  # from a bool for each example: whether to learn from it


class Examples(NamedTuple):
    names: tuple[str, ...]
    features: Array  # (n, names), squashed
    confidence: Array  # the detector's own
    damage: Array  # bool: the operator's word
    shots: Array  # a number for the shot of each


@dataclass(frozen=True)
class Effect:
    """What teaching did for one kind of damage."""

    kind: str
    decisions: int
    damage: int  # how many of them said that it was
    wrong_before: int  # how many the detector has wrong
    wrong_after: int | None  # and the model, each judged without its shot's decisions; None if too few to teach

    def __str__(self) -> str:
        count = f"{self.decisions} decisions ({self.damage} damage, {self.decisions - self.damage} picture)"
        if self.wrong_after is None:
            return f"{self.kind}: {count} are too few; it takes {FEWEST}, with {FEWEST_EACH_WAY} each way"
        if self.wrong_after == self.wrong_before:
            return f"{self.kind}: of {count} the detector has {self.wrong_before} wrong, and no model did better"
        return (
            f"{self.kind}: of {count} the detector has {self.wrong_before} wrong, "
            f"and the model {self.wrong_after}, cross-validated"
        )


def teach(reels: Sequence[tuple[Job, DecisionState]]) -> tuple[Model, list[Effect]]:
    """A classifier for each kind of damage that has decisions enough, and the effect for each that has any."""
    model, effects = {}, []
    for kind in Kind:
        every = ((job, _examples(decision_state, kind, job.settings.finder(kind))) for job, decision_state in reels)
        sets = [(job, examples) for job, examples in every if len(examples.damage)]
        detectors = sorted({job.settings.finder(kind) for job, _ in sets})
        if len(detectors) > 1:
            raise BadInput(f"these reels were searched by different {kind} detectors: {' and '.join(detectors)}")
        if sets:
            classifier, effect = learn(kind, detectors[0], _pooled([examples for _, examples in sets]))
            effects.append(effect)
            if isinstance(classifier, Correction):
                classifier = replace(classifier, networks=tuple(sorted({job.models for job, _ in sets})))
            if classifier:
                model[kind] = classifier
    if not model:
        raise BadInput("; ".join(map(str, effects)) or "nothing has been decided in review yet")
    return model, effects


def rescored(index: Index, model: Model) -> Array:
    """For each row that heads a track, the model's confidence."""
    confidence, known = np.array(index.confidence), index.names.tolist()
    for kind, classifier in model.items():
        if not set(classifier.names) <= set(known):
            continue
        columns = [known.index(name) for name in classifier.names]
        heads = index.heads[index.of_kind(kind)[index.heads]]
        for start in range(0, len(heads), CHUNK):
            rows = heads[start : start + CHUNK]
            confidence[rows] = classifier(index.features.take(rows, 0).take(columns, 1), _untaught(index, rows))
    return confidence


def _untaught(index: Index, rows: Array) -> Array:
    kept = index.feature(UNTAUGHT, rows)
    return np.where(np.isnan(kept), index.confidence[rows], kept)


def _examples(decision_state: DecisionState, kind: Kind, detector: str) -> Examples:
    """One for each track that the operator looked at."""
    index, rows = decision_state.index, np.flatnonzero(decision_state.seen)
    rows = rows[index.of_kind(kind)[rows]]
    known = index.names.tolist()
    if detector in RETRAINING:
        rows = rows[np.isfinite(index.feature(FEATURES[0], rows))]  # what a mask painted has no features
        names = FEATURES if len(rows) else ()
    else:
        told = index.names[np.isfinite(index.features[rows]).any(0)].tolist()
        names = tuple(name for name in told if name != UNTAUGHT and not name.startswith(OPINION))
    features = index.features[rows][:, [known.index(name) for name in names]]
    shots = np.cumsum(index.breaks)[np.searchsorted(index.numbers, index.frame[rows])]
    return Examples(names, features, _untaught(index, rows), decision_state.repaired(rows), shots)


def _pooled(sets: list[Examples]) -> Examples:
    """With the features that all of them have."""
    names = tuple(name for name in sets[0].names if all(name in each.names for each in sets))
    features = [each.features[:, [each.names.index(name) for name in names]] for each in sets]
    others = zip(*((each.confidence, each.damage, each.shots) for each in sets), strict=True)
    columns = [np.concatenate(parts) for parts in (features, *others)]
    chosen = np.sort(np.random.default_rng(0).permutation(len(columns[0]))[:MOST])
    return Examples(names, *(column[chosen] for column in columns))


@threadpool_limits.wrap(1)  # the matrices are small, and threads only wait for each other
def learn(kind: Kind, detector: str, examples: Examples) -> tuple[Classifier | None, Effect]:
    """None if the examples are too few; a classifier that changes nothing if it does not clearly beat the detector."""
    odds, count, yes = log_odds(examples.confidence), len(examples.damage), int(examples.damage.sum())
    effect = Effect(kind.value, count, yes, int(((odds >= 0) != examples.damage).sum()), None)
    if count < FEWEST or min(yes, count - yes) < FEWEST_EACH_WAY:
        return None, effect
    trainers = [_retrainer(detector, examples)] if detector in RETRAINING else _correctors(detector, examples)
    folds, held_out = _folds(examples.shots), np.empty((len(trainers), count))
    for guesses, train in zip(held_out, trainers, strict=True):
        for fold in np.unique(folds):
            out = folds == fold
            guesses[out] = logit(
                train(~out)(examples.features[out], examples.confidence[out]).astype(float).clip(1e-7, 1 - 1e-7)
            )
    gains = _losses(odds, examples.damage) - _losses(held_out, examples.damage)
    best = int(gains.sum(1).argmax())
    wrong = int(((held_out[best] >= 0) != examples.damage).sum())
    if wrong >= effect.wrong_before or gains[best].mean() < CLEAR_GAIN * gains[best].std() / np.sqrt(count):
        return _no_correction(detector, examples), replace(effect, wrong_after=effect.wrong_before)
    return trainers[best](np.ones(count, bool)), replace(effect, wrong_after=wrong)


def _retrainer(detector: str, examples: Examples) -> Trainer:
    features = unsquashed(examples.features)
    return lambda rows: Retrained(detector, examples.names, RETRAINING[detector](features[rows], examples.damage[rows]))


def _no_correction(detector: str, examples: Examples) -> Correction:
    """Scaled and centred for these examples, with every weight zero."""
    known = np.ma.masked_invalid(examples.features.astype(np.float32))
    mean, deviation = (np.ma.filled(each, 0).astype(np.float32) for each in (known.mean(0), known.std(0)))
    blank = Correction(detector, examples.names, mean, np.where(deviation > 1e-4, deviation, np.float32(1)), mean, mean)
    centres = blank.standard(examples.features[np.random.default_rng(0).permutation(len(known))[:BUMPS]])
    return replace(blank, centres=centres, weights=np.zeros(2 + len(mean) + len(centres), np.float32))


def _correctors(detector: str, examples: Examples) -> list[Trainer]:
    """One for each of `FREEDOMS`."""
    blank, count, odds = _no_correction(detector, examples), len(examples.names), log_odds(examples.confidence)
    terms = np.hstack(blank.terms(examples.features, examples.confidence)).astype(float)
    spreads = np.concatenate([[1, 0.3], np.full(count, max(1, count) ** -0.5), np.full(len(blank.centres), 0.5)])

    def train(freedom: float, rows: Array) -> Correction:
        weights = _most_likely_weights(terms[rows], odds[rows], examples.damage[rows], freedom * spreads)
        return replace(blank, weights=weights.astype(np.float32))

    return [partial(train, freedom) for freedom in FREEDOMS]


def _folds(shots: Array) -> Array:
    """Whole shots if there are enough, or else runs in time: a false alarm vouches for its like on the next frame."""
    numbers = np.cumsum(np.diff(shots, prepend=shots[0]) != 0)
    if numbers[-1] + 1 >= FEWEST_SHOTS and np.bincount(numbers % FOLDS).max() <= LARGEST_FOLD * len(shots):
        return numbers % FOLDS
    return np.arange(len(shots)) * FOLDS // len(shots)


def _losses(odds: Array, damage: Array) -> Array:
    return np.logaddexp(0, np.where(damage, -odds, odds))


def _most_likely_weights(terms: Array, odds: Array, damage: Array, spreads: Array) -> Array:
    """The likeliest weights, given Gaussian priors of these spreads. Library classifiers take no starting odds."""
    scaled = terms * spreads

    def cost(weights: Array) -> tuple[float, Array]:
        total = odds + scaled @ weights
        return _losses(total, damage).sum() + weights @ weights / 2, (chance(total) - damage) @ scaled + weights

    return minimize(cost, np.zeros(len(spreads)), jac=True, method="L-BFGS-B", options={"ftol": 1e-6}).x * spreads
