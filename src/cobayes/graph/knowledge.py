"""Add a trusted graph and rules to the inputs, and give each term one spelling."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import polars as pl

from cobayes.data.text import as_text
from cobayes.errors import InputError
from cobayes.graph.identity import one_spelling, preferred_names, unmistakable, versions_quoted
from cobayes.graph.rules import background
from cobayes.graph.spelling import STANDARD, local_name, meanings, refuse_undeclared
from cobayes.inputs import TRIPLE, Inputs
from cobayes.io.read import Source, source_name
from cobayes.io.read.rdf import read_graph, read_prefixes, several
from cobayes.io.read.rules import parse_rule, read_rules
from cobayes.rdf import with_type_for_a

_ROLES = ("votes", "claims", "items", "known", "sample")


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


def in_full(
    statements: pl.DataFrame, inputs: Inputs, prefixes: Mapping[str, str] | None = None
) -> pl.DataFrame:
    """`statements` with each term as the IRI or literal that it stands for, for `write_rdf`."""
    prefixes = prefixes or prefixes_of(inputs)
    terms = readings(statements, inputs, prefixes)
    refuse_undeclared(terms.filter(pl.col("own") | pl.col("meaning").is_duplicated()), prefixes)
    full = pl.all().replace_strict(terms["spelling"], terms["meaning"], default=None)
    return statements.with_columns(_terms(statements).select(full))


def readings(statements: pl.DataFrame, inputs: Inputs, prefixes: Mapping[str, str]) -> pl.DataFrame:
    """`spelling, meaning, bare` for the graph's terms, and for the `own` ones of `statements`."""
    terms = meanings([_terms(statements), *_background(inputs)], prefixes)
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
    spelled = [_terms(table) for table in (*old.values(), *new.values())]
    given = [table["object"] for table in spelled[len(old) :]]
    for place, table in enumerate(new.values(), len(old)):
        rows = spelled[place].hstack(table.select(pl.col("^source$")).get_columns())
        beside = [*spelled[:place], graph_of(earlier or inputs)]
        spelled[place] = unmistakable(rows, beside).select(TRIPLE)
    terms = meanings([*spelled, *_background(earlier or inputs)], prefixes)
    if earlier is None and inputs.rules is not None:
        inputs = replace(inputs, notes=inputs.notes + _idle_rules(inputs.rules, terms, count + 2))
    if len(graph_of(earlier or inputs)) or (earlier or inputs).rules is not None:
        inputs = replace(inputs, notes=inputs.notes + _near_misses(terms, count))
    changes = _changes(terms, preferred_names(graph_of(earlier or inputs), terms), len(old), count)
    spelled = [table.select(pl.all().replace(changes)) if changes else table for table in spelled]
    terms = terms.with_columns(in_graph=pl.col("tables").bitwise_or().over("meaning") >= 1 << count)
    terms = terms.filter(pl.col("tables") % (1 << count) > 0)
    objects = one_spelling(spelled, terms, claimed="claims" in old | new)
    for (role, table), triples, object, was in zip(
        new.items(), spelled[len(old) :], objects[len(old) :], given, strict=True
    ):
        if changes or not object.equals(was):
            new[role] = table.with_columns(triples.with_columns(object))
    return replace(inputs, **new)  # type: ignore[arg-type]


def _changes(terms: pl.DataFrame, names: dict[str, str], n_old: int, count: int) -> dict[str, str]:
    """The new spelling of terms of the first `count` tables, of which `n_old` keep theirs."""
    meaning, first = pl.col("meaning"), pl.col("tables").bitwise_trailing_zeros()
    terms = terms.with_columns(meaning.replace(names), alias=meaning.is_in(list(names)))
    terms = terms.filter((first < count).any().over("meaning"), meaning.is_duplicated())
    # A full spelling beats a bare one, which would lose the IRI; then the first table's wins.
    terms = terms.sort("alias", first >= count, first >= n_old, "bare", first, "spelling")
    terms = terms.with_columns(chosen=pl.col("spelling").first().over("meaning"))
    changed = terms.filter(first < count, pl.col("spelling") != pl.col("chosen"))
    return dict(changed.select("spelling", "chosen").rows())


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
