import numpy as np
import pytest

from cobayes.model.maths.correction import added, doubted, learn
from cobayes.model.maths.logodds import sigmoid
from cobayes.model.maths.regression import Effect, regress


def test_sure_answers_give_the_weights_of_the_shared_regression():
    random = np.random.default_rng(0)
    x, offset, group = *random.normal(size=(2, 80)), random.integers(3, size=80)
    true = random.random(80) < sigmoid(offset + x + group - 1)

    def effects(cell):
        return [Effect(cell, 0 * group, x, 1, 0.7), Effect(cell, group, 1.0, 3, 0.5)]

    dense = regress(np.column_stack([0 * offset, offset]), 1 * true, effects(2 * np.arange(80) + 1))
    sparse = learn(offset, np.where(true, 100.0, -100.0), effects(np.arange(80)))
    assert np.concatenate(sparse) == pytest.approx(np.concatenate(dense.weights), abs=0.01)


def test_unsure_answers_give_the_likeliest_weight_on_a_grid():
    evidence = np.random.default_rng(0).normal(-1, 2, 60)
    grid = np.linspace(-4, 4, 1601)[:, None]
    merit = (
        np.log(sigmoid(grid) * np.exp(evidence) + sigmoid(-grid)).sum(axis=1) - grid[:, 0] ** 2 / 2
    )
    effects = [Effect.slope(np.ones(60), 1.0)]
    found = added(effects, learn(np.zeros(60), evidence, effects), 60)
    assert found == pytest.approx(grid[merit.argmax(), 0], abs=0.01)


def test_doubt_gives_about_the_mean_probability():
    draws = np.random.default_rng(0).normal(2, 1.5, 100_000)
    assert sigmoid(doubted(np.array(2.0), 1.5**2)) == pytest.approx(sigmoid(draws).mean(), abs=0.01)
