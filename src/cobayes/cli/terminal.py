"""What the commands share: progress bars and printed figures."""

import io
import json
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from cobayes.compute import Progress

AsJson = Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")]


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
