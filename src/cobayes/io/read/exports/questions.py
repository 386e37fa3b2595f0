"""Which of a survey's questions are its items."""

import re
from collections import defaultdict

from cobayes.io.read.doubt import Doubt
from cobayes.io.read.layout import Layout
from cobayes.io.read.sheet import Sheet
from cobayes.io.wording import listed


def items_among(
    sheet: Sheet, questions: list[str], wording: dict[str, str]
) -> tuple[list[str], Doubt | None]:
    """The questions that are items, and not consent or age: those that begin alike.

    Answers exported as numbers share their labels whatever the question, so those cannot tell.
    """
    alike = defaultdict(list)
    for name in questions:
        start = re.sub(r"\d+", "0", wording.get(name, name)).casefold().split()[:3]
        alike[tuple(start)].append(name)
    items = max(alike.values(), key=len, default=[])
    if not items:
        return [], Doubt(
            "the survey has no choice questions", advice="Name the items with --label."
        )
    run = questions[questions.index(items[0]) : questions.index(items[-1]) + 1]
    if run != items or 2 * len(items) <= len(questions):
        series = [tuple(each) for each in alike.values() if len(each) > 1]
        places = [questions.index(name) for each in series for name in (each[0], each[-1])]
        likely = questions[min(places) : max(places) + 1] if places else questions
        return likely, Doubt(
            f"cannot tell which of the questions {listed(questions)} are the items",
            [Layout(label=each) for each in (tuple(likely), *series)],
            advice="Name them with --label.",
        )
    if others := [name for name in questions if name not in items]:
        sheet.note(
            f"unless named by --label, {listed(others)} are left out, as worded unlike the items"
        )
    return items, None
