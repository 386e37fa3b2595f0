"""`cobayes score`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from cobayes.cli.terminal import AsJson, print_figures, progress_bar
from cobayes.errors import InputError

commands = typer.Typer()


def _option(help: str, panel: str, metavar: str | None = "FILE", *names: str) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, rich_help_panel=panel)


@commands.command()
def score(
    pairs: Annotated[
        Path | None, typer.Argument(metavar="PAIRS", help="The subjects and objects to score.")
    ] = None,
    train: Annotated[
        list[Path] | None,
        _option("Subject, object and score, or a folder from `fit`. Repeatable.", "Input"),
    ] = None,
    kb: Annotated[
        list[Path] | None, _option("All subjects and objects of a relation. Repeatable.", "Input")
    ] = None,
    sentences: Annotated[
        Path | None, _option("A sentence a line, with links as in the WSDM Cup.", "Input")
    ] = None,
    descriptions: Annotated[
        list[Path] | None, _option("Subject and plain text. Repeatable.", "Input")
    ] = None,
    aliases: Annotated[
        list[Path] | None, _option("Object and another name for it. Repeatable.", "Input")
    ] = None,
    true: Annotated[
        str | None, _option("The label that means primary, if not yes.", "Input", "LABEL", "--true")
    ] = None,
    model: Annotated[
        str | None, _option("default, fiddlehead or fiddlehead-relevance.", "Scorer", "NAME")
    ] = None,
    save: Annotated[Path | None, _option("Save the trained scorer.", "Scorer", "DIR")] = None,
    load: Annotated[Path | None, _option("Use a saved scorer.", "Scorer", "DIR")] = None,
    output: Annotated[
        Path | None,
        _option("The run file: subject, object, score.", "Output", "FILE", "--output", "-o"),
    ] = None,
    details: Annotated[
        Path | None, _option("A table with the distribution of each score.", "Output")
    ] = None,
    as_items: Annotated[
        Path | None, _option("A table of p_yes for `fit --items`.", "Output")
    ] = None,
    cross_validate: Annotated[
        bool, _option("Measure the scorer on held-out subjects.", "Study", None, "--cross-validate")
    ] = False,
    folds: Annotated[int, _option("Folds to split the subjects into.", "Study", "N")] = 10,
    shuffles: Annotated[int, _option("Splits to average over.", "Study", "N")] = 5,
    discrepancy: Annotated[
        bool, _option("Relate disagreement to difficulty.", "Study", None, "--discrepancy")
    ] = False,
    plots: Annotated[Path | None, _option("Draw the discrepancy plots.", "Study", "DIR")] = None,
    as_json: AsJson = False,
) -> None:
    """Score from 0 to 7 how primary a type, such as a profession, is for its subject."""
    discrepancy = discrepancy or plots is not None
    outputs = [path for path in (output, details, as_items) if path]
    if cross_validate + discrepancy + bool(pairs or save or load or outputs) != 1:
        raise InputError("give one of PAIRS (or --save alone), --cross-validate and --discrepancy.")
    if bool(pairs) != bool(outputs):
        raise InputError("give both PAIRS and a file to write, as in `score PAIRS -o scores.tsv`.")
    inputs = [
        pairs,
        sentences,
        *(f for files in (train, kb, descriptions, aliases) for f in files or ()),
    ]

    import polars as pl

    from cobayes import relevance
    from cobayes.io.store.outputs import check_outputs
    from cobayes.io.write import check_table, write_table

    check_outputs(outputs, inputs)
    for path in filter(None, (details, as_items)):
        check_table(pl.DataFrame(), path)
    with progress_bar() as progress:
        given: dict[str, Any] = {
            "train": train or None,
            "kb": kb,
            "sentences": sentences,
            "true": true,
            "progress": progress,
        }
        scorer: dict[str, Any] = dict(
            given, descriptions=descriptions, aliases=aliases, model=model
        )
        if discrepancy:
            figures = relevance.discrepancy(**given, plots=plots)
        elif cross_validate:
            figures = relevance.cross_validate(**scorer, folds=folds, shuffles=shuffles)
        else:
            scores = relevance.score(pairs, **scorer, save=save, load=load)
            if not (train or load):
                print("note: no --train, so the bundled model scores these pairs", file=sys.stderr)
            if output:
                scores.write(output)
            if details:
                write_table(scores.table, details)
            if as_items:
                write_table(scores.as_items(true or "yes"), as_items)
            figures = {"pairs": len(scores.table), "not_found": scores.not_found}

    if not as_json:
        for kind, names in figures.pop("not_found", {}).items():
            shown = ", ".join(map(repr, names[:5])) + ", … (--json lists all)" * (len(names) > 5)
            print(f"note: {kind} ({len(names):,}): {shown}", file=sys.stderr)
        relations = figures.pop("relations", {})
        figures = _flat(figures) | _flat(relations if len(relations) > 1 else {})
    print_figures(figures, as_json=as_json)


def _flat(figures: dict[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in figures.items():
        inner = value if isinstance(value, dict) else {"": value}
        flat |= {f"{name} {key}".strip(): figure for key, figure in inner.items()}
    return flat
