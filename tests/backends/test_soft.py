import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import cobayes

encoding = pytest.importorskip("cobayes.backends.dask.encoding", exc_type=cobayes.InputError)


@pytest.fixture(autouse=True)
def few_shards(monkeypatch):
    monkeypatch.setattr(encoding, "_FEWEST_SHARDS", 2)


@pytest.mark.parametrize("step", [1, 25])
def test_confidences_samples_and_slips_count_as_on_one_machine(client, spread, assert_same, step):
    """`a` is sampled and the others say how sure they are, on 0 to 100 or on five levels."""
    random, item = np.random.default_rng(0), np.arange(150).repeat(5)
    noise = random.choice([3.0, 15.0], 750)
    said = (50 + 20 * random.normal(size=150)[item] + noise * random.normal(size=750)).clip(0, 100)
    label = np.rint(said / step) + 40 * (np.arange(750) % 250 == 4)
    votes = pl.DataFrame(
        {"item": item, "assessor": list("aaabc") * 150, "label": label, "confidence": 2 / noise}
    )
    expected = cobayes.fit(votes, sweeps=3)
    assert expected.model.schema.samplers == ("a",)
    assert_same(cobayes.fit(spread(votes), cluster=client, sweeps=3), expected)


def test_criteria_on_different_scales_are_as_on_one_machine(client, spread):
    random, item = np.random.default_rng(0), np.arange(120).repeat(3)
    said = random.normal(size=120)[item] + 0.5 * random.normal(size=360)
    label = np.where(item % 2, np.where(said > 0, "yes", "no"), said.round(2).astype(str))
    votes = pl.DataFrame({"item": item, "assessor": list("abc") * 120, "label": label})
    items = pl.DataFrame({"item": np.arange(120), "criterion": ["depth", "safe"] * 60})
    result = cobayes.fit(spread(votes), items=items, cluster=client, sweeps=2)
    assert result.summary["scale"] == "mixed"
    assert_frame_equal(result.items, cobayes.fit(votes, items=items, sweeps=2).items, abs_tol=1e-6)
