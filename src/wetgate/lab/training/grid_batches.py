"""Examples that are pieces of a sparse grid: each of its own size, and laid side by side for a batch."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from wetgate.array import Array
from wetgate.models.sparse_grid import SIDE, SparseGrid

MIRROR = 2**14 - 1  # beyond any picture, and odd, so that cells turn into cells


def held(*parts: Array) -> list[Array]:
    """One example, as arrays of one object each."""
    return [np.fromiter([part], object) for part in parts]


def pixels_in(tops: Array, lefts: Array) -> Array:
    """(2, cells, 4): rows and columns."""
    return np.stack([tops[:, None] + np.arange(4) // 2, lefts[:, None] + np.arange(4) % 2])


def laid_out(tops: Array, lefts: Array, planes: Array) -> tuple[Tensor, Array, list[Tensor]]:
    """Some examples on one sparse grid, turned and shifted at random.

    Gives the (cells, 4, n) planes, the new number of each of the examples' pixels in turn, and the tables.
    """
    sites = np.repeat(np.arange(len(tops), dtype=np.int32), [4 * len(each) for each in tops])
    places, (turn, *mirrored) = pixels_in(*map(np.concatenate, (tops, lefts))).reshape(2, -1), torch.rand(3) < 0.5
    rows, columns = (
        (MIRROR - each if mirror else each) + SIDE * int(torch.randint(4, ()))
        for each, mirror in zip(places[::-1] if turn else places, mirrored, strict=True)
    )
    sparse_grid = SparseGrid.near(sites[::4], rows[::4], columns[::4], 0)
    numbers, order = sparse_grid.pixels(sites, rows, columns), np.empty(len(sites), np.intp)
    order[numbers] = np.arange(len(order))
    given = torch.from_numpy(np.concatenate(planes).reshape(len(order), -1).take(order, 0)).float()
    tables = [padded(torch.from_numpy(each).long()) for each in sparse_grid.tables]
    return padded(given.reshape(len(order) // 4, 4, -1)), numbers, tables


def padded(tensor: Tensor, axis: int = 0) -> Tensor:
    """With zeros, to one of few lengths: PyTorch compiles its products anew for each."""
    length = tensor.shape[axis]
    lacking = -length % 2 ** max(length.bit_length() - 5, 0)
    return functional.pad(tensor, (0, 0) * (tensor.ndim - 1 - axis) + (0, lacking))
