"""Writing any votes in any supported form and reading them back changes nothing."""

import csv
import gzip
import io
import json

import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

AWKWARD = ["None", "NA", "null", "0", "007", "1e3", "true", "item", "task", "=1+1", "Total", "*"]
TEXT = st.one_of(
    st.sampled_from(AWKWARD),
    st.text("ab1 ,;|\t\n\"'é語🙂", min_size=1, max_size=6).filter(
        lambda text: text == text.strip()
    ),
)
COLUMNS = ("item", "assessor", "label")


@st.composite
def ballots(draw, items=TEXT, assessors=TEXT):
    pairs = draw(st.lists(st.tuples(items, assessors), min_size=1, max_size=12, unique=True))
    labels = st.sampled_from(draw(st.lists(TEXT, min_size=1, max_size=3)))
    return [(item, assessor, draw(labels)) for item, assessor in pairs]


def classes(votes):
    return [label for _, _, label in votes]


def delimited(rows, separator=",", encoding="utf-8", **dialect):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, **dialect).writerows(rows)
    return text.getvalue().encode(encoding)


def excel(rows):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"strings_to_formulas": False, "in_memory": True}) as book:
        sheet = book.add_worksheet()
        for place, row in enumerate(rows):
            # Whole numbers are stored as numbers, as they are when typed in.
            sheet.write_row(place, 0, [int(c) if c in ("0", "1", "11") else c for c in row])
    return buffer.getvalue()


def records(rows):
    return [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]


def frame(rows):
    return pl.DataFrame(rows[1:], schema=dict.fromkeys(rows[0], pl.String), orient="row")


def parquet(rows):
    frame(rows).write_parquet(buffer := io.BytesIO())
    return buffer.getvalue()


FORMATS = {
    "csv": delimited,
    "semicolons": lambda rows: delimited(rows, ";", "utf-8-sig"),
    "tabs": lambda rows: delimited(rows, "\t", "utf-16"),
    "quoted bars": lambda rows: delimited(rows, "|", quoting=csv.QUOTE_ALL, lineterminator="\n"),
    "gzip": lambda rows: gzip.compress(delimited(rows)),
    "excel": excel,
    "json": lambda rows: json.dumps(records(rows)).encode(),
    "json lines": lambda rows: "\n".join(map(json.dumps, records(rows))).encode(),
    "parquet": parquet,
    "polars": frame,
    "arrow": lambda rows: frame(rows).to_arrow(),
    "pandas": lambda rows: pd.DataFrame(rows[1:], columns=rows[0], dtype=object),
}


@pytest.fixture(scope="module")
def check(tmp_path_factory, votes_of):
    """The tables give these votes in every format. One example serves them all."""
    folder = tmp_path_factory.mktemp("round-trip")

    def source(written, name):
        if not isinstance(written, bytes):
            return written
        (folder / name).write_bytes(written)
        return folder / name

    def read_back(votes, *tables):
        for format, write in FORMATS.items():
            sources = [source(write(rows), f"table {n}") for n, rows in enumerate(tables, 1)]
            assert votes_of(sources, labels=classes(votes)) == sorted(votes), format

    return read_back


@given(votes=ballots(), order=st.permutations(range(3)))
def test_long(check, votes, order):
    rows = [[row[place] for place in order] for row in (COLUMNS, *votes)]
    check(votes, rows)


def series(prefix):
    return st.integers(1, 4).map(f"{prefix}{{}}".format)


def widen(votes, corner, columns):
    labels = {(row, column): label for row, column, label in votes}
    rows = dict.fromkeys(row for row, _ in labels)
    return [[corner, *columns], *([row, *(labels.get((row, c)) for c in columns)] for row in rows)]


@given(votes=ballots(assessors=series("w")).filter(lambda v: len({a for _, a, _ in v}) > 1))
def test_a_column_for_each_assessor(check, votes):
    check(votes, widen(votes, "item", ["w1", "w2", "w3", "w4"]))


@given(votes=ballots(items=series("x")).filter(lambda v: len({i for i, _, _ in v}) > 1))
def test_a_column_for_each_item(check, votes):
    rows = widen([(a, i, label) for i, a, label in votes], "worker", ["x1", "x2", "x3", "x4"])
    check(votes, rows)


@given(votes=ballots(assessors=series("table ")).filter(lambda v: len({a for _, a, _ in v}) > 1))
def test_a_table_for_each_assessor(check, votes):
    places = {name: f"table {i}" for i, name in enumerate(sorted({a for _, a, _ in votes}), 1)}
    tables = (
        [("item", "label"), *((i, label) for i, a, label in votes if a == name)] for name in places
    )
    check([(i, places[a], label) for i, a, label in votes], *tables)
