"""Give each thing one spelling in the user's tables, and note the names that seem misspelt."""

from collections.abc import Mapping, Sequence

import polars as pl

from cobayes.data.text import as_text
from cobayes.graph.terms.identity import one_spelling, preferred_names, unmistakable
from cobayes.graph.terms.spelling import STANDARD, background, local_name, meanings
from cobayes.inputs import TRIPLE
from cobayes.io.read.rules import parse_rule
from cobayes.rdf import with_type_for_a

_MEANING, _SPELLING = pl.col("meaning"), pl.col("spelling")
_FIRST_TABLE = pl.col("tables").bitwise_trailing_zeros()
_ALL_TABLES = pl.col("tables").bitwise_or().over("meaning")  # that have it, in any spelling


def terms_of(table: pl.DataFrame) -> pl.DataFrame:
    """The table's terms as the encoder will spell them."""
    return pl.DataFrame([as_text(table[column]) for column in TRIPLE])


def respelled(
    new: Sequence[pl.DataFrame],
    old: Sequence[pl.DataFrame],
    graph: pl.DataFrame,
    rules: pl.DataFrame | None,
    prefixes: Mapping[str, str],
    *,
    claimed: bool,
) -> tuple[list[pl.DataFrame], pl.DataFrame]:
    """The `new` tables, in which the spellings of the `old` ones win; and the terms of all.

    The terms are `meanings` that also say whether each is `listed` in these tables, `in_graph` or
    rules, and `only_in_rules`. `claimed` is as for `one_spelling`.
    """
    new = [with_type_for_a(table) for table in new]
    given = [terms_of(table) for table in new]
    spelled = [terms_of(with_type_for_a(table)) for table in old]
    for table, triples in zip(new, given, strict=True):
        rows = triples.hstack(table.select(pl.col("^source$")).get_columns())
        spelled.append(unmistakable(rows, [*spelled, graph]).select(TRIPLE))
    tables = [*spelled, *background(graph, rules)]
    terms = meanings(tables, prefixes).with_columns(
        listed=len(spelled) > _FIRST_TABLE,
        in_graph=1 << len(spelled) <= _ALL_TABLES,
        only_in_rules=1 << len(tables) - 1 == _ALL_TABLES,
    )
    if changes := _changes(terms, preferred_names(graph, terms), len(old)):
        spelled = [table.select(pl.all().replace(changes)) for table in spelled]
    objects = one_spelling(spelled, terms.filter("listed"), claimed=claimed)
    done = [triples.with_columns(object) for triples, object in zip(spelled, objects, strict=True)]
    return [
        table if after.equals(before) else table.with_columns(after)
        for table, before, after in zip(new, given, done[len(old) :], strict=True)
    ], terms


def _changes(terms: pl.DataFrame, names: dict[str, str], n_old: int) -> dict[str, str]:
    """The new spelling of `listed` terms. `names` has the meaning to keep for each alias."""
    listed = pl.col("listed")
    terms = terms.with_columns(_MEANING.replace(names), alias=_MEANING.is_in(list(names)))
    terms = terms.filter(listed.any().over("meaning"), _MEANING.is_duplicated())
    # A full spelling beats a bare one, which would lose the IRI; then the first table's wins.
    terms = terms.sort("alias", ~listed, n_old <= _FIRST_TABLE, "bare", _FIRST_TABLE, "spelling")
    terms = terms.with_columns(chosen=_SPELLING.first().over("meaning"))
    changed = terms.filter(listed, pl.col("chosen") != _SPELLING)
    return dict(changed.select("spelling", "chosen").rows())


def near_misses(terms: pl.DataFrame) -> tuple[str, ...]:
    """A note on the tables' terms that the graph or the rules have only in another letter case."""
    name = local_name(_MEANING).fill_null(_MEANING)
    terms = terms.filter(~_MEANING.str.contains('^("|_:)') & pl.col("in_graph").any())
    terms = terms.select("spelling", "in_graph", name=name, key=name.str.to_lowercase())
    pairs = terms.filter(in_graph=False).join(terms.filter("in_graph"), on="key")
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


def idle_rules(rules: pl.DataFrame, terms: pl.DataFrame) -> tuple[str, ...]:
    """A note on conditions that nothing can meet, which are usually misspelt."""
    alone = terms.filter("only_in_rules", ~_MEANING.is_in(list(STANDARD.values())))
    parsed = [parse_rule(text) for text in rules["rule"]]
    asked = {term for rule in parsed for atom in rule.body for term in atom}
    unmet = sorted(asked & set(alone["spelling"]) - {term for rule in parsed for term in rule.head})
    names = ", ".join(map(repr, unmet[:5])) + (f" and {len(unmet) - 5} more" * (len(unmet) > 5))
    return (f"some rules never apply, as no statement mentions {names}",) if unmet else ()
