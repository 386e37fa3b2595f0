import itertools

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cobayes import InputError
from cobayes.data import encode, merge
from cobayes.graph import in_full, with_knowledge
from cobayes.graph.evidence import build_logic
from cobayes.inputs import TRIPLE, Inputs
from cobayes.model.maths.logodds import sigmoid


def table(rows, **columns):
    rows = [row.split() if isinstance(row, str) else row for row in rows]
    return pl.DataFrame(rows, TRIPLE, orient="row").with_columns(**columns)


def votes(*rows):
    return table(rows, assessor=pl.lit("u"), label=pl.lit("true"))


def settle(evidence, *, prior=0.5, **knowledge):
    """The logic after a few sweeps, each item's term, and its probability."""
    inputs = with_knowledge(Inputs(items=table(evidence, prior=prior)), **knowledge)
    dataset = encode(inputs)
    logic, names = build_logic(inputs, dataset, derive=True), dataset.items["item"]
    others = np.array([float(evidence[name]) for name in names])
    for _ in range(3):
        term = logic.update(np.zeros(len(names)), others)
    return (
        logic,
        dict(zip(names, term, strict=True)),
        dict(zip(names, sigmoid(others + term), strict=True)),
    )


@settings(max_examples=40)
@given(data=st.data())
def test_matches_the_sum_over_all_worlds(data, statements, naive_closure):
    facts = data.draw(st.lists(statements, min_size=5, max_size=8, unique=True))
    listed, trusted = facts[:4], [*facts[4:], ("p", "type", "TransitiveRel")]
    evidence = data.draw(st.lists(st.integers(-2, 2), min_size=4, max_size=4))
    mass, total = {}, 0.0
    for leaks in itertools.product([False, True], repeat=4):
        true = naive_closure([*trusted, *itertools.compress(listed, leaks)])
        weight = np.prod(np.where(leaks, 0.3, 0.7))
        weight *= np.exp(sum(e for fact, e in zip(listed, evidence, strict=True) if fact in true))
        total += weight
        for fact in true:
            mass[" ".join(fact)] = mass.get(" ".join(fact), 0) + weight

    given = dict(zip(map(" ".join, listed), evidence, strict=True))
    logic, term, found = settle(given, prior=0.3, graph=table(trusted))
    found = {item: found[item] for item in found if term[item] != 0}
    for *terms, probability in logic.derived().rows():
        found[" ".join(term.split("#")[-1] for term in terms)] = probability
    assert found == pytest.approx({name: mass[name] / total for name in found}, abs=1e-9)
    missing = mass.keys() - found.keys() - given.keys() - set(map(" ".join, trusted))
    assert all(name.split()[0] == name.split()[2] for name in missing)
    explained = dict(logic.reasons().group_by("code").agg(pl.sum("log_odds")).rows())
    assert {item: explained.get(code, 0) for code, item in enumerate(term)} == pytest.approx(term)
    chains = logic.chains().group_by("code").agg(pl.sum("log_odds")).sort("code")
    assert chains["code"].to_list() == [len(term) + row for row in range(len(logic.derived()))]
    shown = sigmoid(chains["log_odds"].to_numpy())
    assert (shown <= logic.derived()["probability"].to_numpy() + 1e-9).all()


def test_no_rule_no_logic(turtle):
    for graph in None, turtle(":q a owl:TransitiveProperty ."):
        inputs = with_knowledge(Inputs(votes=votes("x p y", "y p z", "x type C")), graph=graph)
        assert build_logic(inputs, encode(inputs)) is None


def test_two_values_of_a_functional_property_compete(turtle):
    evidence = {"ada born 1815": 3, "ada born 1851": 1, "bob born 1900": 1}
    logic, term, p = settle(evidence, graph=turtle(":born a owl:FunctionalProperty ."))
    odds = np.exp([3, 1])
    assert [p["ada born 1815"], p["ada born 1851"]] == pytest.approx(odds / (1 + odds.sum()))
    assert term["bob born 1900"] == 0
    assert logic.conflicts().select("conflict", "kind", "object").rows() == [
        (1, "functional", "1815"),
        (1, "functional", "1851"),
    ]
    assert logic.reasons([0]).select("kind", "statements").rows() == [
        ("conflicts with", "ada born 1851 [doubted, 11%]")
    ]


def test_a_trusted_value_settles_the_others_whatever_their_evidence(turtle):
    graph = turtle(':born a owl:FunctionalProperty . :ada :born "1815"^^xsd:gYear .')
    logic, _, p = settle({"ada born 1815": -150, "ada born 1851": 150}, graph=graph)
    assert list(p.values()) == pytest.approx([1, 0])
    assert logic.reasons()["kind"].to_list() == ["trusted", "conflicts with"]


def test_a_contradiction_among_trusted_statements_is_an_error(turtle):
    graph = turtle(":A owl:disjointWith :B . :x a :A, :B .")
    with pytest.raises(InputError, match=r"graph.ttl: trusted .*A owl:disjointWith :B"):
        settle({"y type A": 1}, graph=graph)


def test_a_cycle_is_a_contradiction_only_where_declared(turtle):
    evidence, schema = {"x p y": 2, "y p x": 2}, ":p a owl:TransitiveProperty"
    assert sum(settle(evidence, graph=turtle(schema + " ."))[2].values()) > 1.7
    for kind in "Irreflexive", "Asymmetric":
        assert (
            sum(settle(evidence, graph=turtle(f"{schema}, owl:{kind}Property ."))[2].values()) < 1
        )


@pytest.mark.parametrize(("second", "holds"), [(-4, 1), (4, 0)])
def test_a_constraint_in_doubt_is_judged_by_the_statements(second, holds):
    evidence = {f"s{i} p {value}": e for i in range(40) for value, e in (("x", 4), ("y", second))}
    _, _, p = settle(evidence | {"p type FunctionalProperty": 0})
    assert p["p type FunctionalProperty"] == pytest.approx(holds, abs=0.01)


def test_a_mined_rule_counts_once_for_each_conclusion():
    graph = table(["ann parent bob", "ann parent cat", "bob speaks fr", "cat speaks fr"])
    rule = "?p parent ?c, ?c speaks ?l => ?p speaks ?l  0.6"
    logic, _, p = settle({"ann speaks fr": 0}, prior=0.2, graph=graph, rules=rule)
    assert p["ann speaks fr"] == pytest.approx(1 - 0.8 * 0.4)
    assert logic.reasons().filter(kind="follows from")["rule"].to_list() == [rule[:-5]]


def test_a_reason_names_the_whole_chain():
    evidence = {"x type A": 2, "A subClassOf B": 2, "B subClassOf C": 2, "x type C": 0}
    reasons = settle(evidence)[0].reasons().filter(code=sorted(evidence).index("x type C"))
    assert set(reasons["statements"].item().split("; ")) == {
        f"{text} [believed, 88%]" for text in evidence.keys() - {"x type C"}
    }


def test_inverse_transitive_relations_count_a_path_once(turtle):
    graph = turtle(":p a owl:TransitiveProperty ; owl:inverseOf :q . :q a owl:TransitiveProperty .")
    logic, _, _ = settle({f"n{i} p n{i + 1}": 0 for i in range(12)}, prior=0.9, graph=graph)
    longest = logic.derived().filter(
        pl.col("subject", "object").is_in(["n0", "n12"]).pipe(pl.all_horizontal)
    )
    assert longest["probability"].to_list() == pytest.approx([0.9**12] * 2)


def test_row_order_changes_nothing_in_a_large_component():
    random = np.random.default_rng(0)
    evidence = {
        f"c{a} subClassOf c{b}": random.normal() for a, b in random.integers(30, size=(70, 2))
    }
    forward = settle(evidence, prior=None)
    backward = settle(dict(reversed(evidence.items())), prior=None)
    assert forward[1] == backward[1]
    assert forward[0].reasons().equals(backward[0].reasons())


def test_tables_share_one_spelling_that_an_update_keeps(turtle):
    items = table(["<urn:t:ada> urn:t:born 1815"])
    first = Inputs(votes=votes(':ada :born "1815"^^xsd:integer'), items=items)
    first = with_knowledge(first, graph=turtle(""))
    later = with_knowledge(Inputs(votes=votes("ada born 1815")), earlier=first)
    assert encode(merge(first, later)).items["item"].to_list() == [':ada :born "1815"^^xsd:integer']
    assert in_full(first.items, first).row(0)[:2] == ("urn:t:ada", "urn:t:born")


def test_names_in_one_table_are_never_merged():
    rows = "x p 1.1", "1.10 p x", "x p 1.10", "x p 007", "x p 7", "x p http://a.example/x"
    inputs = Inputs(votes=votes(*rows))
    assert with_knowledge(inputs).votes.equals(inputs.votes)


def test_a_misspelt_rule_is_noted():
    rules = ["?a knws ?b => ?a likes ?b", "?a likes ?b, ?a knows ?b => ?b type Friend"]
    [note] = with_knowledge(Inputs(votes=votes("x knows y")), rules=rules).notes
    assert note.endswith("mentions 'knws'")


def test_a_reason_in_a_large_group_names_its_likeliest_rivals(turtle):
    evidence = {f"x p v{i:02}": 5 if i == 29 else 0 for i in range(30)}
    logic, _, _ = settle(evidence, graph=turtle(":p a owl:FunctionalProperty ."))
    named = logic.reasons([0])["statements"].item().split("; ")
    assert (named[0], named[-1], len(named)) == ("x p v29 [believed, 83%]", "…", 13)


def test_trusted_statements_refute_a_constraint_in_doubt(turtle):
    evidence = {"p type FunctionalProperty": 3, "x p w": 2}
    logic, _, p = settle(evidence, graph=turtle(":x :p :y, :z ."))
    assert list(p.values()) == pytest.approx([0, 1 / (1 + np.exp(-2))])
    assert len(logic.conflicts()) == 3
