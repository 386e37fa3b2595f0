"""`cobayes next` and `estimate`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

import cobayes
from cobayes.cli import options
from cobayes.cli.terminal import AsJson, print_figures, print_table, say, wrote
from cobayes.errors import InputError

commands = typer.Typer()


@commands.command("next")
def next_(
    folder: options.Saved,
    n: Annotated[int, Option("-n", help="How many questions.")],
    assessor: Annotated[
        list[str] | None, Option(help="Ask only this assessor. Repeatable.")
    ] = None,
    pairs: Annotated[
        Path | None,
        Option(help="Ask only among these: a table of item, assessor; or of left, right."),
    ] = None,
    capacity: Annotated[int | None, Option(help="The most questions for one assessor.")] = None,
    expert: Annotated[
        bool, Option("--expert", help="Choose items for an expert to settle.")
    ] = False,
    worth: Annotated[
        float | None,
        Option(help="What a corrected label is worth, in units of cost. By default, 50 votes."),
    ] = None,
    top: Annotated[
        int | None, Option(metavar="K", help="Of a ranking, settle only the first K places.")
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="The file for the questions.")
    ] = None,
    tool: Annotated[
        str | None, Option(help="Write tasks for label-studio (.json) or mturk (.csv).")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Choose what to ask next and whom, and say whether it is worth it."""
    from cobayes.result.ask.tasks import check_tool

    if tool is not None:
        if output is None:
            raise InputError("--tool writes a file; name it with -o")
        check_tool(tool, output)
    questions = cobayes.load(folder).next(
        n, assessor=assessor, pairs=pairs, capacity=capacity, expert=expert, worth=worth, top=top
    )
    if output:
        questions.save(output, tool=tool)
    advice = questions.advice
    if as_json:
        verdict = asdict(advice) | {"stop": advice.stop, "text": str(advice)}
        print_figures({"questions": questions.to_dicts(), "advice": verdict}, as_json=True)
        return
    if output:
        say(wrote(len(questions), "question", output))
    elif len(questions):
        print_table(questions.drop(["assessor"] * expert))
    print(advice)


@commands.command()
def estimate(
    folder: options.Saved,
    by: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="A column of the items, or source. Repeatable."),
    ] = None,
    sample: Annotated[bool, Option(help="Whether to rest on the sample, if there is one.")] = True,
    mean: Annotated[bool, Option("--mean", help="The mean score, not each level's share.")] = False,
    compare: Annotated[
        str | None, Option(metavar="A,B", help="A minus B, two values of the first --by.")
    ] = None,
    on: Annotated[
        str | None, Option(metavar="COLUMN", help="What pairs their items, such as the prompt.")
    ] = None,
    over: Annotated[str, Option(help="A mean over these items, or over similar ones.")] = "these",
    as_json: AsJson = False,
) -> None:
    """Estimate shares of classes, mean scores or a difference, with 95% intervals."""

    result = cobayes.load(folder)
    table = result.estimate(by=by, sample=sample, mean=mean, compare=compare, on=on, over=over)
    kind = "differences" if compare else "shares" if table.columns[-6] == "share" else "means"
    if as_json:
        print_figures({kind: table.to_dicts(), "assumptions": table.assumptions}, as_json=True)
        return
    print_table(table)
    say(*table.assumptions)
    if kind == "shares" and "levels" in result.summary:
        print("For the mean score, add --mean.")
