"""Which terms are one thing: names joined by `owl:sameAs`, and equal values."""

from collections.abc import Sequence

import polars as pl

from cobayes.graph.terms.literals import values
from cobayes.graph.terms.notations import dates_in_order
from cobayes.graph.terms.spelling import STANDARD
from cobayes.inputs import TRIPLE
from cobayes.model.maths.linking import lowest_linked

_NUMBERING = r"(?i)(version|release|\bP348)[^/#]*$|(^|[/#:])(has_?)?(section|chapter|clause|verse)$"


def preferred_names(graph: pl.DataFrame, terms: pl.DataFrame) -> dict[str, str]:
    """The meaning to keep for each that the trusted `graph` equates with another.

    It is a subject of `owl:sameAs` and never its object; failing that, a table's subject before
    an RDF file's. `terms` are the `meanings` of the graph, and maybe of more.
    """
    same = terms.filter(meaning=STANDARD["sameAs"])["spelling"]
    links = graph.filter(pl.col("relation").is_in(same.implode())) if len(same) else graph.clear()
    if links.is_empty():
        return {}
    ends = pl.col("subject", "object")
    links = links.select(ends.replace_strict(terms["spelling"], terms["meaning"]), "from_table")
    links = links.filter(pl.col("subject") != pl.col("object"))
    subjects = links.group_by(name="subject").agg(in_table=pl.col("from_table").any())
    every = pl.concat([links["subject"], links["object"]]).unique().to_frame("name")
    name = pl.col("name")
    is_last = pl.col("in_table").is_null() | name.str.starts_with("_:")
    names = every.join(subjects, on="name", how="left").sort(
        is_last, ~pl.col("in_table") & ~is_last, name.is_in(links["object"].implode()), name
    )["name"]
    places = links.select(ends.replace_strict(names, range(len(names)))).to_numpy()
    kept = names.gather(lowest_linked(places[:, 0], places[:, 1], len(names)))
    return {alias: name for alias, name in zip(names, kept, strict=True) if alias != name}


def value_of(terms: pl.DataFrame, *, loose: bool) -> pl.Series:
    """The `values` of these `meanings`. A bare number that is ever a subject is only a name."""
    return values(terms["meaning"], loose=loose).set(terms["bare"] & terms["subject"], None)


def versions_quoted(table: pl.DataFrame) -> pl.DataFrame:
    """Version 3.10 is not version 3.1, so such an object of a relation for versions is text."""
    if not table.schema.get("relation") == table.schema.get("object") == pl.String:
        return table
    object = pl.col("object")
    is_version = pl.col("from_table") if "from_table" in table else pl.lit(True)  # RDF has types
    is_version &= pl.col("relation").str.contains(_NUMBERING)
    is_version &= object.str.contains(r"^[0-9]+\.[0-9]*[1-9]0+$")
    return table.with_columns(object=pl.when(is_version).then('"' + object + '"').otherwise(object))


def unmistakable(table: pl.DataFrame, beside: Sequence[pl.DataFrame] = ()) -> pl.DataFrame:
    """With its `versions_quoted` and its `dates_in_order`, if it holds statements as text."""
    table = versions_quoted(table)
    is_text = all(table.schema.get(term) == pl.String for term in TRIPLE)
    return table.with_columns(dates_in_order(table, beside)) if is_text else table


def folded(name: pl.Expr) -> pl.Expr:
    """A name of three letters or more without its letter case, and with one space for `_`."""
    return pl.when(name.str.contains(r"\p{L}{3}")).then(
        name.str.to_lowercase().str.replace_all(r"[_\s]+", " ")
    )


def one_spelling(
    tables: list[pl.DataFrame], terms: pl.DataFrame, *, claimed: bool
) -> list[pl.Series]:
    """Each table's objects, with the equal values of a subject and relation spelled one way.

    If statements are `claimed`, so are bare names that are equal once `folded`, unless the graph
    tells them apart. `terms` are the tables' `meanings`, and say which are `in_graph`.

    The first table's spelling wins, then the graph's name, then a value's over a plain text's, then
    an ISO date, then the commonest name, then the shortest.
    """
    value, spelling = pl.col("value"), pl.col("object")
    equal = terms.select("bare", "in_graph", object="spelling", value=value_of(terms, loose=True))
    equal = equal.with_columns(is_name=value.is_null() & pl.col("bare") & claimed)
    equal = equal.with_columns(value.fill_null(pl.when("is_name").then(folded(spelling))))
    equal = equal.drop_nulls("value").filter(value.is_duplicated())
    equal = equal.with_columns(pl.col("in_graph") & pl.col("is_name"))
    equal = equal.filter(pl.sum("in_graph").over(value) < 2)
    if equal.is_empty():
        return [table["object"] for table in tables]
    key = ["subject", "relation", "value"]
    rows = [table.join(equal, on="object", how="left", maintain_order="left") for table in tables]
    used = pl.concat(table.with_columns(table=i).drop_nulls() for i, table in enumerate(rows))
    used = used.with_columns(uses=pl.len().over("object").cast(pl.Int64) * pl.col("is_name"))
    used = used.unique().sort(
        "table",
        ~pl.col("in_graph"),
        spelling.str.ends_with('"'),
        ~spelling.str.contains(r'^"?\d{4}-\d\d-\d\d'),
        -pl.col("uses"),
        spelling.str.len_bytes(),
        spelling,
    )
    chosen = used.unique(key, keep="first").select(*key, chosen=spelling)
    joined = (table.join(chosen, on=key, how="left", maintain_order="left") for table in rows)
    return [table["chosen"].fill_null(table["object"]).alias("object") for table in joined]
