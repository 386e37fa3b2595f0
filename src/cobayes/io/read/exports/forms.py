"""Responses to Google Forms, Microsoft Forms and SurveyMonkey: a column for each question."""

import polars as pl

from cobayes.io.read import names
from cobayes.io.read.cells import profile
from cobayes.io.read.exports.export import ASSESSOR, Export
from cobayes.io.read.exports.questions import items_among
from cobayes.io.read.layout import Layout
from cobayes.io.read.sheet import Sheet, column

_FIRST_COLUMNS = (  # the first tells the responses apart
    ("timestamp",),
    ("id", "starttime", "completiontime"),
    ("respondentid", "collectorid"),
)
_PEOPLE = names.words("email emailaddress username name")
_OWN = names.words(
    "score totalpoints quizfeedback lastmodifiedtime startdate enddate ipaddress firstname "
    "lastname customdata1"
)
_FEWEST_QUESTIONS = 3


def export(sheet: Sheet) -> Export | None:
    """A form that names an item in each response, or has a column for each judge, is no survey."""
    columns = sheet.frame.columns
    first = next((f for f in _FIRST_COLUMNS if tuple(map(names.key, columns[: len(f)])) == f), ())
    rest = columns[len(first) :] if first else []
    wording = {name: names.as_written(name) for name in rest}
    asking = sum(names.is_question(name) or wording[name] != name for name in rest)
    if asking < _FEWEST_QUESTIONS or any(
        not names.is_vague(name, "item") or names.rank(name, "label") == 0 for name in rest
    ):
        return None
    sheet.trim()
    sheet.frame = sheet.frame.drop_nulls(columns[0])  # SurveyMonkey's second row of headers
    frame = sheet.frame
    people = [n for n in rest if names.key(n) in _PEOPLE or not names.is_vague(n, "assessor")]
    questions = [
        name
        for name in rest
        if name not in people
        and names.key(name) not in _OWN
        and (values := profile.vocabulary(frame[name]))
        and not profile.is_prose(values)
    ]
    named = [column(n) for n in people if frame[n].n_unique() > 0.8 * frame.height][:1]
    own = column(columns[0]).cast(pl.String)
    twin = pl.int_range(1, pl.len() + 1).over(columns[0])  # sent in the same second
    response = pl.when(twin > 1).then(pl.format("{} ({})", own, twin)).otherwise(own)
    sheet.frame = frame.with_columns(pl.coalesce(*named, response).alias(ASSESSOR))
    items, doubt = items_among(sheet, questions, wording)
    time = (columns[0],) if first == ("timestamp",) else ()
    layout = Layout("forms", "survey", item=(), assessor=(ASSESSOR,), time=time * bool(named))
    return Export(layout, items, doubt=doubt)
