"""`cobayes panel`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

import cobayes
from cobayes.cli import options
from cobayes.cli.terminal import AsJson, print_figures, print_table, say, wrote
from cobayes.errors import InputError
from cobayes.io.wording import counted

commands = typer.Typer()

_TABLES = "value", "confusions", "drift"
_MOST_ROWS = 40  # in print


@commands.command()
def panel(
    folder: options.Saved,
    table: Annotated[str, Option(help="value, confusions or drift.")] = "value",
    tolerance: Annotated[float, Option(help="What the cheapest panel may lose.")] = 0.01,
    output: Annotated[Path | None, Option("--output", "-o", help="A file for the table.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show what each assessor is worth, what they confuse, and whether they drift."""
    from cobayes.io.store.outputs import check_output
    from cobayes.io.write import write_table

    if table not in _TABLES:
        raise InputError(f"--table is {table!r}; choose one of {', '.join(_TABLES)}")
    result = cobayes.load(folder)
    if output:
        check_output(output, result.inputs.files)
    review = result.panel(tolerance=tolerance)
    rows = getattr(review, table)
    if rows.is_empty():
        needs = "votes with times" if table == "drift" else "classes or levels, not numbers"
        raise InputError(f"--table {table}: this needs {needs}, fitted on one machine")
    if output:
        write_table(rows, output)
    if as_json:
        texts = [cells.cast(str) for cells in rows if cells.dtype.is_temporal()]
        print_figures({table: rows.with_columns(texts).to_dicts()}, as_json=True)
        return
    if output:
        say(wrote(len(rows), "row", output))
    else:
        print_table(rows.head(_MOST_ROWS))
        if len(rows) > _MOST_ROWS:
            print(f"{counted(len(rows) - _MOST_ROWS, 'more row')}; -o writes them all to a file.")
    if table == "value":
        say(*repr(review).splitlines())
