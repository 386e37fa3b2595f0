"""`cobayes demo`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

import cobayes
from cobayes.cli.summary import print_summary
from cobayes.cli.terminal import progress_bar

commands = typer.Typer()


@commands.command()
def demo(
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The folder for the results.")
    ] = Path("cobayes-demo"),
) -> None:
    """Fit a generated example with topics, spammers, copiers and a rule."""
    from cobayes.demo import SCHEMA, example
    from cobayes.io import store
    from cobayes.io.write import write_table

    store.check_target(output)
    data = example()
    print("A simulated crowd judges statements such as 'north_12 partOf north_3'.\n")
    with progress_bar() as progress:
        alone = cobayes.fit(data.votes, progress=progress)
        result = cobayes.fit(data.votes, items=data.items, graph=SCHEMA, progress=progress)
        result.save(output)
    for name, table in (vars(data) | {"schema": SCHEMA}).items():
        write_table(table, output / "example" / f"{name}.csv")
    print_summary(result, output, as_json=False)
    accuracies = {
        "majority vote": data.majority_accuracy(),
        "cobayes, from the votes alone": cobayes.evaluate(alone, data.truth)["accuracy"],
        "cobayes, with regions and the rule": cobayes.evaluate(result, data.truth)["accuracy"],
    }
    print("\nLabels that match the simulation's truth:")
    for method, accuracy in accuracies.items():
        print(f"  {accuracy:.1%}  {method}")
    print(f"\nOpen {output / 'report.html'}. The example's input is in {output / 'example'}.")
    print(
        f"To vote on it and review it in a browser: {shlex.join(['cobayes', 'serve', str(output)])}"
    )
