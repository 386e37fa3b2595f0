"""What follows from a trusted graph, and where it contradicts itself."""

import os
from collections.abc import Sequence

import polars as pl

from cobayes.errors import InputError
from cobayes.graph.constraints import cycles, declarations, exclusions
from cobayes.graph.reasoner import Reasoner
from cobayes.graph.rules import background
from cobayes.graph.terms import Terms
from cobayes.inputs import TRIPLE
from cobayes.rdf import rdf_suffix
from cobayes.read import Source
from cobayes.read.rdf import read_graph
from cobayes.read.rules import read_rules

Sources = Source | Sequence[Source]


def closure(
    graph: Sources, *, rules: Sources | None = None, output: str | os.PathLike[str] | None = None
) -> pl.DataFrame:
    """The statements of `graph` and all that follow: `subject, relation, object, derived`.

    Derived statements of the form ⟨X, R, X⟩ are left out. `output` names an RDF file or a table
    to write them to.
    """
    reasoner = _reason(graph, rules, checking=False)
    triples = reasoner.facts.triples()
    triples = triples.with_columns(derived=pl.int_range(pl.len()) >= reasoner.n_given)
    triples = triples.filter(~pl.col("derived") | (pl.col("subject") != pl.col("object")))
    terms = reasoner.terms
    statements = terms.spelled(triples)
    if output is not None and rdf_suffix(output):
        from cobayes.write.rdf import write_rdf

        in_full = pl.DataFrame([terms.meaning.gather(triples[c]).alias(c) for c in TRIPLE])
        write_rdf(in_full, output, prefixes=terms.prefixes)
    elif output is not None:
        from cobayes.write.tables import write_table

        write_table(statements, output)
    return statements


def check(graph: Sources, *, rules: Sources | None = None) -> pl.DataFrame:
    """The conflicts of `graph`, one a row: `kind`, `conflict` and `because`.

    `conflict` lists the statements that cannot stand, and `because` those of the graph that lead
    to them. The frame is empty when the graph is consistent.
    """
    reasoner = _reason(graph, rules, checking=True)
    return pl.concat([_cycles(reasoner), contradictions(reasoner)])


def contradictions(reasoner: Reasoner) -> pl.DataFrame:
    """The groups broken by a reasoner that holds only certain facts, as `check` lists them."""
    members = exclusions(reasoner)
    uses = [members.select("group", fact=column).drop_nulls() for column in ("fact", "guard")]
    triples = reasoner.facts.triples()
    clashing = members.with_columns(conflict=reasoner.terms.sentences(triples[members["fact"]]))
    clashing = clashing.group_by("group").agg(pl.col("kind").first(), "conflict")
    return _explained(reasoner, clashing, pl.concat([*uses, declarations(reasoner, members)]))


def _cycles(reasoner: Reasoner) -> pl.DataFrame:
    uses = cycles(reasoner).rename({"start": "group"})
    starts = uses["group"].unique()
    loops = reasoner.facts.triples()[starts].with_columns(object="subject")
    found = pl.DataFrame({"group": starts, "conflict": reasoner.terms.sentences(loops)})
    found = found.select("group", kind=pl.lit("cycle"), conflict=pl.concat_list("conflict"))
    return _explained(reasoner, found, uses)


def _explained(reasoner: Reasoner, found: pl.DataFrame, uses: pl.DataFrame) -> pl.DataFrame:
    """Add the stated facts behind each group. Groups with the same ones are a single conflict."""
    grounds = reasoner.grounds(uses)
    because = reasoner.terms.sentences(reasoner.facts.triples()[grounds["fact"]])
    reasons = grounds.with_columns(because=because).group_by("group").agg(pl.col("because").sort())
    found = found.join(reasons, on="group").sort("kind", pl.col("conflict").list.first(), "group")
    found = found.unique(["kind", "because"], keep="first", maintain_order=True)
    return found.select("kind", "conflict", "because")


def _reason(graph: Sources, rules: Sources | None, *, checking: bool) -> Reasoner:
    read = read_graph(graph)
    own, prefixes = (None, {}) if rules is None else read_rules(rules)
    if own is not None and len(unsure := own.filter(pl.col("confidence") < 1)):
        rule, confidence = unsure.row(0)
        raise InputError(
            f"the rule '{rule}' has confidence {confidence:.3g}, so its conclusions are in doubt. "
            "Leave it out, or use `cobayes fit --derive` for conclusions with probabilities."
        )
    terms = Terms(background(read.statements, own), prefixes | read.prefixes, by_value=checking)
    return Reasoner(terms, read.statements, own, proofs=checking)
