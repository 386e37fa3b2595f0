"""The fitted model as a value, which judges new items and learns nothing from them."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

import numpy as np
import polars as pl

from cobayes.backends.local import Local
from cobayes.data.content import lacking
from cobayes.data.schema import Batch, Schema
from cobayes.errors import DriftWarning, InputError
from cobayes.inputs import Inputs
from cobayes.io import journal, store
from cobayes.io.read.formats import Sources, source_list
from cobayes.io.store import Folder
from cobayes.model.content import Scores
from cobayes.model.engine import Fit
from cobayes.model.saving import saved, unpack
from cobayes.model.shard import Shard
from cobayes.model.values import Ratings
from cobayes.model.votes import UNKNOWN
from cobayes.pipeline.analysis import Analysis, State, reader_of, scores_of
from cobayes.pipeline.given import read_given, refuse_comparisons
from cobayes.pipeline.judging import judge_batch
from cobayes.result.applied import Applied, Saveable
from cobayes.result.labels.drift import FEWEST_ITEMS, Habits, drift
from cobayes.result.labels.items import judged_table
from cobayes.result.ratings.drift import beyond, value_drift

_TIDY = ["assessor", "item", "label"]
_LINKS = "claims", "graph", "rules"


@saved
@dataclass(frozen=True, repr=False)
class Model(Saveable):
    """What a fit learned, to `apply` to new items. It is `result.model`, and can be saved alone.

    It holds the assessors' names, but no vote and no item's id. Content is kept only as hashes.
    """

    schema: Schema
    fit: Fit | None  # as in `State`
    ratings: Ratings | None
    habits: Habits | None
    layout: dict[str, Any]  # of the fit's votes

    @classmethod
    def of(cls, analysis: Analysis) -> "Model":
        state, posterior = analysis.state, analysis.state.posterior
        habits = Habits.of(analysis.shards, posterior.probabilities) if posterior else None
        return cls(state.schema, state.fit, state.ratings, habits, analysis.inputs.layout)

    @property
    def links(self) -> list[str]:
        """The fit's evidence by which statements bear on each other. Only its result holds that."""
        return [name for name in _LINKS if self.fit and name in self.fit.terms]

    @property
    def reads(self) -> bool:
        """Whether it has learned from the items' content."""
        return reader_of(self.fit, self.ratings) is not None

    def apply(
        self, votes: Sources = None, *, items: Sources = None, assessors: Sources = None
    ) -> Applied:
        """Judge the items in `votes`, each from its own votes and features alone.

        >>> today = result.model.apply("today.csv", items="prompts.csv")
        >>> today.filter(pl.col("confidence") < 0.8), today.drift

        A model that learned from content also judges the `items` that have no vote. So does one
        with a graph, rules or claims: it fits the batch along with its result, as `update` would.

        New assessors start from their features in `assessors`. If the batch no longer looks like
        the votes of the fit, `drift` says how, and so does a `DriftWarning`.
        """
        if not source_list(votes) and not (self.reads and source_list(items)):
            more = "or --items" if self.reads else "as the model has learned nothing from content"
            raise InputError(f"nothing to judge; give a table of votes, {more}")
        if self.fit and source_list(votes) and not self.fit.crowd.cast.any():
            raise InputError("the model was fitted to no votes; add to its result with `update`")
        try:
            inputs = self.read(votes, items, assessors)
        except InputError as error:
            if self.reads and not source_list(items):
                raise InputError(f"{error.args[0]} Give items without votes with --items") from None
            raise
        return self.judged(inputs)

    def judged(self, inputs: Inputs) -> Applied:
        """`apply`, once the tables are read."""
        batch = self.schema.encode(inputs, unvoted=self.reads)
        if self.links:
            raise InputError(
                f"the fit judged statements by its {' and '.join(self.links)}, which a model that "
                "is saved alone does not hold; apply the folder of the whole result instead"
            )
        return self._applied(batch)

    def _applied(self, batch: Batch) -> Applied:
        shard = Shard(batch.votes, np.full(len(batch.items), UNKNOWN, np.int32))
        state = self.judge(batch, shard)
        table = judged_table(batch.items, state, shard.per_item, shard.known)
        remarks = [*self._lacking(batch), *self._drift(batch, shard, state)]
        if remarks:
            warnings.warn(" ".join(remarks), DriftWarning, stacklevel=4)
        return Applied.of(table, drift=tuple(remarks), dropped=dict(batch.dropped))

    @classmethod
    def load(cls, folder: Folder) -> "Model":
        """The model that was saved in `folder`, alone or as part of a result.

        That of a result has learned from any votes that `serve` has taken since it was saved.
        """
        options, arrays = store.load_arrays(folder, "model")
        if "model" not in options:
            raise InputError(
                f"{folder}: holds no model. If an earlier release saved this result, "
                "`cobayes update` with no file fits and saves one"
            )
        if options["model"]["kind"] != cls.__name__:
            import cobayes.result.comparisons.model  # for `unpack` to know them
            import cobayes.result.criteria.model  # noqa: F401
        model: Model = unpack(options["model"], arrays)
        is_linked = isinstance(model, Model) and model.links
        if "fit" in options and (journal.is_behind(folder) or is_linked):
            model = resolve_name("cobayes.result.loading:load")(folder).model  # it imports this
        return model

    def judge(self, batch: Batch, shard: Shard, scores: Scores | None = None) -> State:
        """What is believed of the batch. Give the `scores` of its content, if they are at hand."""
        scores = scores or scores_of(reader_of(self.fit, self.ratings), batch.items, shard)
        return judge_batch(self.schema, self.fit, self.ratings, self.layout, batch, shard, scores)

    def _drift(self, batch: Batch, shard: Shard, state: State) -> Iterator[str]:
        telling = len(batch.items) >= FEWEST_ITEMS and len(batch.votes.label)
        if self.habits and state.posterior:
            if telling:
                now = Habits.of(shard, state.posterior.probabilities)
                yield from drift(self.habits, now, batch.rows, self.schema)
        elif state.ratings and state.values:
            yield from beyond(state.ratings.crowd, batch, state.values.criterion)
            if telling:
                yield from value_drift(state.ratings.crowd, batch, state.values, self.schema)

    def read(self, votes: Sources, items: Sources, assessors: Sources) -> Inputs:
        if _is_tidy(votes) and assessors is None and (items is None or _has_ids(items)):
            return Inputs(votes, items)  # type: ignore[arg-type]
        given = {"items": items, "assessors": assessors}
        inputs = read_given(Local(), votes, given, Inputs(layout=self.layout))
        refuse_comparisons(inputs, "the model is of labels or ratings")
        return inputs

    def _lacking(self, batch: Batch) -> list[str]:
        """What the fit had and the batch has not."""
        columns = [c.name for c in self.schema.item_columns if c.name not in batch.items]
        terms = self.fit.terms if self.fit else {}
        if "classifier" in terms and not any(n[:2] == "p_" for n in batch.items.columns):
            columns.append("p_<label>")
        if reader := reader_of(self.fit, self.ratings):
            absent = [lacking(batch.items, block.origin) for block in reader.blocks]
            if all(absent) and not len(batch.votes.label):
                raise InputError(f"the items have no votes, and lack the column {absent[0]!r}")
            columns += dict.fromkeys(filter(None, absent))
        remarks = [f"The items lack the column {name}, which the fit used." for name in columns]
        if self.fit and self.fit.crowd.sureness.heeded.any() and batch.votes.confidence is None:
            remarks.append("The votes do not say how sure they are, which the fit used.")
        return remarks

    def __repr__(self) -> str:
        votes = f"{len(self.schema.classes)} classes" if self.fit else "numbers"
        return f"<Model: {votes}, {len(self.schema.assessors):,} assessors>"


def _is_tidy(votes: Sources) -> bool:
    """Whether there is nothing for the reader to work out, which would take far longer."""
    is_frame = isinstance(votes, pl.DataFrame) and sorted(votes.columns) == _TIDY
    return is_frame and not votes.get_column("label").dtype.is_nested()  # type: ignore[union-attr]


def _has_ids(items: Sources) -> bool:
    return isinstance(items, pl.DataFrame) and "item" in items.columns
