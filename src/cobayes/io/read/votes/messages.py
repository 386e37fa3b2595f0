"""Saying how a table was read, and refusing one with the options that were tried and work."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import islice, takewhile

import polars as pl

from cobayes.errors import InputError
from cobayes.inputs import TRIPLE
from cobayes.io.read import names
from cobayes.io.read.cells import profile
from cobayes.io.read.cells.spelling import distinct_labels, label_key
from cobayes.io.read.checks import Reading
from cobayes.io.read.detect.by_values import by_values
from cobayes.io.read.doubt import Doubt
from cobayes.io.read.formats import records
from cobayes.io.read.layout import FORMS, TOOLS, Layout
from cobayes.io.read.sheet import Sheet
from cobayes.io.wording import counted, listed

_TRIALS = 24
_SHOWN = 3


def described(layout: Layout) -> str:
    """A layout in words."""
    label = layout.label or ()
    if layout.compares:
        return _described_comparisons(layout)
    if layout.tool:
        return f"read as an export of {TOOLS[layout.tool]}, with the answers in {listed(label, 3)}"
    if layout.form in ("wide", "survey"):
        most = 20 if layout.form == "wide" else 4
        shown = listed(_oddest_first(label, most), most)
        kind = "an assessor" if layout.form == "wide" else "an item"
        tally = f", {listed(layout.count)} as the items in each row" if layout.count else ""
        blank = f", and an empty cell as {layout.blank!r}" if layout.blank else ""
        return f"read each of the columns {shown} as {kind}{tally}{blank}"
    roles = ", ".join(
        f"{listed(found, 4)} as the {role}"
        for role in ("item", "assessor", "label", "count")
        if (found := getattr(layout, role)) and found != (role,)
    )
    if layout.form in ("long", "files"):
        return roles and f"read {roles}"
    return f"read as {FORMS[str(layout.form)]}{roles and ', with '}{roles}"


def _described_comparisons(layout: Layout) -> str:
    what = f"an export of {TOOLS[layout.tool]} with " if layout.tool else ""
    what += FORMS[str(layout.form)]
    if layout.left and layout.right:
        what += f" of {layout.left[0]!r} with {layout.right[0]!r}"
    roles = {"label": "verdicts", "assessor": "assessor", "prompt": "prompt", "count": "count"}
    found = [
        f"{listed(columns, 4)} as the {role}"
        for part, role in roles.items()
        if (columns := getattr(layout, part)) and columns != (part,) and columns[0][0] != " "
    ]
    return ", ".join([f"read as {what}", *found])


def refusal(
    doubt: Doubt, sheet: Sheet, stated: Layout, attempt: Callable[[Layout], Reading]
) -> InputError:
    """`attempt` reads the sheet with some more options."""
    offers: dict[str, str] = {}

    def offer(proposal: Layout) -> None:
        if found := _tried(proposal, attempt):
            proposal, reading = found
            if sheet.grid is not None or not {records.KEY, records.VALUE} & set(proposal.columns()):
                outcome, layout = _outcome(reading), reading.layout
                flags = proposal.flags(reading.sheet.frame.columns)
                offers.setdefault(
                    f"{outcome}{layout.form}{layout.columns()}{layout.winner}",
                    f"{flags} ({outcome})",
                )

    def search(proposals: Iterable[Layout]) -> None:
        for proposal in takewhile(lambda _: len(offers) < _SHOWN, islice(proposals, _TRIALS)):
            offer(proposal)

    search(doubt.proposals)
    if not (offers or stated.tool or stated.compares or (doubt.layout and doubt.layout.compares)):
        search(by_values(sheet.frame, stated, doubt.layout or Layout()))
    sentences = [doubt.problem]
    if doubt.layout and doubt.layout.form and (understood := described(doubt.layout)):
        sentences.append(
            f"Understood so far: {understood.removeprefix('read ').removeprefix('as ')}"
        )
    if doubt.advice and (not offers or doubt.overrules):
        sentences.append(doubt.advice.removesuffix("."))
    if doubt.overrules and not doubt.needs_all:
        offer(doubt.overrules)
    if offers:
        sentences.append(f"Add {', or '.join(offers.values())}")
    if doubt.needs_all:
        sentences.append("To insist on the first reading, state its form and label with --layout")
    return sheet.error(". ".join(sentences) + ".")


def _tried(
    proposal: Layout, attempt: Callable[[Layout], Reading], depth: int = 0
) -> tuple[Layout, Reading] | None:
    """The proposal, with the answer to any further doubt that it meets, if that makes sense."""
    with suppress(InputError):
        try:
            reading = attempt(proposal)
            return (
                (proposal, reading)
                if len(reading.classes) > 1
                or (reading.classes and (reading.layout.compares or not proposal.label))
                else None
            )
        except Doubt as doubt:
            for more in doubt.proposals[: 2 if depth < 2 else 0]:
                if not more.parts().keys() & proposal.parts().keys() and (
                    found := _tried(proposal | more, attempt, depth + 1)
                ):
                    return found
    return None


def _ranked(votes: pl.DataFrame) -> str:
    """Who wins most shows at a glance which of two readings is meant."""
    results = pl.concat(
        votes.select(item=pl.col(side).cast(pl.String), won=pl.col("label") == side)
        for side in ("left", "right")
    )
    shares = results.group_by("item").agg(pl.col("won").mean()).sort("won", "item")
    return (
        f"{counted(votes.height, 'comparison')} of {counted(shares.height, 'item')}, "
        f"where {listed(shares['item'].tail(1))} wins most often"
    )


def _outcome(reading: Reading) -> str:
    if reading.layout.compares:
        return _ranked(reading.votes)
    votes, abstain = reading.votes, set(map(label_key, reading.layout.abstain or ()))
    labels = distinct_labels(votes["label"])
    if votes["label"].dtype != pl.List:
        no_votes = [label for label in labels if label_key(label) in abstain]
        labels = [label for label in labels if label not in no_votes]
        text = pl.col("label").cast(pl.String)
        votes = votes.filter(~text.is_in(no_votes), text.str.contains(r"\S"))
    if all(map(profile.is_number, labels)):
        labels.sort(key=lambda label: float(label.replace(",", ".")))
    items = counted(votes.select(n for n in ("item", *TRIPLE) if n in votes).n_unique(), "item")
    people = votes["assessor"].n_unique() if "assessor" in votes else 0
    by = f"by {counted(people, 'assessor')}" if people else "without names"
    return f"{counted(votes.height, 'vote')} {by} on {items}, labelled {listed(labels, 4)}"


def _oddest_first(columns: Sequence[str], shown: int) -> list[str]:
    """The columns, led by the likeliest to be no votes: those of no series, and at either end."""
    stems, half = Counter(map(names.stem, columns)), shown // 2
    if len(columns) > shown:
        columns = [*columns[:half], *columns[-half:], *columns[half:-half]]
    return sorted(columns, key=lambda name: stems[names.stem(name)])
