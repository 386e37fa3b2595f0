import warnings

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cobayes
from cobayes import InputError
from cobayes.graph.reasoning import reasoner
from cobayes.graph.reasoning.forecast import forecast
from cobayes.inputs import TRIPLE

RULES = [
    "?a p ?b, ?b q ?c => ?a p ?c",
    "?a q ?b, ?b p ?c => ?a p ?c",
    "?a p ?b, ?a p ?c, ?b != ?c => ?b q ?c",
    "?a p ?b, ?b p ?c, ?a != b => ?a r ?c",
    "?a p ?b, ?b q ?c, ?c p ?d, ?a != ?c => ?d r ?a",
    "?a ?r ?b, ?b q ?c => ?a ?r ?c",
    "?a p ?b, ?b q ?c => ?a r ?a",
    "?a p ?b, ?b p ?c, ?a != ?c => ?a p ?c",
    "?a p ?b => ?b q ?a",
    "?a q ?b, ?a != ?b => ?a r ?b",
]
EXTRAS = ['b p "x"', 'c q "x"', "b sameAs c", "d sameAs e", "c sameAs d", "p sameAs r"]


def table(rows):
    return pl.DataFrame([row.split() for row in rows], TRIPLE, orient="row")


@settings(max_examples=20)
@given(data=st.data())
def test_a_forecast_is_never_too_high(data, statements):
    facts = data.draw(st.lists(statements, min_size=6, max_size=12))
    facts += map(str.split, data.draw(st.lists(st.sampled_from(EXTRAS), max_size=3)))
    rules = data.draw(st.lists(st.sampled_from(RULES), min_size=1, max_size=3))
    seen = []

    def look_ahead(self, active, kept):
        more = forecast([self.rules[index] for index in active], self.facts, self.terms)
        seen.append((self, len(self.facts) + more.facts))

    with pytest.MonkeyPatch.context() as patch, warnings.catch_warnings(action="ignore"):
        patch.setattr(reasoner, "_FORECAST_SHARE", 0)
        patch.setattr(reasoner.Reasoner, "_look_ahead", look_ahead)
        cobayes.closure(table(map(" ".join, facts)), rules=rules)
    assert all(foretold <= len(done.facts) for done, foretold in seen)


def chain(relation, n):
    return [f"n{i} {relation} n{i + 1}" for i in range(n)]


@pytest.mark.parametrize(
    ("rows", "rules"),
    [
        (chain("subClassOf", 15) + [f"x{i} type n0" for i in range(100)], None),
        (
            [f"n{i} in n{i // 2}" for i in range(1, 50)]
            + ["in type TransitiveRel", "in type SymmetricProperty"],
            None,
        ),
        (chain("p", 40), ["?a p ?b => ?a r ?b", "?a r ?b, ?b p ?c => ?a r ?c"]),
        (chain("p", 40), ["?a p ?b => ?a r ?b", "?a p ?b, ?b r ?c => ?a r ?c"]),
        (chain("subPropertyOf", 8) + [f'x{i} n0 "{i}"' for i in range(100)], None),
        ([*chain("in", 20), "in type TransitiveRel", "in subPropertyOf a", "a sameAs b"], None),
    ],
    ids=["types", "symmetric", "grows right", "grows left", "subproperties", "paths"],
)
def test_a_closure_one_past_the_limit_is_refused_early(monkeypatch, rows, rules):
    stored, conclude = [], reasoner.Reasoner._conclude

    def counted(self, *matches):
        kept = conclude(self, *matches)
        stored.append(len(self.facts))
        return kept

    monkeypatch.setattr(reasoner.Reasoner, "_conclude", counted)
    whole, size = cobayes.closure(table(rows), rules=rules), max(stored)
    monkeypatch.setattr(reasoner, "MAX_FACTS", size)
    assert cobayes.closure(table(rows), rules=rules).equals(whole)

    stored.clear()
    monkeypatch.setattr(reasoner, "MAX_FACTS", size - 1)
    with pytest.raises(InputError, match=f" {size:,} statements"):
        cobayes.closure(table(rows), rules=rules)
    assert max(stored, default=0) < size / 2


def test_other_names_are_foretold(monkeypatch):
    rows = chain("sameAs", 3) + [f"x{i} p n0" for i in range(200)] + ["n0 q n3"]
    monkeypatch.setattr(reasoner, "MAX_FACTS", 500)
    # Of 200 × 4 + 2 × 4² statements, five of the form `x R x` are yet to come and not foretold.
    with pytest.raises(InputError, match="'same as' leads to 827 statements"):
        cobayes.closure(table(rows))


def test_too_many_derivations_are_foretold(monkeypatch):
    monkeypatch.setattr(reasoner, "MAX_DERIVATIONS", 2000)
    with pytest.raises(InputError, match=f"'transitivity' leads to {99 * 100 // 2:,} derivations"):
        cobayes.fit(items=table(chain("subClassOf", 100)))


@pytest.mark.parametrize(
    "rule", ["?a p ?b, ?b p ?c => ?a p ?c", "p(?x, ?z) :- p(?y, ?z), p(?x, ?y)"]
)
def test_transitivity_that_is_spelled_out_is_the_built_in_one(rule):
    items = table(f"n{a} p n{b}" for b in range(12) for a in range(b)).with_columns(prior=0.2)
    own = cobayes.fit(items=items, rules=rule).items
    declared = cobayes.fit(items=items, graph=table(["p type TransitiveRel"])).items
    assert own["p_true"].to_list() == pytest.approx(declared["p_true"].to_list())
    closed = cobayes.closure(table([*chain("p", 5), "p sameAs q"]), rules=rule)
    assert len(closed.filter(relation="q")) == len(closed.filter(relation="p")) == 15
