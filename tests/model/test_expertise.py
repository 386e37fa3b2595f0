import numpy as np
import pytest

from cobayes.model.expertise.features import Feature
from cobayes.model.expertise.selection import Cells, _leading
from cobayes.model.expertise.sides import (
    Messages,
    Side,
    Vectors,
    chance_of_knowing,
    send_messages,
)


def test_linear_weights_reach_the_exact_gaussian_posterior():
    random = np.random.default_rng(0)
    team = random.integers(3, size=12).astype(np.int32)
    precision = random.uniform(0.5, 4, (12, 1))
    messages = Messages(precision * random.normal(team[:, None], 0.5), precision)
    side = Side.start(12, [Feature("team", ("a", "b", "c"), team)], 0, ids=True, base=0.0)
    for _ in range(400):
        side = side.learn(messages, 1.0)

    same_team = team[:, None] == team
    prior = 4 + side.columns[0].prior_var[0] * same_team + side.own_var[0] * np.eye(12)
    exact = np.linalg.solve(np.linalg.inv(prior) + np.diag(precision[:, 0]), messages.shift)
    assert side.vectors.mean == pytest.approx(exact, abs=1e-4)


def test_an_assessor_without_votes_starts_from_their_team():
    team = np.array([0] * 6 + [1] * 6, np.int32)
    precision = np.where(np.isin(np.arange(12), [0, 6]), 0.0, 20.0)[:, None]
    messages = Messages(precision * (2.0 * team[:, None] - 1), precision)
    side = Side.start(12, [Feature("team", ("a", "b"), team)], 0, ids=True, base=0.0)
    for _ in range(50):
        side = side.learn(messages, 1.0)
    assert side.vectors.mean[[0, 6], 0] == pytest.approx([-1, 1], abs=0.25)
    assert side.vectors.var[0, 0] > 5 * side.vectors.var[1, 0]


ONE_VOTE = np.array([0, 1]), np.zeros(1, np.int32), np.zeros(1, np.int32)
WHO = Vectors(np.array([[0.3, 0.8]]), np.array([[0.2, 0.1]]))
WHAT = Vectors(np.array([[-0.5, 1.5]]), np.array([[0.05, 0.4]]))


def test_the_chance_of_knowing_is_the_mean_of_the_papers_beta():
    mean, var = 0.3 - 0.5 + 0.8 * 1.5, 0.7
    a, b = (np.exp(mean) + 1) / var, (np.exp(-mean) + 1) / var
    know = chance_of_knowing(*ONE_VOTE, np.zeros(1, np.float32), WHO, WHAT)
    assert know[0] == pytest.approx(a / (a + b), abs=1e-6)


def test_the_product_sends_variational_messages():
    """The message to s is the expectation, over z, of the vote's Gaussian message on u."""
    slope, information = np.float32([0.25]), np.float32([0.5])
    to_who, to_what = (Messages(*np.zeros((2, 1, 2))) for _ in range(2))
    send_messages(*ONE_VOTE, slope, information, WHO, WHAT, to_who, to_what)

    z = np.random.default_rng(0).normal(1.5, np.sqrt(0.4), 400_000)
    observed = 0.8 * 1.5 + 0.25 / 0.5  # where the message puts the product s·z

    def expected_log(s):
        return np.mean(-0.5 * 0.5 * (s * z - observed) ** 2)

    assert to_who.shift[0, 1] == pytest.approx((expected_log(1) - expected_log(-1)) / 2, rel=0.01)
    curvature = 2 * expected_log(0) - expected_log(1) - expected_log(-1)
    assert to_who.precision[0, 1] == pytest.approx(curvature, rel=0.01)


@pytest.mark.parametrize("slope", [-0.4, 0.4])
def test_a_vote_is_weighed_as_if_its_assessor_had_not_given_it(slope):
    """Its own message moved the assessor's skill, and the cavity takes that out again."""
    nothing = Side.start(1, [], 0, ids=False, base=None)
    before = Side.start(1, [], 0, ids=True, base=None)
    after = before.learn(Messages(np.array([[slope]]), np.array([[0.1]])), 1.0)
    assert abs(after.vectors.mean[0, 0]) > 0.4
    one = np.array([0, 1]), np.zeros(1, np.int32), np.zeros(1, np.int32), np.float32([slope])
    assert chance_of_knowing(*one, after.vectors, nothing.vectors) == pytest.approx(0.5, abs=1e-3)


def test_traits_start_where_assessors_differ():
    """Two camps, each good on its own half of twenty topics."""
    random = np.random.default_rng(0)
    assessor, level = np.divmod(np.arange(40 * 20), 20)
    side = np.where(np.arange(20) < 10, 1.0, -1.0)
    slope = np.where(assessor < 20, 1, -1) * side[level] + random.normal(size=len(level))
    points = _leading([Cells(assessor, level, slope, np.ones(len(level)))], [20], 3)
    assert abs(np.corrcoef(points[:, 0], side)[0, 1]) > 0.95
    np.testing.assert_allclose(points.T @ points / 20, np.eye(3), atol=1e-9)
