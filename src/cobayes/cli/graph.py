"""`cobayes closure` and `cobayes check`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from cobayes.cli.terminal import AsJson, print_figures

commands = typer.Typer()

Graphs = Annotated[
    list[Path], typer.Argument(metavar="GRAPH...", help="RDF files or tables of triples.")
]
Rules = Annotated[list[Path] | None, typer.Option(help="Your own rules that always hold.")]


@commands.command()
def closure(
    graphs: Graphs,
    output: Annotated[Path, typer.Option("--output", "-o", help="An RDF file or a table.")],
    rules: Rules = None,
    as_json: AsJson = False,
) -> None:
    """Write a graph with every statement that follows from it."""
    from cobayes import graph

    statements = graph.closure(graphs, rules=rules, output=output)
    derived = int(statements["derived"].sum())
    figures = {"given": len(statements) - derived, "derived": derived, "total": len(statements)}
    print_figures(figures, as_json=as_json)


@commands.command()
def check(graphs: Graphs, rules: Rules = None, as_json: AsJson = False) -> None:
    """List a graph's conflicts with the statements behind them. Exits with 1 if there are any."""
    from cobayes import graph

    conflicts = graph.check(graphs, rules=rules)
    if as_json:
        print(json.dumps({"conflicts": conflicts.to_dicts()}, indent=2, ensure_ascii=False))
    else:
        for kind, conflict, because in conflicts.rows():
            print(f"{kind}: {' and '.join(conflict)}", *because, sep="\n    ")
        print(f"{len(conflicts) or 'no'} conflict{'' if len(conflicts) == 1 else 's'}")
    if len(conflicts):
        raise typer.Exit(1)
