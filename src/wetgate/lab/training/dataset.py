"""An endless supply of simulated scenes, each with its truth."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, count
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from wetgate.array import Array
from wetgate.image.frame import ArrayFrame, Frame
from wetgate.kinds import Kind
from wetgate.lab.simulation.film import Look
from wetgate.lab.simulation.simulator import scanned, simulate
from wetgate.lab.simulation.stock import Stock
from wetgate.models.networks import Network
from wetgate.pipeline.pool import sliding
from wetgate.timeline.pictures import pictures
from wetgate.timeline.proxy import PROXY_SIDE
from wetgate.timeline.window import TemporalWindow

SHAPES = {  # and the chance of each. The widest are strips of large scans; none is taller than COUNTED_ROWS.
    (72, 104): 0.04,
    (240, 432): 0.25,
    (360, 480): 0.18,
    (400, 720): 0.15,
    (480, 640): 0.04,
    (400, 960): 0.06,
    (320, 1280): 0.04,
    (380, 1500): 0.13,
    (400, 2048): 0.075,
    (390, 3700): 0.035,
}


class Example(NamedTuple):
    window: TemporalWindow
    clean: Frame
    opacity: Array  # (h, w)
    layers: Mapping[Kind, Array]  # the opacity of each kind alone, on every frame of the shot


Networks = Callable[[str], Network]
Examples = Iterator[Sequence[Array]]
Damage = Callable[[Generator], Mapping[str, Any]]
"""Draws how much of each kind a shot has, as `simulate` takes it."""


def shots(
    stock: Stock, seed: int, damage: Damage, kind: Kind, frames: int, shapes: Mapping[tuple[int, int], float] = SHAPES
) -> Iterator[tuple[Generator, list[Example]]]:
    for number in count():
        rng = np.random.default_rng([seed, number])
        shape, amounts = list(shapes)[rng.choice(len(shapes), p=list(shapes.values()))], damage(rng)
        look = Look.any(rng, large=shape[1] > PROXY_SIDE)
        take = simulate(rng, count=frames, shape=shape, **amounts, stock=stock, look=look, rough=True)
        take, shot_examples = scanned(rng, take), []
        stream = pictures(ArrayFrame(t, frame) for t, frame in enumerate(take.damaged))
        for nearby, place in sliding(stream, kind.traits.reach, lambda picture: picture.back is None):
            t = nearby[place].frame.number
            window = TemporalWindow.of(nearby, place, kind.traits.neighbours)
            shot_examples.append(Example(window, ArrayFrame(t, take.clean[t]), take.opacity[t], take.layers))
        yield rng, shot_examples


def gathered(streams: Sequence[Examples], wanted: int) -> list[Array]:
    """`wanted` rows of parallel arrays, dealt in turn from the streams. Each of those has a thread to itself."""
    first = next(streams[0])
    held = [np.empty((wanted, *each.shape[1:]), each.dtype) for each in first]
    shares = ([each[place :: len(streams)] for each in held] for place in range(len(streams)))
    with ThreadPoolExecutor(len(streams)) as threads:
        list(threads.map(_fill, shares, [chain([first], streams[0]), *streams[1:]]))
    return held


def _fill(stores: Sequence[Array], batches: Examples) -> None:
    filled, wanted = 0, len(stores[0])
    while filled < wanted:
        batch = next(batches)
        taken = min(len(batch[0]), wanted - filled)
        for store, each in zip(stores, batch, strict=True):
            store[filled : filled + taken] = each[:taken]
        filled += taken
