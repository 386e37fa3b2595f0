"""What follows from a trusted graph, and where it contradicts itself."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from cobayes.errors import InputError
from cobayes.graph.reasoning.faults import Faults
from cobayes.graph.reasoning.reasoner import Reasoner
from cobayes.graph.reasoning.unchecked import ignored
from cobayes.graph.terms.coding import Terms
from cobayes.graph.terms.identity import versions_quoted
from cobayes.graph.terms.respelling import idle_rules, respelled
from cobayes.graph.terms.spelling import background, refuse_undeclared
from cobayes.inputs import TRIPLE
from cobayes.io.read import Source
from cobayes.io.read.formats import source_list
from cobayes.io.read.rdf import Graph, read_graph
from cobayes.io.read.rules import read_rules
from cobayes.io.store.outputs import check_outputs
from cobayes.rdf import rdf_suffix

Sources = Source | Sequence[Source]


def closure(
    graph: Sources, *, rules: Sources | None = None, output: str | os.PathLike[str] | None = None
) -> pl.DataFrame:
    """The statements of `graph` and all that follow: `subject, relation, object, derived`.

    Derived statements of the form ⟨X, R, X⟩ are left out. `output` names an RDF file or a table
    to write them to.
    """
    if output is not None:
        check_outputs([Path(output)], [*source_list(graph), *source_list(rules)])
    reasoner = _reason(_read(graph), rules, checking=False)
    triples = reasoner.facts.triples()
    triples = triples.with_columns(derived=pl.int_range(pl.len()) >= reasoner.n_given)
    triples = triples.filter(~pl.col("derived") | (pl.col("subject") != pl.col("object")))
    terms = reasoner.terms
    statements = terms.spelled(triples)
    if output is not None and rdf_suffix(output):
        from cobayes.io.write.rdf import write_rdf

        refuse_undeclared(terms.readings, terms.prefixes)
        in_full = pl.DataFrame([terms.meaning.gather(triples[c]).alias(c) for c in TRIPLE])
        write_rdf(in_full, output, prefixes=terms.prefixes)
    elif output is not None:
        from cobayes.io.write.tables import write_table

        write_table(statements, output)
    return statements


@dataclass(frozen=True)
class Examination:
    conflicts: pl.DataFrame  # as `check` gives them
    statements: int
    ignored: dict[str, int]  # a kind of axiom -> how many could not be checked


def check(graph: Sources, *, rules: Sources | None = None) -> pl.DataFrame:
    """The conflicts of `graph`, one a row: `kind`, `conflict` and `because`.

    `conflict` lists the statements that cannot stand, and `because` those of the graph that lead
    to them. The frame is empty when none is found. If some axioms could not be checked, it warns;
    `cobayes.graph.examine` returns them instead.
    """
    found = examine(graph, rules=rules)
    if found.ignored:
        warnings.warn(
            f"These axioms could not be checked: {', '.join(found.ignored)}.", stacklevel=2
        )
    return found.conflicts


def examine(graph: Sources, *, rules: Sources | None = None) -> Examination:
    """`check`, with the number of statements and of the axioms that it had to ignore."""
    read = _read(graph)
    reasoner = _reason(read, rules, checking=True)
    skipped = {"statements about statements": read.skipped} if read.skipped else {}
    conflicts = Faults.all(reasoner, read.statements).worded(reasoner)
    return Examination(conflicts, reasoner.n_given, ignored(reasoner) | skipped)


def _read(graph: Sources) -> Graph:
    read = read_graph(graph)
    return replace(read, statements=versions_quoted(read.statements))


def _reason(read: Graph, rules: Sources | None, *, checking: bool) -> Reasoner:
    own, prefixes = (None, {}) if rules is None else read_rules(rules)
    if own is not None and len(unsure := own.filter(pl.col("confidence") < 1)):
        rule, confidence = unsure.row(0)
        raise InputError(
            f"the rule '{rule}' has confidence {confidence:.3g}, so its conclusions are in doubt. "
            "Leave it out, or use `cobayes fit --derive` for conclusions with probabilities."
        )
    tables, prefixes = background(read.statements, own), prefixes | read.prefixes
    if own is not None:
        _, named = respelled([], [], read.statements, own, prefixes, claimed=False)
        for note in idle_rules(own, named):
            warnings.warn(note, stacklevel=3)
    terms = Terms(tables, prefixes, equal="value" if checking else "spelling")
    return Reasoner(terms, read.statements, own, checking=checking)
