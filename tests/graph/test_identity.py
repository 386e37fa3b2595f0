from datetime import UTC, timedelta, timezone

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cobayes
from cobayes.evaluation.claims import evaluate_claims
from cobayes.graph import read_aliases
from cobayes.graph.terms.literals import values
from cobayes.inputs import TRIPLE
from cobayes.rdf import XSD


def claims(*objects, relation="p"):
    rows = [(f"s{i}", "x", relation, value) for i, value in enumerate(objects)]
    return pl.DataFrame(rows, ["source", *TRIPLE], orient="row")


def chances(result):
    return dict(result.items.select("object", "p_true").rows())


def same_value(one, other, datatype):
    first, second = values(pl.Series([f'"{text}"^^<{XSD}{datatype}>' for text in (one, other)]))
    return first == second is not None


@given(*[st.decimals(-20, 20, places=1)] * 2, st.sampled_from(["{}0", "{:+}", "{:09.3f}", "{:e}"]))
def test_numbers_are_one_value_exactly_if_equal(a, b, form):
    assert same_value(a, form.format(a), "double")
    assert same_value(a, form.format(b), "double") == (a == b)


@given(
    st.datetimes(timezones=st.just(UTC)).filter(lambda t: 1 < t.year < 9999), st.integers(-14, 14)
)
def test_an_instant_is_one_value_in_every_zone(moment, hours):
    there = moment.astimezone(timezone(timedelta(hours=hours)))
    assert same_value(moment.isoformat(), there.isoformat(), "dateTime")
    shifted = there.replace(tzinfo=UTC).isoformat()
    assert same_value(moment.isoformat(), shifted, "dateTime") == (hours == 0)


@pytest.mark.parametrize(
    "spellings",
    [
        ("1000", "1000.0", '"1000"^^xsd:int', "1e+3", '"1000"'),
        ("1815-12-10", '"1815-12-10T00:00:00Z"^^xsd:dateTime', '"1815-12-10"'),
        ("2001-01-01T12:00:00Z", "2001-01-01 13:00:00+01:00"),
    ],
)
def test_equal_values_are_one_statement(spellings):
    assert chances(cobayes.fit(claims=claims(*spellings))).keys() == {spellings[0]}


def test_a_value_keeps_its_spelling_where_no_other_meets_it():
    rows = pl.concat([claims("5", relation="p"), claims("5.0", relation="q")])
    assert chances(cobayes.fit(claims=rows)).keys() == {"5", "5.0"}


def test_an_update_joins_the_value_that_is_there():
    result = cobayes.fit(claims=claims("5.0", "6")).update(claims=claims("7", "7", "5"))
    assert chances(result).keys() == {"5.0", "6", "7"}


def test_gold_matches_by_value():
    items = pl.DataFrame({"subject": "x", "relation": "p", "object": ["5", "6"]})
    gold = items.head(1).with_columns(object=pl.lit("5.0"))
    assert evaluate_claims(items.with_columns(probability=pl.Series([0.9, 0.1])), gold)["f1"] == 1


@pytest.mark.parametrize("rule", [None, "?a owl:sameAs ?b, ?x p ?a => ?x p ?b"])
def test_same_as_merges_names_and_keeps_its_subject(turtle, rule):
    graph = turtle(
        ":p a owl:FunctionalProperty . :Rome owl:sameAs :Q220 . :Roma owl:sameAs :Roma ."
    )
    p = chances(cobayes.fit(claims=claims("Q220", "Rome", "Milan"), graph=graph, rules=rule))
    assert p.keys() == {"Rome", "Milan"} and p["Rome"] > 2 * p["Milan"]


def test_an_alias_table_names_the_one_to_keep(turtle):
    aliases = read_aliases(pl.DataFrame({"name": "Roma", "alias": ["Rome", "Urbs"]}))
    graph = [turtle(":Q220 owl:sameAs :Rome ."), aliases]
    assert chances(cobayes.fit(claims=claims("Q220", "Rome", "Urbs"), graph=graph)).keys() == {
        "Roma"
    }


def test_a_trusted_statement_holds_under_each_name(turtle):
    graph = turtle(":p a owl:FunctionalProperty . :x :p :Q220, :Rome . :Rome owl:sameAs :Q220 .")
    p = chances(cobayes.fit(claims=claims("Rome", "Milan"), graph=graph))
    assert p == pytest.approx({"Rome": 1, "Milan": 0})


def test_provenance_in_the_default_graph_is_no_claim(turtle):
    text = ":a :madeBy :model . :model a :Agent . :x :q :z . :a { :x :p :y }"
    result = cobayes.fit(claims=turtle(text, "claims.trig"))
    assert result.items["relation"].to_list() == ["urn:t:p", "urn:t:q"]


def test_a_version_is_no_decimal(tmp_path):
    rows = [
        f"{source},python,{relation},{value}"
        for relation in ("latestVersion", "price")
        for source, value in zip("abc", ("3.10", "3.10", "3.1"), strict=True)
    ]
    (tmp_path / "claims.csv").write_text("\n".join(["source,subject,relation,object", *rows]))
    (tmp_path / "gold.csv").write_text("subject,relation,object\npython,latestVersion,3.10\n")
    result = cobayes.fit(claims=tmp_path / "claims.csv")
    assert result.items["object"].to_list() == ['"3.10"', "3.1", "3.1"]
    scores = cobayes.evaluate(result, tmp_path / "gold.csv")
    assert (scores["top_claim"], scores["not_found"]) == (1, 0)
    verdict = {"subject": "python", "relation": "latestVersion", "object": "3.10", "label": "true"}
    assert cobayes.evaluate(result, [verdict])["accuracy"] == 1
    known = result.update(known=tmp_path / "gold.csv").items
    assert known["known"].to_list() == [True, False, False]


@pytest.mark.parametrize(
    "spellings",
    ["1,234.5|1234.50", "-1,000|−1000", "+5|5", ".50|0.5", "1 000 000|1e+6", "New  York|new_york"],
)
def test_a_value_as_people_type_it_has_no_rival(spellings):
    claims = {"source": ["a", "b"], "subject": "x", "relation": "r", "object": spellings.split("|")}
    assert len(cobayes.fit(claims=pl.DataFrame(claims)).items) == 1


def turtle(path, statements):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"@prefix : <http://example.org/> . {statements}")
    return path


def test_blank_nodes_of_different_files_stay_apart(tmp_path):
    ann = turtle(tmp_path / "a.ttl", ":ann :address [ :city :Rome ] .")
    bob = turtle(tmp_path / "b.ttl", ":bob :address [ :city :Oslo ] .")
    together = cobayes.fit(claims=[ann, bob]).items
    assert together["subject"].n_unique() == 4
    assert cobayes.fit(claims=ann).update(claims=bob).items[TRIPLE].equals(together[TRIPLE])
    assert cobayes.fit(claims=ann, known=ann).items["p_true"].to_list() == [1, 1]


def test_files_of_one_name_are_different_sources(tmp_path):
    files = [
        turtle(tmp_path / name, ":ann :born :Rome .") for name in ("x/a.ttl", "y/a.ttl", "b.ttl")
    ]
    sources = cobayes.fit(claims=files).sources["source"]
    assert set(sources) == {files[0].as_posix(), files[1].as_posix(), "b.ttl"}


@pytest.mark.parametrize("more", [{}, {"label": "true"}])
def test_gold_is_matched_as_the_claims_were(tmp_path, more):
    graph = turtle(tmp_path / "g.ttl", ":Rome a :City .")
    claims = [("x", "NYC"), ("x", "New York"), ("y", ":Rome"), ("y", "Rome"), ("z", "Rome")]
    claims = pl.DataFrame(claims, ["subject", "object"], orient="row").with_columns(
        relation=pl.lit("born"), source=pl.int_range(5) % 2
    )
    result = cobayes.fit(claims=claims, graph=graph, aliases={"name": "New York", "alias": "NYC"})
    result.save(tmp_path / "out")
    objects = ["NYC", "Rome", "http://example.org/Rome"]
    gold = pl.DataFrame({"subject": [*"xyz"], "relation": "born", "object": objects} | more)
    for fitted in result, tmp_path / "out":
        figures = cobayes.evaluate(fitted, gold)
        assert figures["items"] == 3 and figures["accuracy" if more else "recall"] == 1
