"""`cobayes evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from cobayes.cli.terminal import AsJson, print_figures

commands = typer.Typer()


@commands.command()
def evaluate(
    result: Annotated[
        Path,
        typer.Argument(
            metavar="DIR|SCORES", help="A saved folder, a table of items, or relevance scores."
        ),
    ],
    gold: Annotated[
        Path,
        typer.Argument(
            metavar="GOLD", help="The right answers: item and label, true triples, or scores."
        ),
    ],
    as_json: AsJson = False,
) -> None:
    """Score a result against gold answers."""
    from cobayes import evaluation

    print_figures(evaluation.evaluate(result, gold), as_json=as_json)
