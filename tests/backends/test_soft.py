import numpy as np
import polars as pl
import pytest

import cobayes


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
    expected = cobayes.fit(votes)
    assert expected.model.schema.samplers == ("a",)
    assert_same(cobayes.fit(spread(votes), cluster=client), expected)
