import polars as pl
import pytest

import cobayes
from cobayes.result.report import render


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


def test_scores_get_the_alpha_of_their_level():
    rows = [
        (item, who, item + step)
        for item in range(20)
        for step, who in ((0, "p"), (1, "q"), (3, "r"))
    ]
    result = cobayes.fit(pl.DataFrame(rows, ["item", "assessor", "label"], orient="row"))
    alpha = cobayes.agreement(result).by_criterion["alpha"][0]
    assert alpha > 0.9
    assert result.summary["krippendorff_alpha"] == pytest.approx(alpha)
    assert result.summary["alpha_level"] == "interval"
    assert "<b>interval</b> alpha" in render(result)
