import numpy as np
import polars as pl
import pytest

import cobayes
from cobayes.inputs import TRIPLE


def table(rows, columns=TRIPLE):
    return pl.DataFrame([row.split() for row in rows], columns, orient="row")


def fit(objects, relation, graph=(), more=()):
    """Sources that agree on other things each name one of `objects`."""
    rows = [f"s{k} e{n} born c{n}" for n in range(30) for k in range(len(objects))]
    rows += [f"s{k} e{n} {relation} {o}" for n in range(30) for k, o in enumerate(objects)]
    claims = table([*rows, *more], ["source", *TRIPLE])
    items = cobayes.fit(claims=claims, graph=table(graph) if graph else None).items
    return (
        items.filter(pl.col("relation") != "born", subject="e0").sort("object")["p_true"].to_list()
    )


@pytest.mark.parametrize(
    ("objects", "relation", "graph"),
    [
        ("ABC", "a", ()),
        (['"x"@de-1996', '"x"@es-419', '"y"@fr'], "rdfs:label", ()),
        ("ABC", "likes", ["likes type cobayes:MultiValuedProperty"]),
    ],
)
def test_compatible_objects_are_no_rivals(objects, relation, graph):
    assert min(fit(objects, relation, graph)) > 0.7
    assert max(fit("ABC", "likes")) < 0.5


def test_types_support_those_above_them():
    low, middle, top = fit("ABC", "a", ["A subClassOf B", "B subClassOf C"])
    assert 0.7 < low < middle < top


@pytest.mark.parametrize(
    ("graph", "more"),
    [
        (["A inside X", "X inside B", "inside type TransitiveProperty"], ()),
        (["B contains A"], ()),
        ((), ["s0 A country B"]),
    ],
)
def test_a_place_and_the_one_that_holds_it_support_each_other(graph, more):
    town, country, elsewhere = fit("ABC", "home", graph, more)
    assert country > town > 0.5 > elsewhere


@pytest.mark.parametrize("link", ["borders", "before"])
def test_other_links_leave_objects_rivals(link):
    assert max(fit("ABC", "home", [f"A {link} B", "before type TransitiveProperty"])) < 0.5


@pytest.mark.parametrize("is_state", [True, False])
def test_containment_is_found_in_the_claims_but_not_in_their_errors(is_state):
    random, rows = np.random.default_rng(0), []
    for subject in range(1500):
        town = random.integers(200)
        state = town // 10 if is_state else random.integers(20)
        second = f"state{state}" if subject % 2 else f"town{town}"
        rows += [f"a {subject} in town{town}", f"b {subject} in {second}"]
    items = cobayes.fit(claims=table(rows, ["source", *TRIPLE])).items
    states = items.filter(pl.col("object").str.starts_with("state"))["p_true"].mean()
    assert states > 0.7 if is_state else states < 0.5


def test_rivals_share_one_truth():
    random, rows = np.random.default_rng(0), []
    for n, source in np.ndindex(200, 4):
        rows.append(f"s{source} e{n} born c{(n + random.choice(4, p=[0.55, 0.25, 0.1, 0.1])) % 9}")
    graph = table(
        f"{e}{n} {r} c{n % 9}"
        for n in range(200)
        for e, r in (("e", "home"), ("f", "home"), ("f", "born"))
    )
    for trusted in None, graph:
        result = cobayes.fit(claims=table(rows, ["source", *TRIPLE]), graph=trusted)
        sums = result.items.group_by("subject").agg(pl.sum("p_true"))["p_true"]
        assert 0.99 < sums.max() < 1 + 1e-4 and not result.relations["multi_valued"].item()
    assert "graph" in result.model.links


@pytest.mark.parametrize("share", [0, 0.15])
def test_a_shared_confusion_is_no_containment(share):
    random, rows = np.random.default_rng(0), []
    truth = np.where(random.random(1500) < share, 100, random.integers(100, size=1500))
    for n, source in np.ndindex(1500, 4):
        said = 100 if source < 2 and truth[n] < 5 and random.random() < 0.7 else truth[n]
        rows.append(f"s{source} {n} is o{said}")
    items = cobayes.fit(claims=table(rows, ["source", *TRIPLE])).items
    confused = items.filter(pl.len().over("subject") > 1)
    assert confused.select(((pl.col("p_true") > 0.5) == (pl.col("object") != "o100")).all()).item()


def test_one_answer_refutes_a_guessed_containment_for_every_subject():
    rows = [f"a {n} in town{n % 40}" for n in range(400)]
    rows += [
        f"b {n} in {f'state{n % 40 // 4}' if n < 280 else f'town{n % 40}'}" for n in range(400)
    ]
    claims = table(rows, ["source", *TRIPLE])
    known = table(["0 in town0 true", "0 in state0 false"], [*TRIPLE, "label"])
    state = cobayes.fit(claims=claims, known=known).items.filter(object="state0")
    chance = dict(state["subject", "p_true"].rows())
    assert chance["40"] < 0.5 < chance["41"]


def test_the_graphs_only_object_is_a_rival():
    claims = table(
        [f"{s} e{n} born c{n % 7}" for n in range(80) for s in "ab"], ["source", *TRIPLE]
    )

    def chances(*graph):
        items = cobayes.fit(claims=claims, graph=table(graph)).items
        assert len(items) == 80
        return dict(items["subject", "p_true"].rows())

    agreed = [f"e{n} born c{n % 7}" for n in range(2, 60)]
    chance = chances("e0 born c5", "e1 born town", "town partOf c1", *agreed)
    assert chance["e0"] < 0.1 and min(chance["e1"], chance["e70"]) > 0.7
    several = [f"e{n} born far" for n in range(2, 60)]
    assert chances("e0 born c5", *agreed, *several)["e0"] > 0.5
    assert chances("e0 born c5", *several)["e0"] > 0.5  # it may only spell them otherwise


def test_an_unknown_object_claims_nothing():
    claims = table(["a x born Unknown", "b x born N/A", "c x born Rome"], ["source", *TRIPLE])
    result = cobayes.fit(claims=claims)
    assert result.items["object"].to_list() == ["Rome"] and result.items["p_true"].item() > 0.5
    assert result.summary["dropped"] == {"claim of an unknown object": 2}
    assert len(cobayes.fit(claims=claims, graph=table(["Unknown a Town"])).items) == 2
