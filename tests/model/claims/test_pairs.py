from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cobayes.model.claims.pairs import Odds, posterior
from cobayes.model.claims.table import Nesting
from cobayes.model.maths.logodds import sigmoid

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

    found = posterior(
        np.array([0, len(single)]), Odds(single, free, np.array([several])), others, Nesting()
    )

    belief = np.log(weight @ worlds) - np.log(weight @ (1 - worlds))
    assert found.message + others == pytest.approx(belief)
    assert found.single == pytest.approx(one @ worlds / one.sum())
    assert found.free == pytest.approx(many @ worlds / many.sum())
    assert found.several[0] == pytest.approx(many.sum() / weight.sum())


def test_an_overwhelming_favourite_keeps_its_exact_lead():
    single = np.array([900.0, 880.0, 0.0])
    found = posterior(
        np.array([0, 3]), Odds(single, single, np.array([-np.inf])), np.zeros(3), Nesting()
    )
    assert found.message == pytest.approx([20, -20, -900])


@given(st.tuples(*[log_odds] * 3), st.tuples(*[log_odds] * 3), st.sampled_from([0.3, 1.0]))
def test_a_nested_pair_matches_enumeration(single, others, chance):
    town, state, elsewhere = np.exp(single)
    town *= max(state, 1) ** chance
    worlds = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0], [0, 0, 1]])
    weight = np.array([1, town * (1 - chance), town * chance, state, elsewhere])
    weight *= np.exp(worlds @ others)

    odds = Odds(np.array(single), np.zeros(3), np.array([-np.inf]))
    nesting = Nesting(np.array([0]), np.array([1]), np.array([chance]), np.array([chance]))
    found = posterior(np.array([0, 3]), odds, np.array(others), nesting)
    assert sigmoid(found.message + others) == pytest.approx(weight @ worlds / weight.sum())
