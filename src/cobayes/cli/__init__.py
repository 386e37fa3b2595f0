"""The command line: each command parses its options, calls the library and prints."""

import sys

import typer

from cobayes.cli import ask, demo, evaluate, fit, graph, report, score
from cobayes.errors import InputError

app = typer.Typer(
    help="Honest probabilities from sources that disagree.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for module in (demo, fit, evaluate, report, ask, graph, score):
    app.add_typer(module.commands)


def main() -> None:
    try:
        app()
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
