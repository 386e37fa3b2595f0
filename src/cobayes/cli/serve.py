"""`cobayes serve`."""

import gc
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import cobayes

commands = typer.Typer()

_NEW = "Starting from no votes"


@commands.command()
def serve(
    folder: Annotated[Path, Argument(metavar="DIR", help="A saved result, or a new folder.")],
    items: Annotated[
        list[Path] | None,
        Option(help="What to ask about: item, and columns to show.", rich_help_panel=_NEW),
    ] = None,
    compare: Annotated[
        Path | None,
        Option(
            help="What to show side by side: item, any prompt, and columns.", rich_help_panel=_NEW
        ),
    ] = None,
    labels: Annotated[
        str | None,
        Option(
            metavar="A,B,C",
            help="The choices; of a scale, from the lowest; of a numeric one, its two ends.",
            rich_help_panel=_NEW,
        ),
    ] = None,
    tags: Annotated[
        bool, Option("--tags", help="Any number of the labels may apply.", rich_help_panel=_NEW)
    ] = False,
    scale: Annotated[
        str | None, Option(help="classes, ordinal or numeric.", rich_help_panel=_NEW)
    ] = None,
    instructions: Annotated[
        Path | None, Option(exists=True, dir_okay=False, help="A text file for the voters.")
    ] = None,
    images: Annotated[
        Path | None, Option(help="The folder of the pictures that the items name.")
    ] = None,
    host: Annotated[str, Option(help="By default only this machine can connect.")] = "127.0.0.1",
    port: Annotated[int, Option(help="0 is any free one.")] = 8000,
) -> None:
    """Vote, review and audit in a browser, and over HTTP. COBAYES_TOKEN sets the owner's token."""
    gc.set_threshold(10_000, 10, 1_000)  # many short collections, which no request will feel
    text = instructions.read_text("utf-8-sig", errors="replace") if instructions else None
    # A request gives up the GIL at each query. By default a planning thread then keeps it for 5 ms.
    sys.setswitchinterval(0.0002)
    cobayes.serve(
        folder, items=items, compare=compare, labels=labels, tags=tags, scale=scale,
        instructions=text, images=images, host=host, port=port,
    )  # fmt: skip
