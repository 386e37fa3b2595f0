"""Count what the rules have yet to derive, without deriving it.

Most rules that make a closure large carry one entity along: from `x type C`, the subclass rule
gives `x type D` for any x. Such a rule is a set of *moves* between *properties*, here from "type C"
to "type D". What it will derive of x is what the moves reach from x's properties, and a search
counts that a hundred times faster than joins store it. Other rules are left out, so the count is
never too high.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from cobayes.compute import Bools, Ints, kernel
from cobayes.errors import InputError
from cobayes.graph.facts import Facts, codes
from cobayes.graph.joins import Atom, Matcher, Pattern, Term
from cobayes.graph.rules import Rule
from cobayes.graph.terms import Terms
from cobayes.inputs import TRIPLE

_SUBJECT, _OBJECT = 0, 2  # an entity's place in a triple; the other end is at 2 - place
_MOST_STEPS, _MOST_FOUND = 2_000_000_000, 100_000_000  # a search then reports what it has found


@dataclass(frozen=True, order=True)
class Forecast:
    facts: int = 0
    derivations: int = 0  # of those facts
    rule: str = ""  # that derives most of them


def forecast(rules: Sequence[Rule], facts: Facts, terms: Terms) -> Forecast:
    """At least what `rules` will add to `facts`."""
    return max(_by_entity(place, rules, facts, terms) for place in (_SUBJECT, _OBJECT))


def _by_entity(place: int, rules: Sequence[Rule], facts: Facts, terms: Terms) -> Forecast:
    """Through the rules that carry an entity to this place of their conclusion."""
    found = [
        own.with_columns(rule=index)
        for index, rule in enumerate(rules)
        if (own := _moves(rule, place, facts, terms)) is not None
    ]
    if not found or (moves := pl.concat(found).sort("source")).is_empty():
        return Forecast()
    properties = pl.concat([moves["source"], moves["target"]]).unique().sort()
    held = _held(properties, facts)
    if place == _SUBJECT:
        held = held.filter(terms.can_be_subject[codes(held["entity"])])
    keys = codes(properties)
    by_rule = np.zeros(len(rules), np.int64)
    derivations = _search(
        codes(held["entity"]),
        codes(held["index"]),
        np.append(np.searchsorted(codes(moves["source"]), keys), len(moves)),
        np.searchsorted(keys, codes(moves["target"])),
        codes(moves["rule"]),
        keys & 0xFFFFFFFF,
        by_rule,
        np.full(len(keys), -1),
        np.zeros(len(keys), np.bool_),
        np.zeros(len(keys), np.int64),
    )
    return Forecast(int(by_rule.sum()), derivations, rules[int(by_rule.argmax())].name)


def _moves(rule: Rule, place: int, facts: Facts, terms: Terms) -> pl.DataFrame | None:
    """`source` and `target` properties, if the entity at `place` of the head is only carried."""
    entity, head = rule.head.terms[place], rule.head
    carriers = [atom for atom in rule.body if entity in atom.terms]
    if not isinstance(entity, str) or len(carriers) != 1 or head.terms.count(entity) != 1:
        return None
    carrier, rest = carriers[0], tuple(atom for atom in rule.body if entity not in atom.terms)
    side = carrier.terms.index(entity)
    if carrier.direct or carrier.relation == entity or carrier.terms.count(entity) != 1:
        return None
    if isinstance(carrier.relation, int) and not facts.shelves.get((carrier.relation, False)):
        return None
    # The search never pairs an entity with itself, which stands in for `entity != end`.
    apart = [{entity, end} for end in (carrier.terms[2 - side], head.terms[2 - place])]
    tested = [set(test.meta.root_names()) for test in rule.where]
    bound = {entity, *(term for atom in rest for term in atom.terms)}
    listed = [] if rule.given is None else rule.given.columns
    needed = {term for term in (*carrier.terms, *head.terms) if isinstance(term, str)}
    if not rest or entity in listed or not needed <= {*bound, *listed}:
        return None
    if any(entity in names and names not in apart for names in tested):
        return None
    where = (test for test, names in zip(rule.where, tested, strict=True) if entity not in names)
    pattern = Pattern(rule.name, rest, tuple(where), rule.given)
    try:
        matches = next(Matcher(facts).new(pattern, {}, facts.mark()), None)
    except InputError:  # without its carrier, the body matches too much
        return None
    if matches is None:
        return None
    moves = matches.with_columns(source=_property(carrier, side), target=_property(head, place))
    target = codes(moves["target"])
    legal = terms.can_be_relation[target >> 34]
    if place == _OBJECT:
        legal &= terms.can_be_subject[target & 0xFFFFFFFF]
    return moves.select("source", "target").filter(legal)


def _property(atom: Atom, place: int) -> pl.Expr:
    """As one number: the relation, the entity's place, and the term at the other end."""

    def code(term: Term) -> pl.Expr:
        return (pl.col(term) if isinstance(term, str) else pl.lit(term)).cast(pl.Int64)

    return (code(atom.relation) * 4 + place) * 2**32 + code(atom.terms[2 - place])


def _held(properties: pl.Series, facts: Facts) -> pl.DataFrame:
    """Each `entity`, in order, with the `index` of each of the `properties` that it has."""
    held = [
        pl.concat(batches).select(entity=TRIPLE[kind % 4], key=_property(Atom(*TRIPLE), kind % 4))
        for kind in (properties // 2**32).unique()
        if (batches := facts.shelves.get((kind // 4, False)))
    ]
    none = pl.DataFrame(schema={"entity": pl.UInt32, "key": pl.Int64})
    numbered = properties.to_frame("key").with_row_index()
    return pl.concat([none, *held]).join(numbered, "key").sort("entity")


@kernel
def _search(
    entity: Ints,
    held: Ints,
    starts: Ints,
    target: Ints,
    rule: Ints,
    other_end: Ints,
    by_rule: Ints,
    seen_by: Ints,
    is_new: Bools,
    queue: Ints,
) -> int:
    """Add each entity's new properties to `by_rule`, and return the moves that lead to them.

    Property p's moves are those from `starts[p]` to `starts[p + 1]`. The last three are scratch.
    """
    row = steps = found = derivations = 0
    while row < len(entity) and steps < _MOST_STEPS and found < _MOST_FOUND:
        current, at, end = entity[row], 0, 0
        while row < len(entity) and entity[row] == current:
            if other_end[held[row]] != current:
                seen_by[held[row]], is_new[held[row]], queue[end] = current, False, held[row]
                end += 1
            row += 1
        while at < end:
            for move in range(starts[queue[at]], starts[queue[at] + 1]):
                steps += 1
                reached = target[move]
                if other_end[reached] == current:
                    continue
                if seen_by[reached] != current:
                    seen_by[reached], is_new[reached], queue[end] = current, True, reached
                    end, found = end + 1, found + 1
                    by_rule[rule[move]] += 1
                derivations += is_new[reached]
            at += 1
    return derivations
