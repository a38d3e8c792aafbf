"""An endless supply of simulated scenes, each with its truth."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from wetgate.array import Array
from wetgate.image.frame import ArrayFrame, Frame
from wetgate.lab.simulation.film import Look
from wetgate.lab.simulation.simulator import scanned, simulate
from wetgate.lab.simulation.stock import Stock
from wetgate.models.networks import Network
from wetgate.pipeline.pool import sliding
from wetgate.timeline.pictures import pictures
from wetgate.timeline.window import TemporalWindow

SHAPES = ((72, 104), (240, 432), (360, 480), (400, 720), (480, 640), (400, 960), (560, 1400), (560, 2048))
SHAPE_CHANCES = (0.05, 0.2, 0.24, 0.2, 0.1, 0.09, 0.07, 0.05)


class Example(NamedTuple):
    window: TemporalWindow
    clean: Frame
    opacity: Array  # (h, w)
    scratched: Array  # the opacity of the scratches alone


Networks = Callable[[str], Network]
Examples = Iterator[Sequence[Array]]
Damage = Callable[[Generator], tuple[float, int]]
"""Draws a shot's specks on each frame, and its number of scratches."""


def shots(
    stock: Stock, seed: int, damage: Damage, reach: int, frames: int
) -> Iterator[tuple[Generator, list[Example]]]:
    for number in count():
        rng = np.random.default_rng([seed, number])
        shape, (dirt, scratches) = SHAPES[rng.choice(len(SHAPES), p=SHAPE_CHANCES)], damage(rng)
        take = simulate(rng, count=frames, shape=shape, dirt=dirt, scratches=scratches, stock=stock, look=Look.any(rng))
        take, shot_examples = scanned(rng, take), []
        stream = pictures(ArrayFrame(t, frame) for t, frame in enumerate(take.damaged))
        for nearby, place in sliding(stream, reach, lambda picture: picture.back is None):
            t = nearby[place].frame.number
            shot_examples.append(
                Example(
                    TemporalWindow.of(nearby, place), ArrayFrame(t, take.clean[t]), take.opacity[t], take.scratched[t]
                )
            )
        yield rng, shot_examples


def gathered(batches: Examples, wanted: int) -> list[Array]:
    """The first `wanted` rows of a stream of parallel arrays."""
    held, filled = None, 0
    for batch in batches:
        held = held or [np.empty((wanted, *each.shape[1:]), each.dtype) for each in batch]
        taken = min(len(batch[0]), wanted - filled)
        for store, each in zip(held, batch, strict=True):
            store[filled : filled + taken] = each[:taken]
        filled += taken
        if filled == wanted:
            break
    assert held is not None
    return held
