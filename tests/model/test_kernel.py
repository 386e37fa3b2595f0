"""The sweep against enumeration of who knew and who guessed."""

import math
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cobayes.model.observe.classes.guessing import (
    beta_quadrature,
    guess,
    learn_guessing,
    learn_shared_luck,
    with_dependence,
)
from cobayes.model.observe.classes.kernel import judge, no_counts, no_verdicts


def paper_guessing(n_assessors, n_classes):
    seen = np.ones((1, n_classes, n_classes)) + np.eye(n_classes)
    return learn_shared_luck(n_assessors, seen)


def judged(labels, know, guessing, prior, voice=None, known=-1, verdicts=None, assignment=None):
    """One item, on which assessor m gave labels[m]."""
    n, n_classes = len(labels), len(prior)
    verdicts = verdicts or no_verdicts(1, n, n_classes)
    counts = no_counts(n, len(guessing.table), n_classes)
    voice = np.ones(n) if voice is None else voice
    judge(
        np.array([0, n]), np.arange(n, dtype=np.int32), np.array(labels, np.int32),
        np.array([known], np.int32), np.float32(know), np.float32(voice),
        np.ones((n, n_classes)) if assignment is None else assignment, np.array([prior]), False,
        guessing, verdicts, counts, np.empty(n, np.float32),
    )  # fmt: skip
    return verdicts, counts


def enumerated(labels, know, crowd, dependence, prior):
    """The joint probability of each truth and each set of knowers, guesses being a Pólya urn."""
    joint = {}
    for truth, knew in product(range(len(prior)), product([0, 1], repeat=len(labels))):
        chance, drawn = prior[truth], []
        for label, k, knows in zip(labels, know, knew, strict=True):
            if knows:
                chance *= k * (label == truth)
                continue
            pull = dependence / (1 - dependence)
            urn = (crowd[label, truth] + pull * drawn.count(label)) / (1 + pull * len(drawn))
            chance *= (1 - k) * urn
            drawn.append(label)
        joint[truth, knew] = chance
    return joint


@st.composite
def items(draw):
    n_classes = draw(st.integers(2, 4))
    labels = draw(st.lists(st.integers(0, n_classes - 1), min_size=1, max_size=7))
    know = draw(st.lists(st.floats(0.05, 0.95), min_size=len(labels), max_size=len(labels)))
    prior = np.array(draw(st.lists(st.floats(0.1, 1), min_size=n_classes, max_size=n_classes)))
    return labels, know, prior / prior.sum()


@given(items(), st.sampled_from([0, 0.01, 0.1, 0.25]))
def test_beliefs_evidence_and_knowing_are_exact(item, dependence):
    labels, know, prior = item
    guessing = paper_guessing(len(labels), len(prior))
    if dependence:
        guessing = with_dependence(guessing, dependence)
    verdicts, counts = judged(labels, know, guessing, prior)

    joint = enumerated(labels, know, guessing.crowd, dependence, prior)
    evidence = sum(joint.values())
    belief = [sum(p for (t, _), p in joint.items() if t == truth) for truth in range(len(prior))]
    knew = [sum(p for (_, who), p in joint.items() if who[m]) for m in range(len(labels))]
    assert counts.fit[0] == pytest.approx(math.log(evidence), abs=1e-4)
    assert verdicts.belief[0] == pytest.approx(np.array(belief) / evidence, abs=1e-5)
    assert verdicts.knew == pytest.approx(np.array(knew) / evidence, abs=1e-5)
    assert counts.tables.sum() == pytest.approx(len(labels) - verdicts.knew.sum(), abs=1e-4)


def test_the_slope_is_the_derivative_in_the_log_odds_of_knowing():
    labels, prior, odds = [0, 0, 1, 2], [0.5, 0.3, 0.2], np.array([0.3, -1.0, 1.2, 0.0])
    guessing = with_dependence(paper_guessing(4, 3), 0.15)

    def run(u):
        return judged(labels, 1 / (1 + np.exp(-u)), guessing, prior)

    steps = 1e-2 * np.eye(4)
    numeric = [(run(odds + h)[1].fit[0] - run(odds - h)[1].fit[0]) / 2e-2 for h in steps]
    assert run(odds)[0].slope == pytest.approx(numeric, abs=1e-3)


def test_many_votes_neither_underflow_nor_lose_precision():
    labels, n = [0] * 2501 + [1] * 2500, 5001
    guessing = paper_guessing(n, 2)
    verdicts, _ = judged(labels, [0.5] * n, guessing, [0.5, 0.5])
    assert verdicts.belief[0, 0] == pytest.approx(0.5 + 0.5 * guessing.crowd[0, 0], abs=1e-5)


def test_four_quarter_voices_are_one_vote():
    one, _ = judged([0, 1], [0.6, 0.4], paper_guessing(2, 2), [0.5, 0.5])
    voice = [0.25] * 4 + [1]
    four, _ = judged([0] * 4 + [1], [0.6] * 4 + [0.4], paper_guessing(5, 2), [0.5, 0.5], voice)
    assert four.belief == pytest.approx(one.belief, abs=1e-6)


def test_an_assignment_is_a_factor_of_the_prior():
    guessing, prior = with_dependence(paper_guessing(2, 3), 0.1), np.array([0.5, 0.3, 0.2])
    assignment = np.array([[1.5, 0.5, 0.5], [0.2, 1.0, 3.0]])
    found, _ = judged([0, 1], [0.6, 0.4], guessing, prior, assignment=assignment)
    expected, _ = judged([0, 1], [0.6, 0.4], guessing, prior * assignment.prod(axis=0))
    assert found.belief == pytest.approx(expected.belief, abs=1e-6)
    assert found.knew == pytest.approx(expected.knew, abs=1e-6)


def test_a_known_answer_sets_the_belief_but_not_the_likelihood():
    guessing = paper_guessing(2, 2)
    free, _ = judged([0, 0], [0.7, 0.7], guessing, [0.5, 0.5])
    told, _ = judged([0, 0], [0.7, 0.7], guessing, [0.5, 0.5], known=1)
    assert told.belief[0].tolist() == [0, 1]
    assert told.knew.tolist() == [0, 0]
    assert told.likelihood == pytest.approx(free.likelihood)


def test_a_vote_is_judged_without_its_own_guess():
    """An assessor's only vote, once counted, must be weighed as if they had never voted."""
    table_of, know, prior = np.zeros(1, np.int32), np.full(1, 0.5), [0.5, 0.5]
    blank = learn_guessing(np.zeros((1, 2)), np.zeros((1, 2, 2)), table_of, know)
    verdicts, counts = judged([0], know, blank, prior)
    first = verdicts.belief.copy()
    learned = learn_guessing(counts.habits, counts.tables, table_of, know)
    assert learned.habit[0, 0] > learned.habit[0, 1]
    judged([0], know, learned, prior, verdicts=verdicts)
    assert verdicts.belief == pytest.approx(first, abs=1e-6)


@given(st.integers(2, 6), st.integers(0, 1000))
def test_guesses_add_up_to_one(n_classes, seed):
    random = np.random.default_rng(seed)
    tables = random.gamma(0.5, 40, (3, n_classes, n_classes))
    table_of = np.array([0, 1, 2, 0], np.int32)
    habits = tables.sum(axis=2)[table_of]
    guessing = learn_guessing(habits, tables, table_of, random.uniform(0.01, 0.99, 4))
    classes = np.arange(n_classes)
    chances = guess(guessing, np.arange(4)[:, None, None], classes[:, None], classes)
    assert (chances > 0).all()
    assert chances.sum(axis=1) == pytest.approx(1)


@given(st.floats(0.01, 200), st.floats(1.5, 200))
def test_quadrature_gives_the_first_seven_moments(a, b):
    nodes, weights = beta_quadrature(np.array([a]), np.array([b]))
    for order in range(8):
        moment = math.prod((a + i) / (a + b + i) for i in range(order))
        assert (weights * nodes**order).sum() == pytest.approx(moment, rel=1e-6)
