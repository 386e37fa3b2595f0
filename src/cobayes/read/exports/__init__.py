"""The exports of annotation tools, each recognised by its columns."""

from cobayes.read import names
from cobayes.read.exports import argilla, label_studio, marketplaces, qualtrics
from cobayes.read.layout import Layout, Options
from cobayes.read.sheet import Sheet, listed

__all__ = ["label_studio", "recognise"]

_TOOLS = (
    marketplaces.mechanical_turk,
    marketplaces.toloka,
    marketplaces.crowdflower,
    label_studio.from_json,
    label_studio.from_csv,
    argilla.layout,
    qualtrics.layout,
)


def recognise(sheet: Sheet, options: Options) -> Layout | None:
    """The layout of a tool's export, as far as the options do not overrule it."""
    layout = next(filter(None, (tool(sheet, options) for tool in _TOOLS)), None)
    if layout:
        layout.item = names.select(sheet, "item", options.item) or layout.item
        layout.assessor = next(
            iter(names.select(sheet, "assessor", options.assessor)), layout.assessor
        )
        layout.answers = [n for n in layout.answers if n not in (*layout.item, layout.assessor)]
        layout.split = options.split or layout.split
        sheet.note(
            f"read as an export of {layout.form}, with the answers in {listed(layout.answers, 3)}"
        )
    return layout
