"""What the pipeline asks of the place where the votes are."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from cobayes.data import Dataset
from cobayes.inputs import Inputs, Options
from cobayes.model.shard import Shard, Shards

FEW_VOTES = 200_000
"""So many votes can be fetched for a table from wherever they are."""


class Encoded(NamedTuple):
    inputs: Inputs  # as the result is to keep them
    dataset: Dataset  # its `votes` may be empty: reach them through the shards
    shards: Shards
    at_hand: bool  # whether a table may hold all votes, and not just `FEW_VOTES`


class Backend(Protocol):
    @property
    def lasts(self) -> bool:
        """Whether the shards can still be reached after the call that made them."""

    def read(self, reader: Callable[..., Inputs]) -> Inputs:
        """Run `reader`, which is `read_sources` with all arguments but `cluster`."""

    def merge(self, old: Inputs, new: Inputs) -> Inputs: ...

    def encode(self, inputs: Inputs, options: Options) -> Encoded: ...

    def spread(self, shard: Shard) -> Shards:
        """Votes that this process has encoded, where they are to be swept."""
