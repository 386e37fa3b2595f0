import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score

from cobayes import InputError
from cobayes.evaluation.claims import evaluate_claims
from cobayes.inputs import TRIPLE
from cobayes.model.maths.measures import average_precision

ITEMS = pl.DataFrame(
    {
        "subject": ["x", "x", "y", "y", "z"],
        "relation": "r",
        "object": ["1", "2", "1", "2", "1"],
        "probability": [0.9, 0.6, 0.4, 0.4, 0.99],
    }
)
GOLD = pl.DataFrame({"subject": ["x", "y", "y"], "relation": "r", "object": [1, 2, 3]})


def test_a_worked_example():
    figures = evaluate_claims(ITEMS, GOLD)
    assert figures["top_claim"] == 0.75
    assert figures["f1"] == figures["precision"] == figures["recall"] == 0.5
    assert figures["average_precision"] == 0.75
    assert figures["log_loss"] == pytest.approx(-np.log2([0.9, 0.4, 0.6, 0.4]).mean())
    assert (figures["pairs"], figures["items"], figures["not_found"]) == (2, 4, 1)


def test_the_columns_of_a_fit_serve_as_well():
    items = ITEMS.select(*TRIPLE, p_no=1 - pl.col("probability"), p_yes="probability")
    assert evaluate_claims(items, GOLD) == evaluate_claims(ITEMS, GOLD)


def test_labelled_gold_covers_only_its_rows():
    figures = evaluate_claims(ITEMS, GOLD.with_columns(label=pl.Series(["Yes", "0", None])))
    assert (figures["items"], figures["f1"], figures["not_found"]) == (2, 1, 0)


def test_pairs_with_a_known_answer_are_left_out():
    assert evaluate_claims(ITEMS, GOLD, known=ITEMS[1])["top_claim"] == 0.5


@pytest.mark.parametrize(
    ("items", "gold", "message"),
    [
        (ITEMS, GOLD.with_columns(relation=pl.lit("s")), "covers no statement"),
        (ITEMS, GOLD.with_columns(label=pl.lit("maybe")), "true or false"),
        (ITEMS.drop("probability"), GOLD, "column named probability"),
        (ITEMS.with_columns(probability=7), GOLD, "from 0 to 1"),
    ],
)
def test_bad_input_is_named(items, gold, message):
    with pytest.raises(InputError, match=message):
        evaluate_claims(items, gold)


@given(st.lists(st.tuples(st.integers(0, 5), st.booleans())))
def test_average_precision_matches_scikit_learn(rows):
    score, true = map(np.array, zip((3, True), *rows, strict=True))
    assert average_precision(score, true) == pytest.approx(average_precision_score(true, score))


@pytest.mark.parametrize(
    ("name", "measure", "published"),
    [
        ("birthplaces", "top_claim", 0.883),
        ("population", "top_claim", 0.725),
        ("weather", "top_claim", 0.578),
        ("books", "f1", 0.854),
    ],
)
def test_counting_sources_gives_the_reference_figures(shared, name, measure, published):
    claims, gold = (
        pl.read_csv(shared / "data/claims" / name / f"{file}.csv", infer_schema=False)
        for file in ("claims", "gold")
    )
    claims = claims.with_columns(n=pl.col("source").n_unique().over("subject", "relation"))
    items = claims.group_by(TRIPLE).agg(probability=pl.len() / pl.col("n").first())
    assert evaluate_claims(items, gold)[measure] == pytest.approx(published, abs=5e-4)
