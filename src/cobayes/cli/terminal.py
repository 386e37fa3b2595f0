"""What the commands share: progress bars, and printed lines, figures and tables."""

import io
import json
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from cobayes.io.wording import counted
from cobayes.result.words import printable

if TYPE_CHECKING:
    import polars as pl

    from cobayes.compute import Progress

AsJson = Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")]

_FIGURES = "gain share mean difference low high loss votes right surprise".split()  # noqa: SIM905


def escape_unprintable() -> None:
    """Print what the terminal's encoding lacks as an escape such as \\u0434."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


@contextmanager
def progress_bar() -> Iterator["Progress"]:
    """One bar on standard error that follows the current stage; none when that is no terminal."""
    if not sys.stderr.isatty():
        yield lambda stage, done, total: None
        return
    from rich.console import Console
    from rich.progress import Progress as Bar

    with Bar(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting", total=None)
        yield lambda stage, done, total: bar.update(
            task, description=stage, completed=done, total=total
        )


def say(*lines: str) -> None:
    """Print lines that may hold users' text."""
    for line in lines:
        print(printable(line))


def wrote(count: int, noun: str, output: object) -> str:
    return f"Wrote {counted(count, noun)} to {output}"


def reasons(dropped: Mapping[str, int]) -> str:
    return ", ".join(f"{n:,} {why}" for why, n in dropped.items())


def print_table(table: "pl.DataFrame") -> None:
    columns = []
    for column in table:
        figures = column.dtype.is_float() and column.name in _FIGURES
        form = ".2g" if column.name == "gain" and (column < 0.01).all() else ".3f"
        cells = ("(missing)" if c is None else f"{c:{form}}" if figures else str(c) for c in column)
        texts = list(map(printable, [column.name, *cells]))
        width = max(map(len, texts))
        columns.append(
            [t.rjust(width) if column.dtype.is_numeric() else t.ljust(width) for t in texts]
        )
    print("\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True)))


def print_figures(figures: Mapping[str, object], *, as_json: bool) -> None:
    """Print named figures as JSON, or one a line."""
    if as_json:
        print(json.dumps(figures, indent=2))  # in ASCII, which is valid whatever the terminal
        return
    width = max(map(len, figures))
    for name, value in figures.items():
        if name == "criteria" and isinstance(value, Mapping):
            for criterion, own in value.items():
                print(f"\n{criterion!r}")
                print_figures(own, as_json=False)
            continue
        shown = (
            "undefined" if value is None else f"{value:.4f}" if isinstance(value, float) else value
        )
        print(f"{name.replace('_', ' '):{width}}  {shown}")
