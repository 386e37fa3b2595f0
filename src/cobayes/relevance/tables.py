"""The scorer's tables, with every name reduced to a key that ignores how it was spelled."""

import os
import unicodedata
from pathlib import Path

import polars as pl

from cobayes.data.labels.classes import Classes
from cobayes.errors import InputError
from cobayes.inputs import Inputs
from cobayes.io import journal, store
from cobayes.io.read import Source, names, read_numbers, read_table, source_name
from cobayes.io.write import atomic
from cobayes.io.write.spreadsheet import unguarded

TOP = 7  # the highest score: all of seven workers call the type primary
PAIR = ["subject_key", "object_key"]


def fold(text: str) -> str:
    """The text in one Unicode form and one letter case."""
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())


def name_keys(spelled: pl.Series) -> pl.Series:
    """Names as they are matched: folded, with underscores and runs of blanks as one space."""
    spelled = spelled.cast(pl.String)
    wide = spelled.str.contains(r"[^\x00-\x7f]").arg_true()
    folded = pl.Series([fold(name) for name in spelled[wide]], dtype=pl.String)
    keys = spelled.str.to_lowercase().scatter(wide, folded)
    return keys.str.replace_all(r"[ \t_]+", " ").str.strip_chars(" ")


def read_pairs(source: Source, *, scored: bool = False) -> pl.DataFrame:
    """`subject`, `object` and their keys; `relation` if there is one; `score` if `scored`."""
    columns = ["subject", "object", "score"] if scored else ["subject", "object"]
    return _pairs(read_table(source, columns, headerless=True), columns, source_name(source))


def read_training(source: Source, true: str | None) -> pl.DataFrame:
    """Scored pairs, or the result of `fit` on "is it primary?" votes, where 7 means certain."""
    name = source_name(source)
    if isinstance(source, str | os.PathLike) and Path(source).is_dir():
        if journal.is_behind(source):
            from cobayes.result.loading import load

            items = load(source).items
        else:
            items = store.load_table(source, "items")
    elif isinstance(getattr(source, "inputs", None), Inputs):
        items, name = source.items, "the result"
    else:
        items = read_table(source, ["subject", "object"], optional=["score"], headerless=True)
        if "score" in items and not _class_columns(items):
            return _pairs(items, ["subject", "object", "score"], name)
        if not _class_columns(items):
            raise InputError(f"{name}: no scores. Give rows of subject, object and score (0 to 7).")
        items = items.with_columns(
            unguarded(items[c].cast(pl.String)) for c in ("subject", "object")
        )

    if "subject" not in items or "object" not in items:
        raise InputError(
            f"{name}: the items are no triples. Fit votes on subject, relation, object."
        )
    classes = Classes(tuple(column.removeprefix("p_") for column in _class_columns(items)))
    primary = classes.true_class() if true is None else classes.find(true)
    if primary is None:
        raise InputError(f"{name}: which of {classes} means primary? Name it with --true.")
    chance = read_numbers(items[f"p_{classes.names[primary]}"], name, between=(0, 1))
    items = items.with_columns(score=TOP * chance)
    if "derived" in items:  # that a type follows from the rules does not make it primary
        items = items.filter(pl.col("derived").cast(pl.String).str.to_lowercase() != "true")
    if "votes" in items:  # without votes, an item's probability is a prior or a scorer's own guess
        certain = pl.col("score").is_in([0.0, float(TOP)])
        items = items.filter(certain | (read_numbers(items["votes"], name) > 0))
    return _pairs(items, ["subject", "object", "score"], name)


def read_descriptions(source: Source) -> pl.DataFrame:
    """`subject_key` and `text`."""
    table = read_table(source, ["subject", "text"], headerless=True).drop_nulls(["subject", "text"])
    return table.select(
        subject_key=name_keys(table["subject"]), text=pl.col("text").cast(pl.String)
    )


def read_aliases(source: Source) -> pl.DataFrame:
    """`object_key` and `alias`; a row may list several aliases."""
    table = read_table(source, ["object", "alias"], headerless=True)
    further = [c for i, c in enumerate(table.columns, 1) if c == names.unnamed(i)]
    table = table.unpivot(["alias", *further], index="object").drop_nulls()
    return table.select(object_key=name_keys(table["object"]), alias=name_keys(table["value"]))


def write_run(scores: pl.DataFrame, path: str | os.PathLike[str]) -> None:
    """The Cup's run format: subject, object and score between tabs, with no header or quotes."""
    cells = pl.concat([scores["subject"].cast(pl.String), scores["object"].cast(pl.String)])
    if len(broken := cells.filter(cells.str.contains(r"[\t\r\n]"))):
        raise InputError(
            f"{path}: a run file cannot hold the tab or line break in {broken[0]!r}. Remove it."
        )
    with atomic(path) as draft:
        scores.select("subject", "object", "score").write_csv(
            draft, separator="\t", include_header=False, quote_style="never"
        )


def _class_columns(table: pl.DataFrame) -> list[str]:
    return [column for column in table.columns if column.startswith("p_")]


def _pairs(table: pl.DataFrame, columns: list[str], name: str) -> pl.DataFrame:
    if names.unnamed(3) in table and table[names.unnamed(3)].str.contains(r"\p{L}").any():
        raise InputError(
            f"{name}: the third column is no score. If the rows are triples, add the header "
            "subject, relation, object."
        )
    relation = [c for c in table.columns if names.rank(c, "relation") is not None][:1]
    table = table.select(*columns, *(pl.col(c).cast(pl.String).alias("relation") for c in relation))
    if "score" in table:
        table = table.with_columns(read_numbers(table["score"], name, between=(0, TOP)))
    for column in table:
        if column.has_nulls():
            row = column.is_null().arg_true()[0] + 1
            raise InputError(f"{name}: row {row} has no {column.name}. Fill it in or remove it.")
    return table.with_columns(
        subject_key=name_keys(table["subject"]), object_key=name_keys(table["object"])
    )
