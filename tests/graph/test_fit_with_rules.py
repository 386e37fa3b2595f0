import itertools

import numpy as np
import polars as pl
import pyoxigraph
import pytest

import cobayes
from cobayes.evaluation.claims import evaluate_claims
from cobayes.inputs import TRIPLE
from cobayes.model.settings import MODELS

TRANSITIVE = ":partOf a owl:TransitiveProperty ."


def votes(labels):
    rows = [
        (*statement.split(), f"u{i}", label)
        for statement, said in labels.items()
        for i, label in enumerate(said)
    ]
    return pl.DataFrame(rows, [*TRIPLE, "assessor", "label"], orient="row")


def true(result):
    column = "p_1" if "p_1" in result.items else "p_true"
    return dict(result.items.select("item", column).rows())


@pytest.mark.parametrize("model", MODELS)
def test_every_model_lets_a_chain_settle_a_split_vote(turtle, model):
    cast = votes({"a partOf b": "11", "b partOf c": "11", "a partOf c": "10"})
    plain = true(cobayes.fit(cast, model=model))["a partOf c"]
    ruled = true(cobayes.fit(cast, model=model, graph=turtle(TRANSITIVE)))["a partOf c"]
    assert ruled > max(plain, 0.5)


@pytest.mark.parametrize(("nodes", "expected"), [(3, 0.363), (4, 0.438852)])
def test_priors_without_votes(turtle, nodes, expected):
    edges = [(f"n{a}", "partOf", f"n{b}") for a, b in itertools.permutations(range(nodes), 2)]
    items = pl.DataFrame(edges, TRIPLE, orient="row").with_columns(prior=0.3)
    result = cobayes.fit(items=items, graph=turtle(TRANSITIVE))
    assert true(result)["n0 partOf n1"] == pytest.approx(expected, abs=1e-6)


def test_two_birth_years_share_one_probability(turtle):
    cast = votes({"urn:t:ada urn:t:born 1815": "111", "urn:t:ada urn:t:born 1851": "1"})
    early, late = true(cobayes.fit(cast, graph=turtle(":born a owl:FunctionalProperty ."))).values()
    assert early > late
    assert early + late <= 1 + 1e-9


def test_known_answers_stand_against_the_rules(turtle):
    known = votes({"x type A": "1", "x type B": "1"}).drop("assessor")
    cast = votes({"x type A": "10", "x type B": "10", "x type C": "11"})
    result = cobayes.fit(cast, known=known, graph=turtle(":A owl:disjointWith :B ."))
    assert [true(result)["x type A"], true(result)["x type B"]] == [1, 1]


def test_an_update_keeps_the_rules(turtle, tmp_path):
    cast = votes({"a partOf b": "111", "b partOf c": "111", "x partOf y": "000"})
    cobayes.fit(cast, graph=turtle(TRANSITIVE)).save(tmp_path / "out")
    updated = cobayes.load(tmp_path / "out").update(votes({":a urn:t:partOf c": "10"}))
    assert true(updated)["a partOf c"] > 0.7


def test_rdf_in_and_out_through_the_command(cli, turtle, tmp_path):
    votes({"a partOf b": "111", "b partOf c": "111"}).write_csv(tmp_path / "votes.csv")
    turtle(":a :partOf :b . :b :partOf :c .", "items.ttl")
    options = "--items", "items.ttl", "--graph", turtle(TRANSITIVE), "--derive", "--format", "rdf"
    done = cli("fit", "votes.csv", "-o", "out", *options, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    store = pyoxigraph.Store()
    store.load(path=next((tmp_path / "out").glob("*.ttl")))
    rows = store.query(
        """PREFIX rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#>
        SELECT ?s ?o ?p { [] rdf:subject ?s ; rdf:predicate <urn:t:partOf> ; rdf:object ?o ;
                             <urn:cobayes:probability> ?p }"""
    )
    found = {s.value[-1] + o.value[-1]: float(p.value) for s, o, p in rows}
    assert found.keys() == {"ab", "bc", "ac"}
    assert found["ac"] == pytest.approx(found["ab"] * found["bc"])


@pytest.mark.parametrize(("share", "bound"), [(0.4, 0.30), (1, 0.11)])
def test_places(shared, share, bound):
    folder = shared / "data/graphs/places-1"
    cast = pl.read_csv(folder / "votes.csv", infer_schema=False)
    options = {"items": folder / "items.csv", "graph": folder / "schema.ttl"}
    p = true(cobayes.fit(cast[: int(share * len(cast))], model="MB2", **options))
    right = [
        p[item] if label else 1 - p[item] for item, label in pl.read_csv(folder / "gold.csv").rows()
    ]
    assert -np.log2(np.clip(right, 1e-6, 1)).mean() < bound


def test_a_term_that_the_graph_has_in_another_case_is_noted(turtle):
    graph = turtle(TRANSITIVE + " :Place a owl:Class . :place a owl:ObjectProperty .")
    notes = cobayes.fit(votes({"a PARTOF b": "110"}), graph=graph).summary["notes"]
    assert any("'PARTOF' is not the 'partOf'" in note for note in notes)
    fine = votes({"a partOf b": "110", "a type Place": "110"})
    assert not cobayes.fit(fine, graph=graph).summary["notes"]


def test_a_schema_does_not_inflate_a_lone_source(shared):
    nell = shared / "data/claims/nell"
    claims = pl.read_parquet(nell / "claims.parquet").filter(source="CPL").head(5000)
    gold = claims.join(pl.read_parquet(nell / "gold.parquet"), on=TRIPLE)["label"].sum()
    result = cobayes.fit(claims=claims, graph=nell / "schema.ttl")
    assert (result.items["p_true"] > 0.5).sum() < gold


def test_an_ordinary_claim_that_the_graph_rules_out_is_a_conflict(turtle):
    rows = [(source, f"x{n}", "in", f"y{n}", 0.95) for source in "ab" for n in range(10)]
    claims = pl.DataFrame(
        [*rows, ("a", "z", "in", "z", 0.9)], ["source", *TRIPLE, "confidence"], orient="row"
    )
    result = cobayes.fit(claims=claims, graph=turtle(":in a owl:IrreflexiveProperty ."))
    assert result.conflicts["item"].to_list() == ["z in z"]


def test_what_is_unlikely_to_follow_gets_no_label_and_is_not_counted(turtle, tmp_path):
    cast = votes({"a partOf b": "1111", "b partOf c": "1111", "c partOf d": "0000"})
    plain = cobayes.fit(cast, graph=turtle(TRANSITIVE))
    cobayes.fit(cast, graph=turtle(TRANSITIVE), derive=True).save(tmp_path / "out", format="rdf")
    result = cobayes.load(tmp_path / "out")
    derived = result.items.filter("derived")
    labels = {"a partOf c": "1", "a partOf d": None, "b partOf d": None}
    assert dict(derived["item", "label"].rows()) == labels
    assert derived["confidence"].is_null().equals(derived["label"].is_null())
    counts = [result.summary[name] for name in ("items", "settled", "derived")]
    assert counts == [3, plain.summary["settled"], 3]

    steps, chance = result.explain("b partOf d"), true(result)["b partOf d"]
    assert steps["total"][-1] == pytest.approx(np.log(chance / (1 - chance)))
    assert steps.verdict["label"] is None and "likely to follow" in str(steps)
    assert "of 3 items" in (tmp_path / "out/report.html").read_text(encoding="utf-8")
    gold = votes({"a partOf c": "1", "c partOf d": "0"}).drop("assessor")
    assert cobayes.evaluate(tmp_path / "out/items.csv", gold)["accuracy"] == 1


@pytest.mark.parametrize("sources", [["CPL"], ["ADJ", "CPL"], ["CPL", "VERB"]])
def test_rules_do_not_echo_claims_back_to_their_sources(shared, sources):
    nell = shared / "data/claims/nell"
    claims = pl.read_parquet(nell / "claims.parquet").filter(pl.col("source").is_in(sources))
    subjects = claims["subject"].unique().sort().sample(4000, seed=0)
    claims = claims.filter(pl.col("subject").is_in(subjects.implode()))
    plain, ruled = (cobayes.fit(claims=claims, graph=g) for g in (None, nell / "schema.ttl"))
    assert ruled.summary["sweeps"] <= 5
    assert ruled.sources["reliability"].to_list() == pytest.approx(
        plain.sources["reliability"].to_list(), rel=0.1
    )
    gold = pl.read_parquet(nell / "gold.parquet")
    before, after = (evaluate_claims(fit.items, gold)["log_loss"] for fit in (plain, ruled))
    assert after < 1.1 * before


def test_every_forbidden_pair_is_listed_with_its_sources(turtle):
    rows = [(source, "Peru", "capital", "Lima") for source in "abc"]
    rows += [("d", "Peru", "capital", "Cusco"), ("d", "Chile", "capital", "Loa")]
    schema = (
        ":capital a owl:FunctionalProperty ; rdfs:range :City . :City owl:disjointWith :River ."
    )
    claims = pl.DataFrame(rows, ["source", *TRIPLE], orient="row")
    found = cobayes.fit(claims=claims, graph=turtle(schema + " :Loa a :River .")).conflicts
    assert found.select("kind", "sources", "because").rows() == [
        ("disjoint", "trusted graph", None),
        ("disjoint", "d", "Chile capital Loa"),
        ("functional", "d", None),
        ("functional", "a; b; c", None),
    ]


@pytest.mark.parametrize("derive", [False, True])
def test_an_axiom_that_refutes_nothing_changes_nothing(turtle, derive):
    rows = [
        (s, f"x{n}", "in", f"y{n % k}")
        for s, k in zip("abc", (7, 7, 3), strict=True)
        for n in range(40)
    ]
    claims = pl.DataFrame([*rows, ("a", "x0", "of", "z")], ["source", *TRIPLE], orient="row")
    cast = votes({f"x{n} in y{n % 7}": "110" for n in range(9)})
    schema = turtle(
        ":in rdfs:range :City . :City owl:disjointWith :Sea . :of a owl:FunctionalProperty ."
    )
    plain = true(cobayes.fit(cast, claims=claims))
    ruled = true(cobayes.fit(cast, claims=claims, graph=schema, derive=derive))
    assert {item: ruled[item] for item in plain} == pytest.approx(plain, abs=1e-3)


def test_votes_on_a_few_claims_do_not_unsettle_a_functional_relation(turtle):
    random = np.random.default_rng(0)
    rows = [
        (f"s{k}", f"x{n}", "born", f"y{n}" if random.random() < 0.6 else f"z{random.integers(3)}")
        for n, k in itertools.product(range(200), range(4))
    ]
    claims = pl.DataFrame(rows, ["source", *TRIPLE], orient="row")
    cast = votes({" ".join(r[1:]): "111" if r[3][0] == "y" else "000" for r in rows[:120]})
    gold = claims.select(TRIPLE).filter(pl.col("object").str.starts_with("y"))
    plain, ruled = (
        evaluate_claims(cobayes.fit(cast, claims=claims, graph=graph).items, gold)["log_loss"]
        for graph in (None, turtle(":born a owl:FunctionalProperty ."))
    )
    assert ruled < plain + 0.02


def test_the_two_directions_of_an_equivalence_agree_in_a_large_cycle():
    pairs = [(a, b) for a in range(8) for b in range(8) if 0 < abs(a - b) < 3]
    rows = [(f"n{a}", "near", f"n{b}", "ann", int((a + 2 * b) % 3 > 0)) for a, b in pairs]
    votes = pl.DataFrame(rows, ["subject", "relation", "object", "assessor", "label"], orient="row")
    kinds = {
        "subject": "near",
        "relation": "type",
        "object": ["TransitiveRel", "SymmetricProperty"],
    }
    chance = dict(cobayes.fit(votes, graph=pl.DataFrame(kinds)).items["item", "p_1"].rows())
    turned = {" ".join(item.split()[::-1]): p for item, p in chance.items()}
    assert chance == pytest.approx(turned)
