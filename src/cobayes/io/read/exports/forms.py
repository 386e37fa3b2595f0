"""Responses to Google Forms, Microsoft Forms and SurveyMonkey: a column for each question."""

import re
from collections import Counter, defaultdict

import polars as pl

from cobayes.io.read import names
from cobayes.io.read.cells import profile
from cobayes.io.read.exports.export import ASSESSOR, Export, gather_boxes
from cobayes.io.read.exports.questions import survey
from cobayes.io.read.layout import Layout
from cobayes.io.read.sheet import Sheet, column

_GOOGLE, _MICROSOFT, _MONKEY = (
    ("timestamp",),
    ("id", "starttime", "completiontime"),
    ("respondentid",),
)
_PEOPLE = names.words("email emailaddress username name")
_OWN = names.words(
    "score totalscore totalpoints quizfeedback lastmodifiedtime collectorid startdate enddate "
    "ipaddress firstname lastname customdata1"
)
_GRADING = re.compile(r".* \[(Score|Feedback)\]|(Points|Feedback) - .*", re.S | re.I)  # of a quiz
_FEWEST_QUESTIONS = 3


def export(sheet: Sheet) -> Export | None:
    """A form that names an item in each response, or has a column for each judge, is no survey."""
    keys = tuple(map(names.key, sheet.frame.columns[:3]))
    first = next((f for f in (_GOOGLE, _MICROSOFT, _MONKEY) if keys[: len(f)] == f), None)
    if first is None:
        return None
    if first == _MONKEY and sheet.frame.item(0, 0) is None:
        _join_headers(sheet)
    response, rest = sheet.frame.columns[0], sheet.frame.columns[len(first) :]
    wording = {name: names.as_written(name) for name in rest}
    asking = sum(names.is_question(name) or wording[name] != name for name in rest)
    if asking < _FEWEST_QUESTIONS or any(
        not names.is_vague(name, "item") or names.rank(name, "label") == 0 for name in rest
    ):
        return None
    sheet.trim()
    sheet.drop("no id", column(response).is_null())
    frame = sheet.frame
    people = [n for n in rest if names.key(n) in _PEOPLE or not names.is_vague(n, "assessor")]
    asked = [
        name
        for name in rest
        if name not in people
        and names.key(name) not in _OWN
        and not _GRADING.fullmatch(wording[name])
    ]
    named = [column(n) for n in people if frame[n].n_unique() > 0.8 * frame.height][:1]
    own = column(response).cast(pl.String)
    place = pl.int_range(1, pl.len() + 1).over(response)  # among those sent in the same second
    unique = pl.when(place > 1).then(pl.format("{} ({})", own, place)).otherwise(own)
    sheet.frame = frame.with_columns(pl.coalesce(*named, unique).alias(ASSESSOR))
    time = (response,) if first == _GOOGLE and named else ()
    layout = Layout("forms", "survey", item=(), assessor=(ASSESSOR,), time=time)
    return survey(sheet, layout, _with_choices(frame, asked), wording)


def _with_choices(frame: pl.DataFrame, questions: list[str]) -> list[str]:
    """Not those with free text. A sentence that also answers another question is a choice."""
    answers = {name: profile.vocabulary(frame[name]) for name in questions}
    users = Counter(answer for each in answers.values() for answer in each)
    return [
        name
        for name, each in answers.items()
        if each and not profile.is_prose(Counter({a: n for a, n in each.items() if users[a] == 1}))
    ]


def _join_headers(sheet: Sheet) -> None:
    """SurveyMonkey heads a question's first column only, and names its rows or options below."""
    sheet.trim()
    below, frame = sheet.frame.row(0), sheet.frame.slice(1)
    headed = [None if names.is_unnamed(name) else name for name in frame.columns]
    questions = pl.Series(headed).forward_fill()
    frame.columns = names.distinct(
        question if part in (None, "Response", "Open-Ended Response") else f"{question} [{part}]"
        for question, part in zip(questions, below, strict=True)
    )
    boxes: dict[str, dict[str, str]] = defaultdict(dict)
    for question, part, cells in zip(questions, below, frame, strict=True):
        if part and cells.dtype == pl.String and cells.count() and (cells == part).all():
            boxes[question][part] = cells.name
    sheet.frame = frame
    for question, options in boxes.items():
        gather_boxes(sheet, question, options)
        chosen = column(question)  # nothing is ticked by one who never came to the question
        sheet.frame = sheet.frame.with_columns(pl.when(chosen.list.len() > 0).then(chosen))
