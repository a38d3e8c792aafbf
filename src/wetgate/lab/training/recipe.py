"""Which networks ship, and how long each is trained. Each learns from what those before it pass on."""

from __future__ import annotations

from collections.abc import Callable, Collection
from functools import cache
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn

from wetgate.array import Array
from wetgate.errors import BadInput
from wetgate.lab.simulation.stock import Stock
from wetgate.lab.training import dense_networks, dirt, fill, large_and_gate, networks, scratches
from wetgate.lab.training.dataset import Examples, Networks, gathered
from wetgate.lab.training.fitting import Loss, exported, first_of, fit
from wetgate.lab.training.scratch_network import Scratch
from wetgate.models.networks import Network, load, shipped

LEAST_EXAMPLES = 64
STREAMS = 2  # of examples, made side by side. A fixed number, so that any machine makes the same ones.


class TrainingSpec(NamedTuple):
    examples: Callable[[Stock, Networks, int], Examples]
    wanted: int  # examples
    network: Callable[[Array], nn.Module]  # given the examples' inputs
    loss: Loss
    steps: int
    batch: int
    chances: bool  # it says log odds, which are shipped as probabilities
    inputs: Callable[..., tuple[Tensor, ...]] = first_of  # given the examples
    orthogonal: bool = False


def _prefilter(features: Array) -> nn.Module:
    return networks.prefilter(torch.from_numpy(features[:50_000]))


def _classifier(features: Array) -> nn.Module:
    return networks.Classifier(torch.from_numpy(features[:50_000]))


SPECS = {
    "dirt-sieve": TrainingSpec(
        dirt.prefilter_examples, 1_400_000, _prefilter, dirt.judge_loss(1), 24_000, 1024, True, orthogonal=True
    ),
    "dirt-matte": TrainingSpec(
        dirt.matte_examples,
        150_000,
        lambda _: networks.Matte(),
        dirt.matte_loss,
        20_000,
        48,
        True,
        dirt.matte_inputs,
        True,
    ),
    "dirt-verdict": TrainingSpec(
        dirt.classifier_examples,
        560_000,
        _classifier,
        dirt.judge_loss(1.6, 0.6, "none"),
        45_000,
        128,
        True,
        dirt.classifier_inputs,
        True,
    ),
    "dirt-fill": TrainingSpec(
        fill.fill_examples,
        100_000,
        lambda _: networks.Fill(),
        fill.fill_loss,
        40_000,
        32,
        False,
        fill.fill_inputs,
        True,
    ),
    "scratch": TrainingSpec(
        scratches.scratch_examples, 190_000, lambda _: Scratch(), scratches.scratch_loss, 30_000, 64, False
    ),
    "large": TrainingSpec(
        large_and_gate.large_examples,
        14_000,
        lambda _: dense_networks.large_damage(),
        large_and_gate.matte_loss,
        18_000,
        8,
        False,
        orthogonal=True,
    ),
    "gate": TrainingSpec(
        large_and_gate.gate_examples,
        20_000,
        lambda _: dense_networks.gate_dirt(),
        large_and_gate.matte_loss,
        26_000,
        12,
        False,
        orthogonal=True,
    ),
}


def train(
    stock: Stock, folder: Path, *, only: Collection[str] = (), effort: float = 1, report: Callable[[str], None]
) -> None:
    """Writes NAME.onnx into `folder`. `effort` scales examples and steps. One not trained is read as shipped."""
    if unknown := set(only) - set(SPECS):
        raise BadInput(f"no network is called {min(unknown)}; there are {', '.join(SPECS)}")
    folder.mkdir(parents=True, exist_ok=True)
    names = [name for name in SPECS if name in only or not only]

    @cache
    def trained(name: str) -> Network:
        return load(folder / f"{name}.onnx") if name in names else shipped(name)

    for name in names:
        spec, seed = SPECS[name], list(SPECS).index(name)
        torch.manual_seed(seed)
        count = max(LEAST_EXAMPLES, round(effort * spec.wanted))
        report(f"{name}: simulating {count} examples")
        examples = gathered([spec.examples(stock, trained, STREAMS * seed + each) for each in range(STREAMS)], count)
        network = spec.network(examples[0])
        fit(
            network,
            examples,
            spec.loss,
            steps=max(1, round(effort * spec.steps)),
            batch=spec.batch,
            orthogonal=spec.orthogonal,
            report=report,
        )
        (folder / f"{name}.onnx").write_bytes(exported(network, spec.inputs(*examples), spec.chances))
        del examples
