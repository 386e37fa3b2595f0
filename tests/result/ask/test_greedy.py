import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cobayes.model.echoes.pairs import NO_ECHOES, Echoes
from cobayes.model.votes import Votes
from cobayes.result.ask.greedy import SLACK, fill
from cobayes.result.ask.information import Offers
from cobayes.result.ask.stakes import Stakes


def batch_of(n, bits, shares, voted, cost, capacity, echoes=NO_ECHOES):
    items, assessors = shares.shape
    offers = Offers(
        np.arange(items),
        np.arange(items + 1) * assessors,
        np.tile(np.arange(assessors), items),
        shares.ravel(),
    )
    voters = np.nonzero(voted)[1].astype(np.int32)
    votes = Votes(np.append(0, voted.sum(axis=1).cumsum()), voters, 0 * voters, assessors, 2)
    voices = echoes.voices(np.zeros(len(cost), bool))
    return fill(n, Stakes(bits, bits, np.arange(items)), offers, cost, capacity, votes, voices)


@given(st.integers(0, 10**6), st.integers(1, 9), st.integers(1, 6), st.integers(1, 30))
def test_no_open_question_beats_the_batch(seed, items, assessors, n):
    random = np.random.default_rng(seed)
    bits, shares = random.random(items), 0.8 * random.random((items, assessors))
    taken = random.random(shares.shape) < 0.3
    cost, room = random.uniform(1, 3, assessors), random.integers(0, 6, assessors)
    batch = batch_of(n, bits, shares, taken, cost, room)

    left = bits.copy()
    for item, assessor, _ in zip(*batch, strict=True):
        assert room[assessor] and not taken[item, assessor]
        taken[item, assessor] = True
        room[assessor] -= 1
        left[item] *= 1 - shares[item, assessor]
    assert np.bincount(batch.item, batch.gain, items) == pytest.approx(bits - left)
    values, passed_over = batch.gain / cost[batch.assessor], left[:, None] * shares / cost
    passed_over = passed_over[~taken & (room > 0)]
    assert (np.diff(values) <= 0).all()
    if len(passed_over):
        assert len(values) == n and values.min() >= SLACK * passed_over.max()


@pytest.mark.parametrize(("voted", "asked"), [(False, [0, 2, 1]), (True, [2, 1])])
def test_an_echo_adds_little_beside_its_partner(voted, asked):
    echoes = Echoes(np.array([0, 1]), np.array([1, 0]), *np.full((4, 2), 0.95))
    shares, taken = np.array([[0.5, 0.49, 0.2]]), np.array([[voted, False, False]])
    batch = batch_of(3, np.ones(1), shares, taken, np.ones(3), np.ones(3, np.int64), echoes)
    assert batch.assessor.tolist() == asked
    assert batch.gain[-1] < 0.05


@pytest.mark.parametrize("best", [0.5, 0.0])
def test_worthless_questions_come_last_and_still_fill_the_batch(best):
    shares, nobody = np.array([[0.0], [1e-200 * best], [best]]), np.zeros((3, 1), bool)
    batch = batch_of(3, np.ones(3), shares, nobody, np.ones(1), np.array([3]))
    assert sorted(batch.item) == [0, 1, 2]
    assert batch.gain.tolist() == [best, 1e-200 * best, 0]


def test_near_ties_keep_their_order():
    bits, shares = 1 - 1e-9 * np.array([2, 3, 0, 1]), np.full((4, 1), 0.5)
    batch = batch_of(2, bits, shares, np.zeros((4, 1), bool), np.ones(1), np.array([4]))
    assert batch.item.tolist() == [2, 3]
