"""The training loop, and export to ONNX."""

from __future__ import annotations

import copy
import io
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from wetgate.array import Array

Loss = Callable[..., Tensor]
"""Of the network and one batch of each array of examples. One that gives each example's loss, and not their mean, has
the hard examples drawn more often, and weighted less to match."""
EASY, UNSEEN = 0.12, 2.0  # how often an example with no loss is drawn, and a new one, against one with a loss of 1
REDRAW = 200  # steps for which examples are drawn at once
HIDDEN = 16  # outputs: a layer with fewer is a last one


def fit(
    network: nn.Module,
    examples: Sequence[Array],
    loss: Loss,
    *,
    steps: int,
    batch: int,
    rate: float = 4e-3,
    orthogonal: bool = False,
    report: Callable[[str], None],
) -> None:
    """Pictures are held as (n, h, w, planes) and given to `loss` as float32 (n, planes, h, w).

    Where all the examples are pictures, they are mirrored together at random. Examples of differing sizes are held
    in arrays of objects, and given to `loss` as they are. With `orthogonal`, the weights are stepped by Muon.
    """
    rng, pictorial = np.random.default_rng(0), examples[0].ndim == 4
    halved = any(each.dtype in (np.float16, object) for each in examples)
    quick = halved and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    network.to(memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    hidden = [each for each in network.parameters() if orthogonal and each.ndim > 1 and len(each) >= HIDDEN]
    rest = [each for each in network.parameters() if not any(each is other for other in hidden)]
    matrices = [_as_matrix(each.detach()) for each in hidden]
    optimisers: list[torch.optim.Optimizer] = [
        torch.optim.AdamW(rest, rate, (0.9, 0.98), weight_decay=0.03, fused=True)
    ]
    if hidden:
        optimisers.append(torch.optim.Muon(matrices, rate, weight_decay=0.03, adjust_lr_fn="match_rms_adamw"))
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(each, lambda step: min((step + 1) / 100, 1.01 - step / steps))
        for each in optimisers
    ]
    recent, hardness = [], np.full(len(examples[0]), UNSEEN)
    drawn = _batches(rng, hardness, batch)
    for step in range(steps):
        picks, weights = next(drawn)
        parts: list[Any] = [each[picks] if each.dtype == object else torch.from_numpy(each[picks]) for each in examples]
        if pictorial:
            mirrored = [axis for axis in (1, 2) if rng.random() < 0.5 and all(part.ndim == 4 for part in parts)]
            parts = [part.flip(mirrored).permute(0, 3, 1, 2) if part.ndim == 4 else part for part in parts]
        with torch.autocast("cpu", enabled=quick):
            cost = loss(network, *(part.float() if isinstance(part, Tensor) else part for part in parts))
        if cost.ndim:
            hardness[picks] = EASY + np.sqrt(cost.detach().numpy())
            cost = (cost * torch.from_numpy(weights)).mean()
        network.zero_grad()
        cost.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1, foreach=True)
        for matrix, layer in zip(matrices, hidden, strict=True):
            matrix.grad = _as_matrix(layer.grad)
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            schedule.step()
        recent.append(cost.item())
        if (step + 1) % max(1, steps // 10) == 0:
            report(f"step {step + 1} of {steps}: loss {np.mean(recent):.4f}")
            recent.clear()
    network.eval()


def _batches(rng: Generator, hardness: Array, batch: int) -> Iterator[tuple[Array, Array]]:
    """The examples of each, drawn in proportion to their hardness as it then stands, and weights that undo that."""
    while True:
        if hardness.min() == hardness.max():
            yield rng.integers(len(hardness), size=batch), np.ones(batch)
        else:
            picks = rng.choice(len(hardness), (REDRAW, batch), p=hardness / hardness.sum())
            yield from zip(picks, hardness.mean() / hardness[picks], strict=True)


def _as_matrix(weights: Any) -> Tensor:
    """A view, since convolutions' weights are held with their channels last."""
    return weights.movedim(1, -1).reshape(len(weights), -1)


def first_of(*examples: Array) -> tuple[Tensor, ...]:
    """The inputs of a network that takes the first array of the examples alone."""
    given = torch.from_numpy(examples[0][:1]).float()
    return (given.permute(0, 3, 1, 2).contiguous() if given.ndim == 4 else given,)


class _Chances(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, *given: Tensor) -> Tensor:
        return self.network(*given).sigmoid()


def exported(network: nn.Module, given: tuple[Tensor, ...], chances: bool) -> bytes:
    """ONNX for inputs like these, of any size. With `chances`, log odds come out as probabilities."""
    network = copy.deepcopy(network).to(memory_format=torch.contiguous_format)  # type: ignore[call-overload]
    given = tuple(each if each.is_floating_point() else each.int() for each in given)
    axes = {f"given{at}": {axis: f"given{at}_{axis}" for axis in range(each.ndim)} for at, each in enumerate(given)}
    file, whole = io.BytesIO(), (_Chances(network) if chances else network).eval()
    with warnings.catch_warnings(action="ignore"):  # the newer exporter writes source paths into the file
        torch.onnx.export(whole, given, file, input_names=list(axes), dynamic_axes=axes, dynamo=False)  # type: ignore[arg-type]
    return file.getvalue()
