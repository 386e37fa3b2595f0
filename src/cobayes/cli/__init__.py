"""The command line: each command parses its options, calls the library and prints."""

import gc
import os
import sys
import warnings
from typing import Annotated

import typer

from cobayes import __version__
from cobayes.cli import (
    agreement,
    apply,
    ask,
    audit,
    demo,
    evaluate,
    fit,
    graph,
    panel,
    report,
    score,
    serve,
)
from cobayes.cli.repeats import Command
from cobayes.cli.terminal import escape_unprintable
from cobayes.errors import InputError
from cobayes.memory import IN_PARTS, share_heaps, watching

app = typer.Typer(
    help="Honest probabilities from sources that disagree.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
_NO_MEMORY = f"error: out of memory; any earlier result is as it was. {IN_PARTS}"
_MODULES = demo, fit, audit, agreement, evaluate, report, ask, serve, panel, apply, graph, score
for module in _MODULES:
    for command in module.commands.registered_commands:
        command.cls = Command
    app.add_typer(module.commands)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"cobayes {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def _stop() -> None:
    """From another thread. A save that is cut short leaves the earlier result."""
    print(f"\n{_NO_MEMORY}", file=sys.stderr)
    os._exit(2)


def main() -> None:
    gc.set_threshold(1_000_000)  # numba's many small objects make each collection slow
    share_heaps()
    escape_unprintable()
    InputError.names_flags = True
    warnings.formatwarning = lambda message, *_, **__: f"warning: {message}\n"
    try:
        with watching(_stop):
            app()
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    except MemoryError:
        print(_NO_MEMORY, file=sys.stderr)
        sys.exit(2)
    finally:
        gc.freeze()  # and would cost a third of a second at exit
