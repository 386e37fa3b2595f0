"""Comparisons beside the votes: certain verdicts, and pairs to predict."""

from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl

from cobayes.io.read import comparisons, exports
from cobayes.io.read.cells import profile
from cobayes.io.read.cells.nested import spread_records
from cobayes.io.read.comparisons import LIST, SIDES, Columns
from cobayes.io.read.doubt import Doubt
from cobayes.io.read.formats import Source
from cobayes.io.read.layout import Layout
from cobayes.io.read.sheet import Sheet
from cobayes.io.read.table import open_sheet


def read_verdicts(source: Source) -> pl.DataFrame:
    """True verdicts: `left, right, label`, and any prompt and further columns."""
    return verdicts(opened(source), Layout()).frame


def read_pairs(source: Source) -> pl.DataFrame:
    """Each row's `left` and `right`, and any assessor, prompt and further columns."""
    sheet = opened(source)
    with _refusing(sheet):
        columns = _columns(sheet)
        layout = comparisons.detect(columns, Layout(form="pairs", label=(), count=()))
        assert layout
        pairs, _ = comparisons.extract(columns, layout)
    return pairs.drop("label", LIST, strict=False)


def shown_with(source: Source) -> list[pl.Series]:
    """The other columns of the table that `read_pairs` reads, such as the answers' texts."""
    sheet = opened(source)
    with _refusing(sheet):
        layout = comparisons.detect(Columns.of(sheet, None), Layout(form="pairs"))
    assert layout
    others = (cells for cells in sheet.frame if cells.name not in layout.columns())
    return [profile.as_text(cells) if cells.dtype.is_nested() else cells for cells in others]


def opened(source: Source) -> Sheet:
    return open_sheet(source, [*SIDES, "winner", "prompt"], flatten=exports.flatten)


def are_verdicts(sheet: Sheet) -> bool:
    with _refusing(sheet):
        return comparisons.detect(Columns.of(sheet, None), Layout()) is not None


def verdicts(sheet: Sheet, stated: Layout) -> Sheet:
    """With a null `label` where a row was left blank. What is `stated` holds where it fits."""
    with _refusing(sheet):
        columns = _columns(sheet)
        stated = stated.without("tool", "form", "assessor").on(sheet.frame.columns)
        layout = comparisons.detect(columns, stated, is_expected=True)
        assert layout
        comparisons.check_winner(columns, layout)
        table, _ = comparisons.extract(columns, layout)
    sheet.frame = table.drop("assessor", "time", strict=False)
    sheet.drop("no id", pl.any_horizontal(pl.col(SIDES).is_null()))
    return sheet


def _columns(sheet: Sheet) -> Columns:
    sheet.unguard()
    if not (export := exports.recognise(sheet, Layout())):
        spread_records(sheet)
    for reason, rows in export.unusable.items() if export else ():
        sheet.drop(reason, rows)
    return Columns.of(sheet, export)


@contextmanager
def _refusing(sheet: Sheet) -> Iterator[None]:
    try:
        yield
    except Doubt as doubt:
        raise sheet.error(f"{doubt.problem}. {doubt.advice}".strip()) from None
