"""Applying a result whose statements bear on each other, so that none can be judged alone."""

from dataclasses import dataclass

import polars as pl

from cobayes.backends import choose
from cobayes.compute import silent
from cobayes.data.statements import name_items
from cobayes.data.text import as_text
from cobayes.inputs import Inputs
from cobayes.io.read.formats import Sources, source_list
from cobayes.pipeline.given import read_given, refuse_comparisons
from cobayes.result.applied import Applied
from cobayes.result.labels.model import Model
from cobayes.result.result import Result


def linked(model: Model, result: Result) -> Model:
    """The `model` of `result`, tied to it if it cannot do without."""
    return LinkedModel(**vars(model), result=result) if model.links else model


@dataclass(frozen=True, repr=False)
class LinkedModel(Model):
    """It fits each batch along with its result, and is saved as a plain `Model`."""

    result: Result

    def apply(
        self, votes: Sources = None, *, items: Sources = None, assessors: Sources = None
    ) -> Applied:
        if not (source_list(votes) or source_list(items)):
            return super().apply(votes, items=items, assessors=assessors)
        old, given = self.result, {"items": items, "assessors": assessors}
        backend = choose(saved=old.inputs)
        new = read_given(backend, votes, given, old.inputs, len(old.history))
        refuse_comparisons(new, "the model is of statements")
        merged = backend.merge(old.inputs, new)
        whole = old.fitted(merged, old.options, backend, silent, old.history, old)
        return self._with_drift(_rows_of(new, whole.items), new)

    def _with_drift(self, table: pl.DataFrame, new: Inputs) -> Applied:
        if new.votes is None or not (self.fit and self.fit.crowd.cast.any()):
            return Applied.of(table, drift=(), dropped=new.dropped)
        alone = self._applied(self.schema.encode(new, unvoted=self.reads))
        return Applied.of(table, drift=alone.drift, dropped=alone.dropped)


def _rows_of(batch: Inputs, items: pl.DataFrame) -> pl.DataFrame:
    """Those of `items` that the `batch` names, in its order."""
    tables = {"votes": batch.votes, "items": batch.items, "whole": items}
    named = name_items({role: t for role, t in tables.items() if t is not None}).items
    items = items.with_columns(id=as_text(named.pop("whole")))
    ids = pl.concat([as_text(named[role]) for role in tables if role in named]).to_frame("id")
    return ids.unique(maintain_order=True).join(items, "id", maintain_order="left").drop("id")
