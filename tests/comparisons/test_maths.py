"""The kernel, the solver and the sorting against brute force."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cobayes.data.comparisons.matches import _sorted
from cobayes.model.observe import Items
from cobayes.model.observe.comparisons.judges import Judges, _inverses
from cobayes.model.observe.comparisons.kernel import BAND, DOUBT, MARGIN, PULL, SHARPNESS, WEIGHT
from cobayes.model.observe.comparisons.observation import ComparedVotes, Design
from cobayes.model.observe.comparisons.votes import PairVotes
from cobayes.model.ranking import network
from cobayes.model.ranking.layer import shard_of
from cobayes.model.ranking.network import Network
from cobayes.model.ranking.pairs import Pairs
from cobayes.model.ranking.scores import Scores

JUDGES = np.array([[1.3, 0.6, -0.9], np.log([0.4, 0.9, 0.2]), [0.5, -0.2, 0.1]])
SIDES, GRID = np.array([1.0, -1.0, 1.0]), np.linspace(-12, 12, 4001)


def likelihood(labels, margin, judges):
    x = judges[0] * margin[:, None] + judges[2] * SIDES
    first, second = (1 / (1 + np.exp(np.exp(judges[1]) - side)) for side in (x, -x))
    return np.choose(labels, [first, 1 - first - second, second]).prod(axis=1)


def evidence(labels, gap, luck, judges=JUDGES):
    """Its log, and the margin's mean and variance."""
    density = likelihood(labels, GRID, judges) * np.exp(-((GRID - gap) ** 2) / 2 / luck)
    mean = np.average(GRID, weights=density)
    return np.log(density.sum() / luck**0.5), mean, np.average((GRID - mean) ** 2, weights=density)


def swept(labels, gap, luck):
    """One match of up to three judges, between two items whose scores are sure."""
    size = len(labels)
    codes = np.arange(size, dtype=np.int32)
    votes = PairVotes(
        np.array([0, size]), codes, np.array(labels, np.int32), 3, 3, pair=0 * codes,
        columns=SIDES[:size, None].astype(np.float32), weight=np.ones(size, np.float32),
        joins=codes < 0,
    )  # fmt: skip
    judges = replace(Judges.start(np.ones((3, 3), int), 1), mean=np.c_[JUDGES, JUDGES[:, 0]])
    design = Design(
        Pairs(np.array([[0, 1]], np.int32), 2), np.array([gap, 0]), 1, luck, *[None] * 3
    )
    crowd, shard = ComparedVotes.start(design, judges), shard_of(votes)
    for _ in range(10):
        counts = shard.sweep(crowd, Items(shard.known, np.ones((1, 1)))).counts
    return shard.marked("matches")[0], counts


@given(st.tuples(*[st.integers(0, 2)] * 3), st.floats(-1.5, 1.5), st.floats(0.05, 2))
def test_a_match_against_quadrature(labels, gap, luck):
    match, counts = swept(labels, gap, luck)
    here, mean, variance = evidence(labels, gap, luck)
    assert match[[MARGIN, DOUBT]] == pytest.approx([mean, variance], abs=0.08)
    step = 1e-2
    above, below = (evidence(labels, gap + move, luck)[0] for move in (step, -step))
    assert match[PULL] == pytest.approx((above - below) / 2 / step, abs=0.08)
    assert match[WEIGHT] == pytest.approx((2 * here - above - below) / step**2, abs=0.06)
    luckier = evidence(labels, gap, luck + 1e-4)[0]
    assert counts.luck[0] / 2 == pytest.approx((luckier - here) / 1e-4, abs=0.1)
    for parameter in (SHARPNESS, BAND, 2):
        moved = JUDGES.copy()
        moved[parameter, 0] += 1e-4
        slope = (evidence(labels, gap, luck, moved)[0] - here) / 1e-4
        assert counts.judges[0, parameter, 0] == pytest.approx(slope, abs=0.12)


@pytest.mark.parametrize(("reach", "is_local"), [(2, False), (200, False), (20, True)])
def test_many_items_get_the_steps_and_variances_of_the_whole_matrix(reach, is_local, monkeypatch):
    """In a chain a score is far less sure than its own votes suggest."""
    random, size = np.random.default_rng(0), 200
    first = np.tile(np.arange(size), 6)
    ends = np.column_stack([first, (first + random.integers(1, reach, len(first))) % size])
    pairs = Pairs(ends.astype(np.int32), size)
    graph = Network(pairs, random.uniform(1, 3, len(ends)), np.full(size, 0.3), is_local)
    design = np.eye(size)[ends[:, 0]] - np.eye(size)[ends[:, 1]]
    prior, centring = np.diag(graph.anchor), np.eye(size) - 1 / size
    if is_local:
        rivals = abs(design).sum(axis=0)
        own, links = design.T @ design / rivals[:, None], abs(design) @ (0.3 / rivals)
        prior = own.T @ prior @ own + network._LINK * design.T * links @ design
    inverse = np.linalg.pinv(design.T * graph.weight @ design + prior)
    target = centring @ random.normal(size=size)
    np.testing.assert_allclose(centring @ graph.solve(target), inverse @ target, atol=0.05)
    exact = centring @ inverse @ centring
    np.testing.assert_allclose(graph.covariance(pairs.group), exact, atol=1e-10)
    monkeypatch.setattr(network, "MOST_DENSE", 10)
    ratio = graph.covariance(pairs.group) / exact.diagonal()
    assert ratio.mean() == pytest.approx(1, abs=0.1) and ratio.min() > 0.4


@given(st.lists(st.tuples(st.integers(0, 7), st.integers(0, 7)), min_size=1, max_size=8))
def test_groups_are_the_items_that_reach_each_other(ends):
    reach = np.eye(8)
    for a, b in ends:
        reach[a, b] = reach[b, a] = 1
    group = Pairs(np.array(ends, np.int32), 8).group
    assert np.array_equal(group[:, None] == group, np.linalg.matrix_power(reach, 8) > 0)
    assert (np.diff(np.bincount(group)) <= 0).all()


@given(st.lists(st.tuples(*[st.sampled_from([-1, 0, 5, 2**30])] * 3), min_size=1, max_size=20))
def test_keys_are_sorted_however_many_bits_they_take(rows):
    keys = list(np.array(rows, np.int32).T)
    assert np.array_equal(_sorted(keys), np.lexsort(keys[::-1]))


def test_many_small_inverses():
    roots = np.random.default_rng(0).normal(size=(5, 4, 6))
    matrices = roots @ roots.transpose(0, 2, 1)
    found = _inverses(matrices.transpose(1, 2, 0).copy()).transpose(2, 0, 1)
    np.testing.assert_allclose(found, np.linalg.inv(matrices))


@pytest.mark.parametrize("whole", [True, False])
def test_the_range_of_a_rank_counts_the_items_surely_ahead_and_behind(whole):
    variance = np.full(6, 0.01)
    mean, group = np.array([0, 2, 0.1, -2, 9, -9]), np.array([0, 0, 0, 0, 1, 1])
    ranks = Scores(mean, np.diag(variance) if whole else variance, group).ranks()
    assert np.array_equal(ranks, [[3, 1, 2, 4, 1, 2], [2, 1, 2, 4, 1, 2], [3, 1, 3, 4, 1, 2]])


def test_a_tie_on_a_very_unsure_margin_leaves_it_a_variance():
    assert swept([1], 0.0, 36.0)[0][DOUBT] == pytest.approx(
        np.pi**2 / 3 / 1.3**2, abs=1
    )  # the noise's
