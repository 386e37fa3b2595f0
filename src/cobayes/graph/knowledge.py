"""Add a trusted graph and rules to the inputs, and give each term one spelling."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from cobayes.encode.text import as_text
from cobayes.graph.rules import background
from cobayes.graph.spelling import STANDARD, local_name, meanings
from cobayes.inputs import TRIPLE, Inputs
from cobayes.rdf import with_type_for_a
from cobayes.read import Source, source_name
from cobayes.read.rdf import read_graph, read_prefixes, several
from cobayes.read.rules import parse_rule, read_rules

_ROLES = ("votes", "claims", "items", "known")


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
            names=inputs.names | {"graph": ", ".join(map(source_name, several(graph)))},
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
    spelled = _terms(statements)
    terms = meanings([spelled, *_background(inputs)], prefixes_of(inputs))
    return statements.with_columns(
        spelled.select(pl.all().replace(terms["spelling"], terms["meaning"]))
    )


def prefixes_of(inputs: Inputs) -> dict[str, str]:
    return {} if inputs.prefixes is None else dict(inputs.prefixes.rows())


def graph_of(inputs: Inputs) -> pl.DataFrame:
    return read_graph([]).statements if inputs.graph is None else inputs.graph


def _background(inputs: Inputs) -> list[pl.DataFrame]:
    return background(graph_of(inputs), inputs.rules)


def _terms(table: pl.DataFrame) -> pl.DataFrame:
    """The table's terms as the encoder will spell them."""
    return pl.DataFrame([as_text(table[column]) for column in TRIPLE])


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
    terms = meanings(
        [*map(_terms, [*old.values(), *new.values()]), *_background(earlier or inputs)], prefixes
    )
    if earlier is None and inputs.rules is not None:
        inputs = replace(inputs, notes=inputs.notes + _idle_rules(inputs.rules, terms, count + 2))
    if len(graph_of(earlier or inputs)) or (earlier or inputs).rules is not None:
        inputs = replace(inputs, notes=inputs.notes + _near_misses(terms, count))
    terms = terms.filter(pl.col("tables") % (1 << count) > 0)
    terms = terms.filter(pl.col("meaning").is_duplicated())
    # A full spelling beats a bare one, which would lose the IRI; then the first table's wins.
    first = pl.col("tables").bitwise_trailing_zeros()
    terms = terms.sort(first >= len(old), "bare", first, "spelling")
    terms = terms.select("spelling", chosen=pl.col("spelling").first().over("meaning"))
    changes = dict(terms.filter(pl.col("spelling") != pl.col("chosen")).rows())
    if changes:
        new = {
            role: table.with_columns(_terms(table).select(pl.all().replace(changes)))
            for role, table in new.items()
        }
    return replace(inputs, **new)  # type: ignore[arg-type]


def _near_misses(terms: pl.DataFrame, count: int) -> tuple[str, ...]:
    """A note on terms of the first `count` tables that the graph has only in another case."""
    used = pl.col("tables").bitwise_or().over("meaning")
    name = local_name(pl.col("meaning")).fill_null(pl.col("meaning"))
    terms = terms.filter(~pl.col("meaning").str.contains('^("|_:)'))
    terms = terms.select("spelling", name=name, key=name.str.to_lowercase(), new=used < 1 << count)
    pairs = terms.filter("new").join(terms.filter(~pl.col("new")), on="key")
    pairs = pairs.filter((pl.col("name") != pl.col("name_right")).all().over("spelling"))
    if pairs.is_empty():
        return ()
    ours, theirs = pairs.select("spelling", "name_right").sort(pl.all()).row(0)
    others = pairs["spelling"].n_unique() - 1
    more = f", and likewise {others:,} more" if others else ""
    return (
        f"The term {ours!r} is not the {theirs!r} of the graph or rules, as letter case counts"
        f"{more}. If they are one, spell them the same.",
    )


def _idle_rules(rules: pl.DataFrame, terms: pl.DataFrame, table: int) -> tuple[str, ...]:
    """A note on conditions that nothing can meet, which are usually misspelt.

    The rules are table number `table` of `terms`.
    """
    alone = terms.filter(pl.col("tables").bitwise_or().over("meaning") == 1 << table)
    alone = alone.filter(~pl.col("meaning").is_in(list(STANDARD.values())))
    parsed = [parse_rule(text) for text in rules["rule"]]
    asked = {term for rule in parsed for atom in rule.body for term in atom}
    unmet = sorted(asked & set(alone["spelling"]) - {term for rule in parsed for term in rule.head})
    names = ", ".join(map(repr, unmet[:5])) + (f" and {len(unmet) - 5} more" * (len(unmet) > 5))
    return (f"some rules never apply, as no statement mentions {names}",) if unmet else ()
