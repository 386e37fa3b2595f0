"""Questions as files for annotation tools or an expert, each with its item's text and features."""

import json
import os
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from cobayes.compute import Floats
from cobayes.data.text import as_text
from cobayes.errors import InputError
from cobayes.io.read import names
from cobayes.io.read.cells.ids import unrefined
from cobayes.io.read.cells.spelling import label_key
from cobayes.io.read.exports.export import ASKED_ASSESSOR, ASKED_ITEM
from cobayes.io.vectors import holds_vectors
from cobayes.io.write.files import atomic

_SUFFIXES = {"label-studio": ".json", "mturk": ".csv"}

# Beside markup: line breaks and characters of four bytes, which Mechanical Turk may refuse; `$`,
# which starts a variable of its template; and a leading sign, which a spreadsheet would run.
_UNSAFE = re.compile(r"""[&<>"'`$\x00-\x1f\U00010000-\U0010ffff]|^[=+\-@]""")


def check_tool(tool: str, path: str | os.PathLike[str]) -> str:
    """The tool's own spelling, if it imports files named like `path`."""
    known = {names.key(name): name for name in _SUFFIXES} | {"mechanicalturk": "mturk"}
    if names.key(tool) not in known:
        raise InputError(f"there is no tool {tool!r}; choose {' or '.join(_SUFFIXES)}")
    tool = known[names.key(tool)]
    if Path(path).suffix.lower() != _SUFFIXES[tool]:
        raise InputError(f"{path}: a file for {tool} is {_SUFFIXES[tool]}; end the name with that")
    return tool


def write_tasks(
    questions: pl.DataFrame,
    items: pl.DataFrame,
    path: str | os.PathLike[str],
    tool: str,
    layout: Mapping[str, Any] = {},
) -> None:
    """A task for each question. `items` are the questions' rows of the items' table.

    `layout` is the inputs'. By it, the options of a multi-select answer are asked as one task.
    """
    tool = check_tool(tool, path)
    shown = map(as_text, _shown(items, layout))
    # The tools number tasks themselves; these columns bring the votes back.
    ids = [
        unrefined(as_text(questions["item"]), layout.get("options", ())).alias(ASKED_ITEM),
        as_text(questions["assessor"]).alias(ASKED_ASSESSOR),
    ]
    tasks = pl.DataFrame({cells.name: cells.fill_null("") for cells in (*shown, *ids)})
    tasks = tasks.unique([ASKED_ITEM, ASKED_ASSESSOR], keep="first", maintain_order=True)
    with atomic(path) as draft:
        if tool == "mturk":
            header = map(_variable, names.distinct(map(_variable, tasks.columns)))
            pl.DataFrame(dict(zip(header, map(_as_html, tasks), strict=True))).write_csv(draft)
        else:
            data = [{"data": _nested(row, layout.get("nested", ()))} for row in tasks.to_dicts()]
            draft.write_text(json.dumps(data, ensure_ascii=False), "utf-8")


def expert_sheet(
    questions: pl.DataFrame, items: pl.DataFrame, votes: pl.Series, layout: Mapping[str, Any]
) -> pl.DataFrame:
    """The questions beside their `items` and `votes`, with an empty `label` to fill in."""
    ours = questions.with_columns(votes=votes, label=pl.lit(None, pl.String))
    shown = _shown(items, layout)
    free = names.distinct([*ours.columns, *(column.name for column in shown)])[ours.width :]
    return ours.with_columns(map(pl.Series.alias, shown, free)).select(
        *questions.columns, *free, "votes", "label"
    )


def tallies(counts: Floats, labels: pl.Series) -> pl.Series:
    """[item] its `counts` [item, label] in words, the most first: "cat (3), dog (1)"."""
    classes = as_text(labels).to_list()
    parts: list[list[str]] = [[] for _ in counts]
    rows, voted = np.nonzero(counts)
    cells = np.column_stack([rows, voted, counts[rows, voted]]).astype(np.int64)
    for row, label, count in cells[np.argsort(-cells[:, 2], kind="stable")].tolist():
        parts[row].append(f"{classes[label]} ({count})")
    return pl.Series("votes", [", ".join(part) or None for part in parts], pl.String)


def _shown(items: pl.DataFrame, layout: Mapping[str, Any]) -> list[pl.Series]:
    return blind_columns(items, [*layout.get("classes", ()), *layout.get("options", ())])


def blind_columns(items: pl.DataFrame, classes: Collection[str]) -> list[pl.Series]:
    """The items' own columns, but for vectors and those that hint at the answer."""
    keys = set(map(label_key, classes))
    columns = (column for column in items.drop("item") if not holds_vectors(column))
    return [column for column in columns if not _gives_away(column, keys)]


def _gives_away(column: pl.Series, classes: set[str]) -> bool:
    """Whether a column hints at the answer, which assessors must give on their own.

    A `target` may be the true class, or the translation that is to be judged.
    """
    name = column.name
    if names.key(name) in ("target", "expected"):
        values = as_text(column).drop_nulls()
        if classes:
            return bool(classes & set(map(label_key, values)))
        return not values.str.contains(" ").any()
    is_answer = names.is_gold(name) or name == "label"
    return is_answer or name == "prior" or name[:2] in ("p_", "P_")


def _nested(data: dict[str, str], keys: Collection[str]) -> dict[str, Any]:
    """The lists and objects of an export's data, such as a dialogue, as they were."""
    found = dict[str, Any](data)
    for key in data.keys() & keys:
        with suppress(ValueError):
            found[key] = json.loads(data[key])
    return found


def _variable(name: str) -> str:
    """A name that fits in the template's `${...}`."""
    return re.sub(r"\W+", "_", name)


def _as_html(cells: pl.Series) -> pl.Series:
    """Mechanical Turk pastes cells into the task's page as they are."""
    escaped = [_UNSAFE.sub(lambda found: f"&#{ord(found[0])};", cell) for cell in cells]
    return pl.Series(escaped, dtype=pl.String)
