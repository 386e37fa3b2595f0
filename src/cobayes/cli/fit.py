"""`cobayes fit`, `update` and `undo`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

import cobayes
from cobayes.cli import options
from cobayes.cli.summary import print_summary
from cobayes.cli.terminal import AsJson, progress_bar

commands = typer.Typer()

_GRAPHS, _COMPARISONS = "Knowledge graphs", "Comparisons"


@commands.command()
def fit(
    output: Annotated[Path, Option("--output", "-o", help="The folder for the results.")],
    votes: options.VoteFiles = None,
    items: options.Items = None,
    assessors: options.Assessors = None,
    known: options.Known = None,
    sample: options.Sample = None,
    prior: options.Prior = None,
    abstain: Annotated[
        list[str] | None, Option(help='A label that is no vote, such as "don\'t know". Repeatable.')
    ] = None,
    scale: Annotated[
        str | None, Option(help="classes, ordinal or numeric. By default the data decide.")
    ] = None,
    control: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="Keep NAME_left and NAME_right, such as length, out of the scores. Repeatable.",
            rich_help_panel=_COMPARISONS,
        ),
    ] = None,
    by: Annotated[
        str | None,
        Option(metavar="COLUMN", help="Also rank on each topic.", rich_help_panel=_COMPARISONS),
    ] = None,
    model: Annotated[
        str, Option(help="default, or one of the paper's: NULL, User, ALL, MB2 and so on.")
    ] = "default",
    content: Annotated[
        bool, Option(help="Learn from the items' text, vectors or many columns of numbers.")
    ] = True,
    embeddings: Annotated[
        str | None,
        Option(metavar="MODEL", help="Also read texts with this Hugging Face model or folder."),
    ] = None,
    sweeps: Annotated[int | None, Option(help="A fixed number, not until settled.")] = None,
    format: Annotated[str, Option(help="csv, xlsx, parquet, jsonl or rdf.")] = "csv",
    item: options.ItemColumn = None,
    assessor: options.AssessorColumn = None,
    label: options.LabelColumn = None,
    split: options.Split = None,
    labels: options.Labels = None,
    layout: options.Layout = None,
    claims: options.Claims = None,
    graph: Annotated[
        list[Path] | None, Option(help="Trusted facts and schema.", rich_help_panel=_GRAPHS)
    ] = None,
    rules: Annotated[
        list[Path] | None, Option(help="Horn rules, or AMIE's output.", rich_help_panel=_GRAPHS)
    ] = None,
    aliases: Annotated[
        list[Path] | None,
        Option(
            help="A table of name, alias. An alias counts as its name.", rich_help_panel=_GRAPHS
        ),
    ] = None,
    derive: Annotated[
        bool, Option("--derive", help="Add the statements that follow.", rich_help_panel=_GRAPHS)
    ] = False,
    true: Annotated[
        str | None, Option(help="The label that means true.", rich_help_panel=_GRAPHS)
    ] = None,
    replace: Annotated[
        bool, Option("--replace", help="Discard the updates that the folder holds.")
    ] = False,
    cluster: options.Cluster = None,
    as_json: AsJson = False,
) -> None:
    """Work out what is true, and who is reliable."""
    from cobayes.result.history import check_replacing
    from cobayes.result.views import check_format

    check_format(format)
    check_replacing(output, (), replace)
    with progress_bar() as progress:
        result = cobayes.fit(
            votes, items=items, assessors=assessors, known=known, sample=sample, prior=prior,
            claims=claims, graph=graph, rules=rules, aliases=aliases, derive=derive, true=true,
            item=item, assessor=assessor, label=label, split=split, labels=labels, layout=layout,
            abstain=abstain or (), scale=scale, model=model, sweeps=sweeps,
            control=",".join(control or ()), by=by,
            content=content, embeddings=embeddings, cluster=cluster, progress=progress,
        )  # fmt: skip
        progress("Writing", 0, 1)
        result.save(output, format=format, replace=replace)
        result = result.with_arrivals(output)
    print_summary(result, output, as_json=as_json)


@commands.command()
def update(
    folder: options.Saved,
    votes: options.VoteFiles = None,
    items: options.Items = None,
    assessors: options.Assessors = None,
    known: options.Known = None,
    sample: options.Sample = None,
    prior: options.Prior = None,
    claims: options.Claims = None,
    withdraw: Annotated[
        list[str] | None, Option(metavar="ITEM", help="Forget this item's known answer.")
    ] = None,
    item: options.ItemColumn = None,
    assessor: options.AssessorColumn = None,
    label: options.LabelColumn = None,
    split: options.Split = None,
    labels: options.Labels = None,
    layout: options.Layout = None,
    cluster: options.Cluster = None,
    as_json: AsJson = False,
) -> None:
    """Add votes, items, assessors, answers or claims to a saved result."""
    with progress_bar() as progress:
        result = cobayes.update(
            folder, votes, items=items, assessors=assessors, known=known, sample=sample,
            prior=prior, claims=claims, withdraw=withdraw or (),
            item=item, assessor=assessor, label=label, split=split, labels=labels, layout=layout,
            cluster=cluster, progress=progress,
        )  # fmt: skip
    print_summary(result, folder, as_json=as_json)


@commands.command()
def undo(folder: options.Saved, as_json: AsJson = False) -> None:
    """Take back the last fit or update."""
    print_summary(cobayes.undo(folder), folder, as_json=as_json)
