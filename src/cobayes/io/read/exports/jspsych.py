"""jsPsych's data: a row for each screen that a participant saw."""

import polars as pl

from cobayes.io.read import names
from cobayes.io.read.exports.export import Export, long, own_columns, says
from cobayes.io.read.sheet import Sheet


def export(sheet: Sheet) -> Export | None:
    """The votes are on the kind of screen that was answered most. The rest are instructions."""
    if not own_columns(sheet, ["trial_type", "trial_index", "stimulus", "response"]):
        return None
    columns = sheet.frame.columns
    people = [name for name in names.best(columns, "assessor") if sheet.frame[name].count()]
    people += [name for name in columns if names.key(name) in ("subjectid", "subject", "runid")]
    is_answered = ~says("response", "null").fill_null(True) & pl.col("stimulus").is_not_null()
    usual = sheet.frame.filter(is_answered)["trial_type"].mode().min()
    return Export(
        long("jspsych", ["stimulus"], next(iter(people), None)),
        ["response"],
        unusable={"no question": ~is_answered | pl.col("trial_type").ne_missing(usual)},
    )
