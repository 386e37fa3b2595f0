"""The kind of scale stands up to spammers, slips and updates."""

import numpy as np
import polars as pl
import pytest

import cobayes


def crowd(size=5, exact=0.6, near=True, spam=0.0, items=300, seed=0):
    """Ten assessors, who miss by a step if `near`. The labels count from 1."""
    random = np.random.default_rng(seed)
    item, who = np.arange(items).repeat(5), np.tile([0, 2, 4, 6, 8], items)
    who += item % 2
    truth, wild = random.integers(size, size=items)[item], random.integers(size, size=len(item))
    missed = truth + random.choice([-1, 1], len(item)) if near else wild
    label = np.where(random.random(len(item)) < exact, truth, missed).clip(0, size - 1)
    label = np.where(who < 10 * spam, random.integers(size, size=len(item)), label) + 1
    return pl.DataFrame({"item": item, "assessor": who, "label": label})


def slipped(votes, labels):
    text = votes["label"].cast(pl.String)
    return votes.with_columns(text.scatter(7 * np.arange(len(labels)), labels))


def scale(votes):
    return cobayes.agreement(votes).by_criterion["scale"].item()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("size", "exact"), [(4, 0.4), (5, 0.8), (7, 0.3), (10, 0.7)])
def test_spammers_do_not_hide_an_order(size, exact, seed):
    assert scale(crowd(size, exact, spam=0.3, items=600, seed=seed)) == "ordinal"


@pytest.mark.parametrize("seed", range(6))
def test_ten_coded_genres_stay_classes_with_spam_or_a_slip(seed):
    votes = crowd(10, near=False, spam=0.3 * (seed % 2), seed=seed)
    assert scale(votes) == scale(slipped(votes, ["3.5", "77"])) == "classes"


def test_slips_leave_the_levels_as_they_are(tmp_path):
    clean = cobayes.fit(votes := crowd())
    votes = slipped(votes, ["3.5", "2.5", "4.2", "40", "44", "10", "4o"])
    cobayes.fit(votes).save(tmp_path)
    result = cobayes.load(tmp_path)
    assert result.items.columns == clean.items.columns
    assert result.summary["dropped"] == {"off the scale": 4}
    assert "'44'" in result.summary["notes"][-2] and "'3.5'" in result.summary["notes"][-1]
    assert result.items["value"][20:].to_numpy() == pytest.approx(clean.items["value"][20:], 0.02)
    assert len(result.analysis.dataset.votes.label) == len(votes) - 4
    applied = result.model.apply(votes).sort("item")
    assert applied["value"].to_numpy() == pytest.approx(result.items["value"], abs=0.02)


def test_high_counts_that_assessors_agree_on_are_no_slips():
    votes = crowd().with_columns(pl.col("label") + 30 * (pl.col("item") < 9))
    assert scale(votes) == "numeric"


def test_a_misspelling_does_not_undo_a_wording():
    words = ["never", "rarely", "sometimes", "often", "always"]
    votes = crowd().with_columns(pl.col("label").replace_strict(range(1, 6), words))
    assert cobayes.fit(slipped(votes, ["oftne"])).summary["levels"] == words


def test_a_word_among_many_numbers_makes_no_classes(panel):
    result = cobayes.fit(slipped(panel().votes, ["cannot tell"] * 40))
    assert (result.summary["scale"], result.summary["dropped"]) == (
        "numeric",
        {"off the scale": 40},
    )


def test_answers_between_the_levels_are_kept_as_given():
    answers = pl.DataFrame({"item": [0, 1, 2], "label": [2.33, 4.67, 3.0]})
    result = cobayes.fit(crowd(), known=answers)
    assert result.summary["levels"] == list("12345")
    assert result.items.head(3).select("value", "label").rows() == [(2.33, 2), (4.67, 5), (3, 3)]
    with pytest.raises(cobayes.InputError, match="'44' is off"):
        cobayes.fit(crowd(), known=answers.with_columns(label=pl.Series([2, 44, 3])))


def test_a_lone_judge_is_taken_at_the_header():
    votes = crowd().unique("item").with_columns(assessor=pl.lit("judge"))
    assert cobayes.fit(votes.rename({"label": "score"})).summary["scale"] == "ordinal"
    assert cobayes.fit(votes).summary["scale"] == "classes"


@pytest.mark.parametrize(("near", "kind"), [(True, "ordinal"), (False, "classes")])
def test_an_update_keeps_what_the_votes_have_shown(near, kind):
    result = cobayes.fit(crowd(near=near, items=200))
    later = crowd(near=not near, items=3000).with_columns(pl.col("item") + 200)
    assert result.summary["scale"] == result.update(later).summary["scale"] == kind


def test_an_update_says_when_it_settles_an_open_kind():
    summary = cobayes.fit(crowd().head(15)).update(crowd().slice(15)).summary
    assert summary["scale"] == "ordinal" and "was classes" in summary["notes"][-1]


@pytest.mark.parametrize("seed", range(3))
def test_coded_classes_of_which_two_are_alike_are_no_scale(seed):
    random, votes = np.random.default_rng(seed), crowd(3, 0.85, near=False, seed=seed)
    is_confused = (votes["label"] < 3) & pl.Series(random.random(len(votes)) < 0.25)
    pets = pl.when(is_confused).then(3 - pl.col("label")).otherwise("label")
    assert scale(votes.with_columns(label=pets)) == "classes"


def test_numbers_beside_words_are_the_levels():
    words = ["0 (not at all)", "1", "2", "3", "4 - superb"]
    votes = crowd().with_columns(pl.col("label").replace_strict(range(1, 6), words))
    worded, plain = cobayes.fit(votes), cobayes.fit(crowd())
    assert worded.summary["levels"] == words
    assert worded.items["value"].to_numpy() == pytest.approx(plain.items["value"] - 1, abs=0.01)


@pytest.mark.parametrize(("size", "code", "kind"), [(5, "99", "ordinal"), (60, "-999", "numeric")])
def test_a_code_for_no_answer_is_off_the_scale(size, code, kind):
    summary = cobayes.fit(slipped(crowd(size), [code] * 200)).summary
    assert (summary["scale"], summary["dropped"]) == (kind, {"off the scale": 200})
