"""`cobayes closure`, `check` and `export`."""

from pathlib import Path
from typing import Annotated

import typer

from cobayes.cli import options
from cobayes.cli.terminal import AsJson, print_figures
from cobayes.errors import InputError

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
def check(
    graphs: Graphs,
    rules: Rules = None,
    partial: Annotated[
        bool, typer.Option("--partial", help="Pass even if some axioms cannot be checked.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """List a graph's conflicts with the statements behind them.

    Exits with 1 if there are any, or else with 3 if some axioms cannot be checked.
    """
    from cobayes import graph

    found = graph.examine(graphs, rules=rules)
    conflicts = found.conflicts
    if as_json:
        print_figures(vars(found) | {"conflicts": conflicts.to_dicts()}, as_json=True)
    else:
        for kind, conflict, because in conflicts.rows():
            from cobayes.result.words import printable

            print(*map(printable, [f"{kind}: {' and '.join(conflict)}", *because]), sep="\n    ")
        print(f"{len(conflicts) or 'no'} conflict{'s' * (len(conflicts) != 1)}")
        if total := sum(found.ignored.values()):
            print(f"ignored {total:,} axiom{'s' * (total != 1)} that cannot be checked:")
            for kind, count in found.ignored.items():
                print(f"    {count:,} {kind}")
            if not (partial or len(conflicts)):
                print("These may hide conflicts. To pass on the rest alone, give --partial.")
    if len(conflicts) or (found.ignored and not partial):
        raise typer.Exit(1 if len(conflicts) else 3)


@commands.command()
def export(
    folder: options.Saved,
    output: Annotated[Path, typer.Option("--output", "-o", help="An RDF file or a table.")],
    least: Annotated[
        float | None,
        typer.Option("--min", help="The least probability. For a graph, by default above 0.5."),
    ] = None,
    base: Annotated[
        str | None, typer.Option(help="The IRI under which names go that the graph lacks.")
    ] = None,
    prefix: Annotated[
        list[str] | None, typer.Option(metavar="NAME=IRI", help="Declare a prefix. Repeatable.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Write the accepted graph with its sources, or the labels of other items for training."""
    from cobayes.result.export import exported

    if odd := [text for text in prefix or () if "=" not in text]:
        raise InputError(f"--prefix {odd[0]}: write it as in dbr=http://dbpedia.org/resource/")
    prefixes = {
        name.removesuffix(":"): iri for name, _, iri in (p.partition("=") for p in prefix or ())
    }
    print_figures(exported(folder, output, least, base, prefixes).figures, as_json=as_json)
