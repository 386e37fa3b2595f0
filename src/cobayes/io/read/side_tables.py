"""The tables beside the votes: features, known answers, class priors and claims."""

from collections.abc import Iterable, Mapping
from typing import Any

import polars as pl

from cobayes.inputs import TRIPLE
from cobayes.io.read import names
from cobayes.io.read.cells.ids import joined_ids, refined
from cobayes.io.read.cells.lists import read_choices, stack
from cobayes.io.read.cells.numbers import parse_numbers, read_numbers, whole
from cobayes.io.read.comparisons import answers
from cobayes.io.read.extract import choices
from cobayes.io.read.extract.labels import clean_answers
from cobayes.io.read.extract.rows import short_names
from cobayes.io.read.formats import Source, source_name
from cobayes.io.read.layout import Columns, Layout
from cobayes.io.read.sheet import Sheet, column
from cobayes.io.read.table import locate, locate_triple, open_sheet, standardise
from cobayes.io.vectors import as_vectors, holds_vectors
from cobayes.io.wording import listed

_IDS = ("item", "assessor", *TRIPLE)


def read_labels(source: Source, layout: Mapping[str, Any] = {}) -> pl.DataFrame:
    """True answers: `item` or a triple, and `label`. They may be named as in a fit's `layout`."""
    stated = Layout.of(
        {part: layout[part] for part in ("item", "label", "split") if part in layout}
    )
    table = read_known(source, stated, bare_triples=False).frame
    options = layout.get("options", ())
    if choices.is_multiple(table) or (options and not choices.is_per_option(table)):
        table = table.drop_nulls("label")
        return choices.per_option(table, choices.options([table], source_name(source), options))
    table = choices.single(table)
    classes = {*layout.get("classes", ()), *layout.get("labels", ())}
    return clean_answers(table, classes) if classes else table


def read_known(
    source: Source,
    stated: Layout,
    *,
    bare_triples: bool = True,
    may_be_empty: bool = False,
    compares: bool | None = False,
) -> Sheet:
    """With `bare_triples`, a table of nothing but triples says that each is true.

    `compares` says whether the votes are comparisons; with None, the table itself does.
    """
    if compares:
        return answers.verdicts(answers.opened(source), stated)
    sheet = open_sheet(source, ["item", "label", "gold", *TRIPLE])
    if compares is None and answers.are_verdicts(sheet):
        return answers.verdicts(sheet, stated)
    found = _item_columns(sheet, stated.item)
    rest = [name for name in sheet.frame.columns if name not in found.values()]
    gold, label = names.find(sheet, "gold", found.values()), None
    if gold and "label" in map(names.key, rest):
        raise sheet.error(f"both 'label' and {gold!r} could be the true answer. Remove one.")
    given = names.select(rest, stated.label or ()) or []
    if len(given) > 1 and list(found) == ["item"] and not gold:  # a column for each criterion
        ids = joined_ids(sheet, [found["item"]])
        tables = (pl.DataFrame({"item": ids, "label": read_choices(sheet.frame[n])}) for n in given)
        parts = map(refined, tables, map(pl.lit, short_names(given)))
        sheet.frame = stack(list(parts)).drop_nulls("label")
        found, given = {"item": "item"}, ["label"]
    given = given if len(given) == 1 else []
    label = gold or next(iter(given), None) or names.find(sheet, "label", found.values())
    if label is None and len(rest) == 1 and "subject" not in found and not names.roles(rest[0]):
        label = rest[0]
    if bare_triples and not rest and "subject" in found and "item" not in found:
        sheet.frame = sheet.frame.with_columns(**{(label := "label"): True})
    required = [] if may_be_empty and label else ["label"]
    standardise(sheet, found | ({"label": label} if label else {}), required=required)
    _drop_unnamed(sheet, found)
    labels = read_choices(sheet.frame["label"], stated.split)
    sheet.frame = sheet.frame.select(name for name in _IDS if name in found)
    sheet.unguard()
    sheet.frame = sheet.frame.with_columns(label=labels)
    return sheet


def read_items(source: Source, stated: Layout) -> Sheet:
    sheet = open_sheet(source, ["item", *TRIPLE])
    found = _item_columns(sheet, stated.item)
    standardise(sheet, locate(sheet, ["prior"], found))
    _drop_unnamed(sheet, found)
    sheet.frame = sheet.frame.with_columns(
        read_numbers(cells, sheet.name, between=(0, 1))
        if cells.name == "prior" or cells.name[:2] in ("p_", "P_")
        else _feature(cells, sheet)
        for cells in sheet.frame
        if cells.name not in found
    )
    return sheet


def read_assessors(source: Source, stated: Layout) -> Sheet:
    sheet = open_sheet(source, ["assessor"])
    columns = sheet.frame.columns
    given = names.select(columns, stated.assessor or ()) or []
    if len(given) > 1:
        sheet.frame = sheet.frame.with_columns(assessor=joined_ids(sheet, given))
        given = ["assessor"]
    # In a table of assessors `id` names them, where `model` may be a feature.
    vague = [name for name in columns if names.key(name) in ("id", "key", "index", "name")]
    usual = [name for name in columns if names.rank(name, "assessor") in (0, 1, 2)]
    chosen = given or ([] if usual else vague)
    found = {"assessor": chosen[0]} if chosen else locate(sheet, ["assessor"])
    standardise(sheet, found, required=["assessor"])
    _drop_unnamed(sheet, found)
    features = (_feature(cells, sheet) for cells in sheet.frame if cells.name != "assessor")
    sheet.frame = sheet.frame.with_columns(features)
    return sheet


def read_prior(source: Source) -> Sheet:
    wanted = ["probability", "label"]
    sheet = open_sheet(source, wanted)
    found = locate(sheet, wanted, {"label": "key"} if "key" in sheet.frame.columns else {})
    standardise(sheet, found, required=wanted)
    _drop_unnamed(sheet, ["label"])
    shares = read_numbers(sheet.frame["probability"], sheet.name, between=(0, 100))
    sheet.frame = sheet.frame.select("label", shares / 100 if 95 <= shares.sum() <= 105 else shares)
    return sheet


def read_claims(source: Source) -> Sheet:
    required = ["source", *TRIPLE]
    sheet = open_sheet(source, required)
    found = locate(sheet, [*required, "confidence"])
    standardise(sheet, found, required=required)
    _drop_unnamed(sheet, TRIPLE)
    sheet.frame = sheet.frame.select(list(found))
    if "confidence" in found:
        confidence = read_numbers(sheet.frame["confidence"], sheet.name, between=(0, 1))
        sheet.frame = sheet.frame.with_columns(confidence)
    return sheet


def _item_columns(sheet: Sheet, option: Columns) -> dict[str, str]:
    """The id and the triple, whichever the table has. `--item` counts if its columns are here."""
    found = locate_triple(sheet)
    columns = sheet.frame.columns
    if given := names.select(columns, option or ()):
        ids = joined_ids(sheet, given)
        sheet.frame = sheet.frame.drop(given if len(given) == 1 else []).with_columns(item=ids)
        return found | {"item": "item"}
    item = names.find(sheet, "item", found.values())
    if item and not (found and names.is_vague(item, "item") and names.key(item) != "id"):
        return {"item": item} | found
    if not found and (
        names.key(columns[0]) in ("index", "column1") or names.words(columns[0])[-1:] == ("id",)
    ):
        return {"item": columns[0]}
    if not found:
        raise names.missing(
            sheet, "item", "Add one, or the three columns subject, relation, object."
        )
    return found


def _drop_unnamed(sheet: Sheet, ids: Iterable[str]) -> None:
    """A row that names nothing is a row of units, or a remark."""
    sheet.drop("no id", pl.all_horizontal(column(name).is_null() for name in ids))
    if not sheet.frame.height:
        raise sheet.error(f"the column {listed(ids)} is empty in every row. Fill it in.")


def _feature(cells: pl.Series, sheet: Sheet) -> pl.Series:
    """Numbers if every filled cell is one, else text. Codes such as 007 are text."""
    if cells.dtype.is_integer():
        return cells
    if cells.dtype.is_nested():
        if holds_vectors(cells):
            return as_vectors(cells)
        cells = cells.arr.to_list() if cells.dtype == pl.Array else cells
        return cells.map_elements(lambda cell: ", ".join(map(str, cell)), return_dtype=pl.String)
    if not cells.dtype.is_numeric():
        cells = cells.cast(pl.String)
        first, wrong = parse_numbers(cells.drop_nulls().head(100).str.replace(",", "."), sheet.name)
        if (
            wrong.sum() > len(first) / 2
            and not cells.head(100).str.contains(r"\d[.,]\d+[.,]\d").any()
        ):
            return cells
        if cells.str.contains(r"^0\d+$").any():
            return cells
    numbers, wrong = parse_numbers(cells, sheet.name)
    if not wrong.any() and numbers.count():
        numbers = whole(numbers.set(numbers.is_infinite().fill_null(False), None))
        if numbers.dtype.is_integer() and cells.dtype == pl.String:  # floats keep only 15 digits
            return cells.cast(pl.Int64, strict=False).fill_null(numbers)
        return numbers
    if 0 < wrong.sum() <= numbers.count() / 4:
        sheet.note(
            f"column {cells.name!r} is read as text: it holds {cells.filter(wrong)[0][:40]!r}"
        )
    return cells.cast(pl.String)
