"""Trains the classifiers of the `licsar` detectors: afresh, or again with an operator's decisions.

Follows Licsár, Szirányi and Czúni, section 5: back-propagation with a learning factor of 0.6, and C-support vector
classification. As for their Set II (section 6.3), the operator's samples add to a general training.

Departures:
- The general set itself is not shipped. The network goes on from its shipped weights, with the decisions alone. The
  machine is solved anew, for the decisions and its shipped support vectors, which are all that it keeps of that set.
- A decision weighs `DECISION` of those vectors. One for one, a few dozen would be outvoted.
- The paper gives no C, batch size or number of steps. These are ours.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

import numpy as np

from wetgate.array import Array
from wetgate.papers.licsar.classifiers import Network, Svm, radial_kernel
from wetgate.papers.licsar.detector import Classifiers, trained

HIDDEN = (12, 10)
LEARNING_FACTOR = 0.6
BATCH = 64  # examples
STEPS, FURTHER_STEPS = 20_000, 500  # from random weights, and from the shipped ones
PENALTY = 1.0  # the machine's C, for an example of weight 1
TOLERANCE = 1e-3  # of the margin
DECISION = 4.0


def afresh(features: Array, dirt: Array) -> Classifiers:
    """From (n, 8) features, and (n,) booleans of both kinds."""
    mean, deviation = features.mean(0), features.std(0) + 1e-6
    rng, sizes = np.random.default_rng(0), pairwise((features.shape[1], *HIDDEN, 1))
    start = Network(mean, deviation, tuple((rng.normal(0, m**-0.5, (m, n)), np.zeros(n)) for m, n in sizes))
    svm = Svm(mean, deviation, *_solved((features - mean) / deviation, dirt, np.ones(len(dirt))))
    return Classifiers(_back_propagated(start, features, dirt, STEPS), svm)


def network_again(features: Array, dirt: Array) -> Network:
    return _back_propagated(trained().network, features, dirt, FURTHER_STEPS)


def svm_again(features: Array, dirt: Array) -> Svm:
    svm = trained().svm
    points = np.concatenate([svm.vectors, (features - svm.mean) / svm.deviation])
    weights = np.repeat([1, DECISION], [len(svm.vectors), len(dirt)])
    return Svm(svm.mean, svm.deviation, *_solved(points, np.concatenate([svm.coefficients > 0, dirt]), weights))


RETRAINING: dict[str, Callable[[Array, Array], Network | Svm]] = {"licsar": network_again, "licsar-svm": svm_again}
"""By detector."""


def _back_propagated(start: Network, features: Array, dirt: Array, steps: int) -> Network:
    """Descends the cross-entropy, a random batch at a time."""
    network = replace(start, layers=tuple((matrix.copy(), biases.copy()) for matrix, biases in start.layers))
    for batch in np.random.default_rng(0).integers(len(dirt), size=(steps, BATCH)):
        *inputs, output = network.signals(features[batch])
        error = (output - dirt[batch, None]) * (LEARNING_FACTOR / BATCH)
        for (matrix, biases), signal in zip(network.layers[::-1], inputs[::-1], strict=True):
            earlier = error @ matrix.T * signal * (1 - signal)
            matrix -= signal.T @ error
            biases -= error.sum(0)
            error = earlier
    return network


def _solved(points: Array, dirt: Array, weights: Array) -> tuple[Array, Array, float]:
    """A machine's vectors, coefficients and intercept, by sequential minimal optimisation of the dual."""
    sign = np.where(dirt, 1.0, -1.0)
    least, most = np.minimum(sign * PENALTY * weights, 0), np.maximum(sign * PENALTY * weights, 0)
    coefficients, residuals = np.zeros(len(sign)), sign.copy()
    kernel = radial_kernel(points.astype(np.float32), points.astype(np.float32))
    while True:
        rising = np.where(coefficients < most, residuals, -np.inf)
        falling = np.where(coefficients > least, residuals, np.inf)
        up = rising.argmax()
        gaps, curvatures = np.maximum(rising[up] - falling, 0), np.maximum(2 - 2 * kernel[up], 1e-6)
        if gaps.max() < TOLERANCE:
            break
        down = (gaps * gaps / curvatures).argmax()
        step = min(gaps[down] / curvatures[down], most[up] - coefficients[up], coefficients[down] - least[down])
        coefficients[up] += step
        coefficients[down] -= step
        residuals -= step * (kernel[up] - kernel[down])
    used = coefficients != 0
    return points[used], coefficients[used], float(rising[up] + falling.min()) / 2
