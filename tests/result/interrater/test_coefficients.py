from itertools import permutations

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from cobayes.model.agreement import coefficients
from cobayes.model.agreement.counts import Counts
from cobayes.model.maths.intervals import student

PLACES = np.array([0.0, 7.0, 1.0, 2.5])
ITEMS = st.lists(st.lists(st.integers(0, 3), max_size=6), min_size=2, max_size=8)


def counted(items):
    return Counts.of_table(np.array([np.bincount(x, minlength=4) for x in map(np.int64, items)]))


def paired(items):
    units = [votes for votes in items if len(votes) > 1]
    assume(len({vote for votes in units for vote in votes}) > 1)
    return units, [vote for votes in units for vote in votes]


def panel(rng, n, k=3):
    """[item, assessor] labels, by assessors who differ in leniency."""
    scores = rng.normal(size=(n, 1)) + 0.7 * rng.normal(size=(n, k)) + np.linspace(0, 0.8, k)
    return np.digitize(scores, [-0.5, 0.4, 1.2])


@pytest.mark.parametrize("level", ["nominal", "ordinal", "interval"])
@given(ITEMS)
def test_alpha_against_all_pairs(level, items):
    units, pool = paired(items)

    def distance(a, b):
        low, high = sorted(PLACES[[a, b]])
        between = sum(low <= PLACES[v] <= high for v in pool) - (pool.count(a) + pool.count(b)) / 2
        return {"nominal": a != b, "ordinal": between**2, "interval": (high - low) ** 2}[level]

    observed = sum(distance(*pair) / (len(u) - 1) for u in units for pair in permutations(u, 2))
    chance = np.mean([distance(*pair) for pair in permutations(pool, 2)])
    counts = counted(items)
    places = {"nominal": None, "ordinal": counts.ranks(PLACES), "interval": PLACES}[level]
    value, low, high = coefficients.alpha(counts, places)
    assert value == pytest.approx(1 - observed / len(pool) / chance)
    assert low is None or low <= value <= high <= 1


@given(ITEMS)
def test_fleiss_and_gwet_against_their_definitions(items):
    units, _ = paired(items)
    agreed = np.mean([np.mean([a == b for a, b in permutations(u, 2)]) for u in units])
    p = np.mean([np.bincount(u, minlength=4) / len(u) for u in units], axis=0)
    found = coefficients.fleiss_kappa(counted(items)), coefficients.gwet_ac1(counted(items), 4)
    for coefficient, chance in zip(found, (p @ p, p @ (1 - p) / 3), strict=True):
        assert coefficient.value == pytest.approx((agreed - chance) / (1 - chance))


@pytest.mark.parametrize("places", [None, PLACES])
def test_cohen_against_all_pairs(places):
    first, second = panel(np.random.default_rng(0), 40, 2).T
    apart = (1 - np.eye(4) if places is None else (places[:, None] - places) ** 2)[first][:, second]
    kappa = coefficients.cohen_kappa(first, second, places)
    assert kappa.value == pytest.approx(1 - apart.diagonal().mean() / apart.mean())


def test_icc_against_the_analysis_of_variance():
    n, k = 12, 3
    labels = panel(np.random.default_rng(1), n, k)
    x = PLACES[labels]
    rows, columns = k * x.mean(axis=1).var(ddof=1), n * x.mean(axis=0).var(ddof=1)
    within = x.var(axis=1, ddof=1).mean()
    error = (x.var() * n * k - rows * (n - 1) - columns * (k - 1)) / (n - 1) / (k - 1)
    found = coefficients.one_way_icc(counted(labels), PLACES) | coefficients.two_way_icc(x)
    assert {name: icc.value for name, icc in found.items()} == pytest.approx(
        {
            "ICC(1,1)": (rows - within) / (rows + (k - 1) * within),
            "ICC(1,k)": (rows - within) / rows,
            "ICC(2,1)": (rows - error) / (rows + (k - 1) * error + k * (columns - error) / n),
            "ICC(2,k)": (rows - error) / (rows + (columns - error) / n),
            "ICC(3,1)": (rows - error) / (rows + (k - 1) * error),
            "ICC(3,k)": (rows - error) / rows,
        }
    )


@pytest.mark.parametrize("places", [None, PLACES])
def test_influence_is_the_derivative_by_an_items_weight(places):
    counts = counted([[0, 1], [1, 1, 2], [3, 3, 3, 0], [2, 2]])

    def ratio(weights):
        observed, chance = coefficients.disagreement(counts, places, weights)
        return observed / chance

    exact = ratio(counts.size)
    steps = [ratio(counts.size * (1 + 1e-7 * row)).value - exact.value for row in np.eye(4)]
    assert exact.influence == pytest.approx(np.array(steps) / 1e-7, abs=1e-5)


def test_intervals_hold_the_value_of_endless_items():
    def measure(labels):
        counts, steps = counted(labels), np.arange(4.0)
        return [
            coefficients.alpha(counts),
            coefficients.alpha(counts, counts.ranks(steps)),
            coefficients.gwet_ac1(counts, 4),
            coefficients.cohen_kappa(labels[:, 0], labels[:, 2], steps),
            coefficients.one_way_icc(counts, steps)["ICC(1,1)"],
            coefficients.two_way_icc(steps[labels])["ICC(2,k)"],
        ]

    rng = np.random.default_rng(0)
    truth = np.array(measure(panel(rng, 40_000)))[:, 0]
    _, low, high = np.array([measure(panel(rng, 50)) for _ in range(300)]).transpose(2, 0, 1)
    assert ((low < truth) & (truth < high)).mean(axis=0) == pytest.approx(0.95, abs=0.04)


def test_a_few_items_do_not_prove_agreement_perfect():
    few, many = (coefficients.alpha(counted([[0, 0], [1, 1]] * n)) for n in (5, 500))
    assert few.value == many.value == 1
    assert few.low < 0.5 < 0.99 < many.low < 1


def test_student():
    assert list(map(student, (1, 3, 10, 100))) == pytest.approx([12.71, 3.182, 2.228, 1.984], 0.01)


def test_beside_krippendorff_and_statsmodels():
    krippendorff = pytest.importorskip("krippendorff")
    peer = pytest.importorskip("statsmodels.stats.inter_rater")
    labels, steps = panel(np.random.default_rng(2), 60), np.arange(4.0)
    counts = counted(labels)
    for level, places in (("nominal", None), ("ordinal", counts.ranks(steps)), ("interval", steps)):
        theirs = krippendorff.alpha(labels.T, level_of_measurement=level)
        assert coefficients.alpha(counts, places).value == pytest.approx(theirs)
    theirs = peer.fleiss_kappa(peer.aggregate_raters(labels)[0])
    assert coefficients.fleiss_kappa(counts).value == pytest.approx(theirs)
    for weights, places in ((None, None), ("quadratic", steps)):
        theirs = peer.cohens_kappa(peer.to_table(labels[:, :2])[0], wt=weights)
        ours = coefficients.cohen_kappa(labels[:, 0], labels[:, 1], places)
        assert ours.value == pytest.approx(theirs.kappa)
        assert ours.high - ours.low == pytest.approx(theirs.kappa_upp - theirs.kappa_low, 0.1)
