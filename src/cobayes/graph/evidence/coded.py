"""What the three terms share: the items and the trusted graph in one set of codes."""

from functools import cached_property

import numpy as np
import polars as pl

from cobayes.compute import Bools
from cobayes.data.dataset import Dataset
from cobayes.graph.knowledge import graph_of, prefixes_of
from cobayes.graph.terms.coding import Terms
from cobayes.graph.terms.spelling import background
from cobayes.inputs import TRIPLE, Inputs
from cobayes.model.maths.correction import Teachers
from cobayes.model.votes import UNKNOWN


def teachers(dataset: Dataset) -> Teachers:
    judged = dataset.voted & np.logical_not(dataset.flagged)
    return Teachers(dataset.sampled, judged & (dataset.known == UNKNOWN))


def is_claimed(dataset: Dataset) -> Bools:
    """[item] whether any source claims it."""
    return np.isin(
        np.arange(len(dataset.items)), [] if dataset.claimed is None else dataset.claimed
    )


class Coded:
    """Nothing is coded until it is asked for."""

    def __init__(self, inputs: Inputs, items: pl.DataFrame) -> None:
        self._inputs, self._items = inputs, items

    @cached_property
    def terms(self) -> Terms:
        graph, inputs = graph_of(self._inputs), self._inputs
        tables = [self._items.select(TRIPLE).drop_nulls(), *background(graph, inputs.rules)]
        return Terms(tables, prefixes_of(inputs), equal="claims", graph=graph)

    @cached_property
    def items(self) -> pl.DataFrame:
        """The `code` and the triple of each item that has one."""
        statements = self._items.select(TRIPLE).with_row_index("code").drop_nulls()
        return self._coded(statements).with_columns(statements["code"])

    @cached_property
    def graph(self) -> pl.DataFrame:
        return self._coded(graph_of(self._inputs))

    def declared(self, kind: str) -> list[int]:
        """The relations that the graph says are of a `kind`, such as `SymmetricProperty`."""
        term = self.terms.standard
        return self.graph.filter(relation=term["type"], object=term[kind])["subject"].to_list()

    def _coded(self, table: pl.DataFrame) -> pl.DataFrame:
        return pl.DataFrame({c: self.terms.code(table[c]) for c in TRIPLE}).cast(pl.UInt32)
