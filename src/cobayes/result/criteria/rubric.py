"""The `Result` of criteria on different scales."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
import polars as pl

from cobayes.backends import Backend
from cobayes.compute import Ints, Progress, silent
from cobayes.data.criteria import CRITERION, criterion_among, item_columns
from cobayes.data.sampling import as_known, with_batch
from cobayes.data.text import as_text
from cobayes.errors import InputError
from cobayes.inputs import BATCH, Inputs, Options
from cobayes.io.read import Source, read_table
from cobayes.io.store.parts import gathered
from cobayes.pipeline.criteria import groups_of, split
from cobayes.pipeline.fitting import analyse
from cobayes.result.audit import Audit
from cobayes.result.criteria.model import RubricModel
from cobayes.result.criteria.summary import joined_pages, summarise, summary_lines
from cobayes.result.criteria.tables import in_order, named, stacked, with_criterion
from cobayes.result.explanation import Explanation
from cobayes.result.labels.labelling import Labelling
from cobayes.result.panel.review import TOLERANCE, PanelReview
from cobayes.result.result import Result
from cobayes.result.statements import About

if TYPE_CHECKING:
    from cobayes.result.ask.questions import Questions
    from cobayes.result.estimate import Estimate

_FIGURES = "label share mean difference low high items pairs known basis"
_WISHES = "assessor", "pairs", "capacity"


class Rubric(Result):
    """Each table has the rows of all its `parts`, which are ordinary results, one for a scale."""

    _shown = Labelling._shown
    model: RubricModel  # type: ignore[assignment]

    @classmethod
    def fitted(
        cls,
        inputs: Inputs,
        options: Options,
        backend: Backend,
        progress: Progress = silent,
        history: tuple[str, ...] = (),
        earlier: Result | None = None,
    ) -> "Rubric":
        groups = groups_of(inputs, options)
        inputs, scales = gathered(inputs) if inputs.parts else inputs, {}
        update = None
        if earlier:
            tables = (getattr(inputs, role) for role in ("votes", "items", "known"))
            ids = pl.concat([as_text(t["item"]) for t in tables if t is not None]).unique()
            inputs = with_batch(inputs, earlier.items["item"], ids, len(earlier.history))
            update = ids, len(earlier.history)  # the parts find no further new items
        if isinstance(earlier, Rubric):
            pairs = zip(earlier.model.groups, earlier.model.parts, strict=True)
            scales = {names: model.schema.scale for names, model in pairs}
        rubric = cls(inputs, options, history)
        rubric.parts = [
            Labelling.of(
                analyse(own, options, backend, progress, update, scales.get(names)), rubric.history
            )
            for names, own in zip(groups, split(inputs, groups), strict=True)
        ]
        if inputs.known is not None and BATCH in inputs.known:  # a part may have found them picked
            answers = (part.inputs.known for part in rubric.parts if part.inputs.known is not None)
            drawn = pl.concat(table.drop_nulls(BATCH)["item"] for table in answers)
            is_drawn = inputs.known["item"].is_in(drawn.implode(), nulls_equal=True)
            rubric.inputs = as_known(inputs, ~is_drawn.to_numpy())
        rubric.model = RubricModel(groups, tuple(part.model for part in rubric.parts))
        rubric._beliefs = tuple(part._beliefs for part in rubric.parts)
        return rubric

    @cached_property
    def parts(self) -> list[Result]:
        """In the order of `model.groups`, which has the criteria of each."""
        inputs = split(self.inputs, self.model.groups)
        parts: list[Result] = [Labelling(own, self.options, self.history) for own in inputs]
        for part, model, beliefs in zip(parts, self.model.parts, self._beliefs, strict=True):
            part.model, part._beliefs = model, beliefs
        return parts

    @cached_property
    def analysis(self) -> NoReturn:
        raise InputError(
            "this needs one scale, and the criteria have several; fit each in a folder of its own"
        )

    @cached_property
    def summary(self) -> dict[str, Any]:
        parts = [part.summary for part in self.parts]
        n_assessors = self.assessors["assessor"].n_unique() if len(self.assessors) else 0
        return summarise(self.inputs, self.model.groups, parts, n_assessors)

    def lines(self, folder: str | None) -> list[tuple[str, str]]:
        return summary_lines(self.summary, folder)

    def confusion(self, assessor: object = None) -> pl.DataFrame:
        table = self._named(
            lambda part: pl.DataFrame() if part.analysis.is_numeric else part.confusion()
        )
        if assessor is None:
            return table
        theirs = table.filter(as_text(table["assessor"]) == str(assessor))
        return theirs if len(theirs) else self.parts[0].confusion(assessor)

    def predict(self, pairs: Source) -> pl.DataFrame:
        table = read_table(pairs, ["item", "assessor"])
        owner = self._owners(table["item"])
        rows = [np.flatnonzero(owner == n) for n in range(len(self.parts))]
        found = (part.predict(table[r]) for part, r in zip(self.parts, rows, strict=True) if len(r))
        return stacked(found)[np.argsort(np.concatenate(rows))]

    def explain(self, item: object) -> Explanation | About:
        return self.parts[int(self._owners(pl.Series([str(item)]))[0])].explain(item)

    def next(self, n: int, **wishes: Any) -> "Questions":
        from cobayes.result.criteria.asking import next_questions

        return next_questions(self.parts, n, **dict.fromkeys(_WISHES) | wishes)

    def estimate(
        self, *, by: str | Sequence[str] | None = None, mean: bool = False, **options: Any
    ) -> "Estimate":
        """Means where a criterion has them, and else shares, which a comparison leaves out."""
        from cobayes.result.estimate import Estimate

        wants_means = mean or options.get("compare") or options.get("over", "these") != "these"
        found, left_out = [], list[str]()
        for part, names in zip(self.parts, self.model.groups, strict=True):
            has_means = "values" in part.summary or part.summary["true_class"] is not None
            name = criterion_among(item_columns(part.inputs.layout, part.analysis.dataset.items))
            columns = [*([by] if isinstance(by, str) else by or []), name or CRITERION]
            if has_means or not wants_means:
                found.append(part.estimate(by=columns, mean=has_means, **options))
            else:
                left_out += names
        if not found:
            raise InputError("a mean needs ratings, or yes and no; the criteria are all classes")
        notes = [*dict.fromkeys(line for each in found for line in each.assumptions)]
        if left_out:
            notes.append(f"Left out, as classes have no mean: {', '.join(left_out)}.")
        table = stacked(found)
        last = [name for name in _FIGURES.split() if name in table]
        return Estimate.of(table.select(pl.exclude(last), *last), assumptions=tuple(notes))

    def panel(self, *, tolerance: float = TOLERANCE) -> PanelReview:
        return _Reviews(self, tolerance)

    def _table(self, name: str) -> pl.DataFrame:
        if name == "items":
            return in_order(stacked(map(_items, self.parts)))
        return self._named(lambda part: part.table(name))

    def _draw(
        self, n: int | None, error_rate: float | None, seed: int | None
    ) -> tuple[Audit, pl.DataFrame]:
        from cobayes.result.criteria.asking import draw_audit

        groups, batch = self.model.groups, len(self.history)
        return draw_audit(self.parts, groups, n, error_rate, seed, batch)

    def _remember(self, draws: pl.DataFrame) -> None:
        super()._remember(draws)
        del self.parts  # to be made again with the draws

    def _named(self, table: Callable[[Result], pl.DataFrame]) -> pl.DataFrame:
        return named(map(table, self.parts), self.model.groups)

    def _owners(self, ids: pl.Series) -> Ints:
        """The part that has each item; the first, to refuse it, if none does."""
        codes = [part.analysis.dataset.codebook.items.find(as_text(ids)) for part in self.parts]
        return np.asarray((np.array(codes) >= 0).argmax(axis=0))

    def _page(self, folder: str | None) -> bytes:
        pages = [part._page(folder).decode() for part in self.parts]
        return joined_pages(pages, self.model.groups, self.summary["items"]).encode()


def _items(part: Result) -> pl.DataFrame:
    return with_criterion(
        part.items, part.analysis.dataset.items, part.model.schema, part.inputs.layout
    )


@dataclass(frozen=True, repr=False)
class _Reviews(PanelReview):
    """Each scale has its own cheapest panel."""

    result: Rubric

    def table(self, name: str) -> pl.DataFrame:
        return named((review.table(name) for review in self._each), self.result.model.groups)

    @cached_property
    def _each(self) -> list[PanelReview]:
        return [part.panel(tolerance=self.tolerance) for part in self.result.parts]

    def __repr__(self) -> str:
        pairs = zip(self.result.model.groups, self._each, strict=True)
        return "\n".join(f"{', '.join(names)}: {review!r}" for names, review in pairs)
