"""Add a trusted graph and rules to the inputs, and give each term one spelling."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from cobayes.encode.text import as_text
from cobayes.graph.rules import rule_terms
from cobayes.graph.spelling import meanings
from cobayes.inputs import TRIPLE, Inputs
from cobayes.rdf import with_type_for_a
from cobayes.read import Source, source_name
from cobayes.read.rdf import read_graph, read_prefixes
from cobayes.read.rules import read_rules

_ROLES = ("votes", "claims", "items", "known")
NO_STATEMENTS = pl.DataFrame(schema=dict.fromkeys(TRIPLE, pl.String))


def with_knowledge(
    inputs: Inputs,
    *,
    graph: Source | Sequence[Source] | None = None,
    rules: Source | Sequence[Source] | None = None,
    declared_in: Sequence[Source | None] = (),
    earlier: Inputs | None = None,
) -> Inputs:
    """Fill `graph`, `rules` and `prefixes`, and respell terms that the tables spell differently.

    `declared_in` are the sources given to `read_statements`, whose prefixes the tables may use.
    For an update, `inputs` is what is new, and its terms are spelled as in `earlier`.
    """
    prefixes = prefixes_of(earlier or inputs)
    if graph is not None:
        read = read_graph(graph)
        prefixes = read.prefixes | prefixes
        skipped = Counter({"statement about a statement": read.skipped})
        inputs = replace(
            inputs,
            graph=read.statements,
            names=inputs.names | {"graph": names_of(graph)},
            dropped=dict(Counter(inputs.dropped) + skipped),
        )
    if rules is not None:
        table, declared = read_rules(rules)
        inputs, prefixes = replace(inputs, rules=table), declared | prefixes
    for source in declared_in:
        prefixes = read_prefixes(source) | prefixes
    if prefixes and earlier is None:
        frame = pl.DataFrame(sorted(prefixes.items()), ["prefix", "iri"], orient="row")
        inputs = replace(inputs, prefixes=frame)
    return _respelled(inputs, earlier, prefixes)


def in_full(statements: pl.DataFrame, inputs: Inputs) -> pl.DataFrame:
    """`statements` with each term as the IRI or literal that it stands for, for `write_rdf`."""
    terms = meanings([statements, *background(inputs)], prefixes_of(inputs))
    return statements.with_columns(
        as_text(statements[column]).replace(terms["spelling"], terms["meaning"])
        for column in TRIPLE
    )


def prefixes_of(inputs: Inputs) -> dict[str, str]:
    return {} if inputs.prefixes is None else dict(inputs.prefixes.rows())


def background(inputs: Inputs) -> list[pl.DataFrame]:
    """The statements of the graph and of the rules, which give bare names their meaning."""
    return [NO_STATEMENTS if inputs.graph is None else inputs.graph, rule_terms(inputs.rules)]


def names_of(sources: Source | Sequence[Source]) -> str:
    return ", ".join(map(source_name, sources if isinstance(sources, list | tuple) else [sources]))


def _with_triples(inputs: Inputs | None) -> dict[str, pl.DataFrame]:
    tables = {role: getattr(inputs, role, None) for role in _ROLES}
    return {
        role: with_type_for_a(table)
        for role, table in tables.items()
        if table is not None and set(TRIPLE) <= set(table.columns)
    }


def _respelled(inputs: Inputs, earlier: Inputs | None, prefixes: dict[str, str]) -> Inputs:
    old, new = _with_triples(earlier), _with_triples(inputs)
    if not new:
        return inputs
    count = len(old) + len(new)
    terms = meanings([*old.values(), *new.values(), *background(earlier or inputs)], prefixes)
    terms = terms.filter(pl.col("tables") % (1 << count) > 0)
    terms = terms.filter(pl.col("meaning").is_duplicated())
    # A full spelling beats a bare one, which would lose the IRI; then the first table's wins.
    first = pl.col("tables").bitwise_trailing_zeros()
    terms = terms.sort(first >= len(old), "bare", first, "spelling")
    terms = terms.select("spelling", chosen=pl.col("spelling").first().over("meaning"))
    changes = dict(terms.filter(pl.col("spelling") != pl.col("chosen")).rows())
    if changes:
        new = {
            role: table.with_columns(as_text(table[column]).replace(changes) for column in TRIPLE)
            for role, table in new.items()
        }
    return replace(inputs, **new)  # type: ignore[arg-type]
