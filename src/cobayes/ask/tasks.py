"""Questions as the files that annotation tools import, each with its item's text and features."""

import os
import re
from pathlib import Path

import polars as pl

from cobayes.encode.text import as_text
from cobayes.errors import InputError
from cobayes.read import names
from cobayes.write import write_table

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
    questions: pl.DataFrame, items: pl.DataFrame, path: str | os.PathLike[str], tool: str
) -> None:
    """A task for each question. `items` are the questions' rows of the items' table."""
    tool = check_tool(tool, path)
    shown = [as_text(column) for column in items.drop("item") if not _gives_away(column.name)]
    # The tools number tasks themselves; this column brings the votes back to their items.
    ids = [as_text(questions[name]).alias(f"cobayes_{name}") for name in ("item", "assessor")]
    tasks = pl.DataFrame({cells.name: cells.fill_null("") for cells in (*shown, *ids)})
    if tool == "mturk":
        header = map(_variable, names.distinct(map(_variable, tasks.columns)))
        tasks = pl.DataFrame(dict(zip(header, map(_as_html, tasks), strict=True)))
    else:
        tasks = tasks.select(data=pl.struct(pl.all()))
    write_table(tasks, path)


def _gives_away(name: str) -> bool:
    """Whether a column hints at the answer, which assessors must give on their own."""
    return name == "prior" or name[:2] in ("p_", "P_") or names.is_gold(name) or name == "label"


def _variable(name: str) -> str:
    """A name that fits in the template's `${...}`."""
    return re.sub(r"\W+", "_", name)


def _as_html(cells: pl.Series) -> pl.Series:
    """Mechanical Turk pastes cells into the task's page as they are."""
    escaped = [_UNSAFE.sub(lambda found: f"&#{ord(found[0])};", cell) for cell in cells]
    return pl.Series(escaped, dtype=pl.String)
