"""`cobayes audit`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

import cobayes
from cobayes.cli import options
from cobayes.cli.terminal import AsJson, print_figures, say, wrote

commands = typer.Typer()


@commands.command()
def audit(
    folder: options.Saved,
    output: Annotated[Path, Option("--output", "-o", help="The file to fill in: CSV or Excel.")],
    n: Annotated[int | None, Option("-n", help="How many items. By default, 100.")] = None,
    error_rate: Annotated[
        float | None, Option(help="Draw enough to show that fewer labels are wrong, such as 0.05.")
    ] = None,
    seed: Annotated[int | None, Option(help="Makes the draw repeatable.")] = None,
    as_json: AsJson = False,
) -> None:
    """Draw items at random for someone to settle. Their answers measure the error rate."""

    drawn = cobayes.audit(folder, n, output, error_rate=error_rate, seed=seed)
    if as_json:
        figures = {"items": len(drawn), "needed": drawn.needed, "advice": drawn.advice}
        print_figures(figures, as_json=True)
        return
    back = shlex.join(["cobayes", "update", str(folder), "--sample", str(output)])
    say(wrote(len(drawn), "item", output), *drawn.advice, f"Then run: {back}")
