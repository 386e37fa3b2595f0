import csv

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cobayes
from cobayes import InputError
from cobayes.graph import joins, reasoner
from cobayes.inputs import TRIPLE
from cobayes.read.rdf import read_graph


def table(rows):
    return pl.DataFrame(
        [row.split() if isinstance(row, str) else row for row in rows], TRIPLE, orient="row"
    )


def derived(graph, **options):
    rows = cobayes.closure(graph, **options).filter("derived").select(TRIPLE).rows()
    return {" ".join(term.split("#")[-1].removeprefix("urn:t:") for term in row) for row in rows}


@settings(max_examples=60)
@given(data=st.data())
def test_closure_matches_the_naive_one(data, statements, naive_closure):
    facts = data.draw(st.lists(statements, min_size=4, max_size=10))
    expected = {" ".join(fact) for fact in naive_closure(facts) - set(facts) if fact[0] != fact[2]}
    assert derived(table(facts)) == expected


def test_row_order_changes_nothing():
    rows = ["p type TransitiveRel", "p hasDomain C", "C subClassOf D", "b p c", "c p d", "d p b"]
    for call in cobayes.closure, cobayes.check:
        assert call(table(rows)).equals(call(table(rows[::-1])))


def test_the_papers_names_count_in_turtle(turtle):
    graph = turtle(":in :type :TransitiveRel ; :hasRange :Place . :a :in :b . :b :in :c .")
    assert derived(graph) == {"a in c", "b type Place", "c type Place"}


def test_another_vocabularys_type_is_not_rdf_type(turtle):
    assert not derived(turtle(":x <http://purl.org/dc/terms/type> :A . :A rdfs:subClassOf :B ."))


def test_literals_stay_distinct_and_never_become_subjects(turtle):
    graph = turtle(':p rdfs:range :C ; a owl:SymmetricProperty . :x :p true, 1, 01, "1", "1"@en .')
    assert len(cobayes.closure(graph)) == 7


def test_numbered_entities_are_not_mistaken_for_values():
    assert derived(table(["knows type SymmetricProperty", "1 knows 2"])) == {"2 knows 1"}


def test_a_table_and_a_schema_meet_across_spellings(turtle):
    rows = ["a partOf :b", "<urn:t:b> urn:t:partOf c", "c a City"]
    schema = turtle(":partOf a owl:TransitiveProperty . :City rdfs:subClassOf :Place .")
    assert derived([table(rows), schema]) == {"a partOf c", "c type Place"}


def test_an_ambiguous_bare_name_is_refused(turtle):
    schema = turtle("<http://a.example/p> rdfs:subPropertyOf <http://b.example/p> .")
    with pytest.raises(InputError, match=r"'p' could be <http://a\.example/p> or"):
        cobayes.closure([table(["x p y"]), schema])


def test_a_name_and_an_iri_in_one_table_are_two_things():
    rows = ["Paris sameAs http://a.example/Paris", "Paris sameAs http://b.example/Paris"]
    assert len(cobayes.closure(table(rows))) == 2


def test_own_rules():
    graph = table(["ann parent bob", "ann parent cat"])
    rule = "?p parent ?a, ?p parent ?b, ?a != ?b => ?a sibling ?b"
    assert derived(graph, rules=rule) == {"bob sibling cat", "cat sibling bob"}
    with pytest.raises(InputError, match="--derive"):
        cobayes.closure(graph, rules=rule + " 0.9")


@pytest.mark.parametrize(("module", "limit"), [(joins, "MAX_MATCHES"), (reasoner, "MAX_FACTS")])
def test_a_grounding_past_the_limit_names_its_rule(monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 1000)
    graph = table([f"n{i} in town" for i in range(40)])
    with pytest.raises(InputError, match=r"'\?a in \?t, \?b in \?t => \?a near \?b'.* 1,6\d0 "):
        cobayes.closure(graph, rules="?a in ?t, ?b in ?t => ?a near ?b")


@pytest.mark.parametrize(("ring", "paths"), [(False, 999 * 1000 // 2), (True, 999 * 1000)])
def test_a_long_chain_is_refused_by_forecast_and_only_past_the_limit(monkeypatch, ring, paths):
    links = [f"n{i} in n{(i + 1) % 1000}" for i in range(999 + ring)]
    monkeypatch.setattr(reasoner, "MAX_FACTS", 100_000)
    with pytest.raises(InputError, match=f"'transitivity'.* {paths + 1:,} "):
        cobayes.closure(table([*links, "in type TransitiveRel"]))
    monkeypatch.setattr(reasoner, "MAX_FACTS", 60 * 61 // 2 + 1)
    assert len(cobayes.closure(table([*links[:60], "in type TransitiveRel"]))) == reasoner.MAX_FACTS


@pytest.mark.parametrize(
    ("text", "kind", "n_behind"),
    [
        (":p a owl:FunctionalProperty . :x :p 1815, 1851 .", "functional", 3),
        (
            ":p a owl:FunctionalProperty . :q rdfs:subPropertyOf :p . :x :p 1 ; :q true .",
            "functional",
            4,
        ),
        (":p a owl:InverseFunctionalProperty . :x :p 1 . :y :p 1 .", "inverse functional", 3),
        (":A owl:disjointWith :B . :C rdfs:subClassOf :A . :x a :B, :C .", "disjoint", 4),
        ("[] a owl:AllDisjointClasses ; owl:members (:A :B :C) . :x a :A, :C .", "disjoint", 3),
        (":p a owl:AsymmetricProperty . :x :p :y . :y :p :x .", "asymmetric", 3),
        (":p a owl:IrreflexiveProperty . :x :p :x .", "irreflexive", 2),
        (":p a owl:TransitiveProperty . :x :p :y . :y :p :z . :z :p :x .", "cycle", 4),
        (":A rdfs:subClassOf :B . :B rdfs:subClassOf :A .", "cycle", 2),
    ],
)
def test_each_conflict_comes_once_with_the_statements_behind_it(turtle, text, kind, n_behind):
    [(found, _, because)] = cobayes.check(turtle(text + " :other :r :thing .")).rows()
    assert (found, len(because)) == (kind, n_behind)
    assert ":other :r :thing" not in because


@pytest.mark.parametrize(
    "text",
    [
        "",
        ':p a owl:FunctionalProperty . :x :p 1815, "01815"^^xsd:int, 1815.0 . :y :p 1851 .',
        ":p a owl:TransitiveProperty, owl:SymmetricProperty . :x :p :y .",
        ":A rdfs:subClassOf :A .",
        ":A owl:disjointWith :B, :C . :x a :B, :C .",
    ],
)
def test_consistent_graphs(turtle, text):
    assert cobayes.check(turtle(text)).is_empty()


def test_w3c_entailment(shared):
    folder = shared / "data/graphs/w3c"
    with (folder / "entailment.tsv").open() as file:
        tests = list(csv.DictReader(file, delimiter="\t"))
    assert len(tests) == 8
    for test in tests:
        closed = cobayes.closure(folder / "rdf-mt" / test["premise"]).select(TRIPLE).rows()
        wanted = read_graph(folder / "rdf-mt" / test["conclusion"]).statements.select(TRIPLE).rows()
        assert (set(wanted) <= set(closed)) == (test["kind"] == "positive"), test["test"]


@pytest.mark.parametrize(
    ("name", "size"),
    [
        ("data/graphs/wordnet/places.ttl", 44_922),
        ("data/graphs/schemaorg/graph.ttl", 8_017),
        ("cases/literal-identity/graph.ttl", 4),
    ],
)
def test_known_closure_sizes(shared, name, size):
    assert len(cobayes.closure(shared / name)) == size
