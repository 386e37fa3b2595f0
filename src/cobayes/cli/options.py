"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

_FORM = "How the votes are laid out"

Saved = Annotated[Path, Argument(metavar="DIR", help="A folder that `cobayes fit` wrote.")]
VoteFiles = Annotated[
    list[Path] | None,
    Argument(help="Tables of item, assessor and label, or a tool's exports; - is standard input."),
]
Items = Annotated[
    list[Path] | None, Option(help="Item features and texts, as a table; or statements, as RDF.")
]
Assessors = Annotated[list[Path] | None, Option(help="Assessor features, and who is trusted.")]
Known = Annotated[
    list[Path] | None, Option(help="Certain answers, picked in any way: item, label.")
]
Sample = Annotated[
    list[Path] | None, Option(help="Certain answers to items drawn at random: item, label.")
]
Prior = Annotated[Path | None, Option(help="The class prior: label, probability.")]
Abstain = Annotated[
    list[str] | None, Option(help='A label that is no vote, such as "don\'t know". Repeatable.')
]
Claims = Annotated[
    list[Path] | None,
    Option(help="What sources assert: source, subject, relation, object, confidence."),
]
ItemColumn = Annotated[str | None, Option(help="The item's column.", rich_help_panel=_FORM)]
AssessorColumn = Annotated[str | None, Option(help="The assessor's column.", rich_help_panel=_FORM)]
LabelColumn = Annotated[
    str | None,
    Option(help="The label's column, or several: a,b or a..z or rater_*.", rich_help_panel=_FORM),
]
Split = Annotated[
    str | None,
    Option(help="The text between the options of a multi-select answer.", rich_help_panel=_FORM),
]
Labels = Annotated[
    str | None,
    Option(
        metavar="A,B,C", help="All the classes; of a scale, from the lowest.", rich_help_panel=_FORM
    ),
]
Layout = Annotated[
    str | None,
    Option(help="Where the votes are, such as 'wide item=id label=a,b'.", rich_help_panel=_FORM),
]
Cluster = Annotated[
    str | None,
    Option(metavar="ADDRESS", help="A Dask scheduler to spread the votes over; local starts one."),
]
