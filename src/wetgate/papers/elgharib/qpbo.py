"""Minimises a quadratic function of binary variables, submodular or not, by a minimum cut of a doubled graph.

This is QPBO, which Elgharib's fusion moves call for. Each variable has one node for itself and one for its
negation. The variables on which the two disagree, as they should, take their values in every global minimum.
"""

from __future__ import annotations

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, maximum_flow

from wetgate.array import Array

UNDECIDED = -1
CAPACITY = 2**22  # the largest cost, once scaled to the integers that SciPy's maximum flow needs


def qpbo(unary: Array, edges: Array, pairwise: Array) -> Array:
    """(n,) labels: 0, 1 or `UNDECIDED`. Writing the decided ones into any labelling never raises its cost.

    `unary` is (n, 2), the cost of each label. `edges` is (m, 2), pairs of different variables, and `pairwise`
    (m, 2, 2) the cost of each pair of their labels. Costs are rounded to a few parts in ten million of the largest.
    """
    count, (p, q) = len(unary), edges.T
    (a, b), (c, d) = pairwise.transpose(1, 2, 0)
    # Each table becomes a cost for differing, which is negative where it is not submodular, and a cost on each end.
    differing = (b + c - a - d) / 2
    own = unary[:, 1] - unary[:, 0]
    lean = own + np.bincount(p, c - a - differing, count) + np.bincount(q, b - a - differing, count)
    # A lean beyond all that a variable's edges can offer decides it, and would only coarsen the rounding.
    offered = np.bincount(p, np.abs(differing), count) + np.bincount(q, np.abs(differing), count)
    limit = 2 * offered + (offered.max(initial=0) or 1) / 1000
    lean = np.clip(lean, -limit, limit)
    scale = CAPACITY / limit.max(initial=1e-300)
    return _cut(np.rint(scale * lean).astype(np.int32), p, q, np.rint(scale * differing).astype(np.int32))


def _cut(lean: Array, p: Array, q: Array, differing: Array) -> Array:
    """A node on the source's side is 0. Node i + n is the negation of node i."""
    count = len(lean)
    source, sink = 2 * count, 2 * count + 1
    p, q, differing = (each[differing != 0] for each in (p, q, differing))
    q = np.where(differing > 0, q, q + count)
    not_p, not_q = p + count, (q + count) % source
    leaning = np.flatnonzero(lean)
    zero = np.where(lean[leaning] > 0, leaning, leaning + count)
    tails = np.concatenate([p, q, not_p, not_q, np.full(len(zero), source), (zero + count) % source])
    heads = np.concatenate([q, p, not_q, not_p, zero, np.full(len(zero), sink)])
    capacities = np.abs(np.concatenate([np.tile(differing, 4), np.tile(lean[leaning], 2)]))
    graph = csr_array((capacities, (tails.astype(np.int32), heads.astype(np.int32))), shape=(sink + 1, sink + 1))
    residual = graph - maximum_flow(graph, source, sink).flow
    residual.eliminate_zeros()
    reached = np.zeros(sink + 1, bool)
    reached[breadth_first_order(residual, source, return_predecessors=False)] = True
    return np.where(reached[:count], 0, np.where(reached[count:source], 1, UNDECIDED))
