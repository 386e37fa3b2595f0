"""`cobayes fit`, `update` and `predict`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import cobayes
from cobayes.cli import options
from cobayes.cli.summary import print_summary
from cobayes.cli.terminal import AsJson, progress_bar

commands = typer.Typer()

_GRAPHS = "Knowledge graphs"


@commands.command()
def fit(
    output: Annotated[Path, Option("--output", "-o", help="The folder for the results.")],
    votes: options.VoteFiles = None,
    items: options.Items = None,
    assessors: options.Assessors = None,
    known: options.Known = None,
    prior: options.Prior = None,
    abstain: Annotated[
        list[str] | None, Option(help='A label that is no vote, such as "don\'t know". Repeatable.')
    ] = None,
    model: Annotated[
        str, Option(help="default, or one of the paper's: NULL, User, ALL, MB2 and so on.")
    ] = "default",
    sweeps: Annotated[int | None, Option(help="A fixed number, not until settled.")] = None,
    format: Annotated[str, Option(help="csv, xlsx, parquet, jsonl or rdf.")] = "csv",
    item: options.ItemColumn = None,
    assessor: options.AssessorColumn = None,
    label: options.LabelColumn = None,
    split: options.Split = None,
    claims: options.Claims = None,
    graph: Annotated[
        list[Path] | None, Option(help="Trusted facts and schema.", rich_help_panel=_GRAPHS)
    ] = None,
    rules: Annotated[
        list[Path] | None, Option(help="Horn rules, or AMIE's output.", rich_help_panel=_GRAPHS)
    ] = None,
    derive: Annotated[
        bool, Option("--derive", help="Add the statements that follow.", rich_help_panel=_GRAPHS)
    ] = False,
    true: Annotated[
        str | None, Option(help="The label that means true.", rich_help_panel=_GRAPHS)
    ] = None,
    cluster: options.Cluster = None,
    as_json: AsJson = False,
) -> None:
    """Work out what is true, and who is reliable."""
    from cobayes import store
    from cobayes.result.views import check_format

    check_format(format)
    store.check_target(output)
    with progress_bar() as progress:
        result = cobayes.fit(
            votes, items=items, assessors=assessors, known=known, prior=prior, claims=claims,
            graph=graph, rules=rules, derive=derive, true=true,
            item=item, assessor=assessor, label=label, split=split, abstain=abstain or (),
            model=model, sweeps=sweeps, cluster=cluster, progress=progress,
        )  # fmt: skip
        progress("Writing", 0, 1)
        result.save(output, format=format)
    print_summary(result.summary, output, as_json=as_json)


@commands.command()
def update(
    folder: options.Saved,
    votes: options.VoteFiles = None,
    items: options.Items = None,
    assessors: options.Assessors = None,
    known: options.Known = None,
    prior: options.Prior = None,
    claims: options.Claims = None,
    item: options.ItemColumn = None,
    assessor: options.AssessorColumn = None,
    label: options.LabelColumn = None,
    split: options.Split = None,
    cluster: options.Cluster = None,
    as_json: AsJson = False,
) -> None:
    """Add votes, items, assessors, known answers or claims to a saved result."""
    with progress_bar() as progress:
        result = cobayes.update(
            folder, votes, items=items, assessors=assessors, known=known, prior=prior,
            claims=claims, item=item, assessor=assessor, label=label, split=split,
            cluster=cluster, progress=progress,
        )  # fmt: skip
    print_summary(result.summary, folder, as_json=as_json)


@commands.command()
def predict(
    folder: options.Saved,
    pairs: Annotated[Path, Argument(help="A table of item, assessor.")],
    output: Annotated[Path, Option("--output", "-o", help="The file for the predictions.")],
) -> None:
    """Predict what assessors would say of items."""
    from cobayes.write import write_table

    predictions = cobayes.load(folder).predict(pairs)
    write_table(predictions, output)
    print(f"Wrote {len(predictions):,} predicted votes to {output}")
