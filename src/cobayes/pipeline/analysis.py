"""A fitted model beside its data, from which a result makes its tables."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

import polars as pl

from cobayes.backends import Backend
from cobayes.compute import Ints
from cobayes.data import Dataset
from cobayes.data.content import origins_of
from cobayes.data.sampling import Sample, sample_of
from cobayes.data.schema import Schema
from cobayes.errors import InputError
from cobayes.inputs import Inputs, Options
from cobayes.model.content import CONTENT, Reader, Scores
from cobayes.model.engine import Fit, Posterior
from cobayes.model.shard import Shard, Shards
from cobayes.model.values import Ratings, Values
from cobayes.model.votes import UNKNOWN
from cobayes.pipeline.scaling import on_levels

if TYPE_CHECKING:
    from cobayes.graph.evidence import GraphEvidence, Logic
    from cobayes.model.claims import Claims

Part = TypeVar("Part")


@dataclass(frozen=True)
class State:
    """All that a fit works out. With the inputs it makes an `Analysis` again, with no fitting."""

    schema: Schema
    fit: Fit | None  # of classes or levels; numbers have none
    ratings: Ratings | None  # of levels or numbers; classes have none
    posterior: Posterior | None
    values: Values | None
    unseen: Ints  # [assessor] votes that came after the fit


@dataclass(frozen=True)
class Analysis:
    """A fitted model, with the data that give its codes their names.

    `logic`, `claims` and `graph` are there only after a fit; a saved result keeps their tables.
    """

    inputs: Inputs
    dataset: Dataset
    shards: Shards
    at_hand: bool  # see `Encoded`
    options: Options
    backend: Backend
    state: State
    logic: "Logic | None" = None
    claims: "Claims | None" = None
    graph: "GraphEvidence | None" = None

    @property
    def fit(self) -> Fit:
        return _of_classes(self.state.fit)

    @property
    def posterior(self) -> Posterior:
        return _of_classes(self.state.posterior)

    @property
    def rated(self) -> tuple[Ratings, Values]:
        """Only for levels or numbers."""
        assert self.state.ratings and self.state.values
        return self.state.ratings, self.state.values

    @property
    def is_numeric(self) -> bool:
        return self.state.fit is None

    @cached_property
    def sample(self) -> Sample:
        return sample_of(self.inputs, self.dataset)

    @cached_property
    def copies(self) -> Ints | None:
        """[item] a number that near-duplicates share, if the items have content."""
        origins = origins_of(self.dataset.items, self.inputs.layout) if self.options.content else []
        if not origins:
            return None
        from cobayes.pipeline.content import copies_of

        return copies_of(self.dataset.items, origins)


def restore(inputs: Inputs, options: Options, backend: Backend, state: State) -> Analysis:
    """The analysis that `state` was saved from."""
    decided = replace(options, scale=state.schema.scale.kind)
    inputs, dataset, shards, at_hand = backend.encode(inputs, decided)
    dataset, shards = on_levels(dataset, shards, state.schema.labels, state.schema.abstain)
    return Analysis(inputs, dataset, shards, at_hand, options, backend, state)


def reader_of(fit: Fit | None, ratings: Ratings | None) -> Reader | None:
    """What was learned of the items' content, if it proved to say anything."""
    if fit:
        return fit.terms.get(CONTENT, {}).get("reader")
    return ratings.content.reader if ratings and ratings.content else None


def scores_of(
    reader: Reader | None, items: pl.DataFrame, shard: Shard, embeddings: pl.DataFrame | None = None
) -> Scores | None:
    """What a frozen model makes of the content of the `items` that `shard` has the votes on."""
    if reader is None:
        return None
    from cobayes.pipeline.content import scores_for

    return scores_for(reader, items, (shard.per_item > 0) | (shard.known != UNKNOWN), embeddings)


def _of_classes(part: Part | None) -> Part:
    if part is None:
        raise InputError(
            "this needs classes or levels, and the votes were fitted as numbers; "
            "fit again with --scale ordinal if they have only a few levels"
        )
    return part
