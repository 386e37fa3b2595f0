"""The rules of OWL 2 RL beyond those on properties: equality, equivalence and class expressions.

Each is named in a comment as in section 4.3 of "OWL 2 Web Ontology Language Profiles".
"""

from collections.abc import Iterator
from itertools import pairwise

import polars as pl

from cobayes.graph.reasoning.facts import Facts
from cobayes.graph.reasoning.joins import Atom
from cobayes.graph.reasoning.rules import R, Rule, S, X, Y, Z, differ
from cobayes.graph.terms.coding import Terms

C, D, LIST = "?c", "?d", "?list"
_LISTING = (
    *("members", "distinctMembers", "oneOf", "propertyChainAxiom"),
    *("unionOf", "disjointUnionOf", "intersectionOf"),
)


class Lists:
    """The RDF lists that the stated axioms point to."""

    def __init__(self, facts: Facts, terms: Terms) -> None:
        def objects(name: str) -> list[tuple[int, int]]:
            batches = facts.batches.get((terms.standard[name], False), [])
            return [row for batch in batches for row in batch.select("subject", "object").rows()]

        self._heads = {name: sorted({cell for _, cell in objects(name)}) for name in _LISTING}
        self.members: dict[int, list[int]] = {}
        if any(self._heads.values()):
            first, rest = dict(objects("first")), dict(objects("rest"))
            for head in {cell for cells in self._heads.values() for cell in cells}:
                cells, cell = dict[int, int](), head
                while cell in first and cell in rest and cell not in cells:
                    cells[cell], cell = first[cell], rest[cell]
                # Part of an intersection or chain would prove too much.
                self.members[head] = list(cells.values()) if cell == terms.standard["nil"] else []

    def each(self, relation: str, member: str) -> pl.DataFrame:
        """A row for each member of the lists of `relation`."""
        rows = {(head, one) for head in self._heads[relation] for one in self.members[head]}
        return _bindings(sorted(rows), [LIST, member])

    def by_length(self, relation: str) -> Iterator[tuple[list[str], pl.DataFrame]]:
        """For each length, a variable for each place, and a row for each list of `relation`."""
        lists = [(head, *self.members[head]) for head in self._heads[relation]]
        for size in sorted({len(row) for row in lists} - {1}):
            places = [f"?{place}" for place in range(size - 1)]
            yield places, _bindings([row for row in lists if len(row) == size], [LIST, *places])


def _bindings(
    rows: list[tuple[int, ...]] | list[tuple[int, int]], names: list[str]
) -> pl.DataFrame:
    return pl.DataFrame(rows, dict.fromkeys(names, pl.UInt32), orient="row")


def owl_rules(terms: Terms, lists: Lists) -> Iterator[Rule]:
    """Those that carry a statement's probability to another."""
    term = terms.standard
    type_, subclass = term["type"], term["subClassOf"]
    yield Rule("same as", (Atom(X, term["sameAs"], Y),), head=Atom(Y, term["sameAs"], X))  # eq-sym
    for kind, below in ("Class", subclass), ("Property", term["subPropertyOf"]):
        link = Atom(X, term[f"equivalent{kind}"], Y)  # scm-eqc1, scm-eqp1
        for head in Atom(X, below, Y), Atom(Y, below, X):
            yield Rule("equivalence", (link,), differ(X, Y), head=head)

    for name, relation, head in (
        ("union", "unionOf", Atom(D, subclass, C)),  # scm-uni
        ("intersection", "intersectionOf", Atom(C, subclass, D)),  # scm-int
        ("enumeration", "oneOf", Atom(D, type_, C)),  # cls-oo
    ):
        yield Rule(name, (Atom(C, term[relation], LIST),), (), lists.each(relation, D), head=head)
    for classes, rows in lists.by_length("intersectionOf"):  # cls-int1
        body = Atom(C, term["intersectionOf"], LIST), *(Atom(X, type_, c) for c in classes)
        yield Rule("intersection", body, (), rows, head=Atom(X, type_, C))
    for relations, rows in lists.by_length("propertyChainAxiom"):  # prp-spo2
        nodes = [X, *(f"?y{place}" for place in range(len(relations) - 1)), Z]
        steps = [Atom(a, r, b) for r, (a, b) in zip(relations, pairwise(nodes), strict=True)]
        body = Atom(R, term["propertyChainAxiom"], LIST), *steps
        yield Rule("property chain", body, (), rows, head=Atom(X, R, Z))

    on, member, link = Atom(C, term["onProperty"], R), Atom(X, type_, C), Atom(X, R, Y)
    value, every = Atom(C, term["hasValue"], Y), Atom(C, term["allValuesFrom"], D)
    some = term["someValuesFrom"]
    yield Rule("has value", (value, on, member), head=link)  # cls-hv1
    yield Rule("has value", (value, on, link), head=member)  # cls-hv2
    yield Rule("some values", (Atom(C, some, D), on, link, Atom(Y, type_, D)), head=member)
    yield Rule("some values", (Atom(C, some, term["Thing"]), on, link), head=member)  # cls-svf1, 2
    yield Rule("all values", (every, on, member, link), head=Atom(Y, type_, D))  # cls-avf


def restatements(terms: Terms) -> Iterator[Rule]:
    """Rules for certain facts only: of uncertain ones they would count the same evidence again."""
    term = terms.standard
    type_, subclass, subproperty = term["type"], term["subClassOf"], term["subPropertyOf"]

    def rule(name: str, head: Atom, *body: Atom, where: tuple[pl.Expr, ...] = ()) -> Rule:
        return Rule(name, body, where, head=head, certain_only=True)

    for old, head in (X, Atom(Z, R, Y)), (R, Atom(X, Z, Y)), (Y, Atom(X, R, Z)):  # eq-rep
        stated = Atom(X, R, Y, direct=old != R)  # only the same relation is sure to rebuild paths
        yield rule("same as", head, Atom(old, term["sameAs"], Z), stated, where=differ(old, Z))
    for kind, below in ("Class", subclass), ("Property", subproperty):  # scm-eqc2, scm-eqp2
        both = Atom(X, below, X), Atom(X, below, Y), Atom(Y, below, X)
        yield rule("equivalence", Atom(X, term[f"equivalent{kind}"], Y), *both, where=differ(X, Y))
    # RDFS entails no inherited domain, so only OWL's own properties get one: scm-dom, scm-rng.
    for kind in "ObjectProperty", "DatatypeProperty", "AnnotationProperty":
        declared = Atom(R, type_, term[kind])
        for end in "domain", "range":
            head = Atom(R, term[end], D)
            yield rule(end, head, declared, Atom(R, term[end], C), Atom(C, subclass, D))
            yield rule(end, head, declared, Atom(R, subproperty, S), Atom(S, term[end], D))

    for kind in "hasValue", "someValuesFrom", "allValuesFrom":  # scm-hv, scm-svf, scm-avf
        first, on = Atom(C, term[kind], Y), term["onProperty"]
        alike = first, Atom(C, on, R), Atom(D, term[kind], Y)
        head = Atom(C, subclass, D)
        turned = Atom(D, subclass, C) if kind == "allValuesFrom" else head
        yield rule("restriction", turned, *alike, Atom(D, on, S), Atom(R, subproperty, S))
        # Ontologies repeat a restriction many times, and only one that defines a class tells more.
        for defined in Atom(Z, term["equivalentClass"], D), Atom(Z, term["first"], D):
            yield rule("restriction", head, *alike, Atom(D, on, R), defined, where=differ(C, D))
            if kind != "hasValue":
                wider = Atom(Y, subclass, X), Atom(D, term[kind], X), Atom(D, on, R)
                yield rule("restriction", head, first, Atom(C, on, R), *wider, defined)


def beyond_the_profile(terms: Terms, lists: Lists) -> Iterator[Rule]:
    """Two rules of full OWL 2 that uncover common mistakes."""
    term = terms.standard
    head, parts = Atom(C, term["subClassOf"], D), lists.each("disjointUnionOf", C)
    yield Rule("union", (Atom(D, term["disjointUnionOf"], LIST),), (), parts, head=head)
    for kind in "hasValue", "someValuesFrom":
        body = Atom(C, term[kind], Y), Atom(C, term["onProperty"], R), Atom(R, term["domain"], D)
        yield Rule("domain", body, head=head, certain_only=True)
