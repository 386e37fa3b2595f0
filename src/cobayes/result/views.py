"""The files of the output folder that are meant for people and other programs."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl

from cobayes.compute import thread_map
from cobayes.data.statements import has_triples
from cobayes.errors import InputError
from cobayes.inputs import Inputs
from cobayes.io.store.folder import table_file
from cobayes.io.write import write_table

FORMATS = ("csv", "xlsx", "parquet", "jsonl", "rdf")
REPORT = "report.html"
_MAIN = "ranking", "items", "assessors"
_LONG = 250_000  # rows: slow to write as text, and to open in a spreadsheet


def check_format(format: str) -> str:
    if format.lower() not in FORMATS:
        raise InputError(f"there is no format {format!r}; choose one of {', '.join(FORMATS)}")
    return format.lower()


def write_views(
    folder: Path,
    tables: Mapping[str, pl.DataFrame],
    summary: dict[str, Any],
    inputs: Inputs,
    format: str,
) -> None:
    def write(name: str) -> None:
        table, main = tables[name], name in _MAIN
        if format == "parquet" or (len(table) > _LONG and not main):
            shutil.copyfile(table_file(folder, name), folder / f"{name}.parquet")
        else:
            write_table(table, folder / f"{name}.{'csv' if format == 'rdf' else format}")

    thread_map(write, [name for name, table in tables.items() if name in _MAIN or len(table)])
    if format == "rdf":
        _write_statements(folder / "items.ttl", tables["items"], summary, inputs)
    text = json.dumps(summary, indent=2, ensure_ascii=False)
    (folder / "summary.json").write_text(text + "\n", encoding="utf-8")


def _write_statements(
    path: Path, items: pl.DataFrame, summary: dict[str, Any], inputs: Inputs
) -> None:
    from cobayes.graph import in_full, prefixes_of
    from cobayes.io.write.rdf import write_rdf

    if not has_triples(items) or summary["true_class"] is None:
        raise InputError(
            "--format rdf needs items with a subject, a relation and an object, and a label that "
            "means true (see --true); choose another format"
        )
    column = f"p_{summary['classes'][summary['true_class']]}"
    write_rdf(in_full(items, inputs), path, probability=column, prefixes=prefixes_of(inputs))
