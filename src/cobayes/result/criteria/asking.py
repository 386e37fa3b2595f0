"""Questions and audits over criteria on different scales."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import polars as pl

from cobayes.compute import Floats
from cobayes.data.text import as_text
from cobayes.io.read import read_table
from cobayes.pipeline.criteria import Groups
from cobayes.result.ask.advice import Advice
from cobayes.result.ask.questions import Questions, staff_for
from cobayes.result.audit import Audit, check_size, draw
from cobayes.result.criteria.tables import stacked
from cobayes.result.result import Result


class RubricAdvice(Advice):
    """`errors` and `corrected` count wrong labels, and values as doubtful as an unrated item's."""

    def __str__(self) -> str:
        return super().__str__().replace("labels expected", "labels and values expected")


def next_questions(parts: Sequence[Result], n: int, **wishes: Any) -> Questions:
    """Of each fit's best, those that should correct most."""
    batches = [(part, part.next(n, **own)) for part in parts if (own := _within(part, wishes))]
    batches = batches or [(parts[0], parts[0].next(n, **wishes))]  # which names the stranger
    table = pl.concat(
        (_merits(*batch, wishes["capacity"]) for batch in batches), how="vertical_relaxed"
    )
    table = table.sort("merit", descending=True, maintain_order=True)
    table = table.filter(pl.int_range(pl.len()).over("assessor") < pl.col("room")).head(n)
    each = [questions.advice for _, questions in batches]
    advice = RubricAdvice(
        questions=len(table),
        cost=float(table["cost"].sum()),
        errors=sum(advice.errors for advice in each),
        corrected=float(table["corrected"].sum()),
        worth=each[0].worth,
        worthwhile=int(table["worthwhile"].sum()),
        too_early=any(advice.too_early for advice in each),
        at_best=float(table["at_best"].sum()),
    )
    first, tallies = batches[0][1], [q._tallies for _, q in batches if q._tallies is not None]
    return Questions.of(
        table.select(first.columns),
        advice=advice,
        _items=stacked(questions._items for _, questions in batches),
        _tallies=stacked(tallies) if tallies else None,
        _layout=first._layout,
        _inputs=first._inputs,
    )


def _within(part: Result, wishes: dict[str, Any]) -> dict[str, Any] | None:
    """The wishes that concern this fit's items and assessors, if any do."""
    codebook, wanted, pairs = part.analysis.dataset.codebook, wishes["assessor"], wishes["pairs"]
    if wanted is not None:
        many = isinstance(wanted, Iterable) and not isinstance(wanted, str)
        ids = as_text(pl.Series([*wanted] if many else [wanted], strict=False))
        wanted = ids.filter(codebook.assessors.find(ids) >= 0).to_list()
    if pairs is not None:
        pairs = read_table(pairs, ["item", "assessor"])
        known = codebook.items.find(as_text(pairs["item"])) >= 0
        pairs = pairs.filter(known & (codebook.assessors.find(as_text(pairs["assessor"])) >= 0))
    if any(each is not None and not len(each) for each in (wanted, pairs)):
        return None
    return wishes | {"assessor": wanted, "pairs": pairs}


def _merits(part: Result, questions: Questions, capacity: int | None) -> pl.DataFrame:
    advice, share = questions.advice, pl.col("gain") / pl.col("gain").sum()
    cost: Floats
    cost, room = np.ones(len(questions)), np.full(len(questions), np.inf)
    if len(questions) and not questions["assessor"].has_nulls():
        staff = staff_for(part.analysis, None, capacity)
        who = part.analysis.dataset.codebook.assessors.find(as_text(questions["assessor"]))
        cost, room = staff.cost[who], np.nan_to_num(staff.capacity[who], nan=np.inf)
    return questions.with_columns(
        corrected=share * advice.corrected,
        at_best=share * advice.at_best,
        merit=share * advice.at_best / pl.Series(cost),
        worthwhile=pl.int_range(pl.len()) < advice.worthwhile,
        cost=cost,
        room=room,
    )


def draw_audit(
    parts: Sequence[Result],
    groups: Groups,
    n: int | None,
    error_rate: float | None,
    seed: int | None,
    batch: int,
) -> tuple[Audit, pl.DataFrame]:
    """As `draw`. The scales take turns, so that any start of the audit serves them all."""
    check_size(n)
    open_ = [(p, g) for p, g in zip(parts, groups, strict=True) if not p.items["known"].all()]
    open_ = open_[: int(n or len(open_))] or [(parts[0], groups[0])]
    sheets, draws, advice = [], [], list[str]()
    for turn, (part, names) in enumerate(open_):
        share = n and len(range(turn, int(n), len(open_)))
        rate = None if part.summary["scale"] == "numeric" else error_rate
        sheet, drawn = draw(part.analysis, part.summary, share, rate, seed, batch)
        sheets.append(sheet.with_row_index("turn in the audit"))
        draws.append(drawn)
        advice += (f"{', '.join(names)}: {line}" for line in sheet.advice)
    table = stacked(sheets).sort(pl.first(), maintain_order=True)[:, 1:]
    return Audit.of(table, advice=tuple(advice), needed=None), pl.concat(draws)
