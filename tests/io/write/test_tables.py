import csv
import datetime
import subprocess
import sys
import zipfile

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cobayes import InputError
from cobayes.io.write import atomic, write_table
from cobayes.io.write.spreadsheet import guarded, unguarded

FORMULAS = ["=1+1", "+A1", "-A1", "@SUM(A1)", " =1", "\t=1", "-1+1", "{=1}", "<r>a</r>"]
ORDINARY = ["-1", "+2", "-0.5", "+", "--", "007", "None", 'é, "b"\nc', "http://example.org"]
TEXT = pl.DataFrame({"=name": FORMULAS + ORDINARY}).with_row_index("n").cast({"n": pl.Int64})


@pytest.mark.parametrize(
    ("suffix", "read"),
    [
        ("parquet", pl.read_parquet),
        ("jsonl", pl.read_ndjson),
        ("json", pl.read_json),
        ("XLSX", pl.read_excel),
    ],
)
def test_text_comes_back_exactly(tmp_path, suffix, read):
    write_table(TEXT, tmp_path / f"t.{suffix}")
    assert read(tmp_path / f"t.{suffix}").equals(TEXT)


@pytest.mark.parametrize(("suffix", "separator"), [("csv", ","), ("tsv", "\t")])
@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical])
def test_delimited_text_never_starts_a_formula(tmp_path, suffix, separator, dtype):
    write_table(TEXT.cast({"=name": dtype}), tmp_path / f"t.{suffix}")
    with (tmp_path / f"t.{suffix}").open(newline="", encoding="utf-8") as file:
        cells = [row[1] for row in csv.reader(file, delimiter=separator)]
    assert cells == [f"'{text}" for text in ["=name", *FORMULAS[:7]]] + FORMULAS[7:] + ORDINARY


@given(st.lists(st.text("'=-+ 1a\t", max_size=4) | st.none()))
def test_guarding_can_be_undone(cells):
    assert unguarded(guarded(pl.Series(cells, dtype=pl.String))).to_list() == cells


def test_excel_holds_no_formula_or_link_and_keeps_long_ids(tmp_path):
    frame = TEXT.with_columns(
        id=2**60 + 1, gap=float("nan"), day=datetime.date(2024, 1, 2), tags=["a"]
    )
    write_table(frame, tmp_path / "t.xlsx")
    sheet = zipfile.ZipFile(tmp_path / "t.xlsx").read("xl/worksheets/sheet1.xml")
    assert b"<f" not in sheet and b"hyperlink" not in sheet
    back = pl.read_excel(tmp_path / "t.xlsx", drop_empty_cols=False)
    assert back.row(0)[2:] == (str(2**60 + 1), None, "2024-01-02", '["a"]')


def test_excel_keeps_every_kind_of_cell(tmp_path):
    openpyxl = pytest.importorskip("openpyxl")
    texts = ["a\x00\x0b\r\nb", " _x000D_x0041_ ", "</t>&amp;]]>", None]
    numbers, truths = [1e-300, float("inf"), None, -0.1], [True, None, False, True]
    frame = pl.DataFrame({"row": texts, "<&>": numbers, "A": truths, "none": None})
    write_table(frame, tmp_path / "t.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "t.xlsx", read_only=True).active
    header, *rows = sheet.values
    assert header == tuple(frame.columns)
    assert [row[1] for row in rows] == [1e-300, "#NUM!", None, -0.1]
    assert [row[2] for row in rows] == truths
    assert pl.read_excel(tmp_path / "t.xlsx")["row"].to_list() == texts


@pytest.mark.parametrize(
    ("frame", "name", "message"),
    [
        (pl.DataFrame({"n": range(1_048_576)}), "t.xlsx", "1,048,576 rows"),
        (pl.DataFrame({"text": ["a" * 40_000]}), "t.xlsx", "characters in one cell"),
        (TEXT, "t.doc", "unknown format"),
    ],
)
def test_refusals_keep_the_old_file(tmp_path, frame, name, message):
    (tmp_path / name).write_text("old")
    with pytest.raises(InputError, match=message):
        write_table(frame, tmp_path / name)
    assert (tmp_path / name).read_text() == "old"


def test_a_write_that_the_disk_cuts_short_leaves_nothing(tmp_path):
    pytest.importorskip("resource")
    script = """
import resource, polars as pl, cobayes, cobayes.io.write
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
for suffix in "csv", "parquet", "jsonl", "json", "xlsx":
    try:
        cobayes.io.write.write_table(pl.DataFrame({"n": range(5000)}), "t." + suffix)
    except cobayes.InputError as error:
        print(error)
"""
    run = subprocess.run(
        [sys.executable, "-Bc", script], cwd=tmp_path, capture_output=True, text=True
    )
    assert run.stdout.count("cannot write") == 5, run.stderr
    assert not list(tmp_path.iterdir())


def test_links_and_permissions_survive(tmp_path):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "link").symlink_to("real")
    with atomic(tmp_path / "link") as draft:
        draft.write_text("new")
    assert (tmp_path / "real").read_text() == "new"
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("text, start", [("café", b"\xef\xbb\xbfitem"), ("cafe", b"item")])
def test_a_csv_tells_excel_its_encoding_where_that_matters(tmp_path, text, start):
    write_table(pl.DataFrame({"item": [text]}), tmp_path / "items.csv")
    assert (tmp_path / "items.csv").read_bytes().startswith(start)
