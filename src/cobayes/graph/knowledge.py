"""Add a trusted graph and rules to the inputs, and read other names in their light."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import polars as pl

from cobayes.data.statements import has_triples
from cobayes.data.text import as_text
from cobayes.errors import InputError
from cobayes.graph.terms.identity import preferred_names, versions_quoted
from cobayes.graph.terms.respelling import idle_rules, near_misses, respelled, terms_of
from cobayes.graph.terms.spelling import background, local_name, meanings, refuse_undeclared
from cobayes.inputs import TRIPLE, Inputs
from cobayes.io.read import Source, source_name
from cobayes.io.read.formats import source_list
from cobayes.io.read.rdf import read_graph, read_prefixes
from cobayes.io.read.rules import read_rules

_ROLES = ("votes", "claims", "items", "known", "sample")
_PLACEHOLDER = r"(?i)^(unknown|n/a|null|\?+|not[ _](known|available|specified|mentioned|given))$"


def with_knowledge(
    inputs: Inputs,
    *,
    graph: Source | Sequence[Source] | None = None,
    rules: Source | Sequence[Source] | None = None,
    declared_in: Sequence[Source | None] = (),
    earlier: Inputs | None = None,
) -> Inputs:
    """Fill `graph`, `rules` and `prefixes`, and give the tables one name for one thing.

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
            graph=versions_quoted(read.statements),
            names=inputs.names | {"graph": ", ".join(map(source_name, source_list(graph)))},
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
    old, new, trusted = _with_triples(earlier), _with_triples(inputs), earlier or inputs
    if not new:
        return inputs
    tables, terms = respelled(
        list(new.values()),
        list(old.values()),
        graph_of(trusted),
        trusted.rules,
        prefixes,
        claimed="claims" in old | new,
    )
    idle = () if earlier or inputs.rules is None else idle_rules(inputs.rules, terms)
    changed: dict[str, Any] = dict(zip(new, tables, strict=True))
    inputs = replace(inputs, notes=inputs.notes + idle + near_misses(terms), **changed)
    return _without_placeholders(inputs, terms) if "claims" in new else inputs


def spelled_as(items: pl.DataFrame, gold: pl.DataFrame, inputs: Inputs) -> pl.DataFrame:
    """`gold` with its aliases, prefixes and values as they are in the `items` of a fit."""
    aliases = graph_of(inputs).filter(pl.col("relation").str.contains("sameAs", literal=True))
    return respelled([gold], [items], aliases, None, prefixes_of(inputs), claimed=False)[0][0]


def in_full(
    statements: pl.DataFrame, inputs: Inputs, prefixes: Mapping[str, str] | None = None
) -> pl.DataFrame:
    """`statements` with each term as the IRI or literal that it stands for, for `write_rdf`."""
    prefixes = prefixes or prefixes_of(inputs)
    terms = readings(statements, inputs, prefixes)
    refuse_undeclared(terms.filter(pl.col("own") | pl.col("meaning").is_duplicated()), prefixes)
    full = pl.all().replace_strict(terms["spelling"], terms["meaning"], default=None)
    return statements.with_columns(terms_of(statements).select(full))


def readings(statements: pl.DataFrame, inputs: Inputs, prefixes: Mapping[str, str]) -> pl.DataFrame:
    """`spelling, meaning, bare` for the graph's terms, and for the `own` ones of `statements`."""
    terms = meanings([terms_of(statements), *_background(inputs)], prefixes)
    return terms.select("spelling", "meaning", "bare", own=pl.col("tables") % 2 == 1)


def names_of(name: str, terms: pl.Series, inputs: Inputs) -> pl.Series:
    """Those of `terms` that mean `name` or its alias; failing that, that end in it in any case."""
    graph = graph_of(inputs)
    tables = [pl.DataFrame(dict.fromkeys(TRIPLE, column)) for column in (pl.Series([name]), terms)]
    found = pl.DataFrame()
    with suppress(InputError):  # a bare name may be the end of several IRIs, which all count here
        found = meanings([*tables, *_background(inputs)], prefixes_of(inputs))
        meaning = pl.col("meaning").replace(preferred_names(graph, found))
        found = found.filter((pl.col("spelling") == name).any().over(meaning))
    if len(found) and len(exact := terms.filter(terms.is_in(found["spelling"].implode()))):
        return exact
    last = pl.select(local_name(pl.lit(terms)).fill_null(terms)).to_series()
    return terms.filter(
        last.str.to_lowercase().str.replace_all("_", " ") == name.lower().replace("_", " ")
    )


def prefixes_of(inputs: Inputs) -> dict[str, str]:
    return {} if inputs.prefixes is None else dict(inputs.prefixes.rows())


def graph_of(inputs: Inputs) -> pl.DataFrame:
    return read_graph([]).statements if inputs.graph is None else inputs.graph


def _background(inputs: Inputs) -> list[pl.DataFrame]:
    return background(graph_of(inputs), inputs.rules)


def _without_placeholders(inputs: Inputs, terms: pl.DataFrame) -> Inputs:
    """An extractor that answers "unknown" claims nothing, unless the graph has such a thing."""
    assert inputs.claims is not None
    empty = terms.filter(pl.col("spelling").str.contains(_PLACEHOLDER), ~pl.col("in_graph"))
    if empty.is_empty():
        return inputs
    kept = ~as_text(inputs.claims["object"]).is_in(empty["spelling"].implode()).fill_null(False)
    count = Counter({"claim of an unknown object": int((~kept).sum())})
    dropped = dict(Counter(inputs.dropped) + count)
    return replace(inputs, claims=inputs.claims.filter(kept), dropped=dropped)


def _with_triples(inputs: Inputs | None) -> dict[str, pl.DataFrame]:
    tables = {role: getattr(inputs, role, None) for role in _ROLES}
    return {role: t for role, t in tables.items() if t is not None and has_triples(t)}
