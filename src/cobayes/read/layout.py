"""Where the votes are in a table, whatever its form, and how to take them out."""

import ast
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import polars as pl

from cobayes.inputs import TRIPLE
from cobayes.read.sheet import Sheet
from cobayes.read.table import read_ids, whole
from cobayes.read.times import read_times

JOINT = "#"  # between an item's id and its question or option
FILE = "file"  # a column of votes from several files, by which an update knows one again
_PREFIX = re.compile(r"(?i)(output:|(answers?|responses|labels|votes|annotations|ratings)\.)(?=.)")


@dataclass(frozen=True)
class Options:
    """What the user said about the votes. Columns are named as `names.select` reads them."""

    item: str | None = None
    assessor: str | None = None
    label: str | None = None
    split: str | None = None  # between the options of a multi-select answer


@dataclass
class Layout:
    """Each cell of the `answers` columns is a vote.

    With no `item`, each of those columns is an item; with no `assessor`, each is an assessor;
    with both, each is a question about the row's item.
    """

    sheet: Sheet
    form: str  # "long", "wide", "rater", or the tool that wrote it
    answers: list[str]
    item: list[str] = field(default_factory=list)  # several columns are joined
    assessor: str | None = None
    triple: dict[str, str] = field(default_factory=dict)  # subject, relation, object -> column
    time: str | None = None
    month_first: bool = False
    split: str | None = None
    golden: dict[str, pl.Expr] = field(default_factory=dict)  # answer column -> its true answer
    unusable: dict[str, pl.Expr] = field(default_factory=dict)  # reason -> rows to drop


def take_votes(layout: Layout) -> tuple[pl.DataFrame, pl.DataFrame | None]:
    """The votes and the golden answers. A multi-select label is a list."""
    sheet = layout.sheet
    golden = [
        _named(layout, answer, _ids(layout), sheet.frame.select(truth).to_series())
        for answer, truth in layout.golden.items()
        if answer in layout.answers
    ]
    known = stack(golden).drop("assessor").drop_nulls() if golden else None
    for reason, rows in layout.unusable.items():
        sheet.drop(reason, rows)

    ids = _ids(layout)
    if layout.time:
        times = read_times(sheet.frame[layout.time], month_first=layout.month_first)
        if times is not None:
            ids = ids.with_columns(time=times)
        else:
            sheet.note(f"column {layout.time!r} does not say clearly when each vote was given")
    parts = [_named(layout, answer, ids, sheet.frame[answer]) for answer in layout.answers]
    if layout.form in ("long", "rater") and len(parts) == 1:
        return parts[0], None  # encoding counts the empty cells, on distinct values
    votes = stack([part.drop_nulls("label") for part in parts])
    if layout.assessor and (layout.item or layout.triple):  # elsewhere a gap is no skip
        sheet.dropped["skipped"] += sum(map(len, parts)) - len(votes)
    return votes, known


def _ids(layout: Layout) -> pl.DataFrame:
    sheet = layout.sheet
    ids = {role: sheet.frame[name] for role, name in layout.triple.items()}
    if layout.item:
        ids["item"] = joined([read_ids(sheet, sheet.frame[name]) for name in layout.item])
    if layout.assessor:
        ids["assessor"] = read_ids(sheet, sheet.frame[layout.assessor])
    return pl.DataFrame(ids)


def _named(layout: Layout, answer: str, ids: pl.DataFrame, cells: pl.Series) -> pl.DataFrame:
    """One column's cells, each with its item and assessor."""
    votes = ids.hstack([read_choices(cells, layout.split).alias("label")])
    name = pl.lit(_short_name(answer, layout.answers))
    if not layout.assessor:
        return votes.with_columns(assessor=name)
    if not layout.item and not layout.triple:
        return votes.with_columns(item=name)
    return votes if len(layout.answers) == 1 else refined(votes, name)


def _short_name(answer: str, answers: Sequence[str]) -> str:
    """Without the prefix of `Answer.colour` or `labels.alice`, which all the columns have."""
    prefix = _PREFIX.match(answer)
    if prefix and answers[0].startswith(prefix[0]) and answers[-1].startswith(prefix[0]):
        return answer[prefix.end() :]
    return answer


def refined(table: pl.DataFrame, part: pl.Expr) -> pl.DataFrame:
    """`table` with each item replaced by one part of it, which is no longer the item's triple."""
    triple = [name for name in TRIPLE if name in table.columns]
    item = joined([table[name] for name in (["item"] if "item" in table.columns else triple)])
    item = item.cast(pl.String).str.strip_chars()
    return table.drop(triple).with_columns(item=pl.concat_str(item, part, separator=JOINT))


def joined(parts: Sequence[pl.Series]) -> pl.Series:
    if len(parts) == 1:
        return parts[0]
    texts = [pl.lit(part.cast(pl.String).str.strip_chars().fill_null("")) for part in parts]
    return pl.select(pl.concat_str(texts, separator=JOINT)).to_series()


def read_choices(cells: pl.Series, split: str | None) -> pl.Series:
    """Labels as they are, or as lists where some cell holds several."""
    if isinstance(cells.dtype, pl.List | pl.Array):
        return cells.cast(pl.List(pl.String))
    if split and cells.dtype in (pl.Categorical, pl.Enum):
        cells = cells.cast(pl.String)
    if cells.dtype != pl.String:
        return whole(cells)
    if split and cells.str.contains(split, literal=True).any():
        return cells.str.split(split)
    if any(cell and cell.startswith(("['", '["')) for cell in cells.head(50).to_list()):
        texts = cells.drop_nulls().unique()
        lists = [_written_list(text) for text in texts]
        if None not in lists:
            places = cells.replace_strict(texts, range(len(texts)), return_dtype=pl.UInt32)
            return pl.Series(cells.name, lists, dtype=pl.List(pl.String)).gather(places)
    return cells


def _written_list(text: str) -> list[str] | None:
    """The labels of a list that JSON or Python wrote into a cell."""
    try:
        labels = (
            json.loads(text)
            if text.startswith('["') and "'" not in text
            else ast.literal_eval(text)
        )
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return None
    return labels if isinstance(labels, list) and all(isinstance(x, str) for x in labels) else None


def as_lists(labels: pl.Series) -> pl.Series:
    """Each label as a list of one. A missing label stays missing, as an empty list is an answer."""
    if labels.dtype == pl.List:
        return labels
    text = pl.lit(labels.cast(pl.String))
    return (
        pl.select(pl.when(text.is_not_null()).then(pl.concat_list(text)))
        .to_series()
        .alias(labels.name)
    )


def stack(tables: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Tables one below another. A column whose type differs between them becomes text."""
    tables = [table for table in tables if table.height] or tables[:1]
    if len(tables) == 1:
        return tables[0]
    types: dict[str, set[pl.DataType]] = {}
    for table in tables:
        for name, dtype in table.schema.items():
            types.setdefault(name, set()).add(dtype)
    mixed = {
        n for n, kinds in types.items() if len(kinds) > 1 and not all(k.is_integer() for k in kinds)
    }

    def unified(cells: pl.Series) -> pl.Series:
        if cells.dtype == pl.List or cells.name not in mixed:
            return cells
        return as_lists(cells) if pl.List(pl.String) in types[cells.name] else cells.cast(pl.String)

    if mixed:
        tables = [pl.DataFrame([unified(cells) for cells in table]) for table in tables]
    return pl.concat(tables, how="diagonal_relaxed", rechunk=True)
