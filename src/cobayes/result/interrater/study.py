"""`cobayes.agreement`, and the tables that it returns."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from cobayes.backends.local import Local
from cobayes.data.criteria import CRITERION, sign_of_scores
from cobayes.data.labels.scale import check_scale
from cobayes.errors import InputError
from cobayes.inputs import Inputs
from cobayes.io import store
from cobayes.io.read.formats import Sources, is_path, source_list
from cobayes.io.read.layout import Layout
from cobayes.io.store.parts import gathered
from cobayes.pipeline.given import read_given, refuse_comparisons
from cobayes.result.interrater.ballots import coded, criteria
from cobayes.result.interrater.panel import Panel, Row
from cobayes.result.loading import load
from cobayes.result.result import Result
from cobayes.result.words import printable

_MOST_PAIRS = 2000


@dataclass(frozen=True, repr=False)
class Agreement:
    """Each table is worked out when first used. With criteria, it starts with `criterion`.

    `low` and `high` bound a 95% interval. What is undefined is null.
    """

    panels: Mapping[str | None, Panel]
    dropped: dict[str, int]  # reason -> rows
    notes: tuple[str, ...]

    @cached_property
    def by_criterion(self) -> pl.DataFrame:
        """The scale and Krippendorff's alpha; one row if there are no criteria."""

        def rows(panel: Panel) -> list[Row]:
            scale, votes = panel.scale, panel.votes
            assessors = None if panel.assessors is None else len(panel.present)
            sizes = votes.n_items, len(votes.label), assessors
            return [(scale.kind, scale.reason, *sizes, *panel.alpha(), panel.counts.fault)]

        sizes = {"items": int, "votes": int, "assessors": int}
        columns = {"scale": str, "reason": str, **sizes, **_bounded("alpha")}
        return self._table(rows, columns | {"undefined_because": str})

    @cached_property
    def coefficients(self) -> pl.DataFrame:
        """Every coefficient that suits the scale and the design."""
        return self._table(Panel.coefficient_rows, {"coefficient": str, **_bounded("value")})

    @cached_property
    def by_class(self) -> pl.DataFrame:
        """Alpha for each label against the rest. Numeric votes have no rows."""
        return self._table(Panel.class_rows, {"label": str, "votes": int, **_bounded("alpha")})

    @cached_property
    def by_pair(self) -> pl.DataFrame:
        """Cohen's kappa on the items that two assessors share, and the share of equal votes."""
        return self.closest_pairs(_MOST_PAIRS)

    def closest_pairs(self, most: int) -> pl.DataFrame:
        """The first rows of `by_pair` for each criterion, without working out the others."""
        columns = {"assessor": str, "other": str, "items": int, "same": float, "weights": str}
        return self._table(lambda panel: panel.pair_rows(most), columns | _bounded("kappa"))

    def _table(
        self, rows: Callable[[Panel], Iterable[Row]], columns: Mapping[str, type]
    ) -> pl.DataFrame:
        found = [(name, *row) for name, panel in self.panels.items() for row in rows(panel)]
        table = pl.DataFrame(found, {CRITERION: str, **columns}, orient="row")
        return table.drop(CRITERION) if list(self.panels) == [None] else table

    def __repr__(self) -> str:
        lines = []
        for name, panel in self.panels.items():
            size = f"votes: {len(panel.item):,}, items with two or more: {panel.votes.n_items:,}"
            lines += [f"Criterion: {name or '(blank)'}"] * (list(self.panels) != [None])
            lines += [f"Scale: {panel.scale.kind} ({panel.scale.reason}); {size}"]
            rows = list(panel.coefficient_rows())
            width = max(len(row[0]) for row in rows)
            lines += [f"  {row[0]:{width}}  {in_words(*row[1:])}" for row in rows]
            lines[-1] += f": {panel.counts.fault}" * bool(panel.counts.fault)
        return "\n".join(map(printable, lines))


def agreement(
    votes: Sources | Result,
    *,
    scale: str | None = None,
    by: str | None = None,
    items: Sources = None,
    item: str | None = None,
    assessor: str | None = None,
    label: str | None = None,
    split: str | None = None,
    labels: str | Sequence[object] | None = None,
    layout: str | Mapping[str, Any] | None = None,
    abstain: Iterable[object] = (),
) -> Agreement:
    """How far the assessors agree: alpha, kappa, AC1 and the intraclass correlation.

    >>> cobayes.agreement("votes.csv").coefficients

    `votes` is what `fit` reads, a result, or the folder of one. The data decide whether labels
    are "classes", "ordinal" or "numeric", unless `scale` does; `labels` gives words their order.
    `by` names the criterion: a column of `items`, or one of several that `item` joins. The other
    keywords are those of `fit`.
    """
    check_scale(scale)
    no_votes = tuple(map(str, [abstain] if isinstance(abstain, str) else abstain))
    reading: dict[str, Any] = dict(  # noqa: C408
        items=items, item=item, assessor=assessor, label=label, split=split, layout=layout
    )
    if (saved := _saved(votes)) is not None:
        if stray := [name for name, value in reading.items() if value is not None]:
            raise InputError(f"--{stray[0]} is for reading votes; a result's are already read")
        inputs, no_votes = _relabelled(saved.inputs, labels), saved.options.abstain + no_votes
    else:
        inputs = read_given(Local(), votes, reading | {"labels": labels, "abstain": no_votes})
    refuse_comparisons(inputs, "agreement is of labels or ratings")
    dataset = coded(inputs, no_votes)
    assessors = None if inputs.anonymous else dataset.assessors["assessor"].cast(pl.String)
    order = () if "options" in inputs.layout else inputs.layout.get("labels", ())
    panels = {
        each.name: Panel.of(
            dataset.votes.take(each.items), dataset.labels, assessors, scale, order,
            sign_of_scores(inputs),
        )
        for each in criteria(inputs, dataset.items, by)
    }  # fmt: skip
    dropped = dataset.dropped | {"alone on an item": int(np.sum(dataset.votes.per_item == 1))}
    return Agreement(panels, {why: n for why, n in dropped.items() if n}, dataset.notes)


def in_words(value: float | None, low: float | None, high: float | None) -> str:
    if value is None:
        return "undefined"
    return f"{value:z6.3f}" + ("" if low is None else f"  ({low:z.3f} to {high:z.3f})")


def _bounded(name: str) -> dict[str, type]:
    return dict.fromkeys((name, "low", "high"), float)


def _saved(votes: Sources | Result) -> Result | None:
    if isinstance(votes, Result):
        return votes
    sources = source_list(votes)
    if len(sources) == 1 and is_path(sources[0]) and Path(sources[0]).is_dir():
        return load(sources[0]) if store.holds(sources[0]) else None
    return None


def _relabelled(inputs: Inputs, labels: str | Sequence[object] | None) -> Inputs:
    inputs = gathered(inputs) if inputs.parts else inputs
    return replace(inputs, layout=inputs.layout | Layout.of(labels=labels).parts())
