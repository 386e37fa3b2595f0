"""The rules of RDFS#, those of OWL's kinds of property, and the user's own, in one form."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise, permutations

import polars as pl

from cobayes.graph.reasoning.joins import Atom, Pattern, Term
from cobayes.graph.terms.coding import Terms
from cobayes.io.read.rules import is_variable, parse_rule, rule_terms

X, Y, Z, R, S = "?x", "?y", "?z", "?r", "?s"


@dataclass(frozen=True, kw_only=True)
class Rule(Pattern):
    head: Atom
    confidence: float = 1.0
    chains: bool = False  # its conclusions are not direct
    certain_only: bool = False


def differ(*variables: str) -> tuple[pl.Expr, ...]:
    """Each variable differs from the next."""
    return tuple(pl.col(a) != pl.col(b) for a, b in pairwise(variables))


def always_transitive(terms: Terms) -> list[int]:
    return [terms.standard["subClassOf"], terms.standard["subPropertyOf"]]


def standard_rules(terms: Terms, transitive: list[int]) -> Iterator[Rule]:
    """`transitive` lists the relations that trusted statements declare so.

    A path grows by one direct step at a time. Joining any two parts of it would give the same
    closure, but derive each path once for every way to split it.
    """
    term = terms.standard
    type_, built_in = term["type"], always_transitive(terms)

    def rule(name: str, head: Atom, *body: Atom, where: tuple[pl.Expr, ...] = ()) -> Rule:
        return Rule(name, body, where, head=head, chains=name == "transitivity")

    def path(relation: Term, *declared: Atom, where: tuple[pl.Expr, ...] = ()) -> Rule:
        steps = Atom(X, relation, Y), Atom(Y, relation, Z, direct=True)
        head = Atom(X, relation, Z)
        return rule("transitivity", head, *declared, *steps, where=differ(X, Y, Z) + where)

    def copies(name: str, link: Atom, head: Atom, *where: pl.Expr) -> Iterator[Rule]:
        """A transitive relation is given only the steps, from which it rebuilds the paths."""
        rebuilt = pl.col(S).is_in(built_in + transitive)
        yield rule(name, head, link, Atom(X, R, Y, direct=True), where=(rebuilt, *where))
        yield rule(name, head, link, Atom(X, R, Y), where=(~rebuilt, *where))

    subclass, step = Atom(Y, term["subClassOf"], Z, direct=True), Atom(X, R, Y, direct=True)
    yield rule("subclass", Atom(X, type_, Z), Atom(X, type_, Y), subclass, where=differ(Y, Z))
    yield from map(path, built_in)
    yield path(R, Atom(R, type_, term["TransitiveProperty"]), where=(~pl.col(R).is_in(built_in),))
    subproperty = Atom(R, term["subPropertyOf"], S, direct=True)
    yield from copies("subproperty", subproperty, Atom(X, S, Y), *differ(R, S))
    yield rule("domain", Atom(X, type_, Z), Atom(R, term["domain"], Z), step)
    yield rule("range", Atom(Y, type_, Z), Atom(R, term["range"], Z), step)
    symmetric = Atom(R, type_, term["SymmetricProperty"])
    yield rule("symmetry", Atom(Y, R, X), symmetric, step, where=differ(X, Y))
    for link in Atom(R, term["inverseOf"], S), Atom(S, term["inverseOf"], R):
        yield from copies("inverse", link, Atom(Y, S, X))


def own_rules(rules: pl.DataFrame | None, terms: Terms) -> Iterator[Rule]:
    """The user's rules, from a frame of `rule, confidence`."""
    if rules is None:
        return
    constants = pl.concat(rule_terms(rules).get_columns()).drop_nulls().unique()
    code = dict(zip(constants, terms.code(constants).tolist(), strict=True))

    def atom(words: tuple[str, str, str]) -> Atom:
        subject, relation, object = (code.get(word, word) for word in words)
        return Atom(subject, relation, object)

    def value(word: str) -> pl.Expr:
        return pl.col(word) if is_variable(word) else pl.lit(code[word])

    for text, confidence in rules.filter(pl.col("confidence") > 0).sort("rule").rows():
        rule = parse_rule(text)
        where = tuple(value(left) != value(right) for left, right in rule.unequal)
        body = tuple(map(atom, rule.body))
        own = Rule(text, body, where, head=atom(rule.head), confidence=confidence)
        has_constants = any(word in code for words in rule.unequal for word in words)
        yield own if confidence < 1 or has_constants else _by_steps(own)


def _by_steps(rule: Rule) -> Rule:
    """A rule that only spells out transitivity grows its paths as the built-in one does."""
    x, relation, z = rule.head.terms
    for first, step in permutations(rule.body, 2) if len(rule.body) == 2 else ():
        y = first.object
        is_path = (first, step) == (Atom(x, relation, y), Atom(y, relation, z))
        variables = [term for term in (x, y, z) if isinstance(term, str)]
        if is_path and len(set(variables)) == 3 and isinstance(relation, int):
            body, where = (first, replace(step, direct=True)), rule.where + differ(*variables)
            return replace(rule, body=body, where=where, chains=True)
    return rule
