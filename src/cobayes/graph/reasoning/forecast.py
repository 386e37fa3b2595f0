"""Count what the rules have yet to derive, without deriving it.

Most rules that make a closure large carry one entity along: from `x type C`, the subclass rule
gives `x type D` for any x. Such a rule is a set of *moves* between *properties*, here from "type C"
to "type D". What it will derive of x is what the moves reach from x's properties, and a search
counts that a hundred times faster than joins store it. Other rules, such as that of subproperties,
carry a pair of entities from one relation to another, and are searched alike. And `owl:sameAs`
multiplies each statement by the names of its ends.

Each of these gives a least size for each relation. Other rules are left out, so the count is never
too high.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from cobayes.compute import Bools, Ints, kernel
from cobayes.errors import InputError
from cobayes.graph.reasoning.facts import Facts
from cobayes.graph.reasoning.joins import Atom, Matcher, Pattern, Term
from cobayes.graph.reasoning.rules import Rule
from cobayes.graph.terms.coding import Terms, codes
from cobayes.inputs import TRIPLE
from cobayes.model.maths.linking import lowest_linked

_SUBJECT, _OBJECT = 0, 2  # an entity's place in a triple; the other end is at 2 - place
_RISING, _FALLING, _TO_VALUE = range(3)  # how a relation runs between a pair's two codes
_NO_END = 2**32 - 1  # of a pair's property
_MOST_STEPS, _MOST_FOUND = 2_000_000_000, 100_000_000  # a search then reports what it has found
_MOVES = pl.Schema({"source": pl.Int64, "target": pl.Int64, "rule": pl.String})


@dataclass(frozen=True)
class Forecast:
    facts: int = 0
    derivations: int = 0  # of those facts
    rule: str = ""  # that derives most of them


def forecast(
    rules: Sequence[Rule], facts: Facts, terms: Terms, *, uncertain: bool = False
) -> Forecast:
    """At least what `rules` will add to `facts`, without statements such as `x R x`.

    For `uncertain` statements derivations are limited too, so very many of them end a search.
    """

    def moves_by(of_rule: Callable[[Rule, Facts, Terms], pl.DataFrame | None]) -> pl.DataFrame:
        found = ((rule.name, of_rule(rule, facts, terms)) for rule in rules)
        named = [own.with_columns(rule=pl.lit(name)) for name, own in found if own is not None]
        return pl.concat([_MOVES.to_frame(), *named]).sort("source", "target", "rule")

    triples = facts.triples().filter(pl.col("subject") != pl.col("object"))
    copies, derivations = moves_by(_pair_moves), 0
    gains = [_reach(copies, _pairs(copies, triples, terms))[0]]
    most = _MOST_FOUND if uncertain else _MOST_STEPS
    for place in _SUBJECT, _OBJECT:
        moves = moves_by(partial(_entity_moves, place))
        gain, ways = _reach(moves, _entities(place, moves, triples, terms), most)
        gains, derivations = [*gains, gain], max(derivations, ways)
    if any(rule.certain_only for rule in rules):
        gains.append(_under_other_names(triples, terms))

    largest = pl.concat(gains).sort("gain", "rule").unique("relation", keep="last")
    now = np.bincount(codes(triples["relation"]), minlength=len(terms.meaning))
    size = now.copy()
    size[codes(largest["relation"])] += codes(largest["gain"])
    if not (more := int((_passed_on(size, copies) - now).sum())):
        return Forecast()
    by_rule = largest.group_by("rule").agg(pl.sum("gain")).sort("gain", "rule")
    return Forecast(more, max(derivations, more), by_rule["rule"][-1])


def _reach(
    moves: pl.DataFrame, held: pl.DataFrame, most: int = _MOST_STEPS
) -> tuple[pl.DataFrame, int]:
    """Each `relation`'s `gain` and its main `rule`, and the derivations of those statements.

    `held` has each `entity` with the `key` of each of its properties.
    """
    properties = pl.concat([moves["source"], moves["target"]]).unique().sort()
    held = held.join(properties.to_frame("key").with_row_index(), "key").sort("entity")
    keys, gained, derivations = codes(properties), np.zeros(len(properties), np.int64), 0
    if len(held):
        derivations = _search(
            codes(held["entity"]),
            codes(held["index"]),
            np.append(np.searchsorted(codes(moves["source"]), keys), len(moves)),
            np.searchsorted(keys, codes(moves["target"])),
            keys & _NO_END,
            gained,
            np.full(len(keys), -1),
            np.zeros(len(keys), np.bool_),
            np.zeros(len(keys), np.int64),
            most,
        )
    gains = pl.DataFrame({"target": keys, "relation": keys >> 34, "gain": gained})
    gains = gains.join(moves.unique("target", keep="first"), "target").sort("gain", "rule")
    return gains.group_by("relation").agg(pl.sum("gain"), pl.last("rule")), derivations


def _passed_on(size: Ints, copies: pl.DataFrame) -> Ints:
    """A relation is as large as any whose statements are copied to it, values included."""
    whole = copies.filter(pl.col("source") // 2**32 % 4 == _TO_VALUE)
    below, above = codes(whole["source"]) >> 34, codes(whole["target"]) >> 34
    while (grows := size[below] > size[above]).any():
        np.maximum.at(size, above[grows], size[below[grows]])
    return size


def _under_other_names(triples: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    """The gains of `_reach`, from stating everything under each name of its subject and object."""
    same = triples.filter(relation=terms.standard["sameAs"])
    same = same.filter(terms.can_be_subject[codes(same["object"])])
    thing = lowest_linked(codes(same["subject"]), codes(same["object"]), len(terms.meaning))
    triples = triples if len(same) else same
    ends = {end: thing[codes(triples[end])] for end in ("subject", "object")}
    merged = triples.with_columns(**ends).group_by(TRIPLE).len()
    subject, object, names = codes(merged["subject"]), codes(merged["object"]), np.bincount(thing)
    gain = names[subject] * (names[object] - (subject == object)) - codes(merged["len"])
    gains = pl.DataFrame({"relation": codes(merged["relation"]), "gain": gain})
    return gains.group_by("relation").sum().with_columns(rule=pl.lit("same as"))


def _entity_moves(place: int, rule: Rule, facts: Facts, terms: Terms) -> pl.DataFrame | None:
    """`source` and `target` properties, if the entity at `place` of the head is only carried."""
    entity, head = rule.head.terms[place], rule.head
    if not (carrier := _carrier(rule, {entity})) or carrier.direct:
        return None
    if isinstance(carrier.relation, int) and not facts.batches.get((carrier.relation, False)):
        return None
    side = carrier.terms.index(entity)
    # The search never pairs an entity with itself, which stands in for `entity != end`.
    apart = [{entity, end} for end in (carrier.terms[2 - side], head.terms[2 - place])]
    if (matches := _matches_beside(carrier, {entity}, apart, rule, facts)) is None:
        return None
    moves = matches.with_columns(source=_property(carrier, side), target=_property(head, place))
    target = codes(moves["target"])
    legal = terms.can_be_relation[target >> 34]
    if place == _OBJECT:
        legal &= terms.can_be_subject[target & _NO_END]
    return moves.select("source", "target").filter(legal)


def _pair_moves(rule: Rule, facts: Facts, terms: Terms) -> pl.DataFrame | None:
    """The same, if both ends of the head are. Where only steps are copied, the paths follow."""
    head, pair = rule.head, {rule.head.subject, rule.head.object}
    if len(pair) < 2 or not (carrier := _carrier(rule, pair)):
        return None
    if (matches := _matches_beside(carrier, pair, [pair], rule, facts)) is None:
        return None
    ways = {way: way for way in (_RISING, _FALLING, _TO_VALUE)}
    if carrier.subject != head.subject:
        ways = {_RISING: _FALLING, _FALLING: _RISING}
    moves = pl.concat(
        matches.select(
            source=_key(carrier.relation, a, _NO_END), target=_key(head.relation, b, _NO_END)
        )
        for a, b in ways.items()
    )
    return moves.filter(terms.can_be_relation[codes(moves["target"]) >> 34])


def _carrier(rule: Rule, carried: set[Term]) -> Atom | None:
    """The one condition with the `carried` variables, if it and the head have each as one end."""
    atoms = [atom for atom in rule.body if carried & {*atom.terms}]
    listed = [] if rule.given is None else rule.given.columns
    is_carried = len(atoms) == 1 and all(
        isinstance(term, str)
        and term not in (atom.relation, *listed)
        and atom.terms.count(term) == 1
        for term in carried
        for atom in (*atoms, rule.head)
    )
    return atoms[0] if is_carried else None


def _matches_beside(
    carrier: Atom, carried: set[Term], apart: list[set[Term]], rule: Rule, facts: Facts
) -> pl.DataFrame | None:
    """Those of the other conditions, if they settle all but the `carried` variables.

    The rule may test these only for being `apart`.
    """
    rest = tuple(atom for atom in rule.body if atom != carrier)
    bound = {*carried, *(term for atom in rest for term in atom.terms)}
    bound |= {*([] if rule.given is None else rule.given.columns)}
    if any(isinstance(t, str) and t not in bound for t in (*carrier.terms, *rule.head.terms)):
        return None
    tested: list[set[Term]] = [{*test.meta.root_names()} for test in rule.where]
    if any(carried & names and names not in apart for names in tested):
        return None
    if not rest:
        return pl.DataFrame({"#0": [0]}) if rule.given is None else None
    where = (test for test, names in zip(rule.where, tested, strict=True) if not carried & names)
    pattern = Pattern(rule.name, rest, tuple(where), rule.given)
    try:
        return next(Matcher(facts).new(pattern, {}, facts.mark()), None)
    except InputError:  # without its carrier, the body matches too much
        return None


def _property(atom: Atom, place: int) -> pl.Expr:
    return _key(atom.relation, place, atom.terms[2 - place])


def _key(relation: Term, place: Term, end: Term) -> pl.Expr:
    """A property as one number: the relation, the entity's place, and the term at the other end."""

    def code(term: Term) -> pl.Expr:
        return (pl.col(term) if isinstance(term, str) else pl.lit(term)).cast(pl.Int64)

    return (code(relation) * 4 + code(place)) * 2**32 + code(end)


def _kinds(moves: pl.DataFrame) -> pl.Series:
    """The properties' relations and places, as one number."""
    return (pl.concat([moves["source"], moves["target"]]) // 2**32).unique()


def _entities(place: int, moves: pl.DataFrame, triples: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    """Each `entity` that may stand at `place`, with the `key` of each property that may move."""
    kinds = _kinds(moves)
    held = pl.concat(
        triples.filter(
            pl.col("relation").is_in((kinds.filter(kinds % 4 == side) // 4).to_list())
        ).select(entity=TRIPLE[side], key=_property(Atom(*TRIPLE), side))
        for side in (_SUBJECT, _OBJECT)
    )
    return held.filter(terms.can_be_subject[codes(held["entity"])]) if place == _SUBJECT else held


def _pairs(moves: pl.DataFrame, triples: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    """The same, where an entity is the two ends of a statement in any order."""
    triples = triples.filter(pl.col("relation").is_in((_kinds(moves) // 4).to_list()))
    subject, object = codes(triples["subject"]), codes(triples["object"])
    way = np.where(terms.can_be_subject[object], subject > object, _TO_VALUE)
    pair = (np.maximum(subject, object) + 1) << 32 | np.minimum(subject, object)
    return triples.with_columns(entity=pair, way=way).select(
        "entity", key=_key("relation", "way", _NO_END)
    )


@kernel
def _search(
    entity: Ints,
    held: Ints,
    starts: Ints,
    target: Ints,
    other_end: Ints,
    gained: Ints,
    seen_by: Ints,
    is_new: Bools,
    queue: Ints,
    most: int,
) -> int:
    """Count the entities that have `gained` each property, and return the moves that lead there.

    Property p's moves are those from `starts[p]` to `starts[p + 1]`. The last three arrays are
    scratch. The search ends early once it has made the `most` such moves.
    """
    row = steps = found = derivations = 0
    while row < len(entity) and steps < _MOST_STEPS and found < _MOST_FOUND and derivations < most:
        current, at, end = entity[row], 0, 0
        while row < len(entity) and entity[row] == current:
            seen_by[held[row]], is_new[held[row]], queue[end] = current, False, held[row]
            row, end = row + 1, end + 1
        while at < end:
            for move in range(starts[queue[at]], starts[queue[at] + 1]):
                steps += 1
                reached = target[move]
                if other_end[reached] == current:
                    continue
                if seen_by[reached] != current:
                    seen_by[reached], is_new[reached], queue[end] = current, True, reached
                    end, found = end + 1, found + 1
                    gained[reached] += 1
                derivations += is_new[reached]
            at += 1
    return derivations
