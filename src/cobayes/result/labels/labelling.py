"""The `Result` of labels or ratings on one scale."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import polars as pl

from cobayes.backends import Backend, choose
from cobayes.compute import Progress, silent, thread_map
from cobayes.data.text import as_text
from cobayes.errors import InputError
from cobayes.inputs import Inputs, Options
from cobayes.io import store
from cobayes.io.read import Source
from cobayes.memory import VOTE_BYTES, has_room_now
from cobayes.pipeline.analysis import Analysis, State, restore
from cobayes.pipeline.fitting import analyse
from cobayes.pipeline.updating import may_top_up, top_up
from cobayes.result.audit import Audit, draw
from cobayes.result.explanation import Explanation, explain
from cobayes.result.explanation.explanation import find_item
from cobayes.result.explanation.grounds import GROUNDS, grounds
from cobayes.result.labels.linked import linked
from cobayes.result.labels.model import Model
from cobayes.result.labels.summary import summarise, summary_lines
from cobayes.result.labels.tables import KEPT, TABLES
from cobayes.result.panel.review import PANEL_TABLES, panel_table
from cobayes.result.ratings.explanation import explain_value
from cobayes.result.result import Result
from cobayes.result.statements import About, about

if TYPE_CHECKING:
    from cobayes.result.ask.questions import Questions


class Labelling(Result):
    """Each item has a label, a value, or both."""

    _shown, _kept = (*TABLES, *PANEL_TABLES), (*GROUNDS, *KEPT)

    @classmethod
    def fitted(
        cls,
        inputs: Inputs,
        options: Options,
        backend: Backend,
        progress: Progress = silent,
        history: tuple[str, ...] = (),
        earlier: Result | None = None,
    ) -> "Labelling":
        before = was = None
        if earlier and not earlier.inputs.are_comparisons:
            before = _fitted_items(earlier), len(earlier.history)
        if isinstance(earlier, Labelling) and earlier._beliefs is not None:
            state = earlier.analysis.state if "analysis" in vars(earlier) else earlier.model
            was = state.schema.scale
        unnamed = [inputs]  # so that very many raw votes can be freed once they are encoded
        del inputs
        return cls.of(analyse(unnamed.pop(), options, backend, progress, before, was), history)

    @classmethod
    def of(cls, analysis: Analysis, history: tuple[str, ...] = ()) -> "Labelling":
        result, state = cls(analysis.inputs, analysis.options, history), analysis.state
        result.analysis, result._beliefs = analysis, (state.posterior, state.values, state.unseen)
        if not analysis.backend.lasts:
            result._complete()
        return result

    @classmethod
    def restored(cls, saved: store.SavedState, folder: store.Folder) -> Result:
        result = super().restored(saved, folder)
        if "model" in vars(result):
            result.model = linked(result.model, result)
        return result

    @cached_property
    def model(self) -> Model:
        """The fitted model, which can `apply` to new items."""
        return linked(Model.of(self.analysis), self)

    @cached_property
    def analysis(self) -> Analysis:
        """Only a folder in format 1 has no model, and is fitted anew."""
        backend = choose(saved=self.inputs)
        if self._beliefs is None:
            return analyse(self.inputs, self.options, backend)
        state = State(self.model.schema, self.model.fit, self.model.ratings, *self._beliefs)
        return restore(self.inputs, self.options, backend, state)

    @cached_property
    def summary(self) -> dict[str, Any]:
        return summarise(self.analysis, self.items, self.assessors)

    def lines(self, folder: str | None) -> list[tuple[str, str]]:
        return summary_lines(self.summary, folder)

    def explain(self, item: object) -> Explanation | About:
        try:
            if self.summary["scale"] == "numeric":
                code = find_item(self.items, item)
                row = self.items[code].with_columns(as_text(self.items["item"][code : code + 1]))
                return explain_value(self.analysis, code, row.row(0, named=True))
            return explain(self, item)
        except InputError:
            if (statements := about(self, item)) is None:
                raise
            return statements

    def next(
        self,
        n: int,
        *,
        assessor: object = None,
        pairs: Source | None = None,
        capacity: int | None = None,
        expert: bool = False,
        worth: float | None = None,
        top: int | None = None,
    ) -> "Questions":
        from cobayes.result.ask.questions import next_questions
        from cobayes.result.ratings.asking import next_ratings

        if top is not None:
            raise InputError("--top is for a ranking, and the votes are no comparisons")
        if self.analysis.is_numeric:
            return next_ratings(
                self.analysis, n,
                assessor=assessor, pairs=pairs, capacity=capacity, expert=expert, worth=worth,
            )  # fmt: skip
        return next_questions(
            self.analysis, self.table("stakes"), n,
            assessor=assessor, pairs=pairs, capacity=capacity, expert=expert, worth=worth,
        )  # fmt: skip

    def _table(self, name: str) -> pl.DataFrame | None:
        if name in GROUNDS:
            self._tables |= grounds(self.analysis, self.items)
            return self._tables[name]
        if name in PANEL_TABLES:
            return None if self._beliefs is None else panel_table(self, name)
        table = (TABLES | KEPT).get(name)
        return table(self.analysis) if table else None

    def _complete_tables(self) -> None:
        _ = self.items, self.assessors  # on which the slowest four rest
        if has_room_now(3 * VOTE_BYTES * int(self.items["votes"].sum())):
            thread_map(self.table, ("panel", "votes", "terms", "confusions"))
        super()._complete_tables()

    def _draw(
        self, n: int | None, error_rate: float | None, seed: int | None
    ) -> tuple[Audit, pl.DataFrame]:
        return draw(self.analysis, self.summary, n, error_rate, seed, len(self.history))

    def _remember(self, draws: pl.DataFrame) -> None:
        super()._remember(draws)
        self.analysis = replace(self.analysis, inputs=replace(self.analysis.inputs, draws=draws))

    def _topped_up(
        self, merged: Inputs, backend: Backend, history: tuple[str, ...]
    ) -> Result | None:
        if self._beliefs is None or not (backend.lasts and may_top_up(self.inputs, merged)):
            return None
        analysis = top_up(self.analysis, merged, len(self.history))
        return self.of(analysis, history) if analysis else None


def _fitted_items(result: Result) -> pl.Series:
    """Without the derived ones, and making no table for it."""
    if "analysis" in vars(result):
        return result.analysis.dataset.items["item"]
    return result.items["item"].head(result.summary["items"])
