"""Which item a row means, when tables name items by id, by triple or by both."""

from dataclasses import dataclass

import polars as pl

from cobayes.data.ids.distinct import distinct
from cobayes.data.text import as_text
from cobayes.errors import InputError
from cobayes.inputs import TRIPLE

NAMING = ("item", *TRIPLE)
_WHOLE = pl.all_horizontal(pl.col(TRIPLE).is_not_null())


@dataclass(frozen=True)
class Naming:
    """The item of every row of some tables."""

    items: dict[str, pl.Series]  # table -> ids, null where a row names no item
    statements: pl.DataFrame | None  # item, subject, relation, object as text; a row an item
    ways: frozenset[str]  # "bare" if a row has only a triple, "given" if one has a triple and an id


def has_triples(table: pl.DataFrame) -> bool:
    return set(TRIPLE) <= set(table.columns)


def name_items(tables: dict[str, pl.DataFrame]) -> Naming:
    """A row's own `item`; else the first item that has its triple; else its terms joined."""
    items = {name: table["item"] for name, table in tables.items() if not has_triples(table)}
    numbered, mentions = {}, {}
    for name in tables.keys() - items.keys():
        table = tables[name].select(column for column in NAMING if column in tables[name])
        numbered[name], rows = distinct(table)
        mention = pl.DataFrame([as_text(column) for column in table[rows]])
        if "item" not in mention:
            mention = mention.with_columns(item=pl.lit(None, pl.String))
        mentions[name] = mention.select(NAMING)
    if not mentions:
        return Naming(items, None, frozenset())

    pool = pl.concat(mentions.values()).filter(_WHOLE)
    given, bare = pool.drop_nulls("item"), pool.filter(pl.col("item").is_null())
    lenders = given.group_by(TRIPLE).agg(lent=pl.col("item").min()) if len(bare) else None
    joined = pl.concat_str(TRIPLE, separator=" ")
    for name, mention in mentions.items():
        if lenders is not None and len(lenders):
            mention = mention.join(lenders, on=TRIPLE, how="left", maintain_order="left")
            mention = mention.with_columns(pl.coalesce("item", "lent"))
        items[name] = mention.select(pl.coalesce("item", joined)).to_series().gather(numbered[name])

    unnamed = bare.join(given, on=TRIPLE, how="anti") if len(given) else bare
    unnamed = unnamed[distinct(unnamed)[1]].with_columns(item=joined)
    if len(distinct(unnamed["item"])[1]) < len(unnamed):
        clash = unnamed.filter(pl.col("item").is_duplicated())["item"].min()
        raise InputError(
            f"two different triples both read {clash!r}; add an item column to tell them apart"
        )
    statements = pl.concat([given[distinct(given)[1]], unnamed])
    if len(distinct(statements["item"])[1]) < len(statements):
        statements = statements.sort(NAMING).unique("item", keep="first")
    ways = frozenset(way for way, rows in (("bare", bare), ("given", given)) if len(rows))
    return Naming(items, statements, ways)
