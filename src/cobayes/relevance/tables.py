"""The scorer's tables, with every name reduced to a key that ignores how it was spelled."""

import unicodedata

import polars as pl

from cobayes.errors import InputError
from cobayes.read import Source, read_numbers, read_table, source_name

TOP = 7  # the highest score: all of seven workers call the type primary
PAIR = ["subject_key", "object_key"]


def fold(text: str) -> str:
    """The text in one Unicode form and one letter case."""
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())


def name_keys(names: pl.Series) -> pl.Series:
    """Names as they are matched: folded, with underscores and runs of blanks as one space."""
    names = names.cast(pl.String)
    rare = names.filter(names.str.contains(r"[^\x00-\x7f]")).unique()
    folded = names.replace(rare, pl.Series([fold(name) for name in rare], dtype=pl.String))
    lowered = folded.zip_with(names.is_in(rare.implode()), names.str.to_lowercase())
    return lowered.str.replace_all(r"[ \t_]+", " ").str.strip_chars(" ")


def read_pairs(source: Source, *, scored: bool = False) -> pl.DataFrame:
    """`subject` and `object` as spelled, their keys, and if `scored` a `score` from 0 to 7."""
    columns = ["subject", "object", "score"] if scored else ["subject", "object"]
    table = read_table(source, columns, headerless=True).select(columns)
    name = source_name(source)
    for column in columns:
        if table[column].has_nulls():
            row = table[column].is_null().arg_true()[0] + 1
            raise InputError(f"{name}: row {row} has no {column}. Fill it in or remove the row.")
    if scored:
        table = table.with_columns(read_numbers(table["score"], name, between=(0, TOP)))
    return table.with_columns(
        subject_key=name_keys(table["subject"]), object_key=name_keys(table["object"])
    )
