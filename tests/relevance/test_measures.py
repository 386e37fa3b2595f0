import unicodedata
from itertools import combinations, groupby

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cobayes import InputError
from cobayes.relevance.measures import evaluate_scores


def table(subjects, scores):
    objects = [f"type {i}" for i in range(len(scores))]
    return pl.DataFrame({"subject": list(subjects), "object": objects, "score": scores})


@pytest.mark.parametrize(
    ("subjects", "truth", "scores", "expected"),
    [
        ("AAA", [7, 4, 0], [5, 5, 3], (2 / 3, 2, 1 / 6)),
        ("AABBC", [7, 7, 5, 2, 3], [6, 2, 1, 4, 3], (3 / 5, 12 / 5, 2 / 3)),
        ("AAAABBA", [7, 7, 3, 0, 6, 1, 2], [5, 5, 6, 2, 7, 0, 7], (5 / 7, 16 / 7, 4 / 33)),
    ],
)
def test_worked_examples(subjects, truth, scores, expected):
    figures = evaluate_scores(table(subjects, scores), table(subjects, truth))
    assert figures == pytest.approx(dict(zip(("acc", "asd", "tau"), expected, strict=True)))


@given(st.lists(st.tuples(st.sampled_from("AB"), st.integers(0, 7), st.integers(0, 7)), min_size=1))
def test_tau_equals_a_count_over_all_pairs(rows):
    taus = []
    for _, run in groupby(rows, key=lambda row: row[0]):
        signs = [(np.sign(a[1] - b[1]), np.sign(a[2] - b[2])) for a, b in combinations(run, 2)]
        cost = sum(1 if t * s < 0 else 0.5 if (t == 0) != (s == 0) else 0 for t, s in signs)
        taus.append(cost / sum(1 if t else 0.5 for t, _ in signs) if signs else 0)
    subjects, truth, scores = map(list, zip(*rows, strict=True))
    figures = evaluate_scores(table(subjects, scores), table(subjects, truth))
    assert figures["tau"] == pytest.approx(np.mean(taus))


def test_pairs_match_in_any_order_and_unicode_form():
    names = ["Émile Zola", "Émile Zola", "김연아", "Σωκράτης"]
    decomposed = [unicodedata.normalize("NFD", name).replace(" ", "_") for name in names]
    scores = table(decomposed, [7, 1, 5, 2]).reverse()
    assert evaluate_scores(scores, table(names, [7, 1, 5, 2])) == {"acc": 1, "asd": 0, "tau": 0}


def test_a_pair_without_one_score_is_named():
    gold = table("AB", [7, 1])
    with pytest.raises(InputError, match="no score for 'B'"):
        evaluate_scores(gold.head(1), gold)
    with pytest.raises(InputError, match="different scores for 'A'"):
        evaluate_scores(pl.concat([gold, table("A", [3])]), gold)
