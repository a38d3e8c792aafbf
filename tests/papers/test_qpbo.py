from itertools import combinations, product

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from wetgate.papers.elgharib.qpbo import UNDECIDED, qpbo

graphs = given(seed=st.integers(0, 10**6), count=st.integers(1, 8), density=st.floats(0, 1))
quick = settings(max_examples=60, derandomize=True, deadline=None)


def problem(seed, count, density):
    rng = np.random.default_rng(seed)
    edges = np.array([rng.permutation(pair) for pair in combinations(range(count), 2) if rng.random() < density], int)
    scale = 10 ** rng.uniform(-6, 6)
    return scale * rng.normal(0, 1, (count, 2)), edges.reshape(-1, 2), scale * rng.normal(0, 1, (len(edges), 2, 2))


def costs(labellings, unary, edges, pairwise):
    on_edges = pairwise[np.arange(len(edges)), labellings[:, edges[:, 0]], labellings[:, edges[:, 1]]]
    return unary[np.arange(len(unary)), labellings].sum(1) + on_edges.sum(1)


def every_labelling(count):
    return np.array(list(product((0, 1), repeat=count)))


@quick
@graphs
def test_decided_labels_are_those_of_the_brute_force_minimum_and_never_raise_a_cost(seed, count, density):
    terms, everything = problem(seed, count, density), every_labelling(count)
    labels, before = qpbo(*terms), costs(everything, *terms)
    decided = labels != UNDECIDED
    assert (labels == everything[before.argmin()])[decided].all()
    assert (costs(np.where(decided, labels, everything), *terms) <= before + 1e-5 * np.ptp(before)).all()


@quick
@graphs
def test_a_submodular_problem_is_solved_whole_even_with_some_variables_negated(seed, count, density):
    unary, edges, pairwise = problem(seed, count, density)
    wrong = pairwise[:, 0, 0] + pairwise[:, 1, 1] > pairwise[:, 0, 1] + pairwise[:, 1, 0]
    pairwise[wrong] = pairwise[wrong, ::-1]
    first, second = (edges % 2 == 1).T
    pairwise[first] = pairwise[first, ::-1]
    pairwise[second] = pairwise[second, :, ::-1]
    everything = every_labelling(count)
    assert (qpbo(unary, edges, pairwise) == everything[costs(everything, unary, edges, pairwise).argmin()]).all()


def test_three_variables_that_all_want_to_differ_stay_undecided():
    labels = qpbo(np.zeros((3, 2)), np.array([[0, 1], [1, 2], [2, 0]]), np.tile(np.eye(2), (3, 1, 1)))
    assert (labels == UNDECIDED).all()


def test_an_enormous_cost_does_not_drown_the_small_ones():
    unary = np.array([[1e12, 0], [0, 0.001]])
    assert qpbo(unary, np.array([[0, 1]]), 0.002 * (1 - np.eye(2))[None]).tolist() == [1, 1]
