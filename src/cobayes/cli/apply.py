"""`cobayes apply` and `predict`: questions to a saved model."""

import warnings
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import cobayes
from cobayes.cli import options
from cobayes.cli.terminal import AsJson, print_figures, reasons, say, wrote

commands = typer.Typer()


@commands.command()
def apply(
    folder: options.Saved,
    output: Annotated[Path, Option("--output", "-o", help="The file for their labels.")],
    votes: Annotated[
        list[Path] | None, Argument(help="Votes on new items, in any form that fit reads.")
    ] = None,
    items: options.Items = None,
    assessors: options.Assessors = None,
    as_json: AsJson = False,
) -> None:
    """Judge new items with the saved model, which learns nothing from them."""
    from cobayes.io import store
    from cobayes.io.store.outputs import check_output
    from cobayes.io.write import write_table
    from cobayes.result.labels.error_rate import SETTLED

    given = [path for paths in (votes, items, assessors) for path in paths or ()]
    check_output(output, [*given, *store.input_files(folder)])
    with warnings.catch_warnings(action="ignore", category=cobayes.DriftWarning):
        table = cobayes.apply(folder, votes, items=items, assessors=assessors)
    write_table(table, output)
    settled = int((table["confidence"] >= SETTLED).sum()) if "confidence" in table else None
    if as_json:
        figures = {"items": len(table), "settled": settled, "dropped": table.dropped}
        print_figures(figures | {"drift": table.drift}, as_json=True)
        return
    say(wrote(len(table), "item", output) + ("" if settled is None else f"; {settled:,} settled"))
    if table.dropped:
        say(f"Dropped  {reasons(table.dropped)}")
    say(*(f"Drift    {remark}" for remark in table.drift))
    if table.drift:
        print("The confidence may not hold for this batch. Add it with update, and audit it.")


@commands.command()
def predict(
    folder: options.Saved,
    pairs: Annotated[Path, Argument(help="A table of item, assessor.")],
    output: Annotated[Path, Option("--output", "-o", help="The file for the predictions.")],
) -> None:
    """Predict what assessors would say of items."""
    from cobayes.io.store.outputs import check_output
    from cobayes.io.write import write_table

    result = cobayes.load(folder)
    check_output(output, [pairs, *result.inputs.files])
    predictions = result.predict(pairs)
    write_table(predictions, output)
    say(wrote(len(predictions), "predicted vote", output))
