import itertools

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cobayes
from cobayes.data import encode
from cobayes.graph import with_knowledge
from cobayes.graph.evidence import build_evidence
from cobayes.inputs import TRIPLE, Inputs
from cobayes.model.maths.measures import average_precision
from cobayes.model.plausibility.neighbours import Graph, surroundings

entity = st.integers(0, 5)
triple = st.tuples(entity, st.integers(0, 1), entity)


@given(st.lists(triple, min_size=1, max_size=14, unique=True), triple)
def test_surroundings_match_their_definition(rows, asked):
    links = {(s, 2 * r, o) for s, r, o in rows} | {(o, 2 * r + 1, s) for s, r, o in rows}
    of = [{link[1:] for link in links if link[0] == e} for e in range(6)]

    def weigh(features):
        return sum(np.log(1 + 6 / sum(f in each for each in of)) ** 2 for f in features)

    found = surroundings(Graph(np.array(rows), 6).links(), np.array([asked]))
    s, r, o = asked
    for end, (me, other) in enumerate([(s, o), (o, s)]):
        mine, label = {f for f in of[me] if f[1] != other}, 2 * r + end
        peers = [e for e in range(6) if e not in (s, o) and any(f[0] == label for f in of[e])]
        like = {
            e: (weigh(mine & of[e]) / np.sqrt(weigh(mine) * weigh(of[e]) + 1e-12)) ** 3
            for e in peers
        }
        assert found.likeness[0, end] == pytest.approx(sum(like.values()))
        backing = sum(like[e] for e in peers if (label, other) in of[e])
        assert found.backing[0, end] == pytest.approx(backing)
        shares = [
            sum((label, other) in of[e] for e in alike) / (len(alike) + 3)
            for alike in ([e for e in peers if f in of[e]] for f in mine)
        ]
        assert found.clue[0, end, 2] / (found.clue[0, end, 1] + 3) == max(shares, default=0)
    paths = {(a, -1) for a, z in of[s] if z == o}
    paths |= {(a, b) for a, z in of[s] for b, end in of[z] if end == o}
    assert {(a, b) for a, _, b in found.paths[0].tolist() if a >= 0} == paths
    assert found.stated[0] == (asked in rows)


def world():
    """People speak their town's language, and the people whom they know are anyone."""
    random, rows = np.random.default_rng(0), []
    for person, town in enumerate(np.arange(400) % 20):
        rows += [
            (f"p{person}", "lives", f"town{town}"),
            (f"p{person}", "knows", f"p{random.integers(400)}"),
        ]
        rows += [(f"p{person}", "speaks", f"tongue{town % 5}")] * (person >= 40)
    return pl.DataFrame(rows, TRIPLE, orient="row")


def judged(rows, graph):
    inputs = with_knowledge(Inputs(items=pl.DataFrame(rows, TRIPLE, orient="row")), graph=graph)
    dataset = encode(inputs)
    evidence, zero = build_evidence(inputs, dataset).graph, np.zeros(len(dataset.items))
    return evidence, dataset.items.with_columns(term=evidence.update(zero, zero) if evidence else 0)


def test_a_pattern_is_learned_and_explained_and_noise_is_not():
    rows = [(f"p{p}", "speaks", f"tongue{t}") for p, t in itertools.product(range(40), range(5))]
    rows += [(f"p{p}", "knows", f"p{p + 100}") for p in range(40)]
    rows += [("stranger", "speaks", "tongue0")]
    evidence, items = judged(rows, world())
    term = dict(items.select("item", "term").rows())
    assert all(
        (term[f"p{p} speaks tongue{t}"] > 1.5) == (p % 5 == t) for p in range(40) for t in range(5)
    )
    assert term["p0 speaks tongue0"] > 1 > items.filter(relation="knows")["term"].abs().mean() * 2
    assert term["stranger speaks tongue0"] == 0
    reasons = evidence.reasons().filter(code=items["item"].index_of("p0 speaks tongue0"))
    assert reasons.sort("log_odds")["statements"][-1].startswith(
        "18 of 18 others have it, among those with '… lives town0'"
    )
    assert judged(rows, world().reverse())[1].equals(items)


def test_the_graph_settles_a_dispute_between_sources_and_says_why():
    rows = [
        (f"s{(p + k) % 2}", f"p{p}", "speaks", f"tongue{(p + k) % 5}")
        for p in range(40)
        for k in (0, 1)
    ]
    claims = pl.DataFrame(rows, ["source", *TRIPLE], orient="row")
    result = cobayes.fit(claims=claims, graph=world())
    accepted = result.items.filter(pl.col("p_true") > 0.5)
    assert set(accepted.select(TRIPLE).rows()) == {row[1:] for row in rows[::2]}
    assert "lives town0" in " ".join(result.explain("p0 speaks tongue0")["why"])


def test_a_graph_with_too_little_to_learn_from_says_nothing():
    pairs = pl.DataFrame([(f"a{n}", "r", f"b{n}") for n in range(100)], TRIPLE, orient="row")
    assert judged([("a1", "r", "b2")], pairs)[0] is None
    assert judged([("p1", "lives", "town2")], world().head(30))[0] is None


def test_codex(shared):
    folder = shared / "data/graphs/codex-s"
    asked = pl.read_csv(folder / "items.csv").join(pl.read_csv(folder / "gold.csv"), on="item")
    items = judged(asked.select(TRIPLE).rows(), folder / "train.tsv")[1].join(asked, on=TRIPLE)
    assert average_precision(items["term"].to_numpy(), items["label"].to_numpy()) >= 0.86
