"""The command line: each command parses its options, calls the library and prints."""

import gc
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
    gc.set_threshold(1_000_000)  # numba's many small objects make each collection slow
    try:
        app()
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    finally:
        gc.freeze()  # and would cost a third of a second at exit
