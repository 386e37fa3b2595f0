import pickle

import polars as pl
import pytest

import cobayes
from cobayes.inputs import TRIPLE

GRAPH = pl.DataFrame([("in", "type", "TransitiveRel"), ("b", "in", "c")], TRIPLE, orient="row")


def votes(*rows):
    rows = [
        (*row.split()[:3], who, label)
        for row in rows
        for who, label in zip("uvw", row.split()[3], strict=True)
    ]
    return pl.DataFrame(rows, [*TRIPLE, "assessor", "label"], orient="row")


@pytest.mark.parametrize("relation", ["in", "near"], ids=["rules used", "rules idle"])
def test_apply_gives_what_a_fit_with_the_batch_would(tmp_path, relation):
    old = votes(f"a {relation} b 111", f"a {relation} c 110", f"x {relation} y 000")
    new = votes("z in c 100", "z in b 111", "b in c 000")
    result = cobayes.fit(old, graph=GRAPH)
    result.save(tmp_path / "out")
    whole = cobayes.fit([old, new], graph=GRAPH).items
    right = [whole.filter(item=item)["p_1"].item() for item in ("z in c", "z in b", "b in c")]
    assert right[2] == pytest.approx(1)
    for model in pickle.loads(pickle.dumps(result)).model, cobayes.Model.load(tmp_path / "out"):
        assert model.apply(new)["p_1"].to_list() == pytest.approx(right)
    unvoted = cobayes.apply(tmp_path / "out", items=GRAPH[1:])
    assert unvoted["p_1"].item() == pytest.approx(1) and len(result.items) == 3

    result.model.save(tmp_path / "alone")
    with pytest.raises(cobayes.InputError, match="folder of the whole result"):
        cobayes.apply(tmp_path / "alone", new)
