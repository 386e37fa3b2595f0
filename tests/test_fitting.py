"""`cobayes.fit` as users call it."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import cobayes
from cobayes.model.settings import MODELS


def table(rows):
    return pl.DataFrame(rows, ["item", "assessor", "label"], orient="row")


def outvoted(names=(0, 1), n_items=8):
    """Item i is names[(i + 1) % 2]; three assessors say so and the fourth says otherwise."""
    return [(i, a, names[(i + 1 + (a == 3)) % 2]) for i in range(n_items) for a in range(4)]


def probabilities(result):
    return result.items.select("^p_.*$").to_numpy()


def loss(result, crowd):
    return cobayes.evaluate(result, crowd.truth)["log_loss"]


TIE = table(
    [
        *[("tie", "a", "cat"), ("tie", "b", "dog")],
        *[(item, who, label) for item, label in [("x", "cat"), ("y", "dog")] for who in "ab"],
    ]
)


@pytest.mark.parametrize("frame", [table(outvoted()), pd.DataFrame(table(outvoted()).to_dicts())])
def test_integer_ids_and_labels_keep_their_type(frame):
    result = cobayes.fit(frame)
    assert result.items["item"].to_list() == list(range(8))
    assert result.items["label"].to_list() == [1, 0] * 4
    assert result.assessors["assessor"].to_list() == [0, 1, 2, 3]


@pytest.mark.parametrize("names", [("item", "task"), ("None", "NA")])
def test_a_class_may_have_any_name(names, tmp_path):
    table(outvoted(names)).write_csv(tmp_path / "votes.csv")
    assert (
        cobayes.fit(tmp_path / "votes.csv", labels=names).items["label"].to_list()
        == list(names[::-1]) * 4
    )


@pytest.mark.parametrize("names", [(False, True), ("no", "yes"), ("False", "True")])
def test_booleans_numbers_and_words_give_the_same_probabilities(names):
    expected = probabilities(cobayes.fit(table(outvoted())))
    assert (probabilities(cobayes.fit(table(outvoted(names)))) == expected).all()


@pytest.mark.parametrize("seed", range(3))
def test_a_tie_is_marked_whatever_the_row_order(seed):
    items = cobayes.fit(TIE.sample(fraction=1, shuffle=True, seed=seed)).items
    assert items["tie"].to_list() == [True, False, False]
    assert items["p_cat"][0] == items["p_dog"][0] == pytest.approx(0.5)


@pytest.mark.parametrize("order", [1, -1])
def test_a_prior_matches_by_name_and_breaks_the_tie(order):
    prior = pl.DataFrame({"label": ["dog", "cat"][::order], "probability": [0.9, 0.1][::order]})
    tie = cobayes.fit(TIE, prior=prior).items.row(0, named=True)
    assert (tie["label"], tie["tie"]) == ("dog", False)


@pytest.mark.parametrize("sweeps", [10, 100, 300])
def test_many_sweeps_of_near_unanimous_votes_stay_finite(sweeps):
    votes = table([(i, a, (i + (a == i)) % 2) for i in range(20) for a in range(80)])
    result = cobayes.fit(votes, sweeps=sweeps)
    assert result.items["label"].to_list() == [0, 1] * 10
    assert result.summary["sweeps"] == sweeps
    assert np.isfinite(probabilities(result)).all()
    assert np.isfinite(result.assessors.select(pl.selectors.float()).to_numpy()).all()


@given(
    st.dictionaries(
        st.tuples(st.integers(0, 9), st.integers(0, 5)), st.integers(0, 3), min_size=2
    ).filter(lambda votes: len(set(votes.values())) > 1),
    st.sampled_from(list(MODELS)),
    st.randoms(use_true_random=False),
)
def test_any_votes_give_probabilities_that_ignore_order_and_repeats(votes, model, random):
    rows = [(*who, label) for who, label in votes.items()]
    result = cobayes.fit(table(rows), model=model)
    assert probabilities(result).sum(axis=1) == pytest.approx(1)
    assert probabilities(result).min() > 0
    again = cobayes.fit(table(random.sample(rows + rows[:2], len(rows) + 2)), model=model)
    assert_frame_equal(again.items, result.items, check_exact=True)
    assert_frame_equal(again.assessors, result.assessors, check_exact=True)


def test_the_number_of_threads_changes_no_digit(monkeypatch):
    crowd, found = cobayes.simulate(40_000, 100, 5, classes=3, topics=3, copiers=0.05), []
    for threads in "13":
        monkeypatch.setenv("COBAYES_THREADS", threads)
        found.append(probabilities(cobayes.fit(crowd.votes, items=crowd.items)))
    assert (found[0] == found[1]).all()


@pytest.mark.parametrize("classes", [2, 5, 200])
def test_confidence_is_earned(classes):
    crowd = cobayes.simulate(4000, 40, 5, classes=classes)
    result = cobayes.fit(crowd.votes)
    error_rate = 1 - cobayes.evaluate(result, crowd.truth)["accuracy"]
    assert result.summary["error_rate_low"] < error_rate < result.summary["expected_error_rate"]
    sampled = cobayes.fit(crowd.votes, sample=crowd.truth.head(200))
    assert sampled.summary["expected_error_rate"] == pytest.approx(error_rate, abs=0.05)


@pytest.fixture(scope="module")
def topical():
    return cobayes.simulate(2500, 30, 6, topics=3, topic_spread=2)


def test_topics_are_used_and_useless_columns_are_not(topical):
    row = pl.int_range(pl.len())
    items = topical.items.with_columns(
        pl.when(row % 10 > 0).then("topic").alias("topic"),
        noise=(row.hash(0) % 6).cast(pl.String),
        length=row.hash(1) % 1000 / 7,
        text=pl.format("the text of item {}", row),
    )
    result = cobayes.fit(topical.votes, items=items)
    assert result.summary["item_columns"] == ["topic"]
    assert result.summary["traits"] >= 2
    assert loss(result, topical) < 0.8 * loss(cobayes.fit(topical.votes), topical)


def test_columns_that_tell_nothing_change_nothing():
    crowd = cobayes.simulate(2000, 30, 5)
    items = crowd.items.with_columns(batch=pl.int_range(pl.len()) % 7)
    assert_frame_equal(cobayes.fit(crowd.votes, items=items).items, cobayes.fit(crowd.votes).items)


def test_the_papers_models_rank_as_in_the_paper(topical):
    null, user, two_traits = (
        loss(cobayes.fit(topical.votes, items=topical.items, model=model), topical)
        for model in ("NULL", "User", "mb2")
    )
    assert two_traits < 0.8 * user < 0.8 * null


def test_an_unknown_model_lists_the_known_ones():
    with pytest.raises(cobayes.InputError, match="MB_ALL2"):
        cobayes.fit(TIE, model="MB3")


def test_a_new_assessor_starts_from_their_features():
    crowd = cobayes.simulate(3000, 60, 5, spammers=0.4)
    teams = crowd.assessors.select("assessor", team="kind")
    newcomers = pl.DataFrame({"assessor": ["new1", "new2"], "team": ["honest", "spammer"]})
    result = cobayes.fit(crowd.votes, assessors=pl.concat([teams, newcomers]))
    honest, spammer = result.assessors.filter(votes=0)["knows"]
    assert result.summary["assessor_columns"] == ["team"]
    assert spammer < 0.15 < 0.35 < honest


@pytest.mark.parametrize(("hit_rate", "weakest", "strongest"), [(0.8, 0.2, 0.45), (0.5, 0, 0.05)])
def test_an_overconfident_classifier_is_trusted_as_it_deserves(hit_rate, weakest, strongest):
    crowd = cobayes.simulate(3000, 20, 3)
    hits = np.random.default_rng(0).random(3000) < hit_rate
    says_yes = (crowd.truth["label"] == "yes").to_numpy() == hits
    result = cobayes.fit(crowd.votes, items=crowd.items.with_columns(p_yes=0.01 + 0.98 * says_yes))
    assert weakest <= result.summary["classifier_power"] <= strongest
    allowed = 0.9 if hit_rate > 0.5 else 1.01
    assert loss(result, crowd) < allowed * loss(cobayes.fit(crowd.votes), crowd)


def test_copies_count_about_once():
    crowd = cobayes.simulate(2000, 30, 7, copiers=0.25)
    copiers = crowd.assessors.filter(kind="copier")
    result = cobayes.fit(crowd.votes)
    assert result.summary["echo_groups"] == [sorted([*copiers["assessor"], copiers["copies"][0]])]
    assert cobayes.evaluate(result, crowd.truth)["calibration_error"] < 0.08


def test_an_item_without_votes_has_its_prior():
    items = pl.DataFrame({"item": [8, 9], "prior": [0.2, None]})
    prior = pl.DataFrame({"label": [0, 1], "probability": [0.3, 0.7]})
    result = cobayes.fit(table(outvoted()), items=items, prior=prior)
    assert result.items["p_1"][8:].to_list() == pytest.approx([0.2, 0.7])


def test_too_many_items_times_classes_are_refused(monkeypatch):
    monkeypatch.setattr("cobayes.backends.room._MOST_CELLS", 299)
    with pytest.raises(cobayes.InputError, match="100 items or assessors times 3 classes"):
        cobayes.fit(cobayes.simulate(100, 10, classes=3).votes)
