"""The training loop, and export to ONNX."""

from __future__ import annotations

import copy
import io
import warnings
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from wetgate.repair import Array

Loss = Callable[..., Tensor]
"""Of the network and one batch of each array of examples."""


def fit(
    network: nn.Module,
    examples: Sequence[Array],
    loss: Loss,
    *,
    steps: int,
    batch: int,
    rate: float = 4e-3,
    report: Callable[[str], None],
) -> None:
    """Pictures are held as (n, h, w, planes) and given to `loss` as float32 (n, planes, h, w).

    Where all the examples are pictures, they are mirrored together at random.
    """
    rng, pictorial = np.random.default_rng(0), examples[0].ndim == 4
    quick = examples[0].dtype == np.float16 and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    network.to(memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    optimiser = torch.optim.AdamW(network.parameters(), rate, betas=(0.9, 0.98), weight_decay=0.03, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: min((step + 1) / 100, 1.01 - step / steps))
    recent = []
    for step in range(steps):
        picks = rng.integers(len(examples[0]), size=batch)
        parts = [torch.from_numpy(each[picks]) for each in examples]
        if pictorial:
            mirrored = [axis for axis in (1, 2) if rng.random() < 0.5 and all(part.ndim == 4 for part in parts)]
            parts = [part.flip(mirrored).permute(0, 3, 1, 2) if part.ndim == 4 else part for part in parts]
        with torch.autocast("cpu", enabled=quick):
            cost = loss(network, *(part.float() for part in parts))
        optimiser.zero_grad()
        cost.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1, foreach=True)
        optimiser.step()
        schedule.step()
        recent.append(cost.item())
        if (step + 1) % max(1, steps // 10) == 0:
            report(f"step {step + 1} of {steps}: loss {np.mean(recent):.4f}")
            recent.clear()
    network.eval()


def exported(network: nn.Module, example: Array, chances: bool) -> bytes:
    """ONNX for inputs of any batch and size. With `chances`, log odds come out as probabilities."""
    network = copy.deepcopy(network).to(memory_format=torch.contiguous_format).eval()  # type: ignore[call-overload]
    given = torch.from_numpy(example[:1]).float()
    given = given.permute(0, 3, 1, 2).contiguous() if given.ndim == 4 else given
    axes = {0: "batch", 2: "height", 3: "width"} if given.ndim == 4 else {0: "batch"}
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # the newer exporter writes source paths into the file
        whole = nn.Sequential(network, nn.Sigmoid()) if chances else network
        torch.onnx.export(whole, (given,), file, input_names=["given"], dynamic_axes={"given": axes}, dynamo=False)  # type: ignore[arg-type]
    return file.getvalue()
