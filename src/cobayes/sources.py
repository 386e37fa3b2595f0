"""Everything that a fit or an update is given, tables and RDF alike, as `Inputs`."""

from collections.abc import Sequence
from typing import TypedDict, Unpack

from cobayes.encode.statements import has_triples
from cobayes.inputs import Inputs
from cobayes.read import Source, read_inputs
from cobayes.read.rdf import read_statements

Sources = Source | Sequence[Source] | None


class Given(TypedDict, total=False):
    """What `fit` and `update` take beside the votes."""

    items: Source | None
    assessors: Source | None
    known: Source | None
    prior: Source | None
    claims: Source | None
    item: str | None
    assessor: str | None
    label: str | None
    split: str | None


def read_sources(
    votes: Sources,
    *,
    graph: Sources = None,
    rules: Sources = None,
    earlier: Inputs | None = None,
    **given: Unpack[Given],
) -> Inputs:
    """For an update, `earlier` is what the result already holds, whose spelling of terms stays."""
    statements = [given.get("items"), given.get("known"), given.get("claims")]
    given["items"] = read_statements(given.get("items"), "items")
    given["known"] = read_statements(given.get("known"), "known")
    given["claims"] = read_statements(given.get("claims"), "claims")
    inputs = read_inputs(votes, **given)
    tables = inputs.votes, inputs.items, inputs.known, inputs.claims
    if (
        graph is None
        and rules is None
        and not any(t is not None and has_triples(t) for t in tables)
    ):
        return inputs
    from cobayes.graph import with_knowledge

    return with_knowledge(inputs, graph=graph, rules=rules, declared_in=statements, earlier=earlier)
