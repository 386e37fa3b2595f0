"""Which of a survey's questions are its items."""

import re
from collections import defaultdict

from cobayes.io.read.cells import profile
from cobayes.io.read.doubt import Doubt
from cobayes.io.read.exports.export import Export
from cobayes.io.read.layout import Layout
from cobayes.io.read.sheet import Sheet
from cobayes.io.wording import listed


def survey(sheet: Sheet, layout: Layout, questions: list[str], wording: dict[str, str]) -> Export:
    """The items are the questions that begin alike, which leaves out consent and age.

    Answers exported as numbers share their labels whatever the question, so those cannot tell.
    """
    alike = defaultdict(list)
    for name in questions:
        start = re.sub(r"\d+", "0", wording.get(name, name)).casefold().split()[:3]
        alike[tuple(start)].append(name)
    if not (items := max(alike.values(), key=len, default=[])):
        doubt = Doubt("the survey has no choice questions", advice="Name the items with --label.")
        return Export(layout, [], doubt=doubt)
    run = questions[questions.index(items[0]) : questions.index(items[-1]) + 1]
    if run == items and 2 * len(items) > len(questions):
        return Export(layout, items, unlike=[name for name in questions if name not in items])

    series = sorted(
        (tuple(each) for each in alike.values() if len(each) > 1), key=len, reverse=True
    )
    places = [questions.index(name) for each in series for name in (each[0], each[-1])]
    likely = questions[min(places) : max(places) + 1] if places else questions
    answers = [
        {a for name in each for a in profile.vocabulary(sheet.frame[name])} for each in series
    ]
    if all(each & answers[0] for each in answers):
        series.insert(0, tuple(likely))
    doubt = Doubt(
        f"cannot tell which of the questions {listed(questions)} are the items",
        [Layout(label=each) for each in series],
        advice="Name them with --label.",
    )
    return Export(layout, likely, doubt=doubt)
