"""jsPsych's data: a row for each screen that a participant saw."""

import polars as pl

from cobayes.io.read import names
from cobayes.io.read.cells import profile
from cobayes.io.read.exports.export import Export, long, own_columns
from cobayes.io.read.sheet import Sheet

_ANSWERS = ("response", "button_pressed", "key_press")  # before version 7, each had its own


def export(sheet: Sheet) -> Export | None:
    """The votes are on the kind of screen that was answered most. The rest are instructions."""
    columns = sheet.frame.columns
    given = [name for name in columns if name.casefold() in _ANSWERS]
    if not given or not own_columns(sheet, ["trial_type", "trial_index", "stimulus"]):
        return None
    answers = (pl.lit(profile.as_text(sheet.frame[name])).replace("null", None) for name in given)
    sheet.frame = sheet.frame.with_columns(response=pl.coalesce(answers))
    people = [name for name in names.best(columns, "assessor") if sheet.frame[name].count()]
    people += [name for name in columns if names.key(name) in ("subjectid", "subject", "runid")]
    is_answered = pl.col("response").is_not_null() & pl.col("stimulus").is_not_null()
    usual = sheet.frame.filter(is_answered)["trial_type"].mode().min()
    return Export(
        long("jspsych", ["stimulus"], next(iter(people), None)),
        ["response"],
        unusable={"no question": ~is_answered | pl.col("trial_type").ne_missing(usual)},
    )
