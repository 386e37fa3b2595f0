from itertools import permutations

import numpy as np
import polars as pl
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import cobayes
from cobayes.report import render
from cobayes.result.agreement import krippendorff_alpha


@given(st.lists(st.lists(st.integers(0, 3), max_size=6), min_size=1, max_size=8))
def test_alpha_against_all_pairs(items):
    units = [votes for votes in items if len(votes) > 1]
    pool = [vote for votes in units for vote in votes]
    assume(len(set(pool)) > 1)
    observed = sum(a != b and 1 / (len(u) - 1) for u in units for a, b in permutations(u, 2))
    expected = np.mean([a != b for a, b in permutations(pool, 2)])
    counts = np.array([[votes.count(label) for label in range(4)] for votes in items], float)
    assert krippendorff_alpha(counts) == (pytest.approx(1 - observed / len(pool) / expected), None)


@pytest.mark.parametrize(
    ("items", "labels", "alpha", "words"),
    [
        ("xxyyz", "aaaab", None, "only one label"),
        ("vwxyz", "aabab", None, "no item has two votes"),
        ("xxyyz", "aabba", 1, "1.00"),
        ("xxyyz", "ababa", -0.5, "-0.50"),
    ],
)
def test_alpha_in_the_summary_and_the_report(items, labels, alpha, words):
    votes = pl.DataFrame({"item": list(items), "assessor": list("pqpqr"), "label": list(labels)})
    result = cobayes.fit(votes)
    assert result.summary["krippendorff_alpha"] == alpha
    section = render(result).split('id="agreement"')[1].split("</section>")[0]
    assert words in section
    assert ("undefined" in section) == (alpha is None)
