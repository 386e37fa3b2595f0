import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cobayes
from cobayes import InputError
from cobayes.graph import reasoner
from cobayes.graph.forecast import forecast
from cobayes.inputs import TRIPLE

RULES = [
    "?a p ?b, ?b q ?c => ?a p ?c",
    "?a q ?b, ?b p ?c => ?a p ?c",
    "?a p ?b, ?a p ?c, ?b != ?c => ?b q ?c",
    "?a p ?b, ?b p ?c, ?a != b => ?a r ?c",
    "?a p ?b, ?b q ?c, ?c p ?d, ?a != ?c => ?d r ?a",
    "?a ?r ?b, ?b q ?c => ?a ?r ?c",
    "?a p ?b, ?b q ?c => ?a r ?a",
]


def table(rows):
    return pl.DataFrame([row.split() for row in rows], TRIPLE, orient="row")


@settings(max_examples=20)
@given(data=st.data())
def test_a_forecast_is_never_too_high(data, statements):
    facts = data.draw(st.lists(statements, min_size=6, max_size=12))
    facts += data.draw(st.lists(st.sampled_from([("b", "p", '"x"'), ("c", "q", '"x"')])))
    rules = data.draw(st.lists(st.sampled_from(RULES), min_size=1, max_size=3))
    seen = []

    def look_ahead(self, active, kept):
        more = forecast([self.rules[index] for index in active], self.facts, self.terms)
        seen.append((self, len(self.facts) + more.facts))

    with pytest.MonkeyPatch.context() as patch:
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
    ],
    ids=["types", "symmetric", "grows right", "grows left"],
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


def test_too_many_derivations_are_foretold(monkeypatch):
    monkeypatch.setattr(reasoner, "MAX_DERIVATIONS", 2000)
    with pytest.raises(InputError, match=f"'transitivity' leads to {99 * 100 // 2:,} derivations"):
        cobayes.fit(items=table(chain("subClassOf", 100)))
