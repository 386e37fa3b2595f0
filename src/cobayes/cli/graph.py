"""`cobayes closure` and `cobayes check`."""

from pathlib import Path
from typing import Annotated

import typer

from cobayes.cli.terminal import AsJson, check_outputs, print_figures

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

    check_outputs([output], [*graphs, *(rules or ())])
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
        print_figures({"conflicts": conflicts.to_dicts()}, as_json=True)
    elif conflicts.is_empty():
        print("no conflicts")
    else:
        from cobayes.result.explanation import printable

        for kind, conflict, because in conflicts.rows():
            print(*map(printable, [f"{kind}: {' and '.join(conflict)}", *because]), sep="\n    ")
        print(f"{len(conflicts)} conflict{'s' * (len(conflicts) != 1)}")
    if len(conflicts):
        raise typer.Exit(1)
