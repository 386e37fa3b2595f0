"""Votes from any number of tables and exports."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from cobayes.errors import InputError
from cobayes.inputs import TRIPLE
from cobayes.read import exports
from cobayes.read.formats import Source, is_path, load
from cobayes.read.formats.large import load_large
from cobayes.read.forms import no_assessor, plain_layout
from cobayes.read.layout import FILE, Layout, Options, stack, take_votes
from cobayes.read.sheet import Sheet, listed
from cobayes.write.spreadsheet import unguarded


@dataclass(frozen=True)
class Ballots:
    votes: pl.DataFrame  # a multi-select label is still a list
    golden: list[pl.DataFrame]  # item, label: the tools' own known answers
    sheets: list[Sheet]
    split: str | None  # what stands between options, as given or as the tool writes it


def read_votes(sources: Sequence[Source], options: Options) -> Ballots:
    large = load_large(sources, options.assessor)
    sources = sources[:1] if large else sources
    several = len(sources) > 1
    layouts: list[Layout] = []
    raters: list[str] = []
    files: list[int] = []
    for file, (source, rater) in enumerate(zip(sources, _rater_names(sources), strict=True)):
        found = _layouts([large] if large else load(source), options, rater if several else None)
        layouts += found
        raters += [rater] * len(found)
        files += [file] * len(found)
    if len(layouts) == 1 and layouts[0].form == "rater":
        layouts[0].sheet.frame = layouts[0].sheet.frame.drop("assessor")
        raise no_assessor(layouts[0].sheet)
    if not options.item and not options.assessor:
        exports.label_studio.align(layouts, raters)

    taken = [take_votes(layout) for layout in layouts]
    votes = stack(
        [
            part.with_columns(pl.lit(file, pl.Int32).alias(FILE)) if several else part
            for file, (part, _) in zip(files, taken, strict=True)
        ]
    )
    if not votes.height:
        sheet = layouts[0].sheet
        reasons = ", ".join(f"{rows:,} {reason}" for reason, rows in (+sheet.dropped).items())
        raise sheet.error(f"holds no usable votes ({reasons or 'no answers'}). Check the export.")
    order = [name for name in ("item", *TRIPLE, "assessor", "label", "time", FILE) if name in votes]
    golden = [known for _, known in taken if known is not None and known.height]
    return Ballots(votes[order], golden, [layout.sheet for layout in layouts], layouts[0].split)


def _layouts(sheets: list[Sheet], options: Options, rater: str | None) -> list[Layout]:
    """The layouts of one source. Of a workbook, the sheets that most plainly hold votes count."""
    layouts, errors = [], []
    for sheet in sheets:
        if "gain" in sheet.frame.columns and not sheet.typed:  # filled in from `cobayes next`
            sheet.frame = sheet.frame.with_columns(
                unguarded(c) for c in sheet.frame if c.dtype == pl.String
            )
        own = rater if len(sheets) == 1 else "/".join(filter(None, (rater, sheet.tab)))
        try:
            layouts.append(exports.recognise(sheet, options) or plain_layout(sheet, options, own))
        except InputError as error:
            errors.append((sheet.frame.height * sheet.frame.width, error))
    if not layouts:
        raise max(errors, key=lambda failure: failure[0])[1]
    doubt = [{"wide": 1, "rater": 2}.get(layout.form, 0) for layout in layouts]
    layouts = [layout for layout, d in zip(layouts, doubt, strict=True) if d == min(doubt)]
    if unused := [s.tab for s in sheets if all(s is not layout.sheet for layout in layouts)]:
        layouts[0].sheet.note(f"left out the workbook's {listed(unused)}, as not votes")
    return layouts


def _rater_names(sources: Sequence[Source]) -> list[str]:
    """Each file's name without its endings, or as much of its path as tells it from the others."""
    paths = [Path(s if is_path(s) else f"table {i}") for i, s in enumerate(sources, 1)]
    stems = [Path(path.name.removesuffix(".gz")).stem for path in paths]
    if len(set(stems)) == len(set(paths)):
        return stems
    if len({path.parent.name for path in paths}) == len(set(paths)):
        return [path.parent.name for path in paths]
    return [os.fspath(path) for path in paths]
