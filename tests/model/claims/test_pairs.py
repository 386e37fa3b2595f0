from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cobayes.model.claims.pairs import Odds, posterior
from cobayes.model.claims.tuning import minimise
from cobayes.model.logodds import logit, sigmoid

log_odds = st.floats(-6, 6)


@given(st.lists(st.tuples(log_odds, log_odds, log_odds), min_size=1, max_size=6), log_odds)
def test_a_pair_matches_enumeration(candidates, several):
    single, free, others = np.array(candidates).T.copy()
    worlds = np.array(list(product([0, 1], repeat=len(single))))
    one = np.exp(worlds @ single) * (worlds.sum(axis=1) <= 1)
    many = np.exp(worlds @ free)
    share = sigmoid(np.array(several))
    one, many = (1 - share) * one / one.sum(), share * many / many.sum()
    one, many = one * np.exp(worlds @ others), many * np.exp(worlds @ others)
    weight = one + many

    found = posterior(np.array([0, len(single)]), Odds(single, free, np.array([several])), others)

    belief = np.log(weight @ worlds) - np.log(weight @ (1 - worlds))
    assert found.message + others == pytest.approx(belief)
    assert found.single == pytest.approx(one @ worlds / one.sum())
    assert found.free == pytest.approx(many @ worlds / many.sum())
    assert found.several[0] == pytest.approx(many.sum() / weight.sum())
    assert found.log_evidence[0] == pytest.approx(np.log(weight.sum()), abs=1e-9)


def test_an_overwhelming_favourite_keeps_its_exact_lead():
    single = np.array([900.0, 880.0, 0.0])
    found = posterior(np.array([0, 3]), Odds(single, single, np.array([-np.inf])), np.zeros(3))
    assert found.message == pytest.approx([20, -20, -900])


def test_minimise_solves_a_logistic_regression():
    random = np.random.default_rng(0)
    x = random.normal(size=(200, 5)) * [1, 2, 0.3, 1, 5]
    target = sigmoid(x @ (weights := random.normal(size=5) / 2))

    def loss(w):
        divergence = np.logaddexp(0, x @ w) + np.log1p(-target) - target * (x @ w - logit(target))
        return divergence.sum(), x.T @ (sigmoid(x @ w) - target)

    assert minimise(loss, np.zeros(5), np.ones(5)) == pytest.approx(weights, abs=0.01)
