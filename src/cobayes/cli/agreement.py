"""`cobayes agreement`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

import cobayes
from cobayes.cli import options
from cobayes.cli.terminal import AsJson, print_figures, reasons, say
from cobayes.result.words import printable

if TYPE_CHECKING:
    import polars as pl

commands = typer.Typer()

_TABLES = "by_criterion", "coefficients", "by_class", "by_pair"
_MOST_ROWS = 10  # of a table, for each criterion


@commands.command()
def agreement(
    votes: Annotated[
        list[Path],
        Argument(metavar="VOTES...|DIR", help="Votes in any form that fit reads, or its folder."),
    ],
    scale: Annotated[
        str | None,
        Option(metavar="classes|ordinal|numeric", help="Overrule what the data suggest."),
    ] = None,
    by: Annotated[
        str | None,
        Option(metavar="COLUMN", help="The criterion: a column of --items, or a part of --item."),
    ] = None,
    items: options.Items = None,
    abstain: options.Abstain = None,
    item: options.ItemColumn = None,
    assessor: options.AssessorColumn = None,
    label: options.LabelColumn = None,
    split: options.Split = None,
    labels: options.Labels = None,
    layout: options.Layout = None,
    as_json: AsJson = False,
) -> None:
    """Measure how far the assessors agree: alpha, kappa, AC1 and ICC."""

    found = cobayes.agreement(
        votes, scale=scale, by=by, items=items, abstain=abstain or (),
        item=item, assessor=assessor, label=label, split=split, labels=labels, layout=layout,
    )  # fmt: skip
    if as_json:
        tables = {name: getattr(found, name).to_dicts() for name in _TABLES}
        print_figures(tables | {"dropped": found.dropped, "notes": found.notes}, as_json=True)
        return
    say(*(f"Note: {note}" for note in found.notes))
    if found.dropped:
        say(f"Dropped: {reasons(found.dropped)}")
    print(found)
    _print_table("Alpha by class, against the rest", found.by_class)
    _print_table("Cohen's kappa by pair of assessors", found.closest_pairs(_MOST_ROWS + 1))
    print("\nIntervals are 95%, for other items like these. --scale overrules the scale.")


def _print_table(title: str, table: "pl.DataFrame") -> None:
    import polars as pl

    from cobayes.result.interrater.study import in_words

    place = pl.int_range(pl.len())
    shown = table.filter((place.over("criterion") if "criterion" in table else place) < _MOST_ROWS)
    if shown.is_empty():
        return
    rows = [table.columns[:-2]]
    for row in shown.rows():
        cells = [f"{x:.0%}" if isinstance(x, float) else printable(str(x)) for x in row[:-3]]
        rows.append([*cells, in_words(*row[-3:])])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    print(f"\n{title}")
    for cells in rows:
        print(" ", "  ".join(map(str.ljust, cells, widths)).rstrip())
    if len(table) > len(shown):
        print("  and more, which --json gives")
