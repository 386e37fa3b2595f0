"""The headline figures of criteria on different scales, the same in words, and their report."""

import re
from collections import Counter
from html import escape
from typing import Any

from cobayes.inputs import MIXED, Inputs
from cobayes.pipeline.criteria import Groups
from cobayes.result.labels import summary as single

_ADDED = "votes", "claims", "items", "derived", "known", "sample"
_ONCE = "Read", "Dropped", "Next"
_TOTALS = (*_ADDED, "assessors", "dropped")


def summarise(
    inputs: Inputs, groups: Groups, parts: list[dict[str, Any]], n_assessors: int
) -> dict[str, Any]:
    """The totals, and under `scales` the summary of each fit."""
    dropped = sum((Counter(part["dropped"]) for part in parts), Counter(inputs.dropped))
    return {
        **{name: sum(part[name] for part in parts) for name in _ADDED},
        "assessors": n_assessors,
        "scale": MIXED,
        "scale_reason": "the criteria have different scales, and each is fitted on its own",
        "classes": [],
        "true_class": None,
        "dropped": dict(dropped),
        "notes": list(inputs.notes),
        "scales": [{"criteria": list(g)} | part for g, part in zip(groups, parts, strict=True)],
    }


def summary_lines(summary: dict[str, Any], folder: str | None) -> list[tuple[str, str]]:
    parts = summary["scales"]
    each = [single.summary_lines(part, folder) for part in parts]
    whole = dict(single.summary_lines(parts[0] | {k: summary[k] for k in _TOTALS}, folder))
    lines = [("Read", whole["Read"]), ("Dropped", whole["Dropped"])]
    lines += [("Note", note) for note in summary["notes"]]
    for part, own in zip(parts, each, strict=True):
        lines.append(("Criteria", ", ".join(part["criteria"])))
        lines += [("", f"{head}: {text}") for head, text in own if head not in _ONCE]
    return lines + [line for own in each for line in own if line[0] == "Next"][:1]


def joined_pages(pages: list[str], groups: Groups, n_items: int) -> str:
    """The reports of the fits, one below the other. Users' text has no bare quote or bracket."""
    links, bodies = [], []
    for n, (page, names) in enumerate(zip(pages, groups, strict=True), 1):
        body = page[page.index("<main>") + len("<main>") : page.index("</main>")]
        title = escape(", ".join(names)[:100])
        links.append(f'<a href="#scale-{n}">{title}</a>')
        bodies.append(f'<section id="scale-{n}"><h1>Criteria: {title}</h1></section>')
        bodies.append(re.sub(r'( id="| href="#)', rf"\g<1>scale-{n}-", body))
    head, tail = pages[0][: pages[0].index("<nav>")], pages[0][pages[0].index("</main>") :]
    head = re.sub("<title>.*</title>", f"<title>cobayes: {n_items:,} items rated</title>", head)
    return f"{head}<nav><b>cobayes</b>{''.join(links)}</nav>\n<main>{''.join(bodies)}{tail}"
