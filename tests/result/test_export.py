import polars as pl
import pyoxigraph
import pytest

import cobayes
from cobayes import InputError
from cobayes.inputs import TRIPLE
from cobayes.rdf import XSD
from cobayes.result.export import export

SCHEMA = """@prefix : <http://t.example/schema#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
:height rdfs:range xsd:double . :motto a owl:DatatypeProperty . :died rdfs:range xsd:date .
:in a owl:TransitiveProperty . :mayor rdfs:domain :City . :City owl:disjointWith :River .
"""
BASE = "http://t.example/id/"


@pytest.fixture
def fitted(tmp_path):
    """A fit to statements that each come with their probability."""
    (schema := tmp_path / "schema.ttl").write_text(SCHEMA)

    def fit(statements):
        rows = [(*text.split(" ", 2), chance) for text, chance in statements.items()]
        claims = pl.DataFrame(rows, [*TRIPLE, "confidence"], orient="row")
        claims = claims.join(pl.DataFrame({"source": ["atlas", 'a "blog"']}), how="cross")
        return cobayes.fit(claims=claims, graph=schema)

    return fit


def loaded(path):
    store = pyoxigraph.Store()
    store.load(path=path)
    return store


@pytest.mark.parametrize("name", ["out.ttl", "out.nt", "out.rdf", "out.jsonld"])
def test_names_go_under_the_base_and_values_get_their_types(fitted, tmp_path, name):
    objects = {
        "born 1815-12-10": pyoxigraph.Literal(
            "1815-12-10", datatype=pyoxigraph.NamedNode(XSD + "date")
        ),
        "height 2": pyoxigraph.Literal(2.0),
        'motto say "hi"': pyoxigraph.Literal('say "hi"'),
        "rdfs:label Ada L": pyoxigraph.Literal("Ada L"),
        "in Old Town": pyoxigraph.NamedNode(BASE + "Old%20Town"),
        "a City": pyoxigraph.NamedNode("http://t.example/schema#City"),
    }
    result = fitted({f"Ada {rest}": 1.0 for rest in [*objects, "died soon"]})
    export(result, tmp_path / name, base=BASE)
    store = loaded(tmp_path / name)
    assert {row["o"] for row in store.query(f"SELECT ?o {{ <{BASE}Ada> ?p ?o }}")} == set(
        objects.values()
    )
    sources = store.query("SELECT ?who { [] <urn:cobayes:source> ?who }")
    assert sorted(row["who"].value for row in sources) == ['a "blog"'] * 6 + ["atlas"] * 6
    assert cobayes.check([tmp_path / "schema.ttl", tmp_path / name]).is_empty()


def test_of_each_conflict_the_least_likely_statement_goes(fitted):
    chances = {"x in y": 0.9, "y in z": 0.8, "z in x": 0.7, "n mayor m": 0.6, "n a River": 0.9}
    table = export(fitted(chances), min=0)
    assert table.select("subject", "object").rows() == [("n", "River"), ("x", "y"), ("y", "z")]


def test_the_threshold_and_a_table_of_the_graph(fitted, tmp_path):
    result = fitted({"a p b": 0.99, "c p d": 0.6, "e p f": 0.01})
    middle = result.items["p_true"].sort()[1]
    export(result, tmp_path / "graph.csv", min=middle + 1e-9)
    assert pl.read_csv(tmp_path / "graph.csv").select("subject", "sources").rows() == [
        ("a", 'a "blog"; atlas')
    ]
    with pytest.raises(InputError, match="from 0 to 1"):
        export(result, min=90)


def test_an_undeclared_prefix_is_refused_until_given(fitted, tmp_path):
    result, path = fitted({"dbr:Ada p b": 1.0}), tmp_path / "out.ttl"
    with pytest.raises(InputError, match="prefix 'dbr'"):
        export(result, path)
    with pytest.raises(InputError, match="cannot write names"):
        export(result, path, prefixes={"dbr": "http://d.example/"}, base="not an IRI>")
    export(result, path, prefixes={"dbr": "http://d.example/"})
    assert loaded(path).query("ASK { <http://d.example/Ada> ?p ?o }")


def test_votes_give_hard_and_soft_labels_beside_the_text(tmp_path):
    rows = [
        (item, i, label)
        for item, said in enumerate(["ccc", "ddd", "cd"])
        for i, label in enumerate(said)
    ]
    votes = pl.DataFrame(rows, ["item", "assessor", "label"], orient="row")
    items = pl.DataFrame({"item": [2, 1, 0], "text": ["hm", "woof", "miaow"], "size": [3, 2, 1]})
    result = cobayes.fit(votes, items=items, model="NULL")
    result.save(tmp_path / "out")
    table = export(tmp_path / "out")
    assert table.select("text", "size", "label").rows() == [
        ("miaow", 1, "c"),
        ("woof", 2, "d"),
        ("hm", 3, None),
    ]
    assert table.select("p_c", "p_d").equals(result.items.select("p_c", "p_d"))
    assert export(result, min=0.6)["item"].to_list() == [0, 1]
    with pytest.raises(InputError, match="name a table"):
        export(result, tmp_path / "labels.ttl")


def test_an_alias_table_is_not_written_over(tmp_path):
    (path := tmp_path / "aliases.csv").write_text("name,alias\nRome,Roma\n")
    claims = pl.DataFrame([("a", "x", "in", "Roma")], ["source", *TRIPLE], orient="row")
    result = cobayes.fit(claims=claims, aliases=path)
    assert export(result)["object"].to_list() == ["Rome"]
    with pytest.raises(InputError, match="is an input"):
        export(result, path)


@pytest.mark.parametrize(("ours", "theirs"), [("Abc", "abc"), ("7", "7.0")])
def test_an_item_keeps_its_text_where_the_items_spell_its_id_otherwise(ours, theirs):
    votes = pl.DataFrame({"item": [ours, "8"] * 2, "assessor": list("aabb"), "label": list("xyxy")})
    items = pl.DataFrame({"item": [theirs, "8"], "text": ["first", "second"]})
    result = cobayes.fit(votes, items=items)
    assert dict(export(result).select("item", "text").rows()) == {ours: "first", "8": "second"}
