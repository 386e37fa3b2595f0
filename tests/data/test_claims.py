import numpy as np
import polars as pl
import pytest

from cobayes import InputError
from cobayes.data import encode
from cobayes.graph.evidence import build_claims, claim_frames, claim_shares
from cobayes.inputs import Inputs


def build(**columns):
    rows = {"source": ["a", "b"], "subject": "x", "relation": "r", "object": "o"} | columns
    inputs = Inputs(claims=pl.DataFrame(rows), names={"claims": "said.csv"})
    return build_claims(inputs, dataset := encode(inputs)), inputs, dataset


@pytest.mark.parametrize("confidence", [[0.5, 80.0], [0.5, -0.1], ["0.5", "high"]])
def test_a_confidence_must_be_a_probability(confidence):
    with pytest.raises(InputError, match=r"said\.csv: claim 2 has the confidence .* from 0 to 1"):
        build(confidence=confidence)


def test_a_confidence_may_be_left_out():
    for confidence in [0.5, None], [0.5, float("nan")], ["0.5", " "]:
        assert np.isnan(build(confidence=confidence)[0].table.confidence).tolist() == [False, True]


def test_a_claim_needs_a_source():
    with pytest.raises(InputError, match=r"said\.csv: claim 2 lacks a source"):
        build(source=["a", " "])


def test_of_repeated_claims_the_surest_stands():
    claims, _, _ = build(source=["a"] * 3, confidence=[0.2, 0.7, None])
    assert claims.table.confidence.tolist() == [0.7]


def test_frames_keep_the_type_of_sources_and_can_be_saved(tmp_path):
    claims, inputs, dataset = build(source=[10, 9])
    claims.update(np.zeros(1), np.zeros(1))
    frames = claim_frames(claims, inputs, dataset)
    assert frames["sources"].select("source", "claims").rows() == [(9, 1), (10, 1)]
    assert claim_shares(claims)["source"].to_list() == [None, 0, 1, None, None]
    for table in frames.values():
        table.write_parquet(tmp_path / "table")
        assert pl.read_parquet(tmp_path / "table").equals(table)
