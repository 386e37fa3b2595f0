import csv
import gzip

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cobayes
from cobayes import InputError
from cobayes.graph import examine
from cobayes.graph.reasoning import joins, reasoner
from cobayes.inputs import TRIPLE
from cobayes.io.read.rdf import read_graph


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
    rows = ["Paris near http://a.example/Paris", "Paris near http://b.example/Paris"]
    assert len(cobayes.closure(table(rows))) == 2


def test_a_misspelt_condition_is_named(cli, tmp_path):
    (tmp_path / "graph.csv").write_text("subject,relation,object\nann,bornIn,paris\n")
    (tmp_path / "rules.txt").write_text("?p bornin ?c => ?p livedIn ?c\n")
    with pytest.warns(UserWarning, match="never apply.*'bornin'"):
        cobayes.closure(tmp_path / "graph.csv", rules=tmp_path / "rules.txt")
    said = cli("check", "graph.csv", "--rules", "rules.txt", cwd=tmp_path).stderr
    assert said == "warning: some rules never apply, as no statement mentions 'bornin'\n"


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
        (":A owl:equivalentClass :B . :B owl:disjointWith :C . :x a :A, :C .", "disjoint", 4),
        (":A owl:complementOf :B . :x a :A, :B .", "disjoint", 3),
        (":U owl:disjointUnionOf (:A :B) . :x a :A, :B .", "disjoint", 3),
        (":p owl:propertyDisjointWith :q . :x :p :y ; :q :y .", "disjoint properties", 3),
        (
            "[] a owl:AllDisjointProperties ; owl:members (:p :q :s) . :x :p :y ; :s :y .",
            "disjoint properties",
            3,
        ),
        (":x owl:sameAs :y ; owl:differentFrom :y .", "different", 2),
        (":x owl:differentFrom :x .", "different", 1),
        ("[] a owl:AllDifferent ; owl:members (:x :y :z) . :z owl:sameAs :x .", "different", 2),
        (":p a owl:FunctionalProperty . :x :p 1 . :y :p 2 ; owl:sameAs :x .", "functional", 4),
        (":x a owl:Nothing .", "nothing", 1),
        (
            ":x :p :y . [] owl:sourceIndividual :x ; owl:assertionProperty :p ; "
            "owl:targetIndividual :y .",
            "negative assertion",
            2,
        ),
        (":x a [ owl:onProperty :p ; owl:maxCardinality 1 ] ; :p :y, :z .", "cardinality", 3),
        (
            ":x a [ owl:onProperty :p ; owl:onClass :A ; owl:maxQualifiedCardinality 0 ] ; "
            ":p :y, :z . :y a :A .",
            "cardinality",
            2,
        ),
        (":A owl:disjointWith :B . :C rdfs:subClassOf :A, :B .", "unsatisfiable", 3),
        (":A owl:disjointWith :B ; rdfs:subClassOf :B .", "unsatisfiable", 2),
        (
            ":Ice owl:disjointWith :Pie ; rdfs:subClassOf [ owl:onProperty :topping ; "
            "owl:someValuesFrom :Fruit ] . :topping rdfs:domain :Pie .",
            "unsatisfiable",
            3,
        ),
        (':x :p "2023-02-29"^^xsd:date .', "invalid literal", 1),
        (':x :p "300"^^xsd:byte .', "invalid literal", 1),
        (':p rdfs:range xsd:date . :x :p "yesterday" .', "range", 2),
        (":p rdfs:range xsd:positiveInteger . :q rdfs:subPropertyOf :p . :x :q 0 .", "range", 2),
        (":p a owl:DatatypeProperty . :x :p :y .", "range", 2),
        (':p a owl:ObjectProperty . :x :p "y" .', "range", 2),
    ],
)
@pytest.mark.filterwarnings("ignore:These axioms could not be checked")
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
        ":A rdfs:subClassOf :B . :B rdfs:subClassOf :A .",
        ":p a owl:FunctionalProperty . :x :p :y, :z . :y owl:sameAs :z .",
        ':p a owl:FunctionalProperty . :x :p true, "1"^^xsd:boolean . :y :p 1e3, 1000 .',
        ':p a owl:FunctionalProperty . :x :p "2001-01-01T00:30:00+01:00"^^xsd:dateTime, '
        '"2000-12-31T23:30:00.000Z"^^xsd:dateTime .',
        ':p rdfs:range xsd:integer . :x :p 2.0, "7"^^xsd:byte, "seven"^^:numeral .',
        ':p rdfs:range rdfs:Literal . :x :p "2024-02-29"^^xsd:date, "x"@en .',
        ":A owl:disjointWith :B, :C . :x a :B, :C .",
    ],
)
def test_consistent_graphs(turtle, text):
    assert cobayes.check(turtle(text)).is_empty()


def test_a_bare_cell_takes_the_datatype_of_its_range(turtle):
    schema = turtle(":p rdfs:range xsd:gYear . :q rdfs:range xsd:string .")
    found = cobayes.check([table(["x p 1815", "x q Ada", "y p soon"]), schema])
    assert found["conflict"].to_list() == [["y :p soon"]]


def test_a_conflict_shows_its_class_expression(turtle):
    text = ":x a [ owl:intersectionOf (:A :B) ] . :A owl:disjointWith :B ."
    [because] = cobayes.check(turtle(text))["because"]
    assert ":x rdf:type [owl:intersectionOf (:A :B)]" in because


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (":p owl:equivalentProperty :q . :x :p :y .", "x q y"),
        (":A rdfs:subClassOf :B . :B rdfs:subClassOf :A .", "A equivalentClass B"),
        (":x owl:sameAs :y . :z owl:sameAs :y ; :p :w .", "x p w"),
        (":U owl:unionOf (:A :B) . :x a :B .", "x type U"),
        (":I owl:intersectionOf (:A :B :C) . :x a :A, :B, :C . :no a :A, :C .", "x type I"),
        (":I owl:intersectionOf (:A :B) . :x a :I .", "x type B"),
        (":E owl:oneOf (:x :y) .", "y type E"),
        (":s owl:propertyChainAxiom (:p :q) . :x :p :y . :y :q :z . :no :q :x .", "x s z"),
        (":H owl:onProperty :p ; owl:hasValue :v . :x :p :v . :no :p :w .", "x type H"),
        (":H owl:onProperty :p ; owl:hasValue :v . :x a :H .", "x p v"),
        (":S owl:onProperty :p ; owl:someValuesFrom :A . :x :p [ a :A ] . :no :p :x .", "x type S"),
        (":V owl:onProperty :p ; owl:allValuesFrom :A . :x a :V ; :p :y ; :q :no .", "y type A"),
        (":p a owl:ObjectProperty ; rdfs:domain :A . :A rdfs:subClassOf :B .", "p domain B"),
        (
            ":A rdfs:subClassOf [ owl:onProperty :p ; owl:someValuesFrom :C ] . :C rdfs:subClassOf "
            ":D . :B owl:equivalentClass [ owl:onProperty :p ; owl:someValuesFrom :D ] .",
            "A subClassOf B",
        ),
    ],
)
def test_owl_inferences(turtle, text, expected):
    found = derived(turtle(text))
    assert expected in found
    assert not any(statement.startswith("no ") for statement in found)


def test_a_broken_list_proves_nothing(turtle):
    first = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#first>"
    assert not derived(turtle(f":I owl:intersectionOf [ {first} :A ] . :x a :A ."))


def test_ignored_axioms_are_counted_and_named(turtle):
    text = """:A owl:hasKey (:p) ; rdfs:subClassOf [ owl:onProperty :p ; owl:minCardinality 1 ],
        [ owl:onProperty :p ; owl:maxCardinality 2 ], [ owl:onProperty :q ; owl:maxCardinality 1 ],
        [ owl:onProperty :p ; owl:someValuesFrom :B ] . :B owl:hasKey (:q) ; a owl:Class .
        [ owl:unionOf (:A :B) ] rdfs:subClassOf :C . <urn:t:> a owl:Ontology ; owl:imports :o ."""
    assert examine(turtle(text)).ignored == {
        "owl:hasKey": 2,
        "owl:imports": 1,
        "owl:maxCardinality above 1": 1,
        "owl:minCardinality": 1,
        "owl:someValuesFrom as a requirement": 1,
    }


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


def test_a_written_closure_keeps_versions_apart_and_spares_its_input(tmp_path):
    versions = pl.DataFrame({"subject": "x", "relation": "version", "object": ["3.1", "3.10"]})
    cobayes.closure(versions, output=(path := tmp_path / "C.NT.GZ"))
    assert b'"3.10" .' in gzip.decompress(path.read_bytes())
    with pytest.raises(InputError, match="is an input"):
        cobayes.closure(path, output=path)
