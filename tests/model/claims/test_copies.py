import numpy as np
import polars as pl

import cobayes
from cobayes.model.claims import copies


def test_copies_are_found_among_the_smallest_sources(monkeypatch):
    monkeypatch.setattr(copies, "COMPARED", 12)
    random = np.random.default_rng(0)

    def said(subjects, accuracy):
        right = random.random(len(subjects)) < accuracy
        return zip(subjects, np.where(right, 0, random.integers(1, 6, len(subjects))), strict=True)

    rows = [
        (f"large{source}", f"s{subject}", "r", f"o{subject}-{object}")
        for source in range(20)
        for subject, object in said(random.permutation(300)[:80], 0.85)
    ]
    for subject, object in said(range(60), 0.4):
        rows += [(f"copy{n}", f"s{subject}", "r", f"o{subject}-{object}") for n in range(10)]
    claims = pl.DataFrame(rows, ["source", "subject", "relation", "object"], orient="row")
    result = cobayes.fit(claims=claims)
    is_copy = pl.col("source").str.starts_with("copy")
    assert result.sources.filter(is_copy)["independence"].max() < 0.25
    assert result.sources.remove(is_copy)["independence"].min() > 0.9
    top = result.items.sort("p_true").unique("subject", keep="last")
    assert top["object"].str.ends_with("-0").mean() > 0.95
